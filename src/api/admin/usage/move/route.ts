import { moveMeterSchema } from "../../../../contracts/moves"
import { adminRoute } from "../../../../http/admin-route"
import { moveUsageMeterWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "moveMeter",
    summary: "Do the next step of moving a meter to another sink",
    permission: "update",
    body: moveMeterSchema,
  },
  ({ run, body }) => run(moveUsageMeterWorkflow, body),
)
