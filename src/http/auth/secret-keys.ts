import { hash } from "node:crypto"
import { setImmediate } from "node:timers/promises"
import { withinDeadline } from "./deadline"

export type SecretKey = { id: string; createdBy: string }

export type KeyStore = {
  /** Medusa's own check, which costs a query and an scrypt. */
  verify(token: string): Promise<SecretKey | null>
  /** Those of `ids` that are neither revoked nor deleted. */
  stillValid(ids: string[]): Promise<Set<string>>
}

/** Runs tasks one after another. */
function createQueue(): <Result>(task: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve()
  return (task) => {
    const result = last.then(task)
    last = result.catch(() => undefined)
    return result
  }
}

/** Verifies each key once, and then only asks whether it is still valid. Uses one connection at a time. */
export class SecretKeys {
  private readonly bySha256 = new Map<string, Promise<SecretKey | null>>()
  private readonly onConnection = createQueue()
  /** Unknown keys line up here first, so that a crowd of wrong ones cannot starve the known ones. */
  private readonly amongUnknown = createQueue()
  private nextCheck?: { ids: Set<string>; valid: Promise<Set<string>> }

  constructor(private readonly store: KeyStore) {}

  async find(token: string): Promise<SecretKey | null> {
    const sha256 = hash("sha256", token)
    const key = await (this.bySha256.get(sha256) ?? this.verify(token, sha256))
    if (key && (await this.check(key.id)).has(key.id)) return key
    this.bySha256.delete(sha256)
    return null
  }

  /** Joins the check that has not started yet. One already running could miss a revocation. */
  check(id?: string): Promise<Set<string>> {
    if (!this.nextCheck) {
      const ids = new Set<string>()
      const valid = this.onConnection(async () => {
        // Lets the other requests of this turn of the event loop join.
        await setImmediate()
        this.nextCheck = undefined
        return this.store.stillValid([...ids])
      })
      this.nextCheck = { ids, valid: withinDeadline(valid) }
    }
    if (id) this.nextCheck.ids.add(id)
    return this.nextCheck.valid
  }

  private verify(token: string, sha256: string): Promise<SecretKey | null> {
    const verified = this.verifyInTurn(token)
    this.bySha256.set(sha256, verified)
    verified.catch(() => this.bySha256.delete(sha256))
    return verified
  }

  private async verifyInTurn(token: string): Promise<SecretKey | null> {
    // Medusa's query cannot be called off, so it is only sent to a database that has just answered.
    await this.check()
    let isWanted = true
    const verified = this.amongUnknown(async () =>
      isWanted ? this.onConnection(() => withinDeadline(this.store.verify(token))) : null,
    )
    // What nobody waits for any more is skipped, so the line is never longer than the deadline.
    return withinDeadline(verified).finally(() => (isWanted = false))
  }
}
