/** How many connections a large flush is shared out to: one works while the other commits. */
export const LANES = 2

/** Work is shared out by subject, so that no lane waits for another's locks. */
export function laneOf({ subject }: { subject: string }): number {
  let sum = 0
  for (let index = 0; index < subject.length; index++) sum += subject.charCodeAt(index)
  return sum % LANES
}
