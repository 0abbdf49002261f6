/** Gives each owner its own items, one owner after another, and returns the answers in the items' order. */
export async function byOwner<Item, Owner, Answer>(
  items: Item[],
  ownerOf: (item: Item) => Owner,
  ask: (owner: Owner, items: Item[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  const owners = items.map(ownerOf)
  const answers = new Map<Owner, Iterator<Answer>>()
  for (const owner of new Set(owners)) {
    const own = items.filter((_, index) => owners[index] === owner)
    answers.set(owner, (await ask(owner, own)).values())
  }
  return owners.map((owner) => answers.get(owner)!.next().value as Answer)
}
