import { subjectSchema } from "../../../../contracts/recording"
import { adminRoute } from "../../../../http/admin-route"
import { eraseUsageSubjectWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute(
  {
    name: "eraseSubject",
    summary: "Bill a subject, then erase all but its results",
    permission: "delete",
    body: subjectSchema,
  },
  ({ run, body }) => run(eraseUsageSubjectWorkflow, body),
)
