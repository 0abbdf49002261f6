import { expect, it } from "vitest"
import { chooseFlushMode } from "./flush-mode"

it("keeps the buffer by default on a lasting disk", () => {
  expect(chooseFlushMode({ journalDir: "/data" }, null)).toEqual({
    name: "buffered",
    journalsOnlyInOutage: false,
    reason: "Calls return once their events are in the journal, because its folder is on a lasting disk.",
  })
})
