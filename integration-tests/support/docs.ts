import { readFileSync } from "node:fs"
import path from "node:path"
import { ROOT } from "../harness/paths"

export type Sample = { code: string; file?: string }

export const readPage = (page: string): string => readFileSync(path.join(ROOT, page), "utf8")

/** A page's TypeScript samples. One that is a whole file starts with a comment that holds only its path. */
export function samplesOf(page: string): Sample[] {
  return [...readPage(page).matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => ({
    code,
    file: /^\/\/ (\S+\.ts)\n/.exec(code)?.[1],
  }))
}

/** The samples that are whole files, by their path in an application. */
export function filesOf(...pages: string[]): Record<string, string> {
  return Object.fromEntries(
    pages.flatMap(samplesOf).flatMap(({ file, code }) => (file ? [[file, code]] : [])),
  )
}
