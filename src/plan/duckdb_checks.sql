-- Whether a row of the catalog is about that table. A name of two parts may start with a database.
CREATE OR REPLACE TEMPORARY MACRO lineage_is(d, s, t, its_database, its_schema, its_name) AS
  lower(t) = lower(its_name) AND lower(d || '.' || s) IN (
    lower(its_database || '.' || its_schema), lower(its_schema || '.main'));
