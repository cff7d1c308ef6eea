-- The relations and functions that later steps replace or drop, and the materialized views that a
-- switch has emptied.
DROP TABLE IF EXISTS pg_temp.lineage_pending, pg_temp.lineage_emptied;
CREATE TABLE pg_temp.lineage_pending (name text, is_function boolean);
CREATE TABLE pg_temp.lineage_emptied (name text);

-- Such a relation may go on reading a retired one until its own step.
CREATE OR REPLACE FUNCTION pg_temp.lineage_can_wait(id oid) RETURNS boolean
LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM pg_class WHERE oid = id AND relname = 'lineage_retired_' || id)
    OR EXISTS (SELECT FROM pg_temp.lineage_pending
               WHERE CASE WHEN NOT is_function THEN to_regclass(name) = id END) $$;

-- What uses `id` from outside, with the relation that it is part of.
CREATE OR REPLACE FUNCTION pg_temp.lineage_users(id regclass)
RETURNS TABLE (class regclass, object oid, relation regclass) LANGUAGE sql AS $$
  SELECT * FROM (
    SELECT DISTINCT d.classid, d.objid,
      CASE WHEN d.classid = 'pg_class'::regclass THEN d.objid ELSE (
        SELECT min(o.refobjid) FROM pg_depend o WHERE (o.classid, o.objid) = (d.classid, d.objid)
          AND o.refclassid = 'pg_class'::regclass AND o.deptype IN ('a', 'i')) END AS relation
    FROM pg_depend d WHERE d.deptype = 'n' AND (d.refclassid, d.refobjid) IN (
      SELECT 'pg_class'::regclass::oid, id::oid
      UNION ALL
      SELECT classid, objid FROM pg_depend JOIN pg_sequence ON seqrelid = objid
      WHERE (classid, refobjid) = ('pg_class'::regclass, id)
      UNION ALL
      SELECT 'pg_type'::regclass, unnest(ARRAY[t.oid, typarray])
      FROM pg_class c JOIN pg_type t ON t.oid = reltype WHERE c.oid = id)
  ) u WHERE relation IS DISTINCT FROM id::oid $$;

-- The statements that point those users at whatever has the name of `id` by then.
CREATE OR REPLACE FUNCTION pg_temp.lineage_readers(id regclass)
RETURNS TABLE (kind text, name text, stand_in text, sql text, object oid) LANGUAGE sql AS $$
  SELECT pg_temp.lineage_kind(relation), format('%s.%I', relnamespace::regnamespace, relname),
    format('%s.lineage_new_%s', relnamespace::regnamespace, c.oid),
    concat(' WITH (' || array_to_string(reloptions, ', ') || ')', ' AS ',
      rtrim(pg_get_viewdef(relation), ';')), c.oid
  FROM pg_temp.lineage_users(id) JOIN pg_class c ON c.oid = relation
  JOIN pg_rewrite r ON (class, object) = ('pg_rewrite'::regclass, r.oid) AND rulename = '_RETURN'
  WHERE relname <> 'lineage_retired_' || c.oid
  UNION ALL
  SELECT p.kind, relation::text, NULL, format(CASE p.kind WHEN 'policy'
    THEN 'DROP POLICY %2$I ON %1$s; ' ELSE 'ALTER TABLE %1$s DROP CONSTRAINT %2$I; ' END,
    relation, p.name) || p.sql, object
  FROM pg_temp.lineage_users(id), pg_temp.lineage_parts(relation, '') p
  WHERE (class, p.kind, p.name) IN (
    SELECT tableoid, 'policy', polname FROM pg_policy WHERE oid = object
    UNION ALL
    SELECT tableoid, 'constraint', conname FROM pg_constraint
    WHERE oid = object AND contype = 'f' AND conparentid = 0)
  UNION ALL
  SELECT 'function', proname, NULL, pg_get_functiondef(p.oid), object
  FROM pg_temp.lineage_users(id) JOIN pg_proc p ON (class, object) = (p.tableoid, p.oid)
  WHERE prokind <> 'a' $$;

