/** Runs `work` on all items at once; when that fails on their account, halves them until the offenders stand alone. */
export async function isolate<Item, Outcome>(
  items: Item[],
  work: (items: Item[]) => Promise<Outcome[]>,
  blames: (error: unknown) => boolean,
  onOffender: (item: Item, error: unknown) => Outcome | Promise<Outcome>,
): Promise<Outcome[]> {
  try {
    return await work(items)
  } catch (error) {
    if (!blames(error)) throw error
    if (items.length === 1) return [await onOffender(items[0], error)]
    const half = Math.ceil(items.length / 2)
    const first = await isolate(items.slice(0, half), work, blames, onOffender)
    return first.concat(await isolate(items.slice(half), work, blames, onOffender))
  }
}
