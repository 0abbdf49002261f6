import { expect, it } from "vitest"
import {
  breakServer,
  button,
  choose,
  dialog,
  lacks,
  press,
  region,
  restoreServer,
  shows,
  submit,
  useDashboard,
  visit,
} from "./support/browser"
import { billedByJob, createCustomer, get, post, recordEarlier, resultsOf, subscribe } from "./support/shop"

useDashboard()

const planNamed = async (name: string) => (await get("/usage/plans")).plans.find((plan) => plan.name === name)
const openPlan = (name: string) => visit(`/usage/plans/detail?name=${name}`)
const fill = (label: string, text: string, within = dialog()) =>
  within.getByLabel(label, { exact: true }).fill(text)
const group = (name: string) => dialog().getByRole("group", { name, exact: true })
const sample = () => dialog().getByRole("region", { name: "Sample bill" })

it("saves a plan through an outage, and the job bills what its sample showed, on a meter in each sink", async () => {
  await visit("/usage/plans")
  await press("Create plan")
  await fill("Name", "scale")
  await fill("Base amount (USD)", "19.99")
  await press("Add a rate")
  await shows(sample(), "Rate 1, Price: is empty or not valid")
  expect(await button("Save plan").isDisabled()).toBe(true)
  await fill("Meter", "clicks", group("Rate 1"))
  await choose("Pricing", "Graduated tiers")
  await press("Add a tier")
  await fill("Up to", "100", group("Tier 1"))
  await fill("Price (USD)", "0.07", group("Tier 1"))
  await fill("Price (USD)", "0.05", group("Tier 2"))
  await press("Add a rate")
  await fill("Meter", "sms", group("Rate 2"))
  await fill("Price (USD)", "0.29", group("Rate 2"))
  await fill("For this many units", "10", group("Rate 2"))
  await fill("clicks", "150", sample())
  await fill("sms", "25", sample())
  // 19.99 + 100 × 0.07 + 50 × 0.05 + 0.725, rounded down.
  await shows(sample(), "$30.21")

  await breakServer(undefined, 503)
  await submit()
  await shows(dialog(), "This may not have been saved")
  await restoreServer()
  await submit()
  await shows(region("scale"), "Up to 100: $0.07 for 1")

  const subject = await createCustomer()
  await recordEarlier(subject, 150, { meter: "clicks" })
  await recordEarlier(subject, 25)
  const periodId = await billedByJob(subject, { plan: "scale" })
  expect(await resultsOf(periodId)).toMatchObject([{ total: 3_021 }])
  await visit(`/usage/periods/${periodId}`)
  await region("Result").getByRole("link", { name: "150" }).click()
  await shows(region("Events"), "150")
})

it("asks what happens to subscribers, keeps terms that have no field, and shows who is on each version", async () => {
  const trial = { days: 7, quotas: [{ meter: "sms", limit: 3 }] }
  const { plan } = await post("/usage/plans", {
    name: "team",
    terms: { currency: "jpy", baseAmount: 1_500, trial },
  })
  await subscribe(await createCustomer({ first_name: "Early" }), { plan: "team" })
  await openPlan("team")
  await press("Edit", region("team"))
  await fill("Base amount (JPY)", "1800")
  expect(await button("Save plan").isDisabled()).toBe(true)
  await choose("What happens to its subscribers", "Subscribers keep their version")
  await submit()
  await shows(region("team"), "¥1,800 per month")
  expect((await planNamed("team")).terms).toEqual({ ...plan.terms, baseAmount: 1_800 })

  await region("Versions").getByRole("button", { name: "Version 2" }).click()
  await shows(region("Subscribers"), "No subscribers")
  await region("Versions").getByRole("button", { name: "Version 1" }).click()
  await shows(region("Subscribers"), "Early Nowak")
  await shows(region("team"), "¥1,500 per month")

  await press("Archive")
  await submit()
  await shows(region("team"), "takes no new subscribers")
})

it("buries neither a colleague's version nor a plan of the same name", async () => {
  await post("/usage/plans", { name: "shared", terms: { currency: "usd", baseAmount: 100 } })
  await openPlan("shared")
  await press("Edit", region("shared"))
  await fill("Base amount (USD)", "3")
  await post("/usage/plans", { name: "shared", terms: { currency: "usd", baseAmount: 200 } })
  await submit()
  await shows(dialog(), "Somebody has saved another version meanwhile")
  await press("Go back")

  await visit("/usage/plans")
  await press("Create plan")
  await fill("Name", "shared")
  await submit()
  await shows(dialog(), "Another plan has this name")
  expect(await planNamed("shared")).toMatchObject({ version: 2, terms: { baseAmount: 200 } })
})

it("shows a plan from the options as read-only", async () => {
  await openPlan("basic")
  await shows(region("basic"), "$10.00 per month")
  await shows(region("basic"), "can only be changed there")
  await lacks(region("basic"), "Edit")
})
