import { z } from "zod"
import { adminRoute } from "../../../../../../http/route"

export const AUTHENTICATE = false

export const GET = adminRoute({
  name: "exportEvidence",
  summary: "Download a closed period's results and events",
  permission: "read",
  streams: "application/x-ndjson",
  answer: z.custom<AsyncIterable<string>>(),
  handle: async ({ usage, req, res }) => {
    const pieces = await usage.exportEvidence(req.params.id)
    res.attachment(`${req.params.id}.ndjson`)
    return pieces
  },
})
