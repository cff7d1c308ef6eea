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
    .casts_by_colons = true,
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
    .bind_views =
        "\n-- Views outside the project must still find the columns that they read.\n"
        "SET VARIABLE lineage_views = (SELECT 'SELECT 1' || coalesce(string_agg(\n"
        "  ' UNION ALL SELECT 1 FROM \"' || replace(schema_name, '\"', '\"\"') || '\".\"'\n"
        "  || replace(view_name, '\"', '\"\"') || '\" WHERE FALSE', ''), '') FROM duckdb_views()\n"
        "  WHERE database_name = current_database() AND NOT internal\n"
        "  AND regexp_matches(sql, {words}, 'i'));\n"
        "SELECT count(*) AS bound FROM query(getvariable('lineage_views'));\n",
    .functions = "SELECT concat(schema_name, parameters::TEXT, macro_definition) AS what\n"
                 "FROM duckdb_functions() WHERE lower(function_name) = {name} AND NOT internal",
    .parts = "SELECT what FROM lineage_parts({catalog_text}, {schema_text}, {bare_text})",
    .create = "CREATE OR REPLACE {kind} {table}{definition}",
    .clone = "CREATE OR REPLACE TABLE {side} AS SELECT * FROM {table};\n",
    .keep = "CREATE TABLE IF NOT EXISTS {side} AS SELECT * FROM {table};\n",
    // A query that does not bind leaves the transaction open, and a client may go on regardless.
    .install = "SELECT error('nothing to switch to') WHERE {side_name} NOT IN "
               "(SELECT table_name FROM duckdb_tables());\n"
               "DROP TABLE IF EXISTS {table};\nALTER TABLE {side} RENAME TO {bare};\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER COLUMN {column} SET DATA TYPE {type}",
    .add_untyped = "CREATE OR REPLACE TABLE {table} AS SELECT * FROM {table}\n"
                   "UNION ALL BY NAME SELECT {column} FROM (\n{query}\n) AS probe WHERE FALSE;\n",
};

#define SNOWFLAKE_TABLE "table_schema = {schema_text} AND table_name = {bare_text}"
#define SNOWFLAKE_DDL(pattern)                                                                     \
    "SELECT REGEXP_COUNT(GET_DDL('{kind}', {table_text}), " pattern ", 1, 'i')"

// The definition shows that there is a policy even to a role that may not see which.
static const Obstacle snowflake_obstacles[] = {
    {"a masking, row access or other policy", SNOWFLAKE_DDL("'WITH [A-Z ]+ POLICY '"),
     .kinds = ON_TABLES | ON_VIEWS, .words = "policy", .protects = true, .cloned = true},
    {"a tag that may bring a masking policy", SNOWFLAKE_DDL("'WITH TAG [(]'"),
     .kinds = ON_TABLES | ON_VIEWS, .words = "tag", .protects = true, .cloned = true},
    {"the protection of SECURE", SNOWFLAKE_DDL("'^create or replace secure '"), .kinds = ON_VIEWS,
     .words = "secure", .protects = true},
    {"an owner other than the current role",
     "SELECT COUNT(*) FROM {catalog}INFORMATION_SCHEMA.TABLES\n"
     "WHERE " SNOWFLAKE_TABLE " AND table_owner <> CURRENT_ROLE()",
     .kinds = ON_TABLES | ON_VIEWS},
    {"a key",
     "SELECT COUNT(*) FROM {catalog}INFORMATION_SCHEMA.TABLE_CONSTRAINTS\nWHERE " SNOWFLAKE_TABLE,
     .kinds = ON_TABLES, .words = "primary unique references", .cloned = true},
    {"a clustering key", SNOWFLAKE_DDL("' cluster by '"), .kinds = ON_TABLES, .words = "cluster",
     .cloned = true},
    {"a stream",
     "SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))\n"
     "WHERE CONTAINS(REPLACE(CONCAT(\"table_name\", ',', \"base_tables\", ','), '\"', ''),\n"
     "  '.' || {schema_text} || '.' || {bare_text} || ',')",
     "SHOW STREAMS IN ACCOUNT;\n", .kinds = ON_TABLES | ON_VIEWS},
    {"a materialized view",
     "SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))\n"
     "WHERE \"source_schema_name\" = {schema_text} AND \"source_table_name\" = {bare_text}",
     "SHOW MATERIALIZED VIEWS IN ACCOUNT;\n", .kinds = ON_TABLES, .own = OWN_MATERIALIZED_VIEWS},
    {0},
};

