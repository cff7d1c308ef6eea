-- Who may do what with a relation, and with those of its columns that `other` has too.
CREATE OR REPLACE FUNCTION pg_temp.lineage_grants(id regclass, other regclass)
RETURNS TABLE (privilege text, grantee oid, grantor oid, grantable boolean) LANGUAGE sql AS $$
  SELECT privilege_type, g.grantee, g.grantor, is_grantable
  FROM pg_class, aclexplode(coalesce(relacl,
    acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))) g
  WHERE oid = id
  UNION ALL
  SELECT format('%s (%I)', privilege_type, attname), g.grantee, g.grantor, is_grantable
  FROM pg_attribute a JOIN pg_attribute b USING (attname), aclexplode(a.attacl) g
  WHERE a.attrelid = id AND b.attrelid = other AND NOT a.attisdropped $$;

CREATE OR REPLACE FUNCTION pg_temp.lineage_role(id oid) RETURNS text
LANGUAGE sql AS $$ SELECT CASE id WHEN 0 THEN 'PUBLIC' ELSE id::regrole::text END $$;

-- Takes from all but its owner what default privileges gave.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_close(id regclass)
LANGUAGE plpgsql AS $$
DECLARE
  who oid;
BEGIN
  FOR who IN
    SELECT grantee FROM pg_temp.lineage_grants(id, id)
    EXCEPT SELECT relowner FROM pg_class WHERE oid = id
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', id, pg_temp.lineage_role(who));
  END LOOP;
END $$;

-- Gives one relation the owner and exactly the grants of another, each from the same grantor.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_copy_access(old_id regclass, new_id regclass)
LANGUAGE plpgsql AS $$
DECLARE
  its_owner regrole := (SELECT relowner FROM pg_class WHERE oid = old_id);
  my_role text := current_setting('role');
  missing bigint;
  item record;
BEGIN
  IF its_owner <> (SELECT relowner FROM pg_class WHERE oid = new_id) THEN
    EXECUTE format('ALTER TABLE %s OWNER TO %s', new_id, its_owner);
  END IF;
  IF EXISTS (SELECT * FROM pg_temp.lineage_grants(new_id, old_id)
             EXCEPT SELECT * FROM pg_temp.lineage_grants(old_id, new_id)) THEN
    CALL pg_temp.lineage_close(new_id);
    EXECUTE format('REVOKE ALL ON %s FROM %s', new_id, its_owner);
  END IF;
  LOOP -- a grantor must have got its own grant first
    SELECT count(*) AS n, min(pg_temp.lineage_role(grantee)) AS who INTO item FROM (
      SELECT * FROM pg_temp.lineage_grants(old_id, new_id)
      EXCEPT SELECT * FROM pg_temp.lineage_grants(new_id, old_id)) g;
    EXIT WHEN item.n = 0;
    IF item.n = missing THEN
      RAISE EXCEPTION '%: the grant to % cannot be made again by its grantor', old_id, item.who;
    END IF;
    missing := item.n;
    FOR item IN
      SELECT *, pg_temp.lineage_role(grantee) AS who FROM (
        SELECT * FROM pg_temp.lineage_grants(old_id, new_id)
        EXCEPT SELECT * FROM pg_temp.lineage_grants(new_id, old_id)) g
      WHERE grantor = its_owner OR EXISTS (
        SELECT FROM pg_temp.lineage_grants(new_id, old_id) n WHERE n.grantee = g.grantor
          AND n.grantable AND n.privilege IN (g.privilege, split_part(g.privilege, ' ', 1)))
    LOOP
      IF item.grantor <> its_owner THEN
        EXECUTE format('SET LOCAL ROLE %s', item.grantor::regrole);
      END IF;
      EXECUTE format('GRANT %s ON %s TO %s%s', item.privilege, new_id, item.who,
        CASE WHEN item.grantable THEN ' WITH GRANT OPTION' END);
      PERFORM set_config('role', my_role, true);
    END LOOP;
  END LOOP;
END $$;

-- The same for a relation that shows the rows of `old_id` beside it, or in another schema.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_share(old_id regclass, new_id regclass)
LANGUAGE plpgsql AS $$
DECLARE
  who oid;
BEGIN
  IF (SELECT relrowsecurity FROM pg_class WHERE oid = old_id) THEN
    RAISE EXCEPTION '% has row security, which % would lack', old_id, new_id;
  END IF;
  CALL pg_temp.lineage_copy_access(old_id, new_id);
  FOR who IN
    SELECT DISTINCT grantee FROM pg_temp.lineage_grants(new_id, new_id), pg_class a, pg_class b
    WHERE a.oid = old_id AND b.oid = new_id AND a.relnamespace <> b.relnamespace
      AND grantee <> b.relowner AND NOT has_schema_privilege(grantee, a.relnamespace, 'USAGE')
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', new_id, pg_temp.lineage_role(who));
  END LOOP;
END $$;

CREATE OR REPLACE PROCEDURE pg_temp.lineage_copy_rows(source regclass, target regclass)
LANGUAGE plpgsql AS $$
BEGIN
  IF row_security_active(source) THEN
    RAISE EXCEPTION '%: row security hides some of its rows', source;
  END IF;
  EXECUTE (
    SELECT format('INSERT INTO %s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s',
      target, string_agg(quote_ident(attname), ', '), source)
    FROM pg_attribute
    WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
END $$;

-- Makes a copy that only its owner can read, unless there is one.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_copy(source regclass, copy text)
LANGUAGE plpgsql AS $$
BEGIN
  IF to_regclass(copy) IS NULL THEN
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING GENERATED)', copy, source);
    CALL pg_temp.lineage_close(copy::regclass);
    CALL pg_temp.lineage_copy_rows(source, copy::regclass);
  END IF;
END $$;

-- Runs a statement whose work may be done already, or whose object may be gone.
CREATE OR REPLACE PROCEDURE pg_temp.lineage_once(statement text)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement;
EXCEPTION
  WHEN duplicate_object OR duplicate_table OR duplicate_column THEN
    RAISE NOTICE '%', SQLERRM;
  WHEN undefined_object OR undefined_table OR undefined_column OR undefined_function
    OR invalid_schema_name THEN
    IF statement !~* '^\s*revoke' THEN
      RAISE;
    END IF;
    RAISE NOTICE '%', SQLERRM;
END $$;

