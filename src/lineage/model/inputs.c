// What no query of a model shows: declared columns, sources, and parents that are read unseen.
#include "lineage/model/model.h"

// A statement's own words are sure. A catalog's may leave out a size or a collation.
const Type *type_declared(Binder *binder, const DeclaredColumn *declared) {
    const Type *type = type_read(binder->worker, binder->dialect, declared->type);
    TypeFamily family = family_of(type);
    if (binder->unit->side->project->kind == PROJECT_PLAIN) {
        bool binary = family == FAMILY_TEXT && hash_is_zero(declared->content) &&
                      dialect_among(binder->dialect, TESTED);
        return type_flagged(binder->arena, type, binary ? TYPE_BINARY : 0, 0);
    }
    bool sized =
        family == FAMILY_DECIMAL ||
        (binder->dialect->id != DIALECT_DUCKDB && family >= FAMILY_TEXT && family != FAMILY_DATE &&
         family != FAMILY_UUID && !name_is(declared->type, "text"));
    return type_flagged(binder->arena, type,
                        sized && !strchr(declared->type->text, '(') ? TYPE_VAGUE : 0, 0);
}

Hash declaration_hash(Binder *binder, const DeclaredColumn *declared) {
    const Name *usual = GUARD(declared_type) ? type_as_compared(binder, declared->type) : NULL;
    return usual ? hash_pair(usual->hash, declared->content) : declared->content;
}

Column column_declared(Binder *binder, const DeclaredColumn *declared, const Expr *value) {
    Hash declaration = declaration_hash(binder, declared);
    Expr *own = hash_is_zero(declaration) ? expr_copy(binder->tree, value)
                                          : expr_under(binder->tree, value, declaration);
    // The cast may match fields by position.
    own->type = declared->type              ? type_declared(binder, declared)
                : hash_is_zero(declaration) ? value->type
                                            : NULL;
    own->traits |= VALUE_COLUMN;
    // A type that is not known may be the project's own, with a collation.
    TypeFamily family = declared->type ? family_of(own->type) : FAMILY_OTHER;
    if (binder->dialect->all_ignores_collation &&
        (!hash_is_zero(declared->content) || family == FAMILY_OTHER || family >= FAMILY_ARRAY)) {
        own->traits |= VALUE_COLLATED;
    }
    bool keeps_case = binder->dialect->column_case == CASE_INSENSITIVE;
    Column column = {.name = declared->name,
                     .key = declared->key,
                     .expr = own,
                     .name_hash = keeps_case ? declared->name->hash : declared->key->hash,
                     .at = declared->at};
    typing_declare(binder, &column, declared->type);
    return column;
}

static Hash source_name(Binder *binder) {
    const Unit *unit = binder->unit;
    const Model *model = unit->model;
    if (model && (model->storage != STORAGE_SOURCE || unit->side->project->kind == PROJECT_DBT)) {
        return hash_pair(hash_number(STORAGE_SOURCE),
                         model->id->hash); // where dbt finds it differs between targets
    }
    TableName table = project_qualify(binder->worker, unit->side->project,
                                      model ? model->table : unit->undeclared.table);
    const Hash parts[] = {table.catalog ? table.catalog->hash : hash_number(0),
                          table.schema ? table.schema->hash : hash_number(0),
                          table.name ? table.name->hash : hash_number(0)};
    return hash_list(parts, COUNT_OF(parts));
}

const Query *query_of_source(Binder *binder) {
    Tree *tree = binder->tree;
    const Unit *unit = binder->unit;
    const Model *model = unit->model;
    const Model *schema = model;
    if (model && !model->columns.count && model->storage == STORAGE_SOURCE && unit->side->other) {
        const Model *peer = project_find_id(unit->side->other->project, model->id);
        schema = peer && peer->storage == STORAGE_SOURCE ? peer : model;
    }
    Query *source = query_new(tree, QUERY_OPAQUE);
    source->flags = QUERY_CLOSED;
    source->word = source_name(binder);
    // A column is the same whether it is declared or not, but for its type.
    const Expr *table = expr_new(tree, EXPR_STEP, NULL);
    Expr *all = expr_of(tree, EXPR_REMAINDER, table, ROLE_IDENTITY);
    all->marks = EXPR_SHARED;
    for (uint32_t i = 0; schema && i < schema->columns.count; i++) {
        const DeclaredColumn *declared = &schema->columns.items[i];
        Expr *member = expr_of(tree, EXPR_MEMBER, all, ROLE_IDENTITY);
        member->name = declared->key;
        PUSH(binder->arena, source->heading.columns, column_declared(binder, declared, member));
    }
    if (!schema || !schema->columns.count || schema->columns_rule == COLUMNS_PARTIAL) {
        Column rest = column_of_remainder(tree, table, model ? model->at : (Span){0});
        bool outside =
            model ? model->storage == STORAGE_SOURCE && !model->statements.count : !unit->stands_in;
        rest.flags |= outside ? COLUMN_OF_SOURCE : 0;
        PUSH(binder->arena, source->heading.columns, rest);
    }
    return query_complete(tree, source);
}

void add_hidden_reads(Binder *binder, Expr *value, bool all) {
    const Unit *unit = binder->unit;
    Expr *reads = expr_opaque(binder->tree, "unseen");
    reads->marks = EXPR_UNORDERED;
    reads->word = hash_pair(unit->routines, unit->cycle_hash);
    EACH (const Parent, parent, unit->parents) {
        if ((all || parent->hidden) && GUARD(opaque_parents)) {
            Expr *read = expr_whole_query(binder, read_parent(binder, parent->unit), ROLE_FILTER);
            // Two of them may trade their contents.
            expr_mix_name(read, parent->unit->model ? parent->unit->model->id : NULL);
            expr_add(binder->tree, reads, read, ROLE_IDENTITY);
        }
    }
    if (reads->count || !hash_is_zero(unit->routines) || !hash_is_zero(unit->cycle_hash)) {
        expr_add(binder->tree, value, reads, ROLE_IDENTITY);
    }
}
