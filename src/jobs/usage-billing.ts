import type { MedusaContainer } from "@medusajs/framework/types"
import { usageService } from "../workflows/service-step"

export default async function usageBilling(container: MedusaContainer): Promise<void> {
  await usageService(container).runBilling()
}

export const config = { name: "usage-billing", schedule: process.env.USAGE_BILLING_CRON || "* * * * *" }
