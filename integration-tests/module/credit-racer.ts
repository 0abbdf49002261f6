// One of the processes of credit-race.test.ts. It spends until SIGTERM, and then prints the units that it was allowed.
import { setTimeout as sleep } from "node:timers/promises"
import { startModule } from "../harness/module"

async function main(): Promise<void> {
  const { usage, stop } = await startModule(process.argv[2], JSON.parse(process.argv[3]))
  const allowed = { consuming: 0, reserving: 0 }
  let running = true
  process.on("SIGTERM", () => (running = false))

  async function spend(subject: keyof typeof allowed, quantity: number): Promise<void> {
    const events = ["input", "output"].map((meter) => ({ meter, quantity }))
    while (running) {
      const held = subject === "reserving" ? await usage.reserve({ subject, events }) : null
      const decision = held ?? (await usage.consume({ subject, events }))
      if (decision.allowed) allowed[subject] += quantity
      await sleep(quantity * 10)
      if (held?.reservationId)
        await usage.settle({
          reservationId: held.reservationId,
          events: events.map((event) => ({ ...event, subject })),
        })
    }
  }

  console.log("ready")
  await Promise.all(
    [1, 1, 2, 3].flatMap((quantity) => [spend("consuming", quantity), spend("reserving", quantity)]),
  )
  console.log(`allowed ${JSON.stringify(allowed)}`)
  await stop()
}

void main()
