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
    ["subjects: search", "/overview/subjects", { q: subject.slice(-3), limit }],
    ["subject", "/subject", { subject }],
    ["subject: its meters", "/overview/subjects", { search: subject, limit: "1" }],
    ["subject: total", "/breakdown", usage],
    ["subject: chart", "/breakdown", { ...usage, interval: "day" }],
    ...slices.map((slice): [string, string, Record<string, string>] => [
      "subject: chart by property",
      "/breakdown",
      { ...usage, ...slice, interval: "day", groupBy: `properties.${property}` },
    ]),
    ["subject: events", "/overview/events", { ...usage, limit: "25" }],
    ["subject: event by any key", "/overview/events", { subject, key: "order-1", limit: "25" }],
    ["subject: periods", "/periods", { subject, limit: "5" }],
    ["periods", "/periods", { limit }],
    ["periods: open", "/periods", { status: "open", limit }],
    ["periods: search", "/periods", { q: subject.slice(-3), limit }],
    ["periods: due", "/periods", { status: "due", limit }],
    ["periods: late", "/periods", { status: "late", limit }],
    ["periods: closed", "/periods", { status: "closed", limit }],
    ["periods: not invoiced", "/periods", { invoiced: "false", limit }],
    ["period", `/periods/${periodId}`],
    ["period: preview", `/periods/${periodId}/preview`],
  ]
  return requests.map(([name, path, query]) => ({
    name,
    path: `/admin/usage${path}${query ? `?${new URLSearchParams(query)}` : ""}`,
  }))
}
