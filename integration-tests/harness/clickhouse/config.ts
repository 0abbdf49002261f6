import { LOOPBACK } from "../free-port"

export const CLUSTER = "main"
export const DATABASE_PREFIX = "medusa_usage_scratch_"

/** What the docs tell users to grant, for a database named `usage`. The tests' sink has these and no others. */
export const GRANTS = {
  always: [
    "GRANT CREATE TABLE, CREATE VIEW, SELECT, INSERT, ALTER UPDATE, ALTER DELETE ON usage.*",
    "GRANT TABLE ENGINE ON MergeTree",
  ],
  cluster: [
    "GRANT CLUSTER ON *.*",
    "GRANT TABLE ENGINE ON ReplicatedMergeTree",
    "GRANT TABLE ENGINE ON Distributed",
  ],
}

export type Profile = Record<string, string | number>

export type NodeConfig = {
  password: string
  /** The native port of each shard. Empty for a single server. */
  shardPorts: number[]
  /** Applies to the user `usage`, also when another shard asks on its behalf. */
  profile: Profile
}

/** One file serves as both the server's configuration and its list of users. ClickHouse itself starts as `default`. */
export function configXml(file: string, { password, shardPorts, profile }: NodeConfig): string {
  const grants = [...GRANTS.always, ...(shardPorts.length > 0 ? GRANTS.cluster : [])].map(
    (grant) => `<query>${grant.replace("usage.*", `${DATABASE_PREFIX}*.*`)}</query>`,
  )
  const shards = shardPorts.map(
    (port) => `<shard>
      <internal_replication>true</internal_replication>
      <replica><host>${LOOPBACK}</host><port>${port}</port><user>usage</user><password>${password}</password></replica>
    </shard>`,
  )
  const settings = Object.entries(profile).map(([name, value]) => `<${name}><![CDATA[${value}]]></${name}>`)
  return `<clickhouse>
    <users_config>${file}</users_config>
    <logger><console>1</console><level>error</level></logger>
    <background_pool_size>16</background_pool_size>
    <background_schedule_pool_size>16</background_schedule_pool_size>
    <profiles><default/><usage>${settings.join("")}</usage></profiles>
    <users>
      <default><password/><grants><query>GRANT SYSTEM LISTEN ON *.*, SELECT ON system.numbers</query></grants></default>
      <admin><password>${password}</password></admin>
      <usage><password>${password}</password><profile>usage</profile><grants>${grants.join("")}</grants></usage>
    </users>
    ${shards.length > 0 ? `<remote_servers><${CLUSTER}>${shards.join("")}</${CLUSTER}></remote_servers>` : ""}
  </clickhouse>`
}