const Engine snowflake_engine = {
    .casts_by_colons = true,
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
    .properties = " {list}",
    .separator = " ",
    .obstacles = snowflake_obstacles,
    .readers = "SELECT grantee AS what FROM {catalog}INFORMATION_SCHEMA.TABLE_PRIVILEGES\n"
               "WHERE " SNOWFLAKE_TABLE " AND privilege_type = 'SELECT'",
    // COPY GRANTS would take those of a table that it replaces.
    .clone = "DROP TABLE IF EXISTS {side};\nCREATE {kind} {side} CLONE {table} COPY GRANTS;\n",
    .keep = "CREATE {kind} IF NOT EXISTS {side} CLONE {table} COPY GRANTS;\n",
    .inherit = "DROP TABLE IF EXISTS {side};\nCREATE {kind} {side} CLONE {table} COPY GRANTS;\n",
    .swap = "ALTER TABLE {table} SWAP WITH {side};\nDROP TABLE {side};\n",
    .swap_rows = "INSERT OVERWRITE INTO {table} SELECT * FROM {side};\nDROP TABLE {side};\n",
    .install = "DROP TABLE IF EXISTS {table};\nALTER TABLE {side} RENAME TO {table};\n",
    .restore = "CREATE OR REPLACE {kind} {table} CLONE {side} COPY GRANTS;\n",
    .rename = "ALTER TABLE {table} RENAME TO {side};\n",
    .retype = "ALTER COLUMN {column} SET DATA TYPE {type}",
};

static const Obstacle bigquery_obstacles[] = {
    {"a row access policy",
     "SELECT COUNT(*) FROM {schema}INFORMATION_SCHEMA.ROW_ACCESS_POLICIES\n"
     "WHERE table_name = {bare_text}",
     .kinds = ON_TABLES, .words = "policy", .protects = true, .cloned = true},
    {"a policy tag",
     "SELECT COUNT(*) FROM {schema}INFORMATION_SCHEMA.COLUMN_FIELD_PATHS\n"
     "WHERE table_name = {bare_text} AND ARRAY_LENGTH(policy_tags) > 0",
     .kinds = ON_TABLES, .protects = true, .cloned = true},
    {"other grants than those of the project", "SELECT COUNT(*) FROM lineage_grants",
     "EXECUTE IMMEDIATE FORMAT('CREATE OR REPLACE TEMPORARY TABLE lineage_grants AS '\n"
     "  || 'SELECT grantee FROM `region-%s`.INFORMATION_SCHEMA.OBJECT_PRIVILEGES '\n"
     "  || 'WHERE object_schema = %T AND object_name = %T',\n"
     "  LOWER(COALESCE(@@location, 'us')), {schema_text}, {bare_text});\n",
     .kinds = ON_TABLES | ON_VIEWS, .own = OWN_GRANTS},
    {"a key",
     "SELECT COUNT(*) FROM {schema}INFORMATION_SCHEMA.TABLE_CONSTRAINTS\n"
     "WHERE table_name = {bare_text}",
     .kinds = ON_TABLES, .words = "primary references", .cloned = true},
    {0},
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
    .stand_in = "CREATE TABLE IF NOT EXISTS {table} COPY {side};\n",
    .other_than = "SELECT 1 FROM {schema}INFORMATION_SCHEMA.TABLES\n"
                  "WHERE table_name = {bare_text} AND STRPOS(ddl, {query}) = 0",
    .create = "CREATE OR REPLACE {kind} {table}{definition}",
    .clone = "DROP TABLE IF EXISTS {side};\nCREATE TABLE {side} CLONE {table};\n",
    .keep = "CREATE TABLE IF NOT EXISTS {side} CLONE {table};\n",
    .properties = "\nOPTIONS ({list})",
    .separator = ", ",
    .obstacles = bigquery_obstacles,
    .swap_rows = "BEGIN TRANSACTION;\nTRUNCATE TABLE {table};\n"
                 "INSERT INTO {table} SELECT * FROM {side};\nCOMMIT;\nDROP TABLE {side};\n",
    .install = "CREATE OR REPLACE TABLE {table} COPY {side};\nDROP TABLE {side};\n",
    .restore = "CREATE OR REPLACE TABLE {table} COPY {side};\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER COLUMN {column} SET DATA TYPE {type}",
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
