import type { SubscriberArgs, SubscriberConfig } from "@medusajs/framework"
import { USAGE_MODULE, UsageEvents, type UsageModuleService } from "medusa-usage/modules/usage"

export default async function invoice({ event, container }: SubscriberArgs<{ periodId: string }>) {
  const result = await container
    .resolve<UsageModuleService>(USAGE_MODULE)
    .getPeriodResult(event.data.periodId)
  container.resolve("logger").info(`Invoicing ${result?.id} for ${result?.total}`)
}

export const config: SubscriberConfig = { event: UsageEvents.PERIOD_CLOSED }
