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

-- The relation that `side` is to replace. For a new model, none elsewhere on the search path.
CREATE OR REPLACE FUNCTION pg_temp.lineage_find(target text, side regclass, is_new boolean)
RETURNS regclass LANGUAGE sql AS $$
  SELECT a.oid FROM pg_class a, pg_class b
  WHERE a.oid = to_regclass(target) AND b.oid = side
    AND (a.relnamespace = b.relnamespace OR NOT is_new) $$;

-- Stops if `target` is not the `kind` that the old project made, unless `side` has all that it has.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_expect(
  target text, side regclass, kind text, message text)
LANGUAGE plpgsql AS $$
DECLARE
  id regclass := pg_temp.lineage_find(target, side, kind = 'NONE');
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

-- Stops if deleting rows of `target` would change another table.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_check_reach(target regclass)
LANGUAGE plpgsql AS $$
DECLARE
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

