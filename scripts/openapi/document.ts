import path from "node:path"
import { z } from "zod"
import manifest from "../../package.json"
import { eventSchema } from "../../src/core/events/event"
import * as input from "../../src/core/input"
import type { Route } from "../../src/http/route"
import { KEY_HEADER } from "../../src/http/auth/authenticate"
import { STATUSES } from "../../src/http/errors"
import { cloudEventSchema } from "../../src/http/ingest/cloudevents"
import { takesIdempotencyKey } from "../../src/http/idempotency"
import { isJsonInQuery } from "../../src/http/query"
import { listFiles } from "../../integration-tests/harness/cache"
import { ROOT } from "../../integration-tests/harness/paths"
import { AnswerComponents, inputSchema, ref } from "./schemas"
import type { JsonSchema } from "./schemas"

const API_DIR = path.join(ROOT, "src/api")

const json = (schema: JsonSchema) => ({ "application/json": { schema } })

function queryParameters(schema: z.ZodType): object[] {
  const { properties, required = [] } = inputSchema(schema) as z.core.JSONSchema.ObjectSchema
  return Object.entries(properties!).map(([name, field]) => ({
    name,
    in: "query",
    required: required.includes(name),
    ...(isJsonInQuery(field) ? { content: json(field as JsonSchema) } : { schema: field }),
  }))
}

const events = { type: "array", items: ref("EventInput") }
const INGEST_BODY = {
  required: true,
  description:
    "Plain or gzipped. With a ce-specversion header, the body is the data of a CloudEvent in binary mode.",
  content: {
    ...json({
      anyOf: [{ type: "object", properties: { events }, required: ["events"] }, events, ref("EventInput")],
    }),
    "application/x-ndjson": { schema: { type: "string", description: "One EventInput a line" } },
    "application/cloudevents+json": { schema: ref("CloudEvent") },
    "application/cloudevents-batch+json": { schema: { type: "array", items: ref("CloudEvent") } },
  },
}
const IDEMPOTENCY_KEY = {
  name: "Idempotency-Key",
  in: "header",
  description: "Stands in for an idempotencyKey that the body does not give",
  schema: inputSchema(input.name),
}

function operation(url: string, spec: Route["spec"], answers: AnswerComponents): object {
  const pathParameters = [...url.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }))
  const body = spec.body && {
    required: !spec.body.safeParse({}).success,
    content: json(inputSchema(spec.body)),
  }
  return {
    operationId: spec.name,
    summary: spec.summary,
    security: url.startsWith("/store")
      ? [
          { publishableKey: [], bearer: [] },
          { publishableKey: [], session: [] },
        ]
      : [
          ...(spec.producers ? [{ producerKey: [spec.producers] }] : []),
          ...["secretKey", "secretKeyHeader", "bearer", "session"].map((scheme) => ({ [scheme]: [] })),
        ],
    parameters: [
      ...pathParameters,
      ...(spec.query ? queryParameters(spec.query) : []),
      ...(spec.readsOwnBody || takesIdempotencyKey(spec.body) ? [IDEMPOTENCY_KEY] : []),
    ],
    requestBody: spec.readsOwnBody ? INGEST_BODY : body,
    responses: {
      [spec.status ?? 200]: {
        description: "Success",
        content: spec.streams
          ? { [spec.streams]: { schema: { type: "string" } } }
          : json(answers.describe(spec.answer)),
      },
      default: { description: "A refusal or a failure. A 503 has Retry-After.", content: json(ref("Error")) },
    },
  }
}

export async function buildOpenApi() {
  const files = listFiles(API_DIR).filter((file) => path.basename(file) === "route.ts")
  const answers = await AnswerComponents.load()
  const paths: Record<string, Record<string, object>> = {}

  for (const file of files.sort()) {
    const segments = path.relative(API_DIR, path.dirname(file)).split(path.sep)
    const url = `/${segments.join("/").replace(/\[(\w+)\]/g, "{$1}")}`
    const exported: Record<string, Route> = await import(file)
    for (const method of Object.keys(exported).filter((name) => /^(GET|POST|PUT|PATCH|DELETE)$/.test(name))) {
      const { spec } = exported[method]
      if (!spec) throw new Error(`${method} ${url} has no spec to describe it by`)
      paths[url] = {
        ...paths[url],
        [method.toLowerCase()]: operation(url, spec, answers),
      }
    }
  }

  return {
    openapi: "3.1.0",
    info: { title: manifest.name, description: manifest.description, version: manifest.version },
    paths,
    components: {
      schemas: {
        ...answers.components,
        EventInput: inputSchema(eventSchema),
        CloudEvent: inputSchema(cloudEventSchema),
        Error: {
          type: "object",
          properties: {
            type: { type: "string", enum: [...Object.keys(STATUSES), "unknown_error"] },
            message: { type: "string" },
          },
          required: ["message"],
        },
      },
      securitySchemes: {
        secretKey: { type: "http", scheme: "basic", description: "The key as user name, with no password" },
        secretKeyHeader: { type: "apiKey", in: "header", name: KEY_HEADER },
        producerKey: { type: "apiKey", in: "header", name: KEY_HEADER, description: "A uk_… token" },
        bearer: { type: "http", scheme: "bearer", bearerFormat: "JWT" },
        session: { type: "apiKey", in: "cookie", name: "connect.sid" },
        publishableKey: { type: "apiKey", in: "header", name: "x-publishable-api-key" },
      },
    },
  }
}
