// PostgreSQL ties views and grants to a table, not to its name, and only the server knows them all.
// So a script starts by defining, for its session, the routines that move them.
#include "plan/engine.h"

extern const char postgres_checks_sql[];

static const char copy_access[] =
    "-- Gives one relation the owner and the grants of another.\n"
    "CREATE OR REPLACE PROCEDURE pg_temp.lineage_copy_access(old_id regclass, new_id regclass)\n"
    "LANGUAGE plpgsql AS $$\n"
    "DECLARE\n"
    "  item record;\n"
    "BEGIN\n"
    "  SELECT * INTO item FROM pg_class WHERE oid = old_id;\n"
    "  IF item.relrowsecurity THEN\n"
    "    RAISE EXCEPTION '% has row security, which a new table would lack', old_id\n"
    "      USING HINT = 'Plan with --strategy truncate.';\n"
    "  END IF;\n"
    "  EXECUTE format('ALTER TABLE %s OWNER TO %s', new_id, item.relowner::regrole);\n"
    "  FOR item IN\n"
    "    SELECT '' AS only_column, (aclexplode(relacl)).* FROM pg_class WHERE oid = old_id\n"
    "    UNION ALL\n"
    "    SELECT format(' (%I)', attname), (aclexplode(a.attacl)).*\n"
    "    FROM pg_attribute a JOIN pg_attribute b USING (attname)\n"
    "    WHERE a.attrelid = old_id AND b.attrelid = new_id AND NOT a.attisdropped\n"
    "  LOOP\n"
    "    EXECUTE format('GRANT %s%s ON %s TO %s%s', item.privilege_type, item.only_column, "
    "new_id,\n"
    "      CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END,\n"
    "      CASE WHEN item.is_grantable THEN ' WITH GRANT OPTION' END);\n"
    "  END LOOP;\n"
    "END $$;\n\n";

// Views are locked before their table, as a reader locks them, or the two could deadlock.
static const char switch_over[] =
    "-- Puts `side` in the place of `target`, which is retired, and moves the views of that over.\n"
    "-- A view that no longer binds goes on reading the retired relation until its own step.\n"
    "CREATE OR REPLACE PROCEDURE pg_temp.lineage_switch(\n"
    "  target text, side text, kept text DEFAULT NULL)\n"
    "LANGUAGE plpgsql AS $$\n"
    "DECLARE\n"
    "  old_id regclass := to_regclass(target);\n"
    "  item record;\n"
    "  reader text[];\n"
    "  readers text[] := ARRAY[]::text[];\n"
    "BEGIN\n"
    "  IF old_id IS NOT NULL THEN\n"
    "    CALL pg_temp.lineage_copy_access(old_id, side::regclass);\n"
    "    FOR item IN\n"
    "      SELECT v.* FROM pg_class v\n"
    "      WHERE relkind = 'v' AND relname <> 'lineage_retired_' || v.oid AND v.oid IN (\n"
    "        SELECT ev_class FROM pg_depend JOIN pg_rewrite r ON r.oid = objid\n"
    "        WHERE classid = 'pg_rewrite'::regclass AND refobjid = old_id AND ev_class <> old_id)\n"
    "        AND v.oid <> side::regclass\n"
    "      ORDER BY v.oid DESC\n"
    "    LOOP\n"
    "      EXECUTE format('ALTER VIEW %s OWNER TO %s', item.oid::regclass, "
    "item.relowner::regrole);\n"
    "      readers := ARRAY[ARRAY[item.oid::regclass::text,\n"
    "        format('%s.lineage_new_%s', item.relnamespace::regnamespace, item.oid),\n"
    "        concat(' WITH (' || array_to_string(item.reloptions, ', ') || ')',\n"
    "          ' AS ', pg_get_viewdef(item.oid))]] || readers;\n"
    "    END LOOP;\n"
    "    EXECUTE format('ALTER TABLE %s RENAME TO %s', old_id,\n"
    "      coalesce(kept, 'lineage_retired_' || old_id::oid));\n"
    "    FOR item IN SELECT indexrelid AS id FROM pg_index WHERE indrelid = old_id AND kept IS "
    "NULL\n"
    "    LOOP\n"
    "      EXECUTE format('ALTER INDEX %s RENAME TO lineage_index_%s', item.id::regclass, "
    "item.id);\n"
    "    END LOOP;\n"
    "  END IF;\n"
    "  EXECUTE format('ALTER TABLE %s RENAME TO %I', side::regclass,\n"
    "    (parse_ident(target))[cardinality(parse_ident(target))]);\n"
    "  IF cardinality(readers) = 0 THEN\n"
    "    RETURN;\n"
    "  END IF;\n"
    "  FOREACH reader SLICE 1 IN ARRAY readers LOOP\n"
    "    BEGIN\n"
    "      BEGIN\n"
    "        EXECUTE 'CREATE OR REPLACE VIEW ' || reader[1] || reader[3];\n"
    "      EXCEPTION WHEN invalid_table_definition THEN -- the type of a column changed\n"
    "        EXECUTE 'CREATE VIEW ' || reader[2] || reader[3];\n"
    "        CALL pg_temp.lineage_switch(reader[1], reader[2]);\n"
    "      END;\n"
    "    EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception THEN\n"
    "      NULL;\n"
    "    END;\n"
    "  END LOOP;\n"
    "END $$;\n";

