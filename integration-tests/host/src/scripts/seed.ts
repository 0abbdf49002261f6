import type { ExecArgs } from "@medusajs/framework/types"
import { Modules } from "@medusajs/framework/utils"

export default async function seed({ container, args: [email, password] }: ExecArgs): Promise<void> {
  const users = container.resolve(Modules.USER)
  const auth = container.resolve(Modules.AUTH)

  const user = await users.createUsers({ email })
  const { authIdentity, error } = await auth.register("emailpass", { body: { email, password } })
  if (!authIdentity) throw new Error(error)
  await auth.updateAuthIdentities({ id: authIdentity.id, app_metadata: { user_id: user.id } })

  // Medusa stores only a hash of the key. Kept on the user, the key travels with every copy of the database.
  const key = await container
    .resolve(Modules.API_KEY)
    .createApiKeys({ title: "Usage", type: "secret", created_by: user.id })
  await users.updateUsers({ id: user.id, metadata: { apiKey: key.token } })
}
