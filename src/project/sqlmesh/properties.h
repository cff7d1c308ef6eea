// The properties of a SQLMesh model, with the project's defaults applied. Keys are SQLMesh's own,
// those of the kind among them. Rewriting a header without changing its meaning changes no value.
//
//   kind                     upper case, in full: SCD_TYPE_2_BY_TIME. Always there
//   time_column              the column as SQL; its format is `time_column_format`
//   unique_key, partitioned_by, clustered_by, columns (of SCD_TYPE_2_BY_COLUMN; may be `*`)
//                            SQL, separated by ", " and without the outer brackets
//   when_matched             SQL from its first WHEN on, over `source.` and `target.`
//   merge_filter             an SQL condition, over the same
//   start, end, cron, cron_tz, stamp, owner, path
//                            the text, without quotes
//   interval_unit            lower case. For incremental kinds always there, as inferred from
//   `cron` lookback, batch_size, batch_concurrency
//                            digits. No `lookback` means 0
//   allow_partials, forward_only, disable_restatement, insert_overwrite, materialized
//                            true or false. Incremental kinds always have the second and third
//   on_destructive_change, on_additive_change
//                            lower case. Absent means error and allow
//   audits                   one property for each, as called: not_null(columns := (a, b))
//   physical_properties, virtual_properties, session_properties
//                            one property for each entry, `key = value`, sorted
//
// SQL has no comments, even spacing, and words in lower case unless the dialect minds case.
#pragma once

// A model whose name is computed: what the name may be, for fnmatch, in lower case.
#define PROPERTY_NAME_PATTERN "possible names"
// Where the model's gateway leads: the engine, and a digest.
#define PROPERTY_CONNECTION "connection"
// Before the name of a catalog that the connection attaches beside the default one.
#define PROPERTY_CATALOG "catalog "
// Of a seed. Its place is the start of the CSV.
#define PROPERTY_SEED_ROWS "number of rows"
// The entries of csv_settings are properties whose keys start so.
#define PROPERTY_CSV "csv_settings."
