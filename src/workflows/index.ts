export * from "./billing"
export * from "./erasure"
export * from "./quotas"
export * from "./recording"
