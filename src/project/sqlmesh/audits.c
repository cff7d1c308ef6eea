// Audits change no data, but the columns that they name must exist.
#include "project/sqlmesh/draft.h"

// The arguments of SQLMesh's own audits that are columns, and those that are conditions.
#define COLUMN_ARGUMENTS                                                                           \
    "column columns column_a column_b lower_bound_column upper_bound_column source_column "        \
    "target_column"
#define CONDITION_ARGUMENTS "criteria condition"

void audits_load(Worker *worker, Root *root, FileList files) {
    EACH (File *, item, files) {
        root->digest = hash_pair(root->digest, (*item)->digest);
        if (!(*item)->source) {
            continue;
        }
        ModelFile file = model_file_read(
            worker, worker->arena, root->config.dialect,
            repair_comments(worker, root->config.dialect,
                            source_with_prefix(worker->arena, root->prefix, (*item)->source)));
        EACH (Audit, audit, file.audits) {
            const Pair *standalone = pairs_find(audit->header, "standalone");
            if (standalone && pieces_among(standalone->value, 0, "true")) {
                PUSH(worker->arena, root->standalone_audits, audit);
            } else {
                *map_slot(worker->arena, &root->audits, map_key(audit->name)) = audit;
            }
        }
    }
}

Span audits_render(Draft *draft, const Audit *audit, Pairs arguments) {
    Draft own = *draft;
    MacroScope *scope = &own.scope;
    const Pair *dialect = pairs_find(audit->header, "dialect");
    const Dialect *named =
        dialect && dialect->value.count
            ? dialect_find(piece_value(scope->arena, scope->dialect, dialect->value.items))
            : scope->dialect;
    Diagnostic unwanted;
    scope->file = audit->query.text.source;
    scope->reads = (MacroReads){0};
    scope->definitions.count = 0;
    scope->timeless = false;
    JinjaForms forms = named && named->id == scope->dialect->id
                           ? statements_render_jinja(&own, audit->query, &unwanted)
                           : (JinjaForms){0};
    if (forms.count != 1) {
        return (Span){0};
    }
    const Pair *defaults = pairs_find(audit->header, "defaults");
    scope->arguments = defaults ? pairs_of_assignments(scope, defaults->value) : (Pairs){0};
    EACH (const Pair, argument, arguments) {
        PUSH(scope->arena, scope->arguments, *argument);
    }
    Expansion expansion = macros_expand(scope, statements_pieces(scope, forms.items->text));
    Pieces pieces = expansion.forms.items[0].pieces;
    // Its origins are in the audit's file, and the arguments come from the model's.
    for (uint32_t at = 0; at < pieces.count; at++) {
        Piece *piece = &pieces.items[at];
        bool foreign = scope->file != draft->scope.file &&
                       piece->origin < draft->scope.file->text.length &&
                       piece->text.data == draft->scope.file->text.data + piece->origin;
        piece->origin = foreign && at ? piece[-1].origin : piece->origin;
    }
    return expansion.problem.code || !pieces.count || scope->reads.undefined.count ||
                   text_has_symbol(expansion.forms.items[0].conditions)
               ? (Span){0}
               : pieces_render(scope->worker->arena, scope->file, pieces);
}

static void add_audit_query(Draft *draft, Span text) {
    if (text.source) {
        text = repair_casts(draft->scope.worker, draft->scope.dialect, text);
        PUSH(draft->scope.worker->arena, draft->model->statements,
             (Statement){.role = STATEMENT_AUDIT, .text = text});
    }
}

static void check_expression(Draft *draft, Pieces expression) {
    const MacroScope *scope = &draft->scope;
    Span at = pieces_span(scope->file, expression);
    for (uint32_t i = 0; i < expression.count; i++) {
        if (expression.items[i].kind >= PIECE_VARIABLE) {
            return;
        }
    }
    if (expression.count == 1 && expression.items->kind <= PIECE_QUOTED &&
        !pieces_among(expression, 0, "true false null")) {
        draft_add_property(draft, "audited column", expression.items->text, EFFECT_CHECK, at);
    } else if (expression.count > 1) {
        Pieces query = pieces_of_text(scope->arena, scope->dialect, text_of("SELECT"), at.start);
        Pieces tail =
            pieces_of_text(scope->arena, scope->dialect, text_of(" FROM @this_model"), at.start);
        EACH (const Piece, piece, expression) {
            PUSH(scope->arena, query, *piece);
        }
        EACH (const Piece, piece, tail) {
            PUSH(scope->arena, query, *piece);
        }
        add_audit_query(draft, pieces_render(scope->worker->arena, scope->file, query));
    }
}

static const Audit *find_audit(const Draft *draft, const Name *name) {
    EACH (const Audit, audit, draft->file->audits) {
        if (audit->name == name) {
            return audit;
        }
    }
    return map_get(&draft->root->audits, map_key(name));
}

static void add_audit(Draft *draft, Pieces call) {
    const MacroScope *scope = &draft->scope;
    draft_add_property(draft, "audits", pieces_normal_form(scope->arena, scope->dialect, call),
                       EFFECT_METADATA, pieces_span(scope->file, call));
    const Name *name =
        intern(scope->worker, piece_value(scope->arena, scope->dialect, call.items))->lower;
    Pairs arguments = pairs_of_assignments(scope, pieces_from(call, 1));
    const Audit *audit = find_audit(draft, name);
    if (audit) {
        add_audit_query(draft, audits_render(draft, audit, arguments));
        return;
    }
    EACH (const Pair, argument, arguments) {
        PieceLists items = name_among(argument->name, COLUMN_ARGUMENTS " " CONDITION_ARGUMENTS)
                               ? pieces_items(scope->arena, argument->value)
                               : (PieceLists){0};
        EACH (const Pieces, item, items) {
            check_expression(draft, *item);
        }
    }
}

void audits_add(Draft *draft) {
    EACH (const Pair, pair, draft->header) {
        PieceLists calls = name_is(pair->name, "audits")
                               ? pieces_items(draft->scope.arena, pair->value)
                               : (PieceLists){0};
        EACH (const Pieces, call, calls) {
            add_audit(draft, *call);
        }
    }
}
