/* eslint-disable @medusajs/link-uses-linkable-properties -- Bills and subscriptions are no data models. */
import { defineLink } from "@medusajs/framework/utils"
import CustomerModule from "@medusajs/medusa/customer"
import { usageLinkable } from "../modules/usage/models/graph"

export default defineLink(
  { linkable: CustomerModule.linkable.customer, field: "id" },
  usageLinkable.bills("subject"),
  { readOnly: true, isList: true },
)
