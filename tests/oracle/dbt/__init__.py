"""The generated changes as dbt source, built by dbt itself. See docs/oracle.md."""
