/** The module in a process of its own, which calls the methods that its parent names. */
import { startModule } from "../harness/module"
import "../harness/clickhouse-provider"

const started = startModule(process.argv[2], JSON.parse(process.argv[3]))

process.on("message", async ({ method, args }: { method: "record"; args: [never] }) => {
  const { usage } = await started
  process.send!(
    await usage[method](...args).then(
      (result) => ({ result }),
      (error: Error) => ({ error: error.message }),
    ),
  )
})
process.on("disconnect", () => process.exit())
