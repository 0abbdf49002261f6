/** Runs `clickhouse local` with this program's flags. The library of chdb holds it, listeners included. */
import { dlopen, getRawPointer } from "node:ffi"

const [library, ...flags] = process.argv.slice(2)
const { functions } = dlopen(library, {
  chdb_query_cmdline: { arguments: ["i32", "pointer"], return: "pointer" },
})
const words = ["clickhouse", ...flags].map((word) => Buffer.from(`${word}\0`))
functions.chdb_query_cmdline(words.length, BigUint64Array.from(words, getRawPointer))
