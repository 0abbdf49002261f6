import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { keysOf, readImport as read } from "../../integration-tests/support/read-import"
import { escapeFormula, unescapeFormula } from "./files/formulas"

const HEADER = "meter,subject,quantity,occurredAt"
const AT = "2026-03-04T17:05:00Z"
const ROWS = [`calls,a,1200,${AT}`, `calls,b,2,${AT}`, `calls,a,1200,${AT}`]
const CLEAN = [HEADER, ...ROWS].join("\n")

describe("identity", () => {
  it("gives the keys that version 0.1.0 gave", async () => {
    const file = `${HEADER},model,batch,user
      tokens,Zoë,1200,2026-03-04 17:05:00,large,true,42
      tokens,cus_02,35,2026-03-25 09:00:30,small,false,7
      tokens,cus_02,35,2026-03-25 09:00:30,small,false,7`
    const found = await read(file, {
      timeZone: "Europe/Warsaw",
      property: ["model", "batch:text", "user:text"],
    })
    expect(keysOf(found).map((key) => key.slice(0, 16))).toEqual([
      "uev_2a7010b5e9dd",
      "uev_e81a329a5e84",
      "uev_f8f21c6c3a90",
    ])
  })

  it("sends corrections after the events that they may name", async () => {
    const event = { meter: "calls", subject: "a", occurredAt: AT }
    const rows = [
      {
        ...event,
        key: `uev_${"1".repeat(64)}`,
        quantity: -1,
        properties: { correction_of: `uev_${"2".repeat(64)}` },
      },
      { ...event, key: `uev_${"2".repeat(64)}`, quantity: 1 },
    ]
    const found = await read(rows.map((row) => JSON.stringify(row)).join("\n"))
    expect(found.events.map(({ key }) => key)).toEqual([rows[1].key, rows[0].key])
  })

  it("counts identical rows each, and keeps their keys when the file is sorted or grows", async () => {
    const keys = keysOf(await read(CLEAN))
    expect(new Set(keys).size).toBe(3)
    const grown = keysOf(await read([HEADER, ROWS[1], ROWS[0], ROWS[0], ROWS[0]].join("\n")))
    expect(new Set(grown).size).toBe(4)
    expect(grown).toEqual(expect.arrayContaining(keys))
  })

  it.each([
    ["CRLF and empty rows", `${HEADER}\r\n\r\n${ROWS.join("\r\n,,,\r\n")}\r\n\r\n`],
    ["semicolons under a title", `Usage, März\n\n${CLEAN.replaceAll(",", ";").replace("1200", "1.200,00")}`],
    [
      "tabs and another header",
      CLEAN.replace(HEADER, " METER,Subject ,Quantity,Occurred At").replaceAll(",", "\t"),
    ],
    ["a further column", CLEAN.replaceAll(/$/gm, ',5" disk')],
    ["another spelling of the time", CLEAN.replace(AT, "4 Mar 2026 18:05 +01:00")],
    ["two files joined", [HEADER, ROWS[0], HEADER, ROWS[1], ROWS[2]].join("\n")],
    [
      "NDJSON",
      ["a", "b", "a"]
        .map((subject) =>
          JSON.stringify({
            occurred_at: AT,
            meter: "calls",
            subject,
            quantity: subject === "a" ? 1200 : "2",
          }),
        )
        .join("\r\n"),
    ],
  ])("gives the same keys for %s", async (_, file) => {
    const found = await read(file)
    expect(found.refusals).toEqual([])
    expect(keysOf(found)).toEqual(keysOf(await read(CLEAN)))
  })
})

describe("columns", () => {
  it("maps columns to fields, meters and properties, and names those left over", async () => {
    const { events, notes } = await read(`When,Org,In,Out,Model,Note\n${AT},7,10,,large,x`, {
      map: ["occurred_at=when", "subject=Org"],
      meterColumn: ["in=In", "out=Out"],
      property: ["model=Model"],
    })
    expect(events).toMatchObject([
      { meter: "in", subject: "7", quantity: 10, properties: { model: "large" } },
    ])
    expect(notes).toEqual(['The column "Note" is not imported.'])
  })

  it.each([
    ["meter,subject,quantity\na,b,1", {}, "--map occurredAt=COLUMN, or give all rows one with --occurred-at"],
    [CLEAN, { map: ["idempotencyKey=id"] }, 'no column "id"'],
    [
      `{"meter":"a","subject":"b","quantity":1,"occurredAt":"${AT}"}`,
      { property: ["modle"] },
      'no column "modle"',
    ],
    [CLEAN, { map: ["amount=quantity"] }, "is not a field"],
    [CLEAN, { subject: "x" }, '--subject would override the column "subject"'],
    [CLEAN, { meter: "x", meterColumn: ["a=quantity"] }, "both decide the meter"],
    [`${HEADER},Quantity\n${ROWS[0]},1`, {}, "have one name"],
    ["[{}]", {}, "JSON array"],
    [" \n", {}, "empty"],
  ])("stops before the first row of %j with %j", async (file, flags, why) => {
    await expect(read(file, flags)).rejects.toThrow(why)
  })
})

