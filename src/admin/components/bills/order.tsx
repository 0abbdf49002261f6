import { Button, StatusBadge } from "@medusajs/ui"
import { useState } from "react"
import type { ReactNode } from "react"
import type { UsageOrder } from "../../../contracts/orders"
import { post } from "../../lib/api"
import { billsUrl, orderUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { done, unchanged } from "../../lib/write"
import type { Outcome } from "../../lib/write"
import { Confirmation } from "../common/actions"
import { CheckField } from "../common/fields"
import { Fact, TextLink } from "../common/section"

type Props = { order: UsageOrder }
type ActionProps = Props & { onClose: () => void }

const COLORS = {
  waiting: "blue",
  placing: "blue",
  unpaid: "orange",
  paid: "green",
  canceled: "grey",
  dismissed: "grey",
} as const

export function OrderStatus({ order: { status, problem } }: Props): ReactNode {
  return (
    <StatusBadge color={problem ? "red" : COLORS[status]} className="whitespace-nowrap">
      {useWords().t(`order.status.${status}`)}
    </StatusBadge>
  )
}

function RetryConfirmation({ order, onClose }: ActionProps): ReactNode {
  const { t, money } = useWords()
  const [chargeAgain, setChargeAgain] = useState(false)
  const submit = async (): Promise<Outcome> => {
    // The tick covers one charge. If this one's outcome is unknown too, it has to be looked up again.
    setChargeAgain(false)
    const { status, problem } = await post<UsageOrder>(`/orders/${order.id}/retry`, { chargeAgain })
    if (problem) return unchanged(t("retry.still", { cause: t(`order.cause.${problem.cause}`) }))
    const message = t("retry.done", { status: t(`order.status.${status}`) })
    return status === order.status ? unchanged(message) : done(message)
  }
  return (
    <Confirmation
      name="retry"
      subject={order.subject}
      values={{ amount: money(order.amount, order.currency) }}
      submit={submit}
      onClose={onClose}
    >
      {order.problem?.cause === "payment_unknown" && (
        <CheckField label={t("retry.chargeAgain")} checked={chargeAgain} onChange={setChargeAgain} />
      )}
    </Confirmation>
  )
}

function DismissConfirmation({ order, onClose }: ActionProps): ReactNode {
  const { t, money } = useWords()
  const submit = async (): Promise<Outcome> => {
    await post(`/orders/${order.id}/dismiss`)
    return done(t("dismiss.done"))
  }
  return (
    <Confirmation
      name="dismiss"
      danger
      subject={order.subject}
      values={{ amount: money(order.amount, order.currency) }}
      submit={submit}
      onClose={onClose}
    />
  )
}

/** How far an order's payment has come, what holds it up, and the ways on. */
export function OrderPayment({ order }: Props): ReactNode {
  const { t, instant, number } = useWords()
  const [open, setOpen] = useState<"retry" | "dismiss" | null>(null)
  const { status, problem, paidAt, declines, nextChargeAt } = order
  const button = (name: "retry" | "dismiss"): ReactNode => (
    <Button size="small" variant="secondary" onClick={() => setOpen(name)}>
      {t(`${name}.title`)}
    </Button>
  )
  return (
    <>
      {paidAt && <Fact label={t("order.status.paid")}>{instant(paidAt)}</Fact>}
      {declines > 0 && <Fact label={t("order.declines")}>{number(declines)}</Fact>}
      {nextChargeAt && <Fact label={t("order.nextCharge")}>{instant(nextChargeAt)}</Fact>}
      {problem && (
        <div className="txt-small px-6 py-3 wrap-anywhere">
          <p className="text-ui-fg-error">{t(`order.cause.${problem.cause}`)}</p>
          <details className="text-ui-fg-muted txt-compact-xsmall mt-1">
            <summary className="cursor-pointer">{t("errors.detail")}</summary>
            <span lang="en">{problem.reason}</span>
          </details>
        </div>
      )}
      {["waiting", "placing", "unpaid"].includes(status) && (
        <div className="flex flex-wrap justify-end gap-2 px-6 py-3">
          {status === "waiting" && button("dismiss")}
          {button("retry")}
        </div>
      )}
      {open === "retry" && <RetryConfirmation order={order} onClose={() => setOpen(null)} />}
      {open === "dismiss" && <DismissConfirmation order={order} onClose={() => setOpen(null)} />}
    </>
  )
}

export function OrderDetails({ order }: Props): ReactNode {
  const { t, money } = useWords()
  return (
    <>
      <Fact label={t("order.title")}>
        <TextLink to={billsUrl({ order: order.id })}>
          {t("order.beforeTax", { amount: money(order.amount, order.currency) })}
        </TextLink>
        {order.placedAt && (
          <>
            {" "}
            · <TextLink to={orderUrl(order.id)}>{t("order.open")}</TextLink>
          </>
        )}
      </Fact>
      <OrderPayment order={order} />
    </>
  )
}
