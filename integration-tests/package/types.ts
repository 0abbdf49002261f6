import assert from "node:assert/strict"
import path from "node:path"
import ts from "typescript"
import type { Folder } from "./folder"

/**
 * Imports each entry point and checks the plugin's own declarations too. A host skips those, so an import in
 * them that does not resolve would turn into `any` without a word.
 */
export function checkTypes(folder: Folder, entries: string[], overrides: ts.CompilerOptions = {}): void {
  const lines = entries.map((entry, index) => `export * as entry${index} from "medusa-usage/${entry}"`)
  folder.write("entries.ts", lines.join("\n"))
  const root = path.join(folder.dir, "entries.ts")

  const tsconfig = path.join(folder.dir, "tsconfig.json")
  const { config } = ts.readConfigFile(tsconfig, ts.sys.readFile)
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, folder.dir, undefined, tsconfig)
  const program = ts.createProgram([root], { ...options, ...overrides, skipLibCheck: false })

  const errors = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName === root || fileName.includes("/medusa-usage/.medusa/"))
    .flatMap((file) => program.getSemanticDiagnostics(file))
  assert(errors.length === 0, ts.formatDiagnostics(errors, ts.createCompilerHost(options)))
}
