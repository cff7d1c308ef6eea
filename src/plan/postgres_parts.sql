-- What hangs on a relation, and the SQL that makes it again: in stage 1 on `side`, later under the
-- relation's own name. Two parts with one kind and key are the same, whatever they are called.
DROP TABLE IF EXISTS pg_temp.lineage_carried CASCADE;
CREATE TABLE pg_temp.lineage_carried (
  target text, stage numeric, kind text, name text, key text, sql text);

CREATE OR REPLACE FUNCTION pg_temp.lineage_parts(id regclass, side text)
RETURNS SETOF pg_temp.lineage_carried LANGUAGE sql AS $$
  WITH c AS (SELECT * FROM pg_class WHERE oid = id),
  a AS (SELECT * FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND NOT attisdropped),
  i AS (
    SELECT pg_index.*, x.relname, substr(pg_get_indexdef(indexrelid), length(format(
      'CREATE %sINDEX %I ON %s.%I ', CASE WHEN indisunique THEN 'UNIQUE ' END, x.relname,
      c.relnamespace::regnamespace, c.relname))) AS definition
    FROM c, pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = id AND indisvalid),
  s AS (
    SELECT a.*, deptype, pg_sequence.* FROM a
    JOIN pg_depend ON (classid, refobjid, refobjsubid) = ('pg_class'::regclass, id, attnum)
    JOIN pg_sequence ON seqrelid = objid),
  parts (stage, kind, name, key, sql) AS (
    SELECT 1.0, 'NOT NULL', attname::text, attname::text,
      format('ALTER TABLE %s ALTER %I SET NOT NULL', side, attname)
    FROM a WHERE attnotnull
    UNION ALL
    SELECT 1.1, 'default', attname, attname,
      format('ALTER TABLE %s ALTER %I SET DEFAULT %s', side, attname, pg_get_expr(adbin, id))
    FROM a JOIN pg_attrdef ON (adrelid, adnum) = (id, attnum) WHERE attgenerated = ''
    UNION ALL
    SELECT 1.1, 'identity', attname, attname,
      format('ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (INCREMENT %s START %s)', side,
        attname, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seqincrement,
        coalesce(pg_sequence_last_value(seqrelid) + seqincrement, seqstart))
    FROM s WHERE deptype = 'i'
    UNION ALL
    SELECT 1.1, 'sequence', attname, attname,
      format('ALTER SEQUENCE %s OWNED BY %s.%I', seqrelid::regclass, side, attname)
    FROM s WHERE deptype = 'a'
    UNION ALL
    SELECT CASE contype WHEN 'f' THEN 2.1 ELSE 1.2 END, 'constraint', conname,
      regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', ''),
      format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; '
        'COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
        CASE contype WHEN 'f' THEN id::text ELSE side END, conname, pg_get_constraintdef(oid),
        obj_description(oid, 'pg_constraint'))
    FROM pg_constraint WHERE conrelid = id AND contype IN ('c', 'f', 'p', 'u', 'x')
    UNION ALL
    SELECT 1.2, 'index', i.relname, indisunique || definition,
      format('CREATE %sINDEX %I ON %s%s; COMMENT ON INDEX %s.%2$I IS %6$L',
        CASE WHEN indisunique THEN 'UNIQUE ' END, i.relname, side, definition,
        c.relnamespace::regnamespace, obj_description(indexrelid, 'pg_class'))
    FROM c, i WHERE NOT EXISTS (
      SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
    UNION ALL
    SELECT 1.0, 'option', o, o, format('ALTER TABLE %s SET (%s = %L)', side, split_part(o, '=', 1),
      substr(o, strpos(o, '=') + 1))
    FROM c, unnest(reloptions) o
    UNION ALL
    SELECT 1.0, 'tablespace', spcname, spcname,
      format('ALTER TABLE %s SET TABLESPACE %I', side, spcname)
    FROM c JOIN pg_tablespace t ON t.oid = reltablespace
    UNION ALL
    SELECT 1.0, 'statistics target', attname, attname,
      format('ALTER TABLE %s ALTER %I SET STATISTICS %s', side, attname, attstattarget)
    FROM a WHERE attstattarget >= 0
    UNION ALL
    SELECT 2.0, 'replica identity', c.relname, '', format('ALTER TABLE %s REPLICA IDENTITY %s', id,
      CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE
        (SELECT format('USING INDEX %I', relname) FROM i WHERE indisreplident) END)
    FROM c WHERE relkind = 'r' AND relreplident <> 'd'
    UNION ALL
    SELECT 2.0, 'clustering', relname, '', format('ALTER TABLE %s CLUSTER ON %I', id, relname)
    FROM i WHERE indisclustered
    UNION ALL
    SELECT 2.1, 'statistics', stxname, stxname, pg_get_statisticsobjdef(oid)
    FROM pg_statistic_ext WHERE stxrelid = id
    UNION ALL
    SELECT 2.1, 'trigger', tgname, pg_get_triggerdef(oid), pg_get_triggerdef(oid)
    FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal
    UNION ALL
    SELECT 2.2, 'state of the trigger', tgname, tgname, format('ALTER TABLE %s %s TRIGGER %I', id,
      CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
        ELSE 'ENABLE ALWAYS' END, tgname)
    FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal AND tgenabled <> 'O'
    UNION ALL
    SELECT 2.1, 'rule', rulename, pg_get_ruledef(oid), pg_get_ruledef(oid) ||
      CASE ev_enabled WHEN 'O' THEN '' ELSE format('ALTER TABLE %s %s RULE %I', id,
        CASE ev_enabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
          ELSE 'ENABLE ALWAYS' END, rulename) END
    FROM pg_rewrite WHERE ev_class = id AND rulename <> '_RETURN'
    UNION ALL
    SELECT 2.1, 'policy', policyname, sql, sql FROM c, pg_policies p, format(
      'CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', policyname, id, permissive, cmd,
      (SELECT string_agg(quote_ident(r), ', ') FROM unnest(roles) r),
      ' USING (' || qual || ')', ' WITH CHECK (' || with_check || ')') sql
    WHERE quote_ident(schemaname) = c.relnamespace::regnamespace::text AND tablename = c.relname
    UNION ALL
    SELECT 2.1, 'row security', verb, verb, format('ALTER TABLE %s %s ROW LEVEL SECURITY', id, verb)
    FROM c, LATERAL (VALUES ('ENABLE', relrowsecurity), ('FORCE', relforcerowsecurity)) v (verb, it)
    WHERE it)
  SELECT NULL::text, * FROM parts $$;

