import { model } from "@medusajs/framework/utils"

export const UsagePlan = model.define("usage_plan", {
  id: model.id({ prefix: "uplan" }).primaryKey(),
  name: model.text().unique(),
  source: model.enum(["options", "database"]),
  archived_at: model.dateTime().nullable(),
  versions: model.hasMany(() => UsagePlanVersion, { mappedBy: "plan" }),
})

export const UsagePlanVersion = model.define("usage_plan_version", {
  id: model.id({ prefix: "uplanv" }).primaryKey(),
  version: model.number(),
  terms: model.json(),
  existing: model.enum(["next_period", "keep"]),
  effective_at: model.dateTime(),
  plan: model.belongsTo(() => UsagePlan, { mappedBy: "versions" }),
})
