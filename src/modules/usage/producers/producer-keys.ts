import { hash, randomBytes } from "node:crypto"
import { generateEntityId } from "@medusajs/framework/utils"
import { z } from "zod"
import { decodeCursor, pageOf } from "../../../contracts/paging"
import * as Producers from "../../../contracts/producers"
import type { NewProducerKey, ProducerKey, ProducerKeyPage } from "../../../contracts/producers"
import { UsageError } from "../../../core/errors"
import { name, parse } from "../../../core/input"
import { iso, isoOrNull } from "../../../core/time"
import type { Context } from "../context"
import { Batcher } from "../quotas/batcher"

type Row = Omit<ProducerKey, "createdAt" | "revokedAt"> & {
  tokenHash: string
  createdMs: number
  revokedMs: number | null
}

const COLUMNS = `
  id, title, redacted, to_json(can) as can, to_json(meters) as meters, token_hash as "tokenHash",
  (extract(epoch from created_at) * 1000)::bigint as "createdMs",
  (extract(epoch from revoked_at) * 1000)::bigint as "revokedMs"`

function toProducerKey({ id, title, redacted, can, meters, createdMs, revokedMs }: Row): ProducerKey {
  return { id, title, redacted, can, meters, createdAt: iso(createdMs), revokedAt: isoOrNull(revokedMs) }
}

export class ProducerKeys {
  /** A request joins only a query that has not started yet, so no revocation can be missed. */
  private readonly lookups = new Batcher<string, ProducerKey | null>((hashes) => this.findValid(hashes))

  constructor(private readonly context: Context) {}

  async create(input: unknown): Promise<NewProducerKey> {
    const { title, can, meters } = parse(Producers.createProducerKeySchema, input)
    const token = Producers.PRODUCER_KEY_PREFIX + randomBytes(32).toString("hex")
    const [row] = await this.context.database.writes.query<Row>(
      `insert into usage_producer_key (id, title, token_hash, redacted, can, meters)
       values ($1, $2, $3, $4, $5, $6) returning ${COLUMNS}`,
      [
        generateEntityId(undefined, "upk"),
        title,
        hash("sha256", token),
        `${token.slice(0, 7)}…${token.slice(-4)}`,
        [...new Set(can)],
        meters && [...new Set(meters)],
      ],
    )
    return { ...toProducerKey(row), token }
  }

  /** Newest first, revoked ones included. */
  async list(input: unknown): Promise<ProducerKeyPage> {
    const { limit, cursor } = parse(Producers.listProducerKeysSchema, input)
    const found = await this.context.database.reads.query<Row>(
      `select ${COLUMNS} from usage_producer_key
       where deleted_at is null and ($1::text is null or id collate "C" < $1)
       order by id collate "C" desc limit $2`,
      [decodeCursor(z.tuple([name]), cursor)?.[0], limit + 1],
    )
    const { rows, nextCursor } = pageOf(found, limit, ({ id }) => [id])
    return { producerKeys: rows.map(toProducerKey), nextCursor }
  }

  async revoke(input: unknown): Promise<ProducerKey> {
    const { id } = parse(Producers.revokeProducerKeySchema, input)
    const [row] = await this.context.database.writes.query<Row>(
      `update usage_producer_key set revoked_at = coalesce(revoked_at, now()), updated_at = now()
       where id = $1 and deleted_at is null returning ${COLUMNS}`,
      [id],
    )
    if (!row) throw new UsageError("not_found", `No producer key has the id ${id}.`)
    return toProducerKey(row)
  }

  async authenticate(token: string): Promise<ProducerKey | null> {
    return this.lookups.ask(hash("sha256", token))
  }

  private async findValid(hashes: string[]): Promise<(ProducerKey | null)[]> {
    const rows = await this.context.database.checks.query<Row>(
      `select ${COLUMNS} from usage_producer_key
       where token_hash = any($1) and revoked_at is null and deleted_at is null`,
      [[...new Set(hashes)]],
    )
    const keys = new Map(rows.map((row) => [row.tokenHash, toProducerKey(row)]))
    return hashes.map((tokenHash) => keys.get(tokenHash) ?? null)
  }
}
