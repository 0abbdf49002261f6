import { UsagePlan, UsagePlanVersion } from "./plan"
import { UsageProducerKey } from "./producer-key"

/** What Medusa's Query and links can reach. Each model's table is created by its feature's `sql/tables`. */
export const MODELS = { UsagePlan, UsagePlanVersion, UsageProducerKey }
