#include "project/plain/columns.h"
#include "project/sqlmesh/draft.h"

DeclaredColumn column_declare(Worker *worker, const Dialect *dialect, Text name, bool quoted,
                              Pieces type, Span at) {
    // SQLMesh keeps the type and drops the constraints after it.
    uint32_t end = 0;
    while (end < type.count && !pieces_among(type, end, COLUMN_CONSTRAINTS)) {
        end = pieces_closer(type, end) + 1;
    }
    type = pieces_slice(type, 0, end < type.count ? end : type.count);
    DeclaredColumn column = {.name = intern(worker, name), .at = at};
    column.key =
        dialect_fold(worker, dialect->column_case, column.name, quoted || !word_is_plain(name));
    column.type =
        type.count ? intern(worker, pieces_normal_form(worker->scratch, dialect, type)) : NULL;
    return column;
}

static DeclaredColumn declare(const Draft *draft, const Piece *name, Pieces type) {
    const MacroScope *scope = &draft->scope;
    Span at = pieces_span(scope->file, (Pieces){(Piece *)name, 1, 0});
    return column_declare(scope->worker, scope->dialect,
                          piece_value(scope->arena, scope->dialect, name),
                          name->kind == PIECE_QUOTED, type, at);
}

static void add_history_columns(Draft *draft) {
    const MacroScope *scope = &draft->scope;
    static const char *const keys[] = {"valid_from_name", "valid_to_name"};
    const Pair *type = pairs_find(draft->header, "time_data_type");
    const char *usual = scope->dialect->id == DIALECT_BIGQUERY ? "datetime" : "timestamp";
    for (size_t i = 0; i < COUNT_OF(keys) && draft->kind->storage == STORAGE_HISTORY; i++) {
        const Pair *name = pairs_find(draft->header, keys[i]);
        if (name && name->value.count) {
            PUSH(scope->worker->arena, draft->model->added_columns,
                 declare(draft, name->value.items,
                         type ? type->value
                              : pieces_of_text(scope->arena, scope->dialect, text_of(usual), 0)));
        }
    }
}

void columns_read(Draft *draft) {
    Model *model = draft->model;
    add_history_columns(draft);
    const Pair *pair = pairs_find(draft->header, "columns");
    PieceLists items = pair ? pieces_items(draft->scope.arena, pair->value) : (PieceLists){0};
    EACH (const Pieces, item, items) {
        DeclaredColumn column = declare(draft, item->items, pieces_from(*item, 1));
        bool added = false;
        EACH (const DeclaredColumn, other, model->added_columns) {
            added |= other->key == column.key;
        }
        if (!added) {
            PUSH(draft->scope.worker->arena, model->columns, column);
        }
    }
    // A view gives the declared names to the query's columns in order.
    bool is_view = strcmp(draft->kind->name, "VIEW") == 0;
    model->columns_rule = !model->columns.count || model->storage == STORAGE_INLINE
                              ? COLUMNS_PARTIAL
                          : is_view ? COLUMNS_BY_POSITION
                                    : COLUMNS_BY_NAME;
}
