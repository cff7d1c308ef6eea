#include "project/dbt/statements.h"

#include "project/dotted.h"
#include "project/effects/effects.h"

// A table's options that make rows expire, or change what a reader sees.
static const char weighty_options[] =
    "partition_expiration_days expiration_timestamp default_collation default_rounding_mode ttl";

// The first words of a statement, passing over names.
typedef struct {
    const Dialect *dialect;
    Span rest;
    Lexeme next;
} Opening;

static Opening opening_of(const Dialect *dialect, Span sql) {
    Opening opening = {dialect, sql, {0}};
    opening.next = sql_scan(dialect, &opening.rest);
    return opening;
}

static bool take_word(Opening *opening, const char *words) {
    bool found = word_is_among(lexeme_text(opening->rest.source, opening->next), words);
    opening->next = found ? sql_scan(opening->dialect, &opening->rest) : opening->next;
    return found;
}

static void skip_words(Opening *opening, const char *words) {
    while (take_word(opening, words)) {
    }
}

bool statement_only_reads(const Dialect *dialect, Span sql) {
    Opening opening = opening_of(dialect, sql);
    skip_words(&opening, "(");
    if (!take_word(&opening, "select with from values show describe desc")) {
        return false;
    }
    for (; opening.next.kind != LEXEME_END; opening.next = sql_scan(dialect, &opening.rest)) {
        if ((take_word(&opening, ";") && opening.next.kind != LEXEME_END) ||
            take_word(&opening, "into update delete merge")) {
            return false;
        }
    }
    return true;
}

Effect statement_effect(Worker *worker, const Dialect *dialect, Span sql) {
    Opening opening = opening_of(dialect, sql);
    if (take_word(&opening, "call exec execute")) {
        Dotted name = dotted_read(dialect, &opening.rest, &opening.next);
        return name.count && procedure_is_harmless(lexeme_name(worker, dialect, sql.source,
                                                               name.parts[name.count - 1]))
                   ? EFFECT_LAYOUT
                   : EFFECT_ROWS;
    }
    if (take_word(&opening, "grant revoke analyze vacuum comment begin commit")) {
        bool block = opening.next.kind != LEXEME_END && text_has_word(span_text(sql), "begin") &&
                     !take_word(&opening, "transaction work");
        return block ? EFFECT_ROWS : EFFECT_METADATA;
    }
    if (take_word(&opening, "optimize cluster")) {
        return text_has_word(span_text(sql), "final deduplicate") ||
                       dialect->id == DIALECT_CLICKHOUSE
                   ? EFFECT_ROWS
                   : EFFECT_LAYOUT;
    }
    if (take_word(&opening, "create drop")) {
        bool creates = text_is((Text){span_text(sql).data, strlen("drop")}, "crea");
        skip_words(&opening, "unique clustered nonclustered columnstore");
        return take_word(&opening, "index")               ? EFFECT_LAYOUT
               : creates && take_word(&opening, "schema") ? EFFECT_METADATA
                                                          : EFFECT_ROWS;
    }
    if (!take_word(&opening, "alter") || !take_word(&opening, "table view")) {
        return EFFECT_ROWS;
    }
    skip_words(&opening, "if exists");
    if (!take_word(&opening, THIS_MODEL)) {
        dotted_read(dialect, &opening.rest, &opening.next);
    }
    bool annotates = take_word(&opening, "owner cluster") ||
                     (take_word(&opening, "set unset") &&
                      take_word(&opening, "properties tblproperties options tag tags comment"));
    return annotates && !text_has_word(span_text(sql), weighty_options) ? EFFECT_LAYOUT
                                                                        : EFFECT_ROWS;
}

const Name *function_created(Worker *worker, const Dialect *dialect, Span sql) {
    Opening opening = opening_of(dialect, sql);
    if (!take_word(&opening, "create")) {
        return NULL;
    }
    skip_words(&opening, "or replace alter temp temporary secure");
    if (!take_word(&opening, "function macro")) {
        return NULL;
    }
    skip_words(&opening, "if not exists");
    Dotted name = dotted_read(dialect, &opening.rest, &opening.next);
    const Name *last =
        name.count ? dotted_table(worker, dialect, sql.source, &name, name.count).name : NULL;
    return last && !text_has_symbol(name_text(last)) && !strchr(last->text, '.') ? last->lower
                                                                                 : NULL;
}
