import type { Host } from "../integration-tests/harness/host"

export type Stage = ReturnType<typeof stageOn>

/** Requests under /admin that end the demo when they fail. */
export function stageOn(host: Host, databaseUrl: string) {
  async function send<Answer>(
    method: string,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Answer> {
    const answer = await host.request<Answer>(method, headers ? path : `/admin${path}`, body, headers)
    if (answer.status >= 300) throw new Error(`${method} ${path} failed: ${JSON.stringify(answer.body)}`)
    return answer.body
  }
  return {
    databaseUrl,
    get: <Answer>(path: string, query: Record<string, string> = {}) =>
      send<Answer>("GET", `${path}?${new URLSearchParams(query)}`),
    post: <Answer>(path: string, body: object = {}) => send<Answer>("POST", path, body),
    /** A request of a storefront's, whose path is whole. */
    postAs: <Answer>(headers: Record<string, string>, path: string, body: object) =>
      send<Answer>("POST", path, body, headers),
    delete: (path: string) => send("DELETE", path),
  }
}

export const heading = (text: string) => console.log(`\n${text}\n${"-".repeat(text.length)}`)

export const count = (value: number) => value.toLocaleString("en-US")

/** Aligns columns: numbers and amounts to the right, other text to the left. */
export function table(rows: string[][]): void {
  const columns = rows[0].map((_, column) => ({
    width: Math.max(...rows.map((row) => row[column].length)),
    numeric: rows.some((row) => /^-?[$€]?[\d,.]+$/.test(row[column])),
  }))
  for (const row of rows) {
    const cells = columns.map(({ width, numeric }, column) =>
      row[column][numeric ? "padStart" : "padEnd"](width),
    )
    console.log(`  ${cells.join("   ").trimEnd()}`)
  }
}
