// PostgreSQL ties views and grants to a table, not to its name, and only the server knows them all.
// So a script starts by defining, for its session, the routines that move them.
#include "plan/engine.h"

extern const char postgres_checks_sql[], postgres_access_sql[], postgres_parts_sql[],
    postgres_switch_sql[];

const Engine postgres_engine = {
    .title = "PostgreSQL",
    .client = "psql -v ON_ERROR_STOP=1 -f FILE",
    .atomic_steps = true,
    .binds_views = true,
    .materializes = true,
    .text_type = "TEXT",
    .float_type = "DOUBLE PRECISION",
    .values = "(VALUES\n{rows}\n) AS seed ({columns})",
    .row = "",
    .instant_type = "TIMESTAMPTZ",
    .timestamp_type = "TIMESTAMP",
    .casts_by_colons = true,
    .prologue = (const char *const[]){postgres_checks_sql, postgres_access_sql, postgres_parts_sql,
                                      postgres_switch_sql, NULL},
    .epilogue = "\nCALL pg_temp.lineage_sweep(true);\n",
    .begin = "BEGIN;\n",
    .fail = "SELECT pg_temp.lineage_fail({message})\nFROM ({query}) AS failing LIMIT 1;\n",
    .fail_naming = "SELECT pg_temp.lineage_fail({message} || what)\n"
                   "FROM ({query}) AS failing LIMIT 1;\n",
    .attempt = "CALL pg_temp.lineage_try({statements});\n",
    .enter_utc = "SELECT set_config('lineage.zone', current_setting('TimeZone'), true);\n"
                 "SET LOCAL TIME ZONE 'UTC';\n",
    .leave_utc = "SELECT set_config('TimeZone', current_setting('lineage.zone'), true);\n",
    .current_catalog = "current_database()",
    .current_schema = "current_schema()",
    .create_schema = "CREATE SCHEMA IF NOT EXISTS {name};\n",
    .temporary = "DROP TABLE IF EXISTS {table};\nCREATE TABLE {table} AS\n{query};\n",
    .temporary_name = "pg_temp.{name}",
    .digest = "sha256(textsend(CAST(lineage_row AS TEXT)))",
    // Row security would hide rows from the check.
    .lock = "LOCK TABLE {table} IN SHARE MODE;\n"
            "SELECT pg_temp.lineage_fail({table_text} || ': row security hides some of its rows')\n"
            "WHERE row_security_active({table_text});\n",
    .columns = "SELECT attname::text AS what FROM pg_attribute\n"
               "WHERE attrelid = to_regclass({table_text}) AND attnum > 0 AND NOT attisdropped",
    .column_name = "LOWER({name}::name)",
    .filled = "{columns}\nAND EXISTS (SELECT FROM {table} AS lineage_row\n"
              "WHERE {condition} AND to_jsonb(lineage_row) -> c.what <> 'null')",
    .check_reach = "CALL pg_temp.lineage_check_reach({table_text});\n",
    .check_place = "SELECT pg_temp.lineage_find({table_text}, false);\n",
    .managed = "SELECT 1 FROM pg_tables WHERE tablename ~ '__.+__[0-9]+$'\n"
               "OR (schemaname, tablename) = ('sqlmesh', '_snapshots')",
    .expect = "CALL pg_temp.lineage_expect({table_text}, {side_text}, '{kind}',\n  {message});\n",
    .explain = "EXPLAIN {statement};\n",
    .create = "CREATE {kind} {table}{definition}",
    .functions = "SELECT pg_get_functiondef(oid) AS what FROM pg_proc\n"
                 "WHERE lower(proname) = {name} AND prokind <> 'a'",
    .prepare =
        "CALL pg_temp.lineage_prepare({table_text}, {side_text}, {is_new}, {own}, {wanted});\n",
    .close = "CALL pg_temp.lineage_close({table_text});\n",
    .share = "CALL pg_temp.lineage_share({table_text}, {side_text});\n",
    .pending = "\nINSERT INTO pg_temp.lineage_pending VALUES\n  {rows};\n",
    .once = "CALL pg_temp.lineage_once({statement});\n",
    .clone =
        "DROP TABLE IF EXISTS {side};\nCALL pg_temp.lineage_copy({table_text}, {side_text});\n",
    .keep = "CALL pg_temp.lineage_copy({table_text}, {side_text});\n",
    .install = "CALL pg_temp.lineage_switch({table_text}, {side_text}, {is_new}, {may_lose});\n",
    .restore = "CALL pg_temp.lineage_advance({table_text});\n",
    .set_aside =
        "CALL pg_temp.lineage_switch({table_text}, {side_text}, false, false, {kept_text});\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER COLUMN {column} TYPE {type} USING {column}::{type}",
    .alter = "CALL pg_temp.lineage_alter({table_text}, {side_text},\n  {changes}, {may_lose});\n",
    .add_untyped = "CREATE TEMPORARY TABLE lineage_probe AS SELECT {column} FROM (\n{query}\n"
                   ") AS probe WITH NO DATA;\n"
                   "SELECT set_config('lineage.statement', format(\n"
                   "  'ALTER TABLE %s ADD COLUMN IF NOT EXISTS %I %s',\n"
                   "  {table_text}, attname, format_type(atttypid, atttypmod)), true)\n"
                   "FROM pg_attribute WHERE attrelid = 'lineage_probe'::regclass AND attnum = 1;\n"
                   "DO $$ BEGIN EXECUTE current_setting('lineage.statement'); END $$;\n"
                   "DROP TABLE lineage_probe;\n",
};