describe("bad rows", () => {
  it("reports each by line and column, and takes the others", async () => {
    const lines = [
      "Title",
      `${HEADER},note`,
      `m,a,1,${AT},"two\r\nlines"`,
      "",
      `m,a,1.5,${AT},`,
      `m,,1,${AT},`,
      "m,a,1,,",
      `m,a,1,234,${AT},x`,
      "m,a,1",
      `m,1.23457E+11,1,${AT},`,
      `m,z,1,${AT},`,
    ]
    const { refusals, counts } = await read(lines.join("\r\n"))
    expect(refusals.map((message) => message.split(":")[0])).toEqual([
      'line 6, column "quantity"',
      'line 7, column "subject"',
      'line 8, column "occurredAt"',
      "line 9",
      "line 10",
      'line 11, column "subject"',
    ])
    expect(counts).toMatchObject({ rows: 8, written: 2, duplicates: 0, refused: 6 })
  })

  it("never reads a number that a comma has split as its first part", async () => {
    const file = `occurredAt,meter,subject,quantity,note\n${AT},m,a,1,200,\n${AT},m,a,7,\n${AT},m,a,3,400,`
    const { events, refusals } = await read(file)
    expect(events).toMatchObject([{ quantity: 7 }])
    expect(refusals).toEqual([2, 4].map((line) => `line ${line}: the header has 5 cells, but this row has 6`))
  })

  it("never lets a stray quote swallow rows in silence", async () => {
    const file = (last) =>
      [`${HEADER},note`, `${ROWS[0]},"open`, `${ROWS[1]},`, `${ROWS[2]},${last}`].join("\n")
    expect((await read(file('say "hi" now'))).refusals).toEqual([
      "line 2: a stray quote joins it with the lines up to 4",
    ])
    await expect(read(file(""))).rejects.toThrow("Line 2 opens a quote that is never closed")
  })

  it("refuses an endless line without reading it all", async () => {
    await expect(read(`${CLEAN}\n${"x".repeat(2e6)}`)).rejects.toThrow("Line 5 is over 1 MB")
    await expect(read(`{${"x".repeat(2e6)}`)).rejects.toThrow("Line 1 is longer")
  })

  it("numbers lines rightly far into a file, wherever its chunks end", async () => {
    const { refusals, counts } = await read(
      `${HEADER}\r\n${`${ROWS[0]}\r\n\r\n`.repeat(6000)}m,a,x,${AT}`,
      {},
      { chunkLength: 997 },
    )
    expect(refusals).toEqual(['line 12002, column "quantity": "x" is not a number'])
    expect(counts.written).toBe(6000)
  })

  it("accounts for every row of a damaged file, or says why it stopped", async () => {
    const csv = `${HEADER},properties\n${ROWS.map((row) => `${row},"{""a"":1}"`).join("\n")}`
    const ndjson =
      `{"meter":"m","subject":"a","quantity":1,"occurredAt":"${AT}","properties":{"a":[1]}}\n`.repeat(3)
    const piece = fc.oneof(
      fc.constantFrom(
        ...'",;\t\r\n\0{}[]\\-.e9',
        "null",
        "1e999",
        "\ud800",
        '"__proto__":1,',
        "[".repeat(9000),
      ),
      fc.string({ unit: "binary", maxLength: 4 }),
    )
    const edits = fc.array(fc.tuple(fc.nat(330), fc.nat(6), piece), { minLength: 1, maxLength: 5 })
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(csv, ndjson), edits, async (file, changes) => {
        for (const [at, cut, text] of changes) file = file.slice(0, at) + text + file.slice(at + cut)
        const found = await read(file).catch((error) => error)
        if (found instanceof Error)
          return void expect(found.message).toMatch(/^(The file|The columns|Line \d+) /)
        const { rows, written, refused, idle } = found.counts
        expect(written + refused + idle).toBe(rows)
        expect(new Set(keysOf(found)).size).toBe(found.counts.written)
        expect(found.refusals.join()).not.toMatch(/Cannot read|not a function|call stack/)
      }),
      { seed: 8, numRuns: 1500 },
    )
  })
})

it("escapes formulas so that any text comes back", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."'=+-@a") }), (text) => {
      expect(escapeFormula(text)).not.toMatch(/^[=+\-@]/)
      expect(unescapeFormula(escapeFormula(text))).toBe(text)
    }),
    { seed: 8 },
  )
})
