import { CodeBlock, Container, Heading } from "@medusajs/ui"
import type { ReactNode } from "react"
import type { MeterOverview, UsageOverview } from "../../../contracts/overview"
import { backendUrl } from "../../lib/api"
import { DAY_MS, iso } from "../../lib/time"
import { useWords } from "../../lib/words"
import { Chart } from "../common/chart"
import { Total } from "../common/figures"
import { Empty } from "../common/section"

function MeterCard({ meter, overview }: { meter: MeterOverview; overview: UsageOverview }): ReactNode {
  const { t, moment } = useWords()
  const totals = new Map(meter.days.map(({ day, total }) => [iso(Date.parse(day)), total]))
  const at = overview.surveyedAt
  return (
    <Container role="region" aria-label={meter.meter} className="flex min-w-0 flex-col gap-y-1 px-6 py-4">
      <div className="flex items-baseline justify-between gap-x-2">
        <Heading level="h3" className="min-w-0 wrap-anywhere">
          {meter.meter}
        </Heading>
        {!meter.live && at && (
          <span className="text-ui-fg-muted txt-compact-xsmall shrink-0">
            {t("overview.asOf", { time: moment(at) })}
          </span>
        )}
      </div>
      <Total meter={meter.meter} total={meter.total} eventCount={meter.eventCount} />
      <div className="-ml-3 mt-auto">
        <Chart
          meter={meter.meter}
          span={overview}
          stepMs={DAY_MS}
          series={[{ name: meter.meter, totals }]}
          height={132}
        />
      </div>
    </Container>
  )
}

export function Meters({ overview }: { overview: UsageOverview }): ReactNode {
  return (
    <div className="grid gap-3 lg:grid-cols-2 lg:[&>:last-child:nth-child(odd)]:col-span-2">
      {overview.meters.map((meter) => (
        <MeterCard key={meter.meter} meter={meter} overview={overview} />
      ))}
    </div>
  )
}

export function FirstEvent(): ReactNode {
  const { t } = useWords()
  const curl = `curl -X POST ${backendUrl()}/admin/usage/events \\
  -H "x-medusa-access-token: $SECRET_API_KEY" \\
  -H "content-type: application/json" \\
  -d '{ "meter": "sms", "subject": "cus_01",
        "quantity": 1, "idempotencyKey": "sms-1" }'`
  const service = `import { USAGE_MODULE } from "medusa-usage/modules/usage"

await container.resolve(USAGE_MODULE).record({
  meter: "sms", subject: "cus_01", quantity: 1, idempotencyKey: "sms-1",
})`
  const snippets = [
    { label: "HTTP", language: "bash", code: curl, hideLineNumbers: true },
    { label: "TypeScript", language: "ts", code: service, hideLineNumbers: true },
  ]
  return (
    <Empty title={t("overview.empty")} hint={t("overview.emptyHint")}>
      <CodeBlock snippets={snippets} className="mt-4 w-full max-w-2xl text-left">
        <CodeBlock.Header />
        <CodeBlock.Body className="text-xs" />
      </CodeBlock>
    </Empty>
  )
}
