export { consumeQuota } from "./quota-middleware"
export type { ConsumeQuotaOptions } from "./quota-middleware"
