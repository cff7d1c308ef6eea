// What the steps from a model's statements to its tree are built with.
#include "lineage/model/model.h"

const Query *model_step(Binder *binder, Query *query) {
    return binder_complete(binder, &(Env){0}, query);
}

Query *select_over(Binder *binder, const Query *query, Range *range) {
    Query *select = query_new(binder->tree, QUERY_SELECT);
    *range = (Range){.heading = &query->heading,
                     .input = query_add_input(binder->tree, select, query, JOIN_INNER)->id};
    return select;
}

const Node *statement_tree(Binder *binder, const Parsed *statement) {
    const Node *tree =
        statement->tree ? statement->tree : tree_unpack(binder->arena, statement->packed);
    symbols_check(binder, tree);
    if (binder->dialect->table_case_varies) {
        check_table_spellings(binder, tree);
    }
    if (binder->dialect->case_may_not_count) {
        check_case_decides(binder, tree);
    }
    if (binder->dialect->folds_any_letter) {
        check_letter_case(binder, tree);
    }
    return tree;
}
