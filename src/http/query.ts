import { z } from "zod"
import { camelCase } from "../core/input"
import { parseJson } from "./body"

type Field = z.core.JSONSchema._JSONSchema

/** The fields of an input object, as JSON Schema describes them. */
export function fieldsOf(schema: z.ZodType): Record<string, Field> {
  return z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }).properties ?? {}
}

function typesOf(field: Field): string[] {
  return typeof field === "object" ? [field.type ?? [], ...(field.anyOf ?? []).map(typesOf)].flat() : []
}

export function isJsonInQuery(field: Field): boolean {
  const types = typesOf(field)
  return !types.includes("string") && (types.includes("object") || types.includes("array"))
}

/** By the field's type, so that a subject such as "42" stays text. The schema refuses what does not convert. */
function convert(name: string, text: string, field: Field): unknown {
  if (isJsonInQuery(field)) return parseJson(text, name)
  const [type] = typesOf(field)
  if (type === "integer" || type === "number") return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text
  return type === "boolean" && (text === "true" || text === "false") ? text === "true" : text
}

/** Reads a URL's query string as the input that `schema` describes. A repeated field becomes an array. */
export function queryReader(schema: z.ZodType): (url: string) => Record<string, unknown> {
  const fields = fieldsOf(schema)
  // Not `req.query`, whose parser drops some fields in silence.
  return (url) => {
    const given = new URLSearchParams(/\?.*/.exec(url)?.[0])
    return Object.fromEntries(
      [...Map.groupBy(given, ([name]) => name)].map(([name, pairs]) => {
        const values = pairs.map(([, text]) => convert(name, text, fields[camelCase(name)]))
        return [name, values.length > 1 ? values : values[0]]
      }),
    )
  }
}
