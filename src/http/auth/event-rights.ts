import type { AuthenticatedMedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import type { ProducerKey } from "../../contracts/producers"
import { UsageError } from "../../core/errors"
import { CORRECTION_OF } from "../../core/events/event"
import { isPlainObject } from "../../core/json"
import type { JsonObject } from "../../core/json"
import { meterOptions } from "../../modules/usage/options"
import type { UsageOptions } from "../../modules/usage/options"
import { usageService } from "../../workflows/service-step"
import { HttpError } from "../errors"
import { producerKeyOf } from "./authenticate"
import { authorize, RESOURCE } from "./permissions"

/** The field by which an event could lower a bill. One with a `key` could take the place of a later event. */
function loweringField({ quantity, key, properties }: JsonObject): string | undefined {
  if (typeof quantity === "number" && quantity < 0) return "quantity: a negative quantity"
  if (key != null) return "key: an event's own key"
  if (isPlainObject(properties) && CORRECTION_OF in properties) return `properties: ${CORRECTION_OF}`
  return undefined
}

function meterProblem({ meters }: ProducerKey, options: UsageOptions, given: unknown): string | undefined {
  // The service refuses any other type, and trims the name as this does.
  if (typeof given !== "string") return undefined
  const meter = given.trim()
  if (meters) return meters.includes(meter) ? undefined : "is not among this producer key's meters"
  const { aggregation, carry } = meterOptions(options, meter)
  return aggregation === "latest" || carry
    ? "an event on it sets a level, which can lower a bill, so a producer key must name it in its meters"
    : undefined
}

/**
 * Refuses the events that the caller may not send, although the route is open to it. The refusal is a 400,
 * since a sender keeps its whole batch after a 403, and one such event would then block its queue for good.
 */
export async function checkEventRights(
  req: AuthenticatedMedusaRequest,
  res: MedusaResponse,
  events: unknown[],
  pathOf = (index: number): string => `events[${index}].`,
): Promise<void> {
  const producer = producerKeyOf(req)
  const { options } = usageService(req.scope)
  for (const [index, event] of events.entries()) {
    if (!isPlainObject(event)) continue
    const refuse = (reason: string): never => {
      throw new UsageError("not_allowed", pathOf(index) + reason)
    }
    const field = loweringField(event)
    if (field && producer) refuse(`${field} can lower a bill, so a producer key may not send it`)
    if (field) {
      return authorize(req, res, "update").catch((error) => {
        if (!(error instanceof HttpError)) throw error
        refuse(`${field} can lower a bill, so it needs a role with the policy ${RESOURCE}:update`)
      })
    }
    const problem = producer && meterProblem(producer, options, event.meter)
    if (problem) refuse(`meter: ${problem}`)
  }
}
