"""The generated changes as dbt source, built by dbt itself. See docs/internals/oracle.md."""
