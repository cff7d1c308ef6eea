#include "plan/engine.h"

extern const char duckdb_checks_sql[];

#define IS_THE_TABLE(name)                                                                         \
    "lineage_is(database_name, schema_name, " name ", {catalog_text}, {schema_text}, {bare_text})"

// The name of a versioned table is SCHEMA__MODEL__VERSION.
#define VERSIONED "__.+__[0-9]+"

const Engine duckdb_engine = {
    .title = "DuckDB",
    .client = "duckdb -bail DATABASE < FILE",
    .one_transaction = true,
    .atomic_steps = true,
    .text_type = "TEXT",
    .float_type = "DOUBLE",
    .values = "(VALUES\n{rows}\n) AS seed ({columns})",
    .row = "",
    .instant_type = "TIMESTAMPTZ",
    .timestamp_type = "TIMESTAMP",
    .prologue = (const char *const[]){duckdb_checks_sql, NULL},
    .begin = "BEGIN;\n",
    .fail_naming = "SELECT error({message} || what)\nFROM ({query}) AS failing LIMIT 1;\n",
    .enter_utc = "SET VARIABLE lineage_zone = current_setting('TimeZone');\n"
                 "SET TimeZone = 'UTC';\n",
    .leave_utc = "SET TimeZone = getvariable('lineage_zone');\n",
    .current_catalog = "current_database()",
    .current_schema = "current_schema()",
    .create_schema = "CREATE SCHEMA IF NOT EXISTS {name};\n",
    .temporary = "CREATE OR REPLACE TEMPORARY TABLE {table} AS\n{query};\n",
    .temporary_name = "{name}",
    .digest = "md5(CAST(lineage_row AS TEXT))",
    .columns =
        "SELECT column_name AS what FROM duckdb_columns()\nWHERE " IS_THE_TABLE("table_name"),
    .column_name = "LOWER({name})",
    .filled = "SELECT what FROM (SELECT count(COLUMNS(*)) FROM {table} WHERE {condition})\n"
              "UNPIVOT (lineage_values FOR what IN (COLUMNS(*)))\n"
              "WHERE lineage_values > 0 AND what IN ({columns})",
    .managed = "SELECT 1 FROM duckdb_tables() WHERE lower(database_name) = lower({catalog_text})\n"
               "AND (regexp_matches(table_name, '" VERSIONED "$')\n"
               "OR (schema_name, table_name) = ('sqlmesh', '_snapshots'))",
    .stand_in = "CREATE TABLE IF NOT EXISTS {table} AS SELECT * FROM {side} LIMIT 0;\n",
    .definition = "SELECT sql AS what FROM duckdb_views()\nWHERE " IS_THE_TABLE("view_name"),
    .fail = "SELECT error({message})\nFROM ({query}) AS failing LIMIT 1;\n",
    .explain = "EXPLAIN {statement};\n",
    .create = "CREATE OR REPLACE {kind} {table}{definition}",
    .clone = "CREATE OR REPLACE TABLE {side} AS SELECT * FROM {table};\n",
    .keep = "CREATE TABLE IF NOT EXISTS {side} AS SELECT * FROM {table};\n",
    // A query that does not bind leaves the transaction open, and a client may go on regardless.
    .install = "SELECT error('nothing to switch to') WHERE {side_name} NOT IN "
               "(SELECT table_name FROM duckdb_tables());\n"
               "DROP TABLE IF EXISTS {table};\nALTER TABLE {side} RENAME TO {bare};\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type};\n",
    .add_untyped = "CREATE OR REPLACE TABLE {table} AS SELECT kept.*, probe.{column}\n"
                   "FROM {table} AS kept LEFT JOIN (\n{query}\n) AS probe ON FALSE;\n",
};

