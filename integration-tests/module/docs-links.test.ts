import { existsSync, globSync } from "node:fs"
import path from "node:path"
import { expect, test } from "vitest"
import { ROOT } from "../harness/paths"
import { readPage } from "../support/docs"

const docs = globSync("docs/**/*.md", { cwd: ROOT })
const prose = (page: string) => readPage(page).replace(/```.*?```/gs, "")

// As GitHub derives them from headings.
const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  )

function resolves(page: string, link: string) {
  const [file, anchor] = link.split("#")
  const target = file ? path.join(path.dirname(page), file) : page
  return existsSync(path.join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
}

test.each(["README.md", ...docs])("the relative links of %s resolve", (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => link)
  expect(links.filter((link) => !resolves(page, link))).toEqual([])
})

test("the README links to every page", () => {
  expect(docs).toContain("docs/concepts/glossary.md")
  const readme = prose("README.md")
  expect(docs.filter((page) => !readme.includes(`](${page})`))).toEqual([])
})
