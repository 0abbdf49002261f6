/** Set by `npm run test:faults`, for the tests that wait too long for `npm test`. */
export const SLOW = Boolean(process.env.SLOW_FAULTS)
