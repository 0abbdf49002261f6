/** Runs `clickhouse local` with this program's flags. The library of chdb holds it, listeners included. */
import { dlopen, getRawPointer, toString } from "node:ffi"

const [library, ...flags] = process.argv.slice(2)
const { functions } = dlopen(library, {
  chdb_query_cmdline: { arguments: ["i32", "pointer"], return: "pointer" },
  chdb_result_error: { arguments: ["pointer"], return: "pointer" },
})
const words = ["clickhouse", ...flags].map((word) => Buffer.from(`${word}\0`))
const result = functions.chdb_query_cmdline(words.length, BigUint64Array.from(words, getRawPointer))
console.error(`The query that kept ClickHouse up has ended: ${toString(functions.chdb_result_error(result))}`)
