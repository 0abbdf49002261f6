import type { ReactNode } from "react"
import { namesOf, useCustomer, useSubjectName } from "../../lib/customers"
import { customerUrl } from "../../lib/url"
import { useWords } from "../../lib/words"
import { TextLink } from "./section"

type Props = { subject: string }

/** A customer's name, or else the subject's id. */
export function SubjectName({ subject }: Props): ReactNode {
  return useSubjectName(subject)
}

/** The name, above the company and email that tell two customers of one name apart. */
export function SubjectLabel({ subject }: Props): ReactNode {
  const customer = useCustomer(subject)
  const [name = subject, ...others] = customer ? namesOf(customer) : []
  return (
    <span className="block wrap-anywhere">
      <span className="text-ui-fg-base block">{name}</span>
      <span className="text-ui-fg-muted txt-compact-xsmall block">{others.join(" · ")}</span>
    </span>
  )
}

/** All but the name of a subject that is a customer, and the way to Medusa's page of it. */
export function CustomerLink({ subject }: Props): ReactNode {
  const { t } = useWords()
  const customer = useCustomer(subject)
  return (
    customer && (
      <>
        {[...namesOf(customer).slice(1), subject].join(" · ")} ·{" "}
        <TextLink to={customerUrl(subject)}>{t("subject.customer")}</TextLink>
      </>
    )
  )
}
