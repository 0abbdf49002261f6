/** How many appends, and how many batches of quota decisions, a process runs at once. */
export const LANES = 2

/** Work is shared out by subject, so that no lane waits for another's locks. */
export function laneOf({ subject }: { subject: string }): number {
  let sum = 0
  for (let index = 0; index < subject.length; index++) sum += subject.charCodeAt(index)
  return sum % LANES
}
