#include "project/snapshot/words.h"

const char *const snapshot_kinds[] = {
    [PROJECT_PLAIN] = "plain",
    [PROJECT_SQLMESH] = "sqlmesh",
    [PROJECT_DBT] = "dbt",
    NULL,
};

const char *const snapshot_languages[] = {
    [LANGUAGE_SQL] = "sql",
    [LANGUAGE_PYTHON] = "python",
    [LANGUAGE_SEED] = "seed",
    NULL,
};

const char *const snapshot_storages[] = {
    [STORAGE_TABLE] = "table",
    [STORAGE_VIEW] = "view",
    [STORAGE_INLINE] = "inline",
    [STORAGE_INCREMENTAL] = "incremental",
    [STORAGE_HISTORY] = "history",
    [STORAGE_SOURCE] = "source",
    NULL,
};

const char *const snapshot_roles[] = {
    [STATEMENT_QUERY] = "query",       [STATEMENT_BRANCH] = "branch",
    [STATEMENT_BEFORE] = "before",     [STATEMENT_AFTER] = "after",
    [STATEMENT_AUDIT] = "audit",       [STATEMENT_INPUT] = "input",
    [STATEMENT_VARIABLE] = "variable", NULL,
};

const char *const snapshot_effects[] = {
    [EFFECT_METADATA] = "metadata",
    [EFFECT_LAYOUT] = "layout",
    [EFFECT_ROWS] = "rows",
    [EFFECT_KEY] = "key",
    [EFFECT_MERGE] = "merge",
    [EFFECT_CHECK] = "check",
    NULL,
};

const char *const snapshot_column_rules[] = {
    [COLUMNS_BY_NAME] = "by_name",
    [COLUMNS_BY_POSITION] = "by_position",
    [COLUMNS_PARTIAL] = "partial",
    NULL,
};

const char *const snapshot_severities[] = {
    [SEVERITY_NOTE] = "note",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_ERROR] = "error",
    NULL,
};

const char *const snapshot_traits[] = {
    "scalar",  "aggregate", "window",       "rows",        "generator",   "clock",
    "ordered", "bare",      "names_tables", "reads_names", "conditional", NULL,
};
