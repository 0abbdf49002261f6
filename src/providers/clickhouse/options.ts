import { z } from "zod"
import { parse } from "../../core/input"

function isAddress(text: string): boolean {
  if (!URL.canParse(text)) return false
  const { protocol, search, hash, pathname } = new URL(text)
  return (
    /^https?:$/.test(protocol) &&
    search + hash === "" &&
    /^\/\w+$/.test(pathname) &&
    !/%(?![\da-f]{2})/i.test(text)
  )
}

const optionsSchema = z.strictObject({
  url: z
    .string("is required")
    .refine(
      isAddress,
      'must be like "https://user:password@host:8443/database", with the password percent-encoded',
    ),
  cluster: z.string().min(1).optional(),
  /** For the requests that an append waits for, with its subjects locked. */
  timeoutMs: z.int().positive().max(30_000).default(15_000),
})

export type ClickHouseSinkOptions = z.input<typeof optionsSchema>
export type Options = z.output<typeof optionsSchema>

export function parseOptions(given: unknown): Options {
  return parse(optionsSchema, given ?? {}, "medusa-usage: the ClickHouse provider's options")
}