-- Indexes and statistics share their names with those of the table that is to replace theirs.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_free_names(id regclass)
LANGUAGE plpgsql AS $$
DECLARE
  sql text;
BEGIN
  FOR sql IN
    SELECT format('ALTER INDEX %s RENAME TO lineage_index_%s', indexrelid::regclass, indexrelid)
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid = id AND relname <> 'lineage_index_' || indexrelid
    UNION ALL
    SELECT format('DROP STATISTICS %s.%I', stxnamespace::regnamespace, stxname)
    FROM pg_statistic_ext WHERE stxrelid = id
  LOOP
    EXECUTE sql;
  END LOOP;
END $$;

-- The parts that a project's statements give `target`. They are run on an empty table, and undone.
-- A first statement that ends with AS takes its columns from `shape`.
CREATE OR REPLACE FUNCTION pg_temp.lineage_declared(
  target text, shape regclass, side text, statements text[])
RETURNS SETOF pg_temp.lineage_carried LANGUAGE plpgsql AS $$
DECLARE
  id regclass := target::regclass;
  parts pg_temp.lineage_carried[];
  sql text;
BEGIN
  IF statements IS NOT NULL THEN
    BEGIN
      CALL pg_temp.lineage_free_names(id);
      FOR sql IN
        SELECT format('ALTER TABLE %s RENAME CONSTRAINT %I TO lineage_%s', id, conname, oid)
        FROM pg_constraint WHERE conrelid = id AND contype IN ('c', 'f')
      LOOP
        EXECUTE sql;
      END LOOP;
      EXECUTE format('ALTER TABLE %s RENAME TO lineage_retired_%s', id, id::oid);
      FOREACH sql IN ARRAY statements LOOP
        BEGIN
          EXECUTE sql || CASE WHEN sql = statements[1] AND sql LIKE '% AS'
            THEN format(' SELECT * FROM %s LIMIT 0', shape) ELSE '' END;
        EXCEPTION WHEN OTHERS THEN -- what it would have made then counts as someone else's
        END;
      END LOOP;
      parts := ARRAY(SELECT p FROM pg_temp.lineage_parts(to_regclass(target), side) p);
      RAISE SQLSTATE 'LIN00';
    EXCEPTION WHEN SQLSTATE 'LIN00' THEN
    END;
  END IF;
  RETURN QUERY SELECT * FROM unnest(parts);
