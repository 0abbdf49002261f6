import { Alert, Button } from "@medusajs/ui"
import type { ReactNode } from "react"
import { Link, useLocation } from "react-router-dom"
import { statusOf } from "../../lib/api"
import { useWords } from "../../lib/words"
import { Refusal } from "../../lib/write"

const CAUSES: Record<number, string> = {
  401: "signedOut",
  403: "forbidden",
  404: "notFound",
  413: "tooLarge",
}

function causeOf(status: number | undefined): string {
  if (status === undefined) return "unreachable"
  return CAUSES[status] ?? (status < 500 ? "refused" : "server")
}

/** Why a request failed, in the user's language. `children` are the ways out. */
export function Failure({
  title,
  error,
  children,
}: {
  title: string
  error: Error
  children?: ReactNode
}): ReactNode {
  const { t } = useWords()
  const { pathname, search } = useLocation()
  const status = statusOf(error)
  return (
    <Alert variant="error" role="alert" className="wrap-anywhere">
      <p className="font-medium">{title}</p>
      <p className="text-ui-fg-subtle">
        {error instanceof Refusal ? error.message : t(`errors.${causeOf(status)}`)}
      </p>
      {status !== undefined && status !== 401 && error.message && (
        // The server speaks English only.
        <details open={t("locale").startsWith("en")} className="text-ui-fg-muted txt-compact-xsmall mt-1">
          <summary className="cursor-pointer">{t("errors.detail")}</summary>
          <span lang="en">{error.message}</span>
        </details>
      )}
      <div className="mt-2 flex gap-2 empty:hidden">
        {status === 401 ? (
          <Button size="small" variant="secondary" asChild>
            {/* Medusa's login page returns to `pathname` alone, so the filters go into that. */}
            <Link to="/login" state={{ from: { pathname: pathname + search } }}>
              {t("errors.signIn")}
            </Link>
          </Button>
        ) : (
          children
        )}
      </div>
    </Alert>
  )
}
