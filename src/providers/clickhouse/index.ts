import { ModuleProvider } from "@medusajs/framework/utils"
import { ClickHouseSink } from "./service"

export type { ClickHouseSinkOptions } from "./options"

export default ModuleProvider("usage", { services: [ClickHouseSink] })
