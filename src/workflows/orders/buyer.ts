import type { CustomerDTO, MedusaContainer, OrderTypes } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"
import { usageService } from "../service-step"
import { OrderError } from "./problems"

export type Address = OrderTypes.CreateOrderAddressDTO & { country_code: string }

export async function findCustomer(container: MedusaContainer, subject: string): Promise<CustomerDTO> {
  const { customer: customerOf } = usageService(container).options.orders!
  const id = customerOf ? await customerOf(subject, container) : subject
  // The last bill of a closed account comes after its customer was deleted.
  const [customer] = id
    ? await container
        .resolve(Modules.CUSTOMER)
        .listCustomers({ id }, { relations: ["addresses"], withDeleted: true })
    : []
  if (customer) return customer
  throw new OrderError(
    "no_customer",
    `The subject "${subject}" has no customer${id ? `: none has the id "${id}"` : ""}. Create one or name it with the option orders.customer, or dismiss this order and invoice it yourself.`,
  )
}

const isDeleted = (row: object): boolean => "deleted_at" in row && row.deleted_at != null

/** The default billing address, else the default shipping address, else any that has a country. */
export function taxAddressOf(customer: CustomerDTO): Address {
  const usable = customer.addresses.filter(
    (one) => one.country_code && (isDeleted(customer) || !isDeleted(one)),
  )
  const address =
    usable.find((one) => one.is_default_billing) ?? usable.find((one) => one.is_default_shipping) ?? usable[0]
  if (!address)
    throw new OrderError(
      "no_address",
      `Customer ${customer.id} has no address with a country, so the tax is not known. Add an address to the customer.`,
    )
  const { company, first_name, last_name, address_1, address_2, city, province, postal_code, phone } = address
  return {
    company: company ?? customer.company_name,
    first_name: first_name ?? customer.first_name,
    last_name: last_name ?? customer.last_name,
    address_1,
    address_2,
    city,
    province,
    postal_code,
    phone,
    country_code: address.country_code!,
  }
}

/** Of the regions with this currency, the one that has the country if there is one. Tax follows the address alone. */
export async function findRegionId(
  container: MedusaContainer,
  currency: string,
  country: string,
): Promise<string> {
  const regions = await container
    .resolve(Modules.REGION)
    .listRegions({ currency_code: currency }, { relations: ["countries"], order: { id: "ASC" } })
  const region =
    regions.find(({ countries }) => countries.some(({ iso_2 }) => iso_2 === country.toLowerCase())) ??
    regions[0]
  if (region) return region.id
  throw new OrderError(
    "no_region",
    `No region has the currency ${currency.toUpperCase()}. Add one under Settings, Regions.`,
  )
}
