export type Figure = {
  name: string
  unit: string
  ours: number
  /** What `ours` is compared with: the baseline's figure, unless `name` says another. */
  other?: number
  /** The least acceptable ratio, in the direction in which more is better. */
  target?: number
  /** For a figure with nothing to compare with: the most that is acceptable. */
  limit?: number
}

export function median(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

const rounded = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 })

/** Collects each figure over the runs, and prints the medians as a Markdown table. */
export class Report {
  private readonly runs = new Map<string, Figure[]>()

  add(figure: Figure): void {
    this.runs.set(figure.name, [...(this.runs.get(figure.name) ?? []), figure])
  }

  print(title: string): void {
    console.log(
      `\n### ${title}\n\n| Path | Unit | Ours | Against | Ratio | Target | Runs |\n| --- | --- | --: | --: | --: | --- | --: |`,
    )
    for (const runs of this.runs.values()) {
      const { name, unit, target, limit } = runs[0]
      const ours = median(runs.map((run) => run.ours))
      const other = runs[0].other === undefined ? null : median(runs.map((run) => run.other!))
      const ratio = other === null ? null : unit.endsWith("/s") ? ours / other : other / ours
      const met = target ? ratio! >= target : ours <= (limit ?? Infinity)
      const goal = target ? `${rounded(target)}x` : limit ? `under ${rounded(limit)}` : ""
      const cells = [
        name,
        unit,
        rounded(ours),
        other === null ? "" : rounded(other),
        ratio === null ? "" : `${rounded(ratio)}x`,
      ]
      console.log(`| ${[...cells, met ? goal : `${goal}, **missed**`, runs.length].join(" | ")} |`)
    }
    this.runs.clear()
  }
}