const Engine snowflake_engine = {
    .title = "Snowflake",
    .client = "snowsql -o exit_on_error=true -f FILE",
    .materializes = true,
    .text_type = "VARCHAR",
    .float_type = "DOUBLE",
    .values = "(VALUES\n{rows}\n) AS seed ({columns})",
    .row = "",
    .instant_type = "TIMESTAMP_TZ",
    .timestamp_type = "TIMESTAMP_NTZ",
    .begin = "BEGIN TRANSACTION;\n",
    .fail = "SELECT TO_NUMBER(IFF(COUNT(*) = 0, '0', {message}))\nFROM ({query}) AS failing;\n",
    .fail_naming = "SELECT TO_NUMBER(IFF(COUNT(*) = 0, '0', {message} || MIN(what)))\n"
                   "FROM ({query}) AS failing;\n",
    .explain = "EXPLAIN {statement};\n",
    .enter_utc = "ALTER SESSION SET TIMEZONE = 'UTC';\n",
    .leave_utc = "ALTER SESSION UNSET TIMEZONE;\n",
    .current_catalog = "CURRENT_DATABASE()",
    .current_schema = "CURRENT_SCHEMA()",
    // It would make that schema the session's.
    .create_schema = "SET lineage_home = COALESCE(\n"
                     "  '\"' || CURRENT_DATABASE() || '\".\"' || CURRENT_SCHEMA() || '\"', "
                     "{name_text});\n"
                     "CREATE SCHEMA IF NOT EXISTS {name};\n"
                     "USE SCHEMA IDENTIFIER($lineage_home);\n",
    .temporary = "CREATE OR REPLACE TEMPORARY TABLE {table} AS\n{query};\n",
    .temporary_name = "{schema}{name}",
    .digest = "HASH(*)",
    .columns = "SELECT column_name AS what FROM {catalog}INFORMATION_SCHEMA.COLUMNS\n"
               "WHERE table_schema = {schema_text} AND table_name = {bare_text}",
    .column_name = "LOWER({name})",
    .filled = "{columns} AND EXISTS (SELECT 1 FROM {table} WHERE {condition})",
    .managed = "SELECT 1 FROM {catalog}INFORMATION_SCHEMA.TABLES\n"
               "WHERE table_name RLIKE '.+" VERSIONED "'\n"
               "OR (table_schema = 'SQLMESH' AND table_name = '_SNAPSHOTS')",
    .stand_in = "CREATE {kind} IF NOT EXISTS {table} CLONE {side};\n",
    .other_than = "SELECT 1 FROM {catalog}INFORMATION_SCHEMA.TABLES\n"
                  "LEFT JOIN {catalog}INFORMATION_SCHEMA.VIEWS USING (table_schema, table_name)\n"
                  "WHERE table_schema = {schema_text} AND table_name = {bare_text}\n"
                  "AND NOT CONTAINS(COALESCE(view_definition, ''), {query})",
    .create = "CREATE OR REPLACE {kind} {table}{definition} COPY GRANTS",
    .cluster = "ALTER TABLE {table} CLUSTER BY ({columns});\n",
    .check_owner = "SELECT 1 FROM {catalog}INFORMATION_SCHEMA.TABLES\n"
                   "WHERE table_schema = {schema_text} AND table_name = {bare_text}\n"
                   "AND NOT IS_ROLE_IN_SESSION(table_owner)",
    .clone = "CREATE OR REPLACE {kind} {side} CLONE {table} COPY GRANTS;\n",
    .keep = "CREATE {kind} IF NOT EXISTS {side} CLONE {table} COPY GRANTS;\n",
    .empty_like = "CREATE OR REPLACE {kind} {side} CLONE {table} COPY GRANTS;\n"
                  "TRUNCATE TABLE {side};\n",
    .inherit =
        "CREATE OR REPLACE {kind} {side} CLONE {table} COPY GRANTS;\n"
        "-- The next statement keeps these grants, but no tags or policies: set those again.\n",
    .swap = "ALTER TABLE {table} SWAP WITH {side};\nDROP TABLE {side};\n",
    .install = "DROP TABLE IF EXISTS {table};\nALTER TABLE {side} RENAME TO {table};\n",
    .aftercare = "-- The role that ran this now owns the table, and its Time Travel starts here.\n"
                 "-- Create its streams again, for they follow the old table: see SHOW STREAMS.\n"
                 "-- If it was clustered by hand, run ALTER TABLE ... RESUME RECLUSTER.\n",
    .recluster = "ALTER TABLE {table} RESUME RECLUSTER;\n",
    .rename = "ALTER TABLE {table} RENAME TO {side};\n",
    .retype = "ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type};\n",
};

