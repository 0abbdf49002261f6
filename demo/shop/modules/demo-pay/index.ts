import { ModuleProvider, Modules } from "@medusajs/framework/utils"
import { SystemPaymentProvider } from "@medusajs/payment/dist/providers"

/** Stands where Stripe would: every customer has a saved card, and every charge succeeds. No money moves. */
class DemoPay extends SystemPaymentProvider {
  static override identifier = "demo"

  async listPaymentMethods() {
    return [{ id: "card_4242" }]
  }
}

export default ModuleProvider(Modules.PAYMENT, { services: [DemoPay] })
