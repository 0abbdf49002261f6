import { filterOrNull, matches } from "../events/selection"
import { canonicalJson } from "../json"
import { iso } from "../time"
import type { Window } from "../time"
import type { FrozenTerms, Rate, Terms } from "./terms"

/** What a new version does to those who are subscribed already. */
export const EXISTING = ["next_period", "keep"] as const

/** A plan's versions are listed in order, so number `n` is at index `n - 1`. */
export type PlanVersion = {
  version: number
  terms: Partial<Terms>
  effectiveAt: number
  existing: (typeof EXISTING)[number]
}

export const rateId = ({ meter, where }: Rate): string => canonicalJson([meter, filterOrNull(where)])

/** The version of a subscriber who joined at number `joined`. The first version also covers all earlier time. */
export function versionAt(versions: PlanVersion[], joined: number, instant: number): PlanVersion {
  const reaches = ({ version, effectiveAt, existing }: PlanVersion): boolean =>
    effectiveAt <= instant && (version <= joined || existing === "next_period")
  return versions.findLast(reaches) ?? versions[0]
}

function ratesAdded(before: PlanVersion, after: PlanVersion): Rate[] {
  if (before.version >= after.version) return []
  const known = new Set(before.terms.rates?.map(rateId))
  return (after.terms.rates ?? []).filter((rate) => !known.has(rateId(rate)))
}

/**
 * A period's rates, followed by those that its plan has gained since its subject joined. An added rate takes only
 * usage that has no rate yet, from the date of its version on. Doing this twice adds nothing more.
 */
export function withAddedRates(
  terms: FrozenTerms,
  versions: PlanVersion[],
  joined: number,
  period: Window,
): FrozenTerms["rates"] {
  const own = versionAt(versions, joined, period.from)
  const later = versions.filter(
    ({ version, effectiveAt }) => version > own.version && effectiveAt < period.to,
  )
  const rates = [...(terms.rates ?? [])]
  // The period's own version counts too, since overrides may have replaced its rates.
  for (const version of [own, ...later]) {
    if (version.terms.currency?.toLowerCase() !== terms.currency.toLowerCase()) continue
    const before = version === own ? (versions[joined - 1] ?? own) : versions[version.version - 2]
    // Without its minimum, which would charge those who never use it.
    for (const { minimumAmount, ...rate } of ratesAdded(before, version)) {
      const isPriced = rates.some(
        ({ meter, where }) => meter === rate.meter && matches(rate.where ?? {}, where ?? {}),
      )
      if (isPriced) continue
      rates.push(
        version.effectiveAt > period.from && version !== own
          ? { ...rate, from: iso(version.effectiveAt) }
          : rate,
      )
    }
  }
  return rates.length > (terms.rates?.length ?? 0) ? rates : terms.rates
}
