import fs from "node:fs"
import path from "node:path"
import { z } from "zod"

export type JsonSchema = Record<string, unknown>

const SRC = path.join(__dirname, "../../src")

export const ref = (name: string): JsonSchema => ({ $ref: `#/components/schemas/${name}` })

export function inputSchema(schema: z.ZodType): JsonSchema {
  const { $schema, ...described } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // Over HTTP a Date is its string.
      if (
        zodSchema instanceof z.ZodUnion &&
        zodSchema.options.some((option) => option instanceof z.ZodDate)
      ) {
        Object.assign(jsonSchema, { anyOf: undefined, type: "string", format: "date-time" })
      }
    },
  })
  return described
}

/** Describes answers. A schema that is exported under a capitalised name becomes a component of that name. */
export class AnswerComponents {
  readonly components: Record<string, JsonSchema> = {}

  private constructor(private readonly metadata: z.core.$ZodRegistry<JsonSchema>) {}

  static async load(): Promise<AnswerComponents> {
    const names = new Map<unknown, string>()
    for (const file of fs.globSync("{core,contracts}/**/*.ts", { cwd: SRC, exclude: ["**/*.test.ts"] })) {
      for (const [name, value] of Object.entries(await import(path.join(SRC, file)))) {
        if (/^[A-Z][a-z]/.test(name) && value instanceof z.ZodType) names.set(value, name)
      }
    }
    const metadata = z.registry<JsonSchema>()
    metadata.get = (schema) => ({
      ...z.globalRegistry.get(schema),
      ...(names.has(schema) && { id: names.get(schema) }),
    })
    return new AnswerComponents(metadata)
  }

  describe(answer: z.ZodType): JsonSchema {
    // Wrapped, because zod spells out the root even when it has a name.
    const described = z.toJSONSchema(z.object({ answer }), {
      metadata: this.metadata,
      unrepresentable: "any",
      override({ jsonSchema }) {
        // A later release may add fields, and a generated client must not refuse them.
        if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
      },
    })
    const { properties, $defs } = JSON.parse(
      JSON.stringify(described).replaceAll("#/$defs/", "#/components/schemas/"),
    )
    Object.assign(this.components, $defs)
    return properties.answer
  }
}
