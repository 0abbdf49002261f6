import { describe, expect, it } from "vitest"
import { keysOf, readImport as read } from "../../integration-tests/support/read-import"

const AT = "2026-03-04T17:05:00Z"
const FIXED = { meter: "m", subject: "s", occurredAt: AT }
const ONE_EACH = { ...FIXED, quantity: "1" }

const quantitiesOf = ({ events }) => events.map((event) => event.quantity)
const ndjson = (...lines) => lines.map((line) => JSON.stringify(line)).join("\n")

describe("a property's type", () => {
  it.each([
    ["v:boolean", "TRUE", true],
    ["v:boolean", "f", false],
    ["v:number", "42", 42],
    ["v:number", "-4.50", -4.5],
    ["v:text", "42", "42"],
    ["v:text=V", "true", "true"],
    ["v", "007", "007"],
    ["v", "1.2.3", "1.2.3"],
    ["v", "1234567890123456781", "1234567890123456781"],
  ])("with --property %s, the cell %s is %j", async (flag, cell, value) => {
    const { events } = await read(`v\n${cell}`, { ...ONE_EACH, property: [flag] })
    expect(events.map((event) => event.properties)).toEqual([{ v: value }])
  })

  it.each([
    ["v", "True", "v:boolean or v:text"],
    ["v", "42", "v:number or v:text"],
    ["v:boolean", "maybe", "neither true nor false"],
    ["v:number", "large", "not a number"],
    ["v:number", "1234567890123456781", "would become 1234567890123456800"],
    ["v:text", "1.23457E+18", "a spreadsheet has rounded"],
  ])("with --property %s, the cell %s is refused", async (flag, cell, why) => {
    const found = await read(`v\n${cell}`, { ...ONE_EACH, property: [flag] })
    expect(found).toMatchObject({ events: [], refusals: [expect.stringContaining(why)] })
  })

  it("is NDJSON's own unless the flag names one", async () => {
    const property = ["a", "b", "c:text", "aws:d"]
    const { events } = await read(ndjson({ a: "42", b: true, c: 42, "aws:d": 1 }), { ...ONE_EACH, property })
    expect(events[0].properties).toEqual({ a: "42", b: true, c: "42", "aws:d": 1 })
  })
})

describe("a number whose digits would change", () => {
  const LONG = "1234567890123456781"

  it.each([
    [`{"properties":{"user":${LONG}}}`, {}],
    [`{"user":${LONG}}`, { property: ["user"] }],
    [`properties\n"{""user"":${LONG}}"`, {}],
  ])("is refused in %s", async (file, flags) => {
    const found = await read(file, { ...ONE_EACH, ...flags })
    expect(found).toMatchObject({ events: [], refusals: [expect.stringContaining(`${LONG} in "user"`)] })
  })

  it("keeps its digits where text is wanted, and does no harm in a column that is left out", async () => {
    const line = `{"subject":${LONG},"user":${LONG},"trace":${LONG},"occurredAt":1772643900.123456789}`
    const { events } = await read(line, {
      meter: "m",
      quantity: "1",
      property: ["user:text"],
      dateFormat: "unix",
    })
    expect(events).toMatchObject([
      { subject: LONG, properties: { user: LONG }, occurredAt: "2026-03-04T17:05:00.123Z" },
    ])
  })
})