-- A publication holds a table and not its name, and its subscribers have only the old rows.
CREATE OR REPLACE FUNCTION pg_temp.lineage_publications(id regclass, side regclass)
RETURNS TABLE (name name, sql text, can_follow boolean) LANGUAGE sql AS $$
  SELECT p.pubname,
    format('ALTER PUBLICATION %I ADD TABLE %s%s%s', p.pubname, id,
      CASE WHEN to_jsonb(r) ->> 'prattrs' IS NOT NULL THEN (
        SELECT ' (' || string_agg(quote_ident(a), ', ') || ')'
        FROM jsonb_array_elements_text(to_jsonb(t) -> 'attnames') a) END,
      ' WHERE (' || (to_jsonb(t) ->> 'rowfilter') || ')')
    || CASE WHEN r.oid IS NOT NULL THEN '' END,
    r.oid IS NOT NULL AND pubinsert AND pubtruncate AND pg_temp.lineage_kind(side) = 'TABLE'
    AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = side AND NOT tgisinternal)
    AND NOT EXISTS (
      SELECT FROM pg_attribute WHERE attrelid IN (id, side) AND attnum > 0 AND NOT attisdropped
      GROUP BY attname, atttypid, atttypmod HAVING count(*) = 1)
  FROM pg_class c
  JOIN pg_publication_tables t
    ON (quote_ident(schemaname), tablename) = (relnamespace::regnamespace::text, relname)
  JOIN pg_publication p ON p.pubname = t.pubname
  LEFT JOIN pg_publication_rel r ON (prpubid, prrelid) = (p.oid, c.oid)
  WHERE c.oid = id $$;

-- Gives `side` the name of `target`, and its indexes, constraints and sequences names to match.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_rename(side regclass, target text)
LANGUAGE plpgsql AS $$
DECLARE
  was text := (SELECT relname FROM pg_class WHERE oid = side);
  bare text := (parse_ident(target))[cardinality(parse_ident(target))];
  sql text;
BEGIN
  EXECUTE format('ALTER TABLE %s RENAME TO %I', side, bare);
  FOR sql IN
    SELECT format('ALTER TABLE %s RENAME TO %I', oid::regclass,
      bare || substr(relname, length(was) + 1))
    FROM pg_class WHERE starts_with(relname, was || '_') AND relkind IN ('i', 'S') AND oid IN (
      SELECT objid FROM pg_depend WHERE refobjid = side
      UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = side)
    UNION ALL
    SELECT format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', side, conname,
      bare || substr(conname, length(was) + 1))
    FROM pg_constraint
    WHERE conrelid = side AND contype IN ('c', 'f') AND starts_with(conname, was || '_')
  LOOP
    CALL pg_temp.lineage_once(sql);
  END LOOP;
END $$;

CREATE OR REPLACE PROCEDURE pg_temp.lineage_rebind(
  target text, kind text, name text, stand_in text, sql text)
LANGUAGE plpgsql AS $$
BEGIN
  IF kind = 'VIEW' THEN
    BEGIN
      EXECUTE 'CREATE OR REPLACE VIEW ' || name || sql;
      RETURN;
    EXCEPTION WHEN invalid_table_definition THEN -- the type of a column changed
      EXECUTE 'CREATE VIEW ' || stand_in || sql;
    END;
  ELSIF kind = 'MATERIALIZED VIEW' THEN
    IF pg_temp.lineage_can_wait(name::regclass) THEN
      RETURN;
    END IF;
    -- It is filled once it has its owner, whose rights its query must run with.
    EXECUTE 'CREATE MATERIALIZED VIEW ' || stand_in || sql || ' WITH NO DATA';
    INSERT INTO pg_temp.lineage_emptied SELECT name FROM pg_class
    WHERE oid = name::regclass AND relispopulated;
  ELSE
    BEGIN
      EXECUTE sql;
    EXCEPTION WHEN foreign_key_violation THEN
      IF NOT pg_temp.lineage_can_wait(name::regclass) THEN
        RAISE;
      END IF;
      EXECUTE replace(sql, '; COMMENT ON CONSTRAINT', ' NOT VALID; COMMENT ON CONSTRAINT');
    END;
    RETURN;
  END IF;
  CALL pg_temp.lineage_prepare(name, stand_in, true);
  CALL pg_temp.lineage_replace(name, stand_in::regclass, name::regclass, false, NULL);
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR foreign_key_violation THEN
  IF (CASE kind WHEN 'function' THEN NOT EXISTS (
      SELECT FROM pg_temp.lineage_pending p
      WHERE is_function AND p.name = lower(lineage_rebind.name))
    ELSE stand_in IS NULL OR NOT pg_temp.lineage_can_wait(name::regclass) END) THEN
    RAISE EXCEPTION '%: the % % % does not fit what replaces it: %', target, lower(kind),
      CASE WHEN kind IN ('policy', 'constraint') THEN 'of' ELSE 'called' END, name, SQLERRM
      USING HINT = 'Drop or change it first. If it is a removed model, pass --drop-removed.';
  END IF;
