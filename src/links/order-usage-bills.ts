/* eslint-disable @medusajs/link-uses-linkable-properties -- Bills and subscriptions are no data models. */
import { defineLink } from "@medusajs/framework/utils"
import OrderModule from "@medusajs/medusa/order"
import { usageLinkable } from "../modules/usage/models/graph"

export default defineLink(
  { linkable: OrderModule.linkable.order, field: "id" },
  usageLinkable.bills("order_id"),
  { readOnly: true, isList: true },
)
