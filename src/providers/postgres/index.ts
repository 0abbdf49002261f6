import { ModuleProvider } from "@medusajs/framework/utils"
import { PostgresSink } from "./service"

export default ModuleProvider("usage", { services: [PostgresSink] })
