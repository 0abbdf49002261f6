import { beforeAll, test } from "vitest"
import type { RunningModule } from "../harness/module"
import { conformanceChecks, conformanceOptions } from "../../src/providers/conformance"
import { useLedger } from "./harness"

const ledger = useLedger(conformanceOptions)
let other: RunningModule
beforeAll(async () => void (other = await ledger.start(conformanceOptions)))

for (const { name, run } of conformanceChecks)
  test(`the Postgres sink ${name}`, () => run(ledger.usage, other.usage))
