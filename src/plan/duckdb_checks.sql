-- Whether a row of the catalog is about that table. A name of two parts may start with a database.
CREATE OR REPLACE TEMPORARY MACRO lineage_is(d, s, t, its_database, its_schema, its_name) AS
  lower(t) = lower(its_name) AND lower(d || '.' || s) IN (
    lower(its_database || '.' || its_schema), lower(its_schema || '.main'));

-- What hangs on a table or a view. Only releases from 2.0 on have triggers.
SET VARIABLE lineage_triggers = (
  SELECT CASE WHEN version() LIKE 'v1.%'
    THEN 'SELECT *, index_name AS trigger_name FROM duckdb_indexes() WHERE FALSE'
    ELSE 'FROM duckdb_triggers()' END);
CREATE OR REPLACE TEMPORARY MACRO lineage_parts(its_database, its_schema, its_name) AS TABLE
  SELECT name, what FROM (
    SELECT database_name, schema_name, table_name, index_name AS name, 'index ' || name AS what
    FROM duckdb_indexes()
    UNION ALL
    SELECT database_name, schema_name, table_name, trigger_name, 'trigger ' || trigger_name
    FROM query(getvariable('lineage_triggers'))
    UNION ALL
    SELECT database_name, schema_name, table_name, '',
      lower(constraint_type || ' on ' || array_to_string(constraint_column_names, ', '))
        || coalesce(': ' || expression, '')
    FROM duckdb_constraints()
    UNION ALL
    SELECT database_name, schema_name, table_name, unnest(['', comment]), unnest([
      CASE WHEN column_default IS NOT NULL THEN 'default of ' || lower(column_name) END,
      CASE WHEN comment IS NOT NULL THEN 'comment on ' || lower(column_name) END])
    FROM duckdb_columns() WHERE NOT internal
    UNION ALL
    SELECT database_name, schema_name, table_name, comment, 'comment'
    FROM duckdb_tables() WHERE comment IS NOT NULL
    UNION ALL
    SELECT database_name, schema_name, view_name, comment, 'comment'
    FROM duckdb_views() WHERE comment IS NOT NULL)
  WHERE what IS NOT NULL
    AND lineage_is(database_name, schema_name, table_name, its_database, its_schema, its_name);
