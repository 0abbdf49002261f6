import { moveMeterSchema, MoveProgress } from "../../../../contracts/moves"
import { adminRoute } from "../../../../http/route"
import { moveUsageMeterWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "moveMeter",
  summary: "Do the next step of moving a meter to another sink",
  permission: "update",
  body: moveMeterSchema,
  answer: MoveProgress,
  handle: ({ run, body }) => run(moveUsageMeterWorkflow, body),
})
