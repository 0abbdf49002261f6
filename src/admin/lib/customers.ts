import type { HttpTypes } from "@medusajs/types"
import { useQuery } from "@tanstack/react-query"
import { sdk } from "./api"

type Customer = HttpTypes.AdminCustomer

// Express reads a longer list in a query string as an object.
const IDS_A_REQUEST = 20

let batch: { ids: string[]; customers: Promise<Customer[]> } | null = null

/** The rows of a list all ask in the same tick, and share a request. */
async function findCustomer(id: string): Promise<Customer | null> {
  if (!batch || batch.ids.length === IDS_A_REQUEST) {
    const ids: string[] = []
    const read = async (): Promise<Customer[]> => {
      await new Promise((resolve) => setTimeout(resolve))
      if (batch?.ids === ids) batch = null
      const fields = "id,email,first_name,last_name,company_name"
      return (await sdk.admin.customer.list({ id: ids, fields, limit: ids.length })).customers
    }
    batch = { ids, customers: read() }
  }
  batch.ids.push(id)
  return (await batch.customers).find((customer) => customer.id === id) ?? null
}

/** The Medusa customer whose id `subject` is. Null too until it is known, and for a role that may not read customers. */
export function useCustomer(subject: string): Customer | null {
  return (
    useQuery({ queryKey: ["usage-customer", subject], queryFn: () => findCustomer(subject) }).data ?? null
  )
}

/** Those that it has of a name, a company and an email, in that order. */
export function namesOf({ first_name, last_name, company_name, email }: Customer): string[] {
  return [[first_name, last_name].filter(Boolean).join(" "), company_name ?? "", email].filter(Boolean)
}

export function useSubjectName(subject: string): string {
  const customer = useCustomer(subject)
  return (customer && namesOf(customer)[0]) ?? subject
}