END $$;

-- Before `side` is built: notes the parts of `target` that the statements `own` did not make, and
-- for a rollback adds those that `wanted` makes. Stops if the table is tied to others for good.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_prepare(
  target text, side text, is_new boolean, own text[] DEFAULT NULL, wanted text[] DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  id regclass := pg_temp.lineage_find(target, is_new);
  tie text;
  made pg_temp.lineage_carried[];
  restored pg_temp.lineage_carried[];
BEGIN
  IF id IS NULL THEN
    RETURN;
  ELSIF pg_temp.lineage_kind(id) = 'TABLE' THEN
    EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', id);
  END IF;
  SELECT 'it is a parent, a child or a partition' INTO tie FROM pg_class
  WHERE oid = id
    AND (relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE id IN (inhrelid, inhparent)))
  UNION ALL SELECT 'a subscription fills it' FROM pg_subscription_rel WHERE srrelid = id
  UNION ALL SELECT 'it has a security label' FROM pg_seclabel
  WHERE (classoid, objoid) = ('pg_class'::regclass, id)
  UNION ALL SELECT 'it belongs to an extension' FROM pg_depend
  WHERE (classid, objid, deptype) = ('pg_class'::regclass, id, 'e');
  IF FOUND THEN
    RAISE EXCEPTION '% cannot be replaced: %', id, tie;
  END IF;
  made := ARRAY(SELECT p FROM pg_temp.lineage_declared(target, id, side, own) p);
  restored := ARRAY(
    SELECT p FROM pg_temp.lineage_declared(target, to_regclass(side), side, wanted) p);
  INSERT INTO pg_temp.lineage_carried
  SELECT DISTINCT ON (kind, key, CASE WHEN wanted IS NULL THEN name END)
    lineage_prepare.target, stage, kind, name, key, sql
  FROM (
    SELECT *, 1 AS choice FROM pg_temp.lineage_parts(id, side)
    WHERE (kind, key) NOT IN (
      SELECT kind, key FROM unnest(made) EXCEPT SELECT kind, key FROM unnest(restored))
    UNION ALL
    SELECT *, CASE WHEN sql ~ 'nextval|IDENTITY|OWNED BY' THEN 2 ELSE 0 END FROM unnest(restored)
  ) p ORDER BY kind, key, CASE WHEN wanted IS NULL THEN name END, choice;
  CALL pg_temp.lineage_free_names(id);
END $$;

-- Gives `id` the parts of one stage that were noted for `target`, but for those that it has.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_carry(
  noted text, id regclass, which int, may_lose boolean)
LANGUAGE plpgsql AS $$
DECLARE
  part record;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_temp.lineage_carried WHERE target = noted) THEN
    RETURN;
  END IF;
  FOR part IN
    SELECT * FROM pg_temp.lineage_carried
    WHERE target = noted AND floor(stage) = which
      AND (kind, key) NOT IN (SELECT kind, key FROM pg_temp.lineage_parts(id, ''))
    ORDER BY stage, kind, name
  LOOP
    BEGIN
      EXECUTE part.sql;
    EXCEPTION WHEN OTHERS THEN
      IF NOT may_lose OR part.kind IN ('policy', 'row security') OR part.key LIKE 'security%' THEN
        RAISE EXCEPTION '%: its % % does not fit what replaces it: %',
          noted, part.kind, part.name, SQLERRM
          USING HINT = 'Drop or change it first. --allow-destructive drops all but protections.';
      END IF;
      RAISE WARNING '%: its % % is lost: %', noted, part.kind, part.name, SQLERRM;
    END;
  END LOOP;
  DELETE FROM pg_temp.lineage_carried WHERE target = noted AND floor(stage) = which;
END $$;

