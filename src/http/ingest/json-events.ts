import { z } from "zod"
import * as input from "../../core/input"
import { isPlainObject } from "../../core/json"
import { parseJson } from "../body"
import { letOthersRun, refuseOver, SLICE } from "./batch"
import type { Batch } from "./batch"

const envelopeSchema = input.inputObject({ events: z.custom<unknown[]>(Array.isArray, "must be an array") })

/** A field in the spelling that the event used. */
function spelling(event: unknown, field: string): string {
  const snakeCase = field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
  return isPlainObject(event) && !Object.hasOwn(event, field) && Object.hasOwn(event, snakeCase)
    ? snakeCase
    : field
}

/** `{ events }`, a bare array, or one event. */
export function readJsonEvents(text: string): Batch {
  const body = parseJson(text, "body")
  const isEnvelope = isPlainObject(body) && Object.hasOwn(body, "events")
  const list = isEnvelope ? input.parse(envelopeSchema, body).events : body
  if (!Array.isArray(list)) {
    return { events: [body], nameOf: (_, field) => (field ? spelling(body, field) : "body") }
  }
  return {
    events: list,
    nameOf: (index, field) => `events[${index}]${field ? `.${spelling(list[index], field)}` : ""}`,
  }
}

/** One event a line. Blank lines are skipped, and count in line numbers. */
export async function readNdjsonEvents(text: string, maxEvents: number): Promise<Batch> {
  const events: unknown[] = []
  const starts: number[] = []
  const lineOf = (index: number): string => {
    let line = 1
    for (let at = 0; at < starts[index]; at++) if (text[at] === "\n") line++
    return `line ${line}`
  }

  for (const { 0: line, index: start } of text.matchAll(/[^ \t\r\n][^\n]*/g)) {
    const index = starts.push(start) - 1
    refuseOver(maxEvents, starts.length)
    events.push(parseJson(line, () => lineOf(index)))
    if (starts.length % SLICE === 0) await letOthersRun()
  }
  return {
    events,
    nameOf: (index, field) => lineOf(index) + (field ? `: ${spelling(events[index], field)}` : ""),
  }
}
