import { Occurrences } from "../../core/digests/occurrences"
import { toKeyedEvent } from "../../core/events/event"
import type { ParsedEvent } from "../../core/events/event"
import { idOf } from "../../core/events/key"

// These rules decide whether a row was imported before, so a change to them would count old files again.

/** The id that several columns make together. It is a hash, since a column such as a URL may be of any length. */
export function idOfParts(parts: string[]): string | undefined {
  return parts.some(Boolean) ? idOf("row", JSON.stringify(parts)) : undefined
}

/** Tells apart the identical events of one file that have no id. */
export class Repeats {
  private readonly seen = new Occurrences()

  /**
   * The first of them has the key that the server derives from its facts, and each further one that key and its
   * ordinal. Neither depends on the file's name, order or spelling.
   */
  idOf(event: ParsedEvent): string | undefined {
    const { meter, subject, occurredAt, quantity, source, properties } = event
    const ordinal = this.seen.add(
      `${meter}\x1f${subject}\x1f${occurredAt}\x1f${quantity}\x1f${source ?? ""}\x1f${properties ?? ""}`,
    )
    return ordinal === 0 ? undefined : `${toKeyedEvent(event, 0, { now: 0 }).key}#${ordinal + 1}`
  }
}
