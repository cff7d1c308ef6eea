"""Checks the claims of `lineage diff` by running both sides. See docs/internals/oracle.md."""
