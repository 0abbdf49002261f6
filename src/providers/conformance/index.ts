import { LEDGER_CHECKS } from "./ledger-checks"
import { LEVEL_CHECKS } from "./level-checks"
import { READING_CHECKS } from "./reading-checks"
import type { ConformanceCheck } from "./scenario"
import { WRITING_CHECKS } from "./writing-checks"

export { conformanceOptions } from "./scenario"
export type { ConformanceCheck } from "./scenario"

/** What every sink must do. A check throws when it fails, so any test runner can run them, in any order. */
export const conformanceChecks: ConformanceCheck[] = [
  ...WRITING_CHECKS,
  ...READING_CHECKS,
  ...LEVEL_CHECKS,
  ...LEDGER_CHECKS,
]
