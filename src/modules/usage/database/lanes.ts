/** How many connections a large flush or billing run is shared out to: one works while the other commits. */
export const LANES = 2

/** Events are shared out by subject, so that no lane waits for another's locks. */
export function laneOf({ subject }: { subject: string }): number {
  let sum = 0
  for (let index = 0; index < subject.length; index++) sum += subject.charCodeAt(index)
  return sum % LANES
}

/** Runs `work` once for each lane, and settles only once all have ended. */
export async function inLanes<Result>(work: (lane: number) => Promise<Result>): Promise<Result[]> {
  const running = Array.from({ length: LANES }, (_, lane) => work(lane))
  await Promise.allSettled(running)
  return Promise.all(running)
}
