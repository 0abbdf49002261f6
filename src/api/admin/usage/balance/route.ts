import { Balance, getBalanceSchema } from "../../../../contracts/credits"
import { adminRoute } from "../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "getBalance",
  summary: "Read a subject's credits and what is available of them",
  permission: "read",
  query: getBalanceSchema,
  answer: Balance,
  handle: ({ usage, query }) => usage.getBalance(query),
})