const Engine bigquery_engine = {
    .title = "BigQuery",
    .client = "bq query --use_legacy_sql=false < FILE",
    .materializes = true,
    .partitions = true,
    .text_type = "STRING",
    .float_type = "FLOAT64",
    .values = "UNNEST(ARRAY<STRUCT<{columns}>>[\n{rows}\n])",
    .row = "STRUCT",
    .instant_type = "TIMESTAMP",
    .timestamp_type = "DATETIME",
    .begin = "BEGIN TRANSACTION;\n",
    .fail = "SELECT IF(COUNT(*) = 0, 0, ERROR({message}))\nFROM ({query}) AS failing;\n",
    .fail_naming = "SELECT IF(COUNT(*) = 0, 0, ERROR({message} || MIN(what)))\n"
                   "FROM ({query}) AS failing;\n",
    .enter_utc = "SET @@time_zone = 'UTC';\n",
    .current_catalog = "@@project_id",
    .current_schema = "@@dataset_id",
    .create_schema = "CREATE SCHEMA IF NOT EXISTS {name};\n",
    .temporary = "CREATE OR REPLACE TEMPORARY TABLE {table} AS\n{query};\n",
    .temporary_name = "{name}",
    .digest = "MD5(TO_JSON_STRING(lineage_row))",
    .columns = "SELECT column_name AS what FROM {schema}INFORMATION_SCHEMA.COLUMNS\n"
               "WHERE table_name = {bare_text} AND is_system_defined = 'NO'",
    .column_name = "LOWER({name})",
    .filled = "{columns} AND EXISTS (SELECT 1 FROM {table} WHERE {condition})",
    .managed = "SELECT 1 FROM {schema}INFORMATION_SCHEMA.VIEWS\n"
               "WHERE REGEXP_CONTAINS(view_definition, r'" VERSIONED "')",
    .stand_in = "CREATE TABLE IF NOT EXISTS {table} CLONE {side};\n",
    .other_than = "SELECT 1 FROM {schema}INFORMATION_SCHEMA.TABLES\n"
                  "WHERE table_name = {bare_text} AND STRPOS(ddl, {query}) = 0",
    .create = "CREATE OR REPLACE {kind} {table}{definition}",
    .clone = "DROP TABLE IF EXISTS {side};\nCREATE TABLE {side} CLONE {table};\n",
    .keep = "CREATE TABLE IF NOT EXISTS {side} CLONE {table};\n",
    .empty_like = "DROP TABLE IF EXISTS {side};\nCREATE TABLE {side} LIKE {table};\n",
    .swap_rows = "BEGIN TRANSACTION;\nTRUNCATE TABLE {table};\n"
                 "INSERT INTO {table} SELECT * FROM {side};\nCOMMIT;\nDROP TABLE {side};\n",
    .install = "CREATE OR REPLACE TABLE {table} COPY {side};\nDROP TABLE {side};\n",
    .aftercare = "-- Check the grants, policy tags and row access policies of the new table.\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type};\n",
    .replace_range = "MERGE INTO {table} AS target\nUSING (\n{query}\n) AS source ON FALSE\n"
                     "WHEN NOT MATCHED BY SOURCE AND {condition} THEN DELETE\n"
                     "WHEN NOT MATCHED THEN INSERT {values};\n",
};

const Engine *engine_find(const Dialect *dialect) {
    static const Engine *const engines[DIALECT_COUNT] = {
        [DIALECT_DUCKDB] = &duckdb_engine,
        [DIALECT_POSTGRES] = &postgres_engine,
        [DIALECT_SNOWFLAKE] = &snowflake_engine,
        [DIALECT_BIGQUERY] = &bigquery_engine,
    };
    return engines[dialect->id];
}
