import type { MedusaRequest, MedusaResponse } from "@medusajs/framework/http"
import { createStep, createWorkflow, StepResponse, WorkflowResponse } from "@medusajs/framework/workflows-sdk"
import { recordUsageWorkflow } from "medusa-usage/workflows"

const emptyStep = createStep("empty", async () => new StepResponse({}))
const emptyWorkflow = createWorkflow("empty", (input: unknown) => new WorkflowResponse(emptyStep(input)))

/** Runs the two workflows in turns, so that noise falls on both, and answers with each one's runs a second. */
export async function POST(req: MedusaRequest<{ count: number }>, res: MedusaResponse): Promise<void> {
  const { count } = req.body
  const spent = [0, 0]
  const timed = async (side: number, work: () => Promise<unknown>): Promise<void> => {
    const start = performance.now()
    await work()
    spent[side] += performance.now() - start
  }
  const input = { events: [{ meter: "workflow", subject: "cus_01", quantity: 1 }] }
  for (let run = 0; run < count; run++) {
    await timed(0, () => recordUsageWorkflow(req.scope).run({ input }))
    await timed(1, () => emptyWorkflow(req.scope).run({ input }))
  }
  await timed(0, () => req.scope.resolve("usage").flush())
  res.json({ ours: (count * 1_000) / spent[0], other: (count * 1_000) / spent[1] })
}
