CREATE OR REPLACE FUNCTION pg_temp.lineage_fail(message text) RETURNS void
LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION '%', message; END $$;

-- Runs old SQL, which need no longer be valid.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_try(statements text)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statements;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception
  OR integrity_constraint_violation THEN
  RAISE NOTICE 'the old SQL no longer runs: %', SQLERRM;
END $$;

CREATE OR REPLACE FUNCTION pg_temp.lineage_kind(id regclass) RETURNS text
LANGUAGE sql AS $$
  SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'
    WHEN 'r' THEN 'TABLE' WHEN 'p' THEN 'TABLE' ELSE 'OBJECT' END
  FROM pg_class WHERE oid = id $$;

-- The relation that a CREATE of that name would meet. One further along the search path is not it.
CREATE OR REPLACE FUNCTION pg_temp.lineage_find(target text, is_new boolean) RETURNS regclass
LANGUAGE plpgsql AS $$
DECLARE
  home name := (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE c.oid = to_regclass(target));
BEGIN
  IF home = current_schema() OR cardinality(parse_ident(target)) > 1 THEN
    RETURN to_regclass(target);
  ELSIF home IS NOT NULL AND NOT is_new THEN
    RAISE EXCEPTION '% is in the schema %, and the search path starts with another', target, home;
  END IF;
  RETURN NULL;
END $$;

-- Stops if `target` is not the `kind` that the old project made, unless `side` has all that it has.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_expect(
  target text, side regclass, kind text, message text)
LANGUAGE plpgsql AS $$
DECLARE
  id regclass := pg_temp.lineage_find(target, kind = 'NONE');
  loses boolean := pg_temp.lineage_kind(id) <> pg_temp.lineage_kind(side);
BEGIN
  IF id IS NULL OR pg_temp.lineage_kind(id) = kind THEN
    RETURN;
  ELSIF NOT loses AND pg_temp.lineage_kind(id) = 'TABLE' THEN
    EXECUTE format('LOCK TABLE %s IN SHARE MODE', id);
    EXECUTE format('SELECT EXISTS (SELECT (t.*)::text FROM %s t EXCEPT ALL '
      'SELECT (t.*)::text FROM %s t)', id, side) INTO loses;
    loses := loses OR row_security_active(id) OR EXISTS (
      SELECT attname FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND NOT attisdropped
      EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = side);
  ELSIF NOT loses THEN
    loses := pg_get_viewdef(id) <> pg_get_viewdef(side);
  END IF;
  IF loses THEN
    RAISE EXCEPTION '%', message;
  END IF;
END $$;

-- Stops if deleting rows of that table would change another table.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_check_reach(name text)
LANGUAGE plpgsql AS $$
DECLARE
  target regclass := pg_temp.lineage_find(name, false);
  other regclass;
BEGIN
  SELECT conrelid INTO other FROM pg_constraint
  WHERE confrelid = target AND conrelid <> target AND confdeltype IN ('c', 'n', 'd')
  UNION ALL
  SELECT inhrelid FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
  WHERE inhparent = target AND NOT relispartition;
  IF FOUND THEN
    RAISE EXCEPTION '%: deleting its rows would change %, which refers to it or inherits from it',
      target, other;
  END IF;
END $$;

