#include "diff/diff.h"

const char *change_name(ChangeKind change) {
    static const char *const names[] = {"added", "removed", "direct", "indirect", "metadata"};
    return names[change];
}

const char *category_name(Category category) {
    static const char *const names[] = {NULL,       "BREAKING",          "NON_BREAKING",
                                        "METADATA", "INDIRECT_BREAKING", "INDIRECT_NON_BREAKING"};
    return names[category];
}

const char *column_status_name(ColumnStatus status) {
    static const char *const names[] = {"clean", "dirty", "added", "removed"};
    return names[status];
}
