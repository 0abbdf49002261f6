import type { ClickHouseSettings } from "@clickhouse/client"
import { literal } from "./sql"

// The user's profile may set anything. Its limits stay in force and fail a request. What would instead change an
// answer, or lose a row in silence, is overridden here.

const WHOLE_ANSWERS: ClickHouseSettings = {
  limit: "0",
  offset: "0",
  additional_result_filter: "",
  // The client asks for a class of its own here, which it sends as this text.
  additional_table_filters: "{}" as never,
  use_query_cache: 0,
  skip_unavailable_shards: 0,
  optimize_skip_unused_shards: 0,
  distributed_group_by_no_merge: "0",
  allow_experimental_parallel_reading_from_replicas: "0",
  read_overflow_mode: "throw",
  read_overflow_mode_leaf: "throw",
  timeout_overflow_mode: "throw",
  timeout_overflow_mode_leaf: "throw",
  result_overflow_mode: "throw",
  group_by_overflow_mode: "throw",
  sort_overflow_mode: "throw",
  set_overflow_mode: "throw",
  join_overflow_mode: "throw",
  distinct_overflow_mode: "throw",
  transfer_overflow_mode: "throw",
}

const USUAL_MEANINGS: ClickHouseSettings = {
  empty_result_for_aggregation_by_empty_set: 0,
  empty_result_for_aggregation_by_constant_keys_on_empty_set: 1,
  aggregate_functions_null_for_empty: 0,
  prefer_column_name_to_alias: 0,
  data_type_default_nullable: 0,
  enable_named_columns_in_function_tuple: 0,
  output_format_json_array_of_rows: 0,
  output_format_json_quote_64bit_integers: 0,
}

const WHOLE_INSERTS: ClickHouseSettings = {
  async_insert: 0,
  distributed_foreground_insert: 1,
  insert_deduplicate: 1,
  insert_deduplication_token: "",
  materialized_views_ignore_errors: 0,
  ignore_materialized_views_with_dropped_target_table: 0,
  input_format_allow_errors_num: "0",
  input_format_allow_errors_ratio: 0,
  input_format_tsv_skip_first_lines: "0",
  input_format_tsv_crlf_end_of_line: 0,
  format_tsv_null_representation: "\\N",
}

// Both would make a deletion look done while its rows are still on the disk.
const REAL_DELETIONS: ClickHouseSettings = { alter_update_mode: "heavy", apply_mutations_on_fly: 0 }

/**
 * A read must see every acknowledged insert, on whichever replica it runs, or a retry would count twice.
 * ClickHouse promises that only for inserts that reach a majority, one at a time.
 */
const CONSISTENT_REPLICAS: ClickHouseSettings = {
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
  max_replica_delay_for_distributed_queries: "1",
  fallback_to_stale_replicas_for_distributed_queries: 0,
  distributed_ddl_output_mode: "throw",
  distributed_ddl_task_timeout: "180",
}

const REQUESTS: ClickHouseSettings = {
  // An error then comes as one, and not at the end of half an answer.
  wait_end_of_query: 1,
  // Load balancers cut a connection that is silent for a minute. More frequent headers would outgrow their buffers.
  send_progress_in_http_headers: 1,
  http_headers_progress_interval_ms: "20000",
  max_query_size: String(2 ** 28),
  max_partitions_per_insert_block: "0",
  max_bytes_before_external_group_by: String(256 * 2 ** 20),
}

const PINNED = { ...WHOLE_ANSWERS, ...USUAL_MEANINGS, ...WHOLE_INSERTS }

export function settingsFor(cluster: string | undefined): ClickHouseSettings {
  return {
    ...PINNED,
    ...REAL_DELETIONS,
    ...REQUESTS,
    // Also without `cluster`, since ClickHouse Cloud replicates plain tables.
    select_sequential_consistency: "1",
    ...(cluster && CONSISTENT_REPLICAS),
  }
}

const inSql = (value: string): string => (/^(\d+|\{\})$/.test(value) ? value : literal(value))

/**
 * A server passes a request's setting on to other shards only if it differs from its own profile, so their profiles
 * would decide. What a statement itself sets reaches them all.
 */
export const SETTINGS_FOR_SHARDS = `SETTINGS ${Object.entries(PINNED).map(
  ([name, value]) => `${name} = ${inSql(String(value))}`,
)}`
