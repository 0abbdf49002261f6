import { subjectSchema } from "../../../../contracts/recording"
import { ErasedSubject } from "../../../../contracts/periods"
import { adminRoute } from "../../../../http/route"
import { eraseUsageSubjectWorkflow } from "../../../../workflows"

export const AUTHENTICATE = false

export const POST = adminRoute({
  name: "eraseSubject",
  summary: "Bill a subject, then erase all but its results",
  permission: "delete",
  body: subjectSchema,
  answer: ErasedSubject,
  handle: ({ run, body }) => run(eraseUsageSubjectWorkflow, body),
})
