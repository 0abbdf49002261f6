import path from "node:path"
import ts from "typescript"
import { ROOT } from "../../integration-tests/harness/paths"

export type JsonSchema = Record<string, unknown>

/** Answers are never validated, so they have types and no zod schemas. This describes those types. */
export class AnswerSchemas {
  readonly components: Record<string, JsonSchema> = {}
  private readonly program: ts.Program
  private readonly checker: ts.TypeChecker

  constructor(routeFiles: string[]) {
    const { config } = ts.readConfigFile(path.join(ROOT, "tsconfig.json"), ts.sys.readFile)
    this.program = ts.createProgram(routeFiles, ts.parseJsonConfigFileContent(config, ts.sys, ROOT).options)
    this.checker = this.program.getTypeChecker()
  }

  /** The answer of the handler that `file` exports as `method`. */
  of(file: string, method: string): JsonSchema {
    const exports = this.checker.getSymbolAtLocation(this.program.getSourceFile(file)!)!
    const handler = this.checker.tryGetMemberInModuleExports(method, exports)!
    const answer = this.checker.getTypeOfSymbol(handler).getProperty("answer")
    if (!answer) return { type: "object" }
    return this.describe(this.checker.getNonNullableType(this.checker.getTypeOfSymbol(answer)))
  }

  private describe(type: ts.Type): JsonSchema {
    const alias = type.aliasSymbol
    const isOurs = alias?.declarations?.[0].getSourceFile().fileName.includes("node_modules") === false
    if (!alias || !isOurs || type.aliasTypeArguments) return this.spellOut(type)
    this.components[alias.name] ??= this.spellOut(type)
    return { $ref: `#/components/schemas/${alias.name}` }
  }

  private spellOut(type: ts.Type): JsonSchema {
    const { checker } = this
    if (type.flags & ts.TypeFlags.Unknown) return {}
    if (type.flags & (ts.TypeFlags.String | ts.TypeFlags.Number | ts.TypeFlags.Null)) {
      return { type: checker.typeToString(type) }
    }
    if (type.flags & ts.TypeFlags.BooleanLike) return { type: "boolean" }
    if (type.isLiteral()) return { const: type.value }
    if (type.isUnion())
      return this.union(type.types.filter((member) => !(member.flags & ts.TypeFlags.Undefined)))
    if (checker.isArrayType(type)) return { type: "array", items: this.describe(type.getNumberIndexType()!) }
    if (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) return this.object(type)
    throw new Error(`An answer cannot be described: ${checker.typeToString(type)}`)
  }

  private union(members: ts.Type[]): JsonSchema {
    if (members.every((member) => member.isStringLiteral())) {
      return { type: "string", enum: members.map((member) => member.value) }
    }
    // A boolean is two members, which are described alike.
    const schemas = members.map((member) => this.describe(member))
    const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()]
    return distinct.length === 1 ? distinct[0] : { anyOf: distinct }
  }

  private object(type: ts.Type): JsonSchema {
    const values = type.getStringIndexType()
    if (values) return { type: "object", additionalProperties: this.describe(values) }
    const fields = type.getProperties()
    const describeField = (field: ts.Symbol): JsonSchema => ({
      ...this.describe(this.checker.getTypeOfSymbol(field)),
      description: ts.displayPartsToString(field.getDocumentationComment(this.checker)) || undefined,
    })
    return {
      type: "object",
      properties: Object.fromEntries(fields.map((field) => [field.name, describeField(field)])),
      required: fields.filter((field) => !(field.flags & ts.SymbolFlags.Optional)).map((field) => field.name),
    }
  }
}
