type Instant = number | string | Date

/**
 * Every request behind a page of the dashboard. `meter` is the one that the subject's page charts, and `slices`
 * are the parts in which it reads a split.
 */
export function dashboardRequests(
  window: { from: Instant; to: Instant },
  subject: string,
  periodId: string,
  { meter = "api_calls", property = "region", slices = [{}] as Record<string, string>[] } = {},
): { name: string; path: string }[] {
  const [from, to] = [window.from, window.to].map((instant) => new Date(instant).toISOString())
  const usage = { meter, subject, from, to }
  const limit = "20"
  const requests: [string, string, Record<string, string>?][] = [
    ["overview", "/overview", { month: from.slice(0, 7) }],
    ["overview: settings", "/overview/settings"],
    ["overview: ingest status", ""],
    ["overview: conflicts and rows set aside", "/problems", { limit: "5" }],
    ["subjects", "/overview/subjects", { limit }],
    ["subjects: search", "/overview/subjects", { search: subject.slice(-3), limit }],
    ["subject", "/subject", { subject }],
    ["subject: its meters", "/overview/subjects", { search: subject, limit: "1" }],
    ["subject: total", "/breakdown", usage],
    ["subject: chart", "/breakdown", { ...usage, interval: "day" }],
    ...slices.map((slice): [string, string, Record<string, string>] => [
      "subject: chart by property",
      "/breakdown",
      { ...usage, ...slice, interval: "day", groupBy: `properties.${property}` },
    ]),
    ["subject: events", "/events", { ...usage, limit: "10" }],
    ["subject: event by idempotency key", "/events", { ...usage, idempotencyKey: "order-1", limit: "10" }],
    ["subject: periods", "/periods", { subject, limit: "5" }],
    ["periods", "/periods", { limit }],
    ["periods: open", "/periods", { status: "open", limit }],
    ["periods: closed", "/periods", { status: "closed", limit }],
    ["periods: not invoiced", "/periods", { status: "closed", invoiced: "false", limit }],
    ["period", `/periods/${periodId}`],
    ["period: preview", `/periods/${periodId}/preview`],
  ]
  return requests.map(([name, path, query]) => ({
    name,
    path: `/admin/usage${path}${query ? `?${new URLSearchParams(query)}` : ""}`,
  }))
}