describe("rows of totals", () => {
  const DATED = { meter: "m", subject: "s" }

  it.each([
    ["Total", "model,quantity\na,700\nb,300\nTotal,1000", FIXED, [4]],
    ["a footer below it", "model,quantity\na,700\nb,300\n\nGesamt:,1 000\nPrinted today,", FIXED, [5]],
    [
      "subtotals",
      "model,quantity\na,700\na Total,700\nb,300\nb Total,300\nGrand Total,1000",
      FIXED,
      [3, 5, 6],
    ],
    ["a label for a time", `occurredAt,quantity\n${AT},700\n${AT},300\nTotal 2026,1000`, DATED, [4]],
    ["no time, on top", `model,occurredAt,quantity\nSum,,1.000\na,${AT},700\nb,${AT},300`, DATED, [2]],
    ["no label and no time", `occurredAt,quantity\n${AT},700\n${AT},300\n,1000`, DATED, [4]],
  ])("leaves them out and says so: %s", async (_, file, flags, lines) => {
    const found = await read(file, flags)
    expect(quantitiesOf(found)).toEqual([700, 300])
    expect(found.refusals).toEqual([])
    expect(found.notes.filter((note) => note.startsWith("line"))).toEqual(
      lines.map((line) => `line ${line}: left out, as a total of other rows`),
    )
  })

  it.each([
    ["it does not add up", "model,quantity\nTotal,1000\na,700\nb,300", FIXED],
    ["it has no label", "model,quantity\na,700\nb,300\n,1000", FIXED],
    ["it has a time", `model,occurredAt,quantity\na,${AT},700\nb,${AT},300\nTotal,${AT},1000`, DATED],
  ])("asks about one where %s", async (_, file, flags) => {
    const asked = await read(file, flags)
    expect(quantitiesOf(asked)).toEqual([700, 300])
    expect(asked.refusals).toEqual([expect.stringContaining("--totals skip")])
    expect((await read(file, { ...flags, totals: "skip" })).counts).toMatchObject({ written: 2, totals: 1 })
    expect((await read(file, { ...flags, totals: "count" })).counts).toMatchObject({ written: 3 })
  })

  it.each([
    [
      "a customer named Total",
      `subject,occurredAt,quantity\na,${AT},1\nb,${AT},1\nTotal,${AT},5`,
      { meter: "m" },
    ],
    ["a measure named total", `kind,occurredAt,quantity\n${`total,${AT},1\n`.repeat(3)}`, DATED],
    ["a sum by chance", "model,quantity\na,1\nb,1\nc,2", FIXED],
    ["a file of quantities alone", "quantity\n1\n1\n2", FIXED],
  ])("counts %s", async (_, file, flags) => {
    expect((await read(file, flags)).counts).toMatchObject({ rows: 3, written: 3 })
  })
})

describe("an id of several columns", () => {
  const LOG = { meter: "m", subject: "s", quantity: "1" }
  const logOf = (path, time = AT) => `occurredAt,path\n${time},${path}`

  it("counts the rows of rotated logs each, and once", async () => {
    const stored = new Set()
    const flags = { ...LOG, id: ["occurredAt", "path"] }
    await read(logOf("/a"), flags, { stored })
    await read(logOf(`/${"b".repeat(500)}`), flags, { stored })
    const again = await read(
      logOf("/a", "4 Mar 2026 18:05 +01:00"),
      { ...LOG, id: ["Path", "occurred_at"] },
      { stored },
    )
    expect(stored.size).toBe(2)
    expect(again.counts).toMatchObject({ duplicates: 1, doubtfulDuplicates: 0 })
  })

  it("is asked for when rows without one match while a column is left out", async () => {
    const stored = new Set()
    await read(logOf("/a"), LOG, { stored })
    expect((await read(logOf("/b"), LOG, { stored })).counts).toMatchObject({ doubtfulDuplicates: 1 })
    expect((await read(`occurredAt\n${AT}`, LOG, { stored })).counts).toMatchObject({
      duplicates: 1,
      doubtfulDuplicates: 0,
    })
  })

  it("never runs its parts together, and is the same in NDJSON", async () => {
    const flags = { ...ONE_EACH, id: ["a", "b"] }
    const keys = keysOf(await read("a,b\n1,23\n12,3\n123,\n,123", flags))
    expect(new Set(keys).size).toBe(4)
    // Stored events have this id, so it must never change.
    expect((await read("a,b\n1,23", flags)).events[0].idempotencyKey).toBe(
      "row_933e23285bd0da60d58cf1b81fade6e8",
    )
    expect(
      keysOf(await read(ndjson({ a: 1, b: 23 }, { b: 3, a: "12" }, { a: 123 }, { b: 123 }), flags)),
    ).toEqual(keys)
  })

  it("is the plain idempotency key when it has one column", async () => {
    const { events } = await read("key\nreq_1", { ...ONE_EACH, id: ["key"] })
    expect(events).toMatchObject([{ idempotencyKey: "req_1" }])
    await expect(read("a,b\n1,2", { ...ONE_EACH, id: ["a"], map: ["idempotencyKey=b"] })).rejects.toThrow(
      "both decide",
    )
  })
})

