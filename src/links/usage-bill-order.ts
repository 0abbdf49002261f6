/* eslint-disable @medusajs/link-uses-linkable-properties -- Bills and subscriptions are no data models. */
import { defineLink } from "@medusajs/framework/utils"
import OrderModule from "@medusajs/medusa/order"
import { usageLinkable } from "../modules/usage/models/graph"

export default defineLink(
  { linkable: usageLinkable.bills("id"), field: "order_id" },
  OrderModule.linkable.order,
  { readOnly: true },
)
