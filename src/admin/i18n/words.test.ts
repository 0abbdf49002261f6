import { expect, it } from "vitest"
import en from "./en.json"
import pl from "./pl.json"

/** Each text's key, without its plural form, and the values that it takes. */
function shape(texts, prefix = ""): string[] {
  return Object.entries(texts).flatMap(([key, text]) =>
    typeof text === "string"
      ? `${prefix}${key.replace(/_(one|few|many|other)$/, "")} ${(text.match(/{+\w+}+/g) ?? []).sort()}`
      : shape(text, `${prefix}${key}.`),
  )
}

it("has every text in both languages, with the same values in it", () => {
  expect(new Set(shape(pl))).toEqual(new Set(shape(en)))
})