END $$;

-- Puts `side` in the place of `old_id`, with all that hangs on that or reads it. The old relation
-- is retired, or with `kept` lives on under that name and keeps its parts.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_replace(
  target text, side regclass, old_id regclass, may_lose boolean, kept text)
LANGUAGE plpgsql AS $$
DECLARE
  readers jsonb;
  published text[];
  item record;
BEGIN
  CALL pg_temp.lineage_carry(target, side, 1, may_lose);
  FOR item IN SELECT * FROM pg_temp.lineage_publications(old_id, side) LOOP
    IF NOT item.can_follow AND NOT may_lose THEN
      RAISE EXCEPTION '%: the subscribers of % could not follow its replacement', target, item.name
        USING HINT = '--strategy truncate keeps the table. --allow-destructive goes on regardless.';
    ELSIF NOT item.can_follow THEN
      RAISE WARNING '%: the subscribers of % must copy it anew', target, item.name;
    END IF;
    IF item.sql IS NOT NULL AND pg_temp.lineage_kind(side) = 'TABLE' THEN
      published := published || item.sql;
    END IF;
  END LOOP;
  -- Views are locked before their table, as a reader locks them, or the two could deadlock.
  FOR item IN
    SELECT c.oid, relowner FROM pg_temp.lineage_users(old_id) JOIN pg_class c ON c.oid = relation
    WHERE relkind = 'v' AND c.oid <> side ORDER BY c.oid DESC
  LOOP
    EXECUTE format('ALTER VIEW %s OWNER TO %s', item.oid::regclass, item.relowner::regrole);
  END LOOP;
  SELECT jsonb_agg(r ORDER BY object) INTO readers FROM pg_temp.lineage_readers(old_id) r
  WHERE object <> side AND (kept IS NULL OR kind <> 'constraint');
  EXECUTE format('ALTER TABLE %s RENAME TO %I', old_id,
    coalesce(kept, 'lineage_retired_' || old_id::oid));
  FOR item IN -- the sequences of two columns of one name
    SELECT o.objid::regclass AS old_one, pg_get_serial_sequence(side::text, attname) AS new_one
    FROM pg_depend o JOIN pg_sequence ON seqrelid = o.objid
    JOIN pg_attribute a ON (attrelid, attnum) = (o.refobjid, o.refobjsubid)
    WHERE o.refobjid = old_id AND kept IS NULL
      AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = side)
  LOOP
    EXECUTE format('ALTER TABLE %s RENAME TO lineage_sequence_%s', item.old_one, item.old_one::oid);
    IF item.new_one IS NOT NULL THEN
      EXECUTE format('ALTER TABLE %s OWNER TO %s', side,
        (SELECT relowner::regrole FROM pg_class WHERE oid = old_id));
      CALL pg_temp.lineage_copy_access(item.old_one, item.new_one::regclass);
    END IF;
  END LOOP;
  CALL pg_temp.lineage_rename(side, target);
  IF published IS NOT NULL THEN
    EXECUTE array_to_string(published, '; ');
    CALL pg_temp.lineage_copy(side, 'pg_temp.lineage_published');
    EXECUTE format('TRUNCATE %s', side);
    CALL pg_temp.lineage_copy_rows('pg_temp.lineage_published'::text::regclass, side);
    DROP TABLE pg_temp.lineage_published;
  END IF;
  CALL pg_temp.lineage_carry(target, side, 2, may_lose);
  FOR item IN
    SELECT CASE objsubid WHEN 0 THEN format('%s %s', pg_temp.lineage_kind(side), side)
      ELSE format('COLUMN %s.%I', side, b.attname) END AS what, description
    FROM pg_description
    LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (objoid, objsubid)
    LEFT JOIN pg_attribute b ON (b.attrelid, b.attname) = (side, a.attname)
    WHERE (classoid, objoid) = ('pg_class'::regclass, old_id)
      AND (objsubid = 0 OR b.attname IS NOT NULL)
  LOOP
    EXECUTE format('COMMENT ON %s IS %L', item.what, item.description);
  END LOOP;
  CALL pg_temp.lineage_copy_access(old_id, side);
  FOR item IN
    SELECT * FROM jsonb_to_recordset(readers) r (kind text, name text, stand_in text, sql text)
  LOOP
    CALL pg_temp.lineage_rebind(target, item.kind, item.name, item.stand_in, item.sql);
  END LOOP;
  FOR item IN
    SELECT pg_describe_object(class, object, 0) AS what FROM pg_temp.lineage_users(old_id)
    WHERE kept IS NULL AND NOT pg_temp.lineage_can_wait(relation) AND NOT EXISTS (
      SELECT FROM pg_proc p JOIN pg_temp.lineage_pending ON is_function AND name = lower(proname)
      WHERE (p.tableoid, p.oid) = (class, object))
  LOOP
    RAISE EXCEPTION '%: % holds on to it, and cannot be moved to its replacement', target, item.what
      USING HINT = 'Drop it first, or keep the table with --strategy truncate.';
  END LOOP;
