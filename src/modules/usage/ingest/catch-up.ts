import { hashParts } from "../../../core/events/key"
import type { Context } from "../context"
import type { EventQueue, Scope } from "./flusher"
import { drainInbox, inboxHasRows } from "./inbox"
import type { Journal } from "./journal"
import { Peers } from "./peers"
import type { Replayer } from "./replay"

/** No subject has this name, so a read with this scope waits for none that is being erased. */
export const FREE_SUBJECTS: Scope = { subject: "" }

/** Brings the log up to date with what has been accepted, before something reads it. */
export class CatchUp {
  readonly peers: Peers
  private inboxInUse = false

  constructor(
    private readonly context: Context,
    private readonly ingest: { queue: EventQueue; journal: Journal; replayer: Replayer },
  ) {
    this.peers = new Peers(context, ingest.queue)
  }

  /** A read of one meter or one subject need not wait for events that are held up for another. */
  async beforeRead(scope: Scope = {}): Promise<void> {
    await this.ingest.queue.flush(scope)
    await this.drainInbox(scope.subject)
  }

  /** As `beforeRead` and then `read`, but in one round trip for a host that has never metered a table. */
  async readCurrent<Result extends { behind?: boolean }>(
    scope: Scope,
    read: () => Promise<Result>,
  ): Promise<Result> {
    if (!this.inboxInUse) {
      await this.ingest.queue.flush(scope)
      const result = await read()
      if (!result.behind) return result
      this.inboxInUse = true
    }
    await this.beforeRead(scope)
    return read()
  }

  /** A bill also takes in what other processes on this disk have queued or left behind. */
  async beforeBilling(subject?: string): Promise<void> {
    if (this.ingest.journal.database === null) await this.identifyDatabase()
    await this.ingest.replayer.replay()
    await this.beforeRead({ subject })
  }

  /** Journal files name their database, so that they are never replayed into another. A restore can change it. */
  async identifyDatabase(): Promise<void> {
    const [{ installation, name }] = await this.context.database.checks.query<Record<string, string>>(
      "select usage_installation() as installation, current_database() as name",
    )
    this.ingest.journal.database = hashParts([installation, name]).slice(0, 16)
  }

  async drainInbox(subject?: string | null): Promise<void> {
    if (await inboxHasRows(this.context.database.checks)) await drainInbox(this.context, subject ?? undefined)
  }
}
