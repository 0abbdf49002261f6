import { expect, it, onTestFinished } from "vitest"
import { UsageClient } from "../../src/client"
import { runCli } from "../support/cli"
import { dataPath, hasData } from "../support/data"
import { createTestApp } from "../support/host"

// Azure LLM inference trace 2023 (code), github.com/Azure/AzurePublicDataset, CC BY 4.0.
const TRACE = dataPath("azure-llm", "AzureLLMInferenceTrace_code.csv")
const DAY = { from: "2023-11-16T00:00:00Z", to: "2023-11-17T00:00:00Z" }

it.skipIf(!hasData)("imports a real trace as two meters, once", async () => {
  const app = await createTestApp()
  onTestFinished(() => app.close())
  const { url, apiKey } = await app.start()
  const flags = `--url ${url} --subject azure --map occurredAt=TIMESTAMP --time-zone UTC
    --meter-column input_tokens=ContextTokens --meter-column output_tokens=GeneratedTokens`
  const importTrace = () => runCli(["import", TRACE, ...flags.split(/\s+/)], { apiKey })

  const stdout = "8,819 rows read: 17,638 events written, 0 duplicates, 0 rows refused.\n"
  expect(await importTrace()).toEqual({ code: 0, stdout, stderr: "" })
  expect((await importTrace()).stdout).toContain(": 0 events written, 17,638 duplicates")

  const client = new UsageClient({ url, apiKey })
  for (const [meter, total, hours] of [
    ["input_tokens", 18_059_974, [15_710_990, 2_348_984]],
    ["output_tokens", 245_896, [213_958, 31_938]],
  ]) {
    expect(await client.aggregate({ meter, ...DAY })).toMatchObject({ total, eventCount: 8_819 })
    const { rows } = await client.breakdown({
      meter,
      from: "2023-11-16T18:00:00Z",
      to: "2023-11-16T20:00:00Z",
      interval: "hour",
    })
    expect(rows.map((row) => row.total)).toEqual(hours)
  }
})
