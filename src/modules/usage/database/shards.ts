/** How many connections a large flush or billing run is shared out to: one works while the other commits. */
export const SHARDS = 2

/** Events are shared out by subject, so that no shard waits for another's locks. */
export function shardOf({ subject }: { subject: string }): number {
  let sum = 0
  for (let index = 0; index < subject.length; index++) sum += subject.charCodeAt(index)
  return sum % SHARDS
}

/** Runs `work` once for each shard, and settles only once all have ended. */
export async function inShards<Result>(work: (shard: number) => Promise<Result>): Promise<Result[]> {
  const running = Array.from({ length: SHARDS }, (_, shard) => work(shard))
  await Promise.allSettled(running)
  return Promise.all(running)
}
