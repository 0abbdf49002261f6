import type { MedusaContainer } from "@medusajs/framework/types"
import { usageService } from "../workflows/service-step"

export default async function usageFlush(container: MedusaContainer): Promise<void> {
  await usageService(container).runUpkeep()
}

export const config = { name: "usage-flush", schedule: process.env.USAGE_FLUSH_CRON || "* * * * *" }
