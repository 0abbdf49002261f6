import { expect, it } from "vitest"
import { sampleEvidenceOfVersion2 } from "../../integration-tests/support/sample-evidence"
import { verifyEvidence } from "../core/evidence/verify"
import { statementOf } from "./statement"

it("explains every line of a bill of version 2, and leaves out those that did not move", async () => {
  const report = await verifyEvidence(sampleEvidenceOfVersion2().map((record) => JSON.stringify(record)))
  const text = statementOf(report).filter((line) => !line.includes("uper_"))
  expect(text.join("\n")).toMatchInlineSnapshot(`
    "Subject  cus_1
    Period   from 2026-03-01T00:00:00.000Z until 2026-04-01T00:00:00.000Z

    In advance until 2026-04-10T00:00:00.000Z, billed 2026-03-01T00:00:00.000Z
      base amount                                                          $6.45
          $10.00 for 40 of 62 days
      Total                                                                $6.45

    Result 0, closed 2026-04-01T00:01:00.000Z
      base amount                                                         -$1.45
          9 of 62 days were paid in advance and not used
      tokens (model = "large")                                             $0.45
          3,000: the sum of 1 event
          3,000 × $0.15 per 1,000 = $0.45
      tokens                                                               $0.02
          1,500: the sum of 1 event
          plus 500 used earlier in the cycle
          less 700 included leaves 1,300
          1,300 × $0.02 per 1,000 = $0.02, rounded down
      seats                                                                $7.50
          3: the largest of 2 events
          3 × $5.00 = $15.00
          for 31 of 62 days: $7.50
      exports from 2026-03-04T00:00:00.000Z                                $0.03
          1: the sum of 1 event
          1 × $0.07 per 2 = $0.03, rounded down
      exports                                                              $0.00
          4: the sum of 1 event
          no rate prices this usage
      rounding                                                             $0.01
          the fractions that the lines above left over, together
      discount                                                            -$1.00
          12.5% of the usage
      minimum top-up                                                       $7.99
          up to $20.00, the minimum for 31 of 62 days
      Total                                                               $13.55

    Result 1, adjusted 2026-04-02T00:01:00.000Z
      tokens (model = "large")                                             $0.30
          5,000: the sum of 2 events
          5,000 × $0.15 per 1,000 = $0.75
          less $0.45 billed before
      discount                                                            -$0.03
      minimum top-up                                                      -$0.27
      Total                                                                $0.00

    Result 2, adjusted 2026-04-03T00:01:00.000Z
      tokens                                                               $0.01
          1,500: the sum of 1 event
          plus 900 used earlier in the cycle
          less 700 included leaves 1,700
          1,700 × $0.02 per 1,000 = $0.03, rounded down
          less $0.02 billed before
      rounding                                                            -$0.01
      Total                                                                $0.00

    All results                                                           $20.00

    VERIFIED: every amount and digest follows from the 7 events in this file."
  `)
})
