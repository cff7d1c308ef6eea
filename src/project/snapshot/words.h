// How a snapshot spells each enumeration: words in the order of the values, ended by NULL.
// Files of every version use these, so none may ever change.
#pragma once

#include "project/project.h"

#define SNAPSHOT_FORMAT "lineage-snapshot"
// As a statement's digest: the hash of its lexemes.
#define SNAPSHOT_TOKENS "tokens"

extern const char *const snapshot_kinds[];
extern const char *const snapshot_languages[];
extern const char *const snapshot_storages[];
extern const char *const snapshot_roles[];
extern const char *const snapshot_effects[];
extern const char *const snapshot_column_rules[];
extern const char *const snapshot_severities[];
extern const char *const snapshot_traits[]; // one for each bit of FunctionTrait