describe("nested values", () => {
  it("reads any field, meter or property by its path", async () => {
    const line = {
      time: AT,
      data: { org: { id: 7 }, "gen_ai.usage": { in: 500, out: 0.25 }, model: "large" },
    }
    const { events, notes } = await read(ndjson(line), {
      map: ["occurredAt=time", "subject=data.org.id"],
      meterColumn: ["in=data.gen_ai.usage.in", "out=data.gen_ai.usage.out"],
      property: ["model=data.model"],
      scale: "100",
    })
    expect(events).toMatchObject([
      { meter: "in", subject: "7", quantity: 50_000, properties: { model: "large" } },
      { meter: "out", quantity: 25 },
    ])
    expect(notes).toEqual(['The rest of the column "data" is not imported.'])
  })

  it("stops for a path that no line has, and refuses a line that lacks it", async () => {
    const file = ndjson({ data: { tokens: 5 } }, { data: { tokns: 6 } })
    await expect(read(file, { ...FIXED, map: ["quantity=data.token"] })).rejects.toThrow(
      'no column "data.token"',
    )
    expect(await read(file, { ...FIXED, map: ["quantity=data.tokens"] })).toMatchObject({
      events: [{ quantity: 5 }],
      refusals: ["line 2: the quantity is missing"],
    })
  })
})

describe("a file with no header", () => {
  const flags = { ...FIXED, header: false, map: ["quantity=3"] }

  it.each([",", ";", "\t"])("counts every row, split by %j", async (delimiter) => {
    const file = '\n1,2,3\n"a, b",x,45\n1,2,3\n'.replaceAll(/,(?! )/g, delimiter)
    expect(quantitiesOf(await read(file, flags))).toEqual([3, 45, 3])
  })

  it("refuses a row of another width, also the first", async () => {
    expect(await read("a,x,1,200\nb,x,45\nc,x,15", flags)).toMatchObject({
      events: [{ quantity: 45 }, { quantity: 15 }],
      refusals: ["line 1: most rows have 3 cells, but this row has 4"],
    })
  })

  it("names the flag when it is missing", async () => {
    await expect(read("a,x,45", { ...flags, header: true })).rejects.toThrow("Add --no-header")
  })
})

it.each([
  ["day,in,out\n2026-03-01,10.0,-\n2026-03-02,,\n2026-03-03,-,—", { meterColumn: ["in", "out"] }],
  ["day,quantity\n2026-03-01,10\n2026-03-02,\n2026-03-03,-", { meter: "m" }],
  [ndjson(...[10, null, "-"].map((quantity) => ({ day: "2026-03-01", quantity }))), { meter: "m" }],
])("has nothing to count in the idle rows of %j", async (file, flags) => {
  const found = await read(file, { ...flags, subject: "s", map: ["occurredAt=day"], timeZone: "UTC" })
  expect(quantitiesOf(found)).toEqual([10])
  expect(found.counts).toMatchObject({ rows: 3, idle: 2, refused: 0 })
})

it("points out names that look alike, once, and changes none", async () => {
  const names = ["tokens,a", "TOKENS,a", "TOKENS,b", "tokens.,b", "tokens,Zoe\u0308"]
  const { events, notes } = await read(`meter,subject\n${names.join("\n")}`, {
    quantity: "1",
    occurredAt: AT,
  })
  expect(events.map(({ meter, subject }) => `${meter},${subject}`)).toEqual(names)
  expect(notes).toEqual([
    'The meters "tokens" and "TOKENS" look alike, but are counted apart.',
    'The meters "tokens" and "tokens." look alike, but are counted apart.',
    expect.stringContaining("has accents as separate characters"),
  ])
})