static const char drop_retired[] =
    "\n-- Drops what was retired, unless something outside the plan still depends on it.\n"
    "DO $$\n"
    "DECLARE\n"
    "  item record;\n"
    "  dropped boolean := true;\n"
    "  remaining text[];\n"
    "  detail text;\n"
    "BEGIN\n"
    "  WHILE dropped LOOP\n"
    "    dropped := false;\n"
    "    remaining := ARRAY[]::text[];\n"
    "    FOR item IN\n"
    "      SELECT oid, CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'\n"
    "        ELSE 'TABLE' END AS kind\n"
    "      FROM pg_class WHERE relname = 'lineage_retired_' || oid AND pg_has_role(relowner, "
    "'USAGE')\n"
    "      ORDER BY oid DESC\n"
    "    LOOP\n"
    "      BEGIN\n"
    "        EXECUTE format('DROP %s %s', item.kind, item.oid::regclass);\n"
    "        dropped := true;\n"
    "      EXCEPTION WHEN dependent_objects_still_exist THEN\n"
    "        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;\n"
    "        remaining := remaining || detail;\n"
    "      END;\n"
    "    END LOOP;\n"
    "  END LOOP;\n"
    "  FOREACH detail IN ARRAY remaining LOOP\n"
    "    RAISE WARNING 'old rows are still in use: %', detail;\n"
    "  END LOOP;\n"
    "END $$;\n";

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
    .prologue = (const char *const[]){postgres_checks_sql, copy_access, switch_over, NULL},
    .epilogue = drop_retired,
    .begin = "BEGIN;\n",
    .fail = "SELECT pg_temp.lineage_fail({message})\nFROM ({query}) AS failing LIMIT 1;\n",
    .fail_naming = "SELECT pg_temp.lineage_fail({message} || what)\n"
                   "FROM ({query}) AS failing LIMIT 1;\n",
    .attempt = "CALL pg_temp.lineage_try({statements});\n",
    .enter_utc = "SET LOCAL TIME ZONE 'UTC';\n",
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
    .managed = "SELECT 1 FROM pg_tables WHERE tablename ~ '__.+__[0-9]+$'\n"
               "OR (schemaname, tablename) = ('sqlmesh', '_snapshots')",
    .expect = "CALL pg_temp.lineage_expect({table_text}, {side_text}, '{kind}',\n  {message});\n",
    .explain = "EXPLAIN {statement};\n",
    .create = "CREATE {kind} {table}{definition}",
    .clone = "CREATE TABLE {side} (LIKE {table} INCLUDING ALL);\n"
             "INSERT INTO {side} SELECT * FROM {table};\n",
    .keep = "CREATE TABLE IF NOT EXISTS {side} AS SELECT * FROM {table};\n",
    .install = "CALL pg_temp.lineage_switch({table_text}, {side_text});\n",
    .set_aside = "CALL pg_temp.lineage_switch({table_text}, {side_text}, {kept_text});\n",
    .rename = "ALTER TABLE {table} RENAME TO {bare};\n",
    .retype = "ALTER TABLE {table} ALTER COLUMN {column} TYPE {type} USING {column}::{type};\n",
    .add_untyped = "CREATE TEMPORARY TABLE lineage_probe AS SELECT {column} FROM (\n{query}\n"
                   ") AS probe WITH NO DATA;\n"
                   "SELECT set_config('lineage.statement', format(\n"
                   "  'ALTER TABLE %s ADD COLUMN IF NOT EXISTS %I %s',\n"
                   "  {table_text}, attname, format_type(atttypid, atttypmod)), true)\n"
                   "FROM pg_attribute WHERE attrelid = 'lineage_probe'::regclass AND attnum = 1;\n"
                   "DO $$ BEGIN EXECUTE current_setting('lineage.statement'); END $$;\n"
                   "DROP TABLE lineage_probe;\n",
};
