import type { CustomerDTO, ItemTaxLineDTO, MedusaContainer, OrderTypes } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"
import type { Address } from "./buyer"
import { OrderError } from "./problems"

const SYSTEM_PROVIDER = "tp_system"

type Item = OrderTypes.CreateOrderLineItemDTO & { product_type_id?: string }
export type TaxFacts = {
  customer: CustomerDTO
  address: Address
  currency: string
  taxContext?: Record<string, unknown>
}

/** Tax is worked out before the order is created, so that an order without it never exists. */
export async function withTaxLines(
  container: MedusaContainer,
  items: Item[],
  facts: TaxFacts,
): Promise<Item[]> {
  const { customer, address, currency, taxContext } = facts
  const tax = container.resolve(Modules.TAX)
  const groups = await container
    .resolve(Modules.CUSTOMER)
    .listCustomerGroupCustomers({ customer_id: customer.id }, { select: ["customer_group_id"] })
  const lines = (await tax.getTaxLines(
    items.map(({ product_type_id, unit_price }, index) => ({
      id: String(index),
      product_id: "",
      product_type_id,
      quantity: 1,
      unit_price,
      currency_code: currency,
    })),
    {
      address: {
        country_code: address.country_code,
        province_code: address.province,
        address_1: address.address_1 ?? undefined,
        address_2: address.address_2,
        city: address.city ?? undefined,
        postal_code: address.postal_code ?? undefined,
      },
      customer: {
        id: customer.id,
        email: customer.email,
        customer_groups: groups.map(({ customer_group_id }) => customer_group_id),
        metadata: customer.metadata,
      },
      is_return: false,
      additional_context: taxContext,
    },
  )) as ItemTaxLineDTO[]

  const byItem = Map.groupBy(lines, ({ line_item_id }) => Number(line_item_id))
  if (byItem.size < items.length) await requireExemption(container, address.country_code)
  return items.map((item, index) => ({
    ...item,
    tax_lines: (byItem.get(index) ?? []).map(({ name, rate_id, code, rate, provider_id, data }) => ({
      description: name,
      tax_rate_id: rate_id,
      code: code ?? "",
      rate,
      provider_id,
      data,
    })),
  }))
}

/** A tax service that gives no line has decided so. Medusa's own provider also gives none when no rate was set up. */
async function requireExemption(container: MedusaContainer, country: string): Promise<void> {
  const [region] = await container
    .resolve(Modules.TAX)
    .listTaxRegions({ country_code: country.toLowerCase(), province_code: { $eq: null } })
  if (region?.provider_id && region.provider_id !== SYSTEM_PROVIDER) return
  throw new OrderError(
    "no_tax_rate",
    `No tax rate applies to an address in ${country.toUpperCase()}. Give that country a default rate under Settings, Tax Regions: 0% if no tax is due there.`,
  )
}