END $$;

-- Drops what was retired. At the end of the script, nothing may still depend on that.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_sweep(is_last boolean)
LANGUAGE plpgsql AS $$
DECLARE
  id regclass;
  dropped boolean := true;
  detail text;
BEGIN
  WHILE dropped LOOP
    dropped := false;
    detail := NULL;
    FOR id IN
      SELECT oid FROM pg_class WHERE relname LIKE 'lineage\_retired\_%'
        AND relname = 'lineage_retired_' || oid AND pg_has_role(relowner, 'USAGE')
      ORDER BY oid DESC
    LOOP
      BEGIN
        EXECUTE format('DROP %s %s', pg_temp.lineage_kind(id), id);
        dropped := true;
      EXCEPTION WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
      END;
    END LOOP;
  END LOOP;
  IF is_last AND detail IS NOT NULL THEN
    RAISE EXCEPTION 'old rows are still in use: %', detail;
  END IF;
END $$;

CREATE OR REPLACE PROCEDURE pg_temp.lineage_switch(
  target text, side regclass, is_new boolean, may_lose boolean, kept text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  old_id regclass := pg_temp.lineage_find(target, is_new);
  emptied regclass;
BEGIN
  DELETE FROM pg_temp.lineage_pending WHERE name = target AND NOT is_function;
  IF old_id IS NULL THEN
    CALL pg_temp.lineage_rename(side, target);
    RETURN;
  END IF;
  CALL pg_temp.lineage_replace(target, side, old_id, may_lose, kept);
  FOR emptied IN SELECT DISTINCT name::regclass FROM pg_temp.lineage_emptied ORDER BY 1 LOOP
    EXECUTE format('REFRESH MATERIALIZED VIEW %s', emptied);
  END LOOP;
  DELETE FROM pg_temp.lineage_emptied;
  CALL pg_temp.lineage_sweep(false);
END $$;

-- A view keeps a column that it reads from being dropped or retyped. Then a copy is altered.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_alter(
  target text, side text, changes text, may_lose boolean)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s %s', target, changes);
EXCEPTION WHEN dependent_objects_still_exist OR feature_not_supported THEN
  EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', target);
  CALL pg_temp.lineage_prepare(target, side, false);
  CALL pg_temp.lineage_copy(target::regclass, side);
  EXECUTE format('ALTER TABLE %s %s', side, changes);
  CALL pg_temp.lineage_switch(target, side::regclass, false, may_lose);
END $$;

-- After a rollback, a sequence must not give again what the old rows have.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_advance(id regclass)
LANGUAGE plpgsql AS $$
DECLARE
  sql text;
BEGIN
  FOR sql IN
    SELECT format('SELECT setval(%1$L, max(%2$I)) FROM %3$s '
      'HAVING max(%2$I) > coalesce(pg_sequence_last_value(%1$L), 0)', objid::regclass, attname, id)
    FROM pg_depend JOIN pg_sequence ON seqrelid = objid
    JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE refobjid = id AND seqincrement > 0 AND atttypid = seqtypid
  LOOP
    EXECUTE sql;
  END LOOP;
END $$;
