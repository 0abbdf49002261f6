import { ModuleProvider } from "@medusajs/framework/utils"
import { PostgresSink } from "../../modules/usage/log/postgres/service"

export default ModuleProvider("usage", { services: [PostgresSink] })
