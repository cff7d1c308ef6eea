// Pastes ephemeral models into a reader as dbt does. The analysis reads them as tables instead.
#include "project/dbt/dbt.h"
#include "project/dbt/tables.h"
#include "sql/scan.h"

typedef struct {
    Worker *worker;
    const Project *project;
    Map pasted;
    Buffer ctes;
} Paster;

static void paste_parents(Paster *paster, const Dialect *dialect, Span sql) {
    Worker *worker = paster->worker;
    for (Lexeme next; (next = sql_scan(dialect, &sql)).kind != LEXEME_END;) {
        Text word = lexeme_text(sql.source, next);
        if (next.kind != LEXEME_WORD || !text_starts_with(word, EPHEMERAL_PREFIX)) {
            continue;
        }
        TableName name = {
            .name = dialect_fold(worker, dialect->table_case, intern(worker, word), false)};
        const Model *parent =
            project_find_table(worker, worker->scratch, paster->project, name).model;
        void **slot = parent && parent->statements.count
                          ? map_slot(worker->scratch, &paster->pasted, map_key(parent))
                          : NULL;
        if (slot && !*slot) {
            *slot = paster;
            Span own = parent->statements.items[0].text;
            paste_parents(paster, dialect, own);
            buffer_format(&paster->ctes, "%s %.*s as (\n%.*s\n)", paster->ctes.length ? "," : "",
                          TEXT_ARGS(word), TEXT_ARGS(text_trim(span_text(own))));
        }
    }
}

void dbt_add_with_ctes(Worker *worker, const Project *project, const Model *model, Span sql,
                       Buffer *out) {
    Paster paster = {.worker = worker, .project = project};
    if (project->kind == PROJECT_DBT && !model->opaque) {
        paste_parents(&paster, model->dialect, sql);
    }
    Span rest = sql;
    bool has_own = paster.ctes.length &&
                   text_is(lexeme_text(sql.source, sql_scan(model->dialect, &rest)), "with");
    Span ahead = rest;
    rest = !has_own                                                                          ? sql
           : text_is(lexeme_text(sql.source, sql_scan(model->dialect, &ahead)), "recursive") ? ahead
                                                                                             : rest;
    if (paster.ctes.length) {
        buffer_add(out, has_own ? span_text((Span){sql.source, sql.start, rest.start})
                                : text_of("with"));
        buffer_format(out, "%s%s", paster.ctes.data, has_own ? "," : "\n");
    }
    buffer_add(out, span_text(rest));
    buffer_free(&paster.ctes);
}
