// What is behind the handles of lineage.h.
#pragma once

#include "lineage.h"
#include "project/load.h"
#include "report/report.h"

typedef VECTOR(const char *) Strings;

// Zeroed, these are the defaults.
struct LineageOptions {
    Arena arena;
    const Dialect *dialect;
    const char *dialect_name, *gateway, *target, *dataset_namespace;
    Strings variables;
    bool exact, no_exact;
    const char *not_before;
    Method method;
    CodeHost host;
    PlanOptions plan;
    const char *costs;
    LineageProgress *progress;
    void *progress_context;
    unsigned jobs, depth, commits, sample;
    bool columns, leaves, downstream, tree, all, color;
};

struct LineageResult {
    Pool *pool;
    Report report;
    bool failed;
    VECTOR(char *) renderings; // from malloc
    Map public_forms;          // by the address of what they stand for
};

// The options themselves, or the defaults if they are NULL.
const LineageOptions *options_or_defaults(const LineageOptions *options);
const Dialect *options_dialect(const LineageOptions *options);

// A result that counts as failed until its command says otherwise.
LineageResult *result_new(const char *command, const LineageOptions *options);

// Loads the one project of a command into the report.
bool result_load(LineageResult *result, const char *const *paths, const LineageOptions *options);

// These copy what they are given into the result.
const char *result_string(LineageResult *result, const char *string);
ProjectPlace result_place(LineageResult *result, const char *const *paths);
const LoadOptions *result_load_options(LineageResult *result, const LineageOptions *options);
