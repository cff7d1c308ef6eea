#include "project/templates.h"

#include "sql/scan.h"

#include <sha2.h>

enum {
    LONGEST_CONDITION = 60,
};

// Fingerprints' own hash can be run backwards for a short text.
Hash secret_digest(Text name, Text value) {
    SHA2_CTX state;
    uint8_t bytes[SHA256_DIGEST_LENGTH];
    SHA256Init(&state);
    SHA256Update(&state, (const uint8_t *)name.data, name.length);
    SHA256Update(&state, (const uint8_t *)"=", 1);
    SHA256Update(&state, (const uint8_t *)value.data, value.length);
    SHA256Final(bytes, &state);
    Hash digest;
    memcpy(&digest, bytes, sizeof digest);
    return digest;
}

unsigned traits_of_text(Arena *arena, Text text) {
    Text rest = text;
    if (number_read_float(arena, text).kind && !text_has_word(text, "nan inf infinity")) {
        return SYMBOL_NUMBER;
    }
    return text.length && word_take(&rest).length == text.length ? SYMBOL_WORD : 0;
}

const char *form_in_words(Worker *worker, const Form *form) {
    Buffer words = {0};
    EACH (const Decisions, path, form->paths) {
        EACH (const Decision, decision, *path) {
            bool written = decision->at.source && decision->at.source->path &&
                           decision->at.end > decision->at.start;
            buffer_format(
                &words, "%s`%s` is %s",
                !words.length             ? ""
                : decision == path->items ? ", or "
                                          : " and ",
                text_excerpt(worker->scratch,
                             written ? span_text(decision->at) : object_text(decision->condition),
                             LONGEST_CONDITION),
                decision->taken ? "true" : "false");
        }
    }
    const char *all = words.length
                          ? text_excerpt(worker->arena, buffer_text(&words), 4 * LONGEST_CONDITION)
                          : NULL;
    buffer_free(&words);
    return all;
}

// After these, whatever comes is one operand, name or type.
static bool expects_operand(Text previous, LexemeKind kind) {
    return kind == LEXEME_SYMBOL
               ? !word_is_among(previous, ") ] } *") || !previous.length
               : kind == LEXEME_WORD &&
                     word_is_among(previous, "as select distinct from join where and or not on by "
                                             "when then else case having "
                                             "qualify limit offset top interval between like ilike "
                                             "in using zone table into");
}

Placement symbols_place(const Dialect *dialect, Span sql) {
    Placement placement = {.plain = true};
    Text texts[3] = {{"", 0}, {"", 0}, {"", 0}}; // this lexeme's, and those before
    LexemeKind previous = LEXEME_END;
    Span rest = text_has_symbol(span_text(sql)) ? sql : (Span){sql.source, 0, 0};
    for (Lexeme lexeme; (lexeme = sql_scan(dialect, &rest)).kind != LEXEME_END;
         previous = lexeme.kind) {
        memmove(texts + 1, texts, 2 * sizeof *texts);
        texts[0] = lexeme_text(sql.source, lexeme);
        Symbol symbol;
        Text written = symbol_find(texts[0], &symbol);
        if (!written.data) {
            continue;
        }
        bool bare = written.length == texts[0].length;
        bool is_unit = bare && text_is(texts[2], "interval") && previous != LEXEME_SYMBOL;
        bool is_number = bare && symbol.traits & SYMBOL_NUMBER;
        if (lexeme.kind == LEXEME_STRING &&
            object_traits(object_string(texts[0])) & SYMBOL_COLUMNS) {
            summary_add(&placement.columns, object_string(texts[0]));
        }
        placement.plain &= lexeme.kind == LEXEME_STRING || is_unit || is_number;
        // `select «x» y` may be `select distinct y`, and `a * «x»` is no `* «x»`.
        Span ahead = rest;
        Lexeme next = sql_scan(dialect, &ahead);
        bool counted = is_unit && (previous == LEXEME_STRING || previous == LEXEME_NUMBER);
        bool is_value = lexeme.kind == LEXEME_STRING && // FROM 'orders' is a file or a table
                        !(dialect->id == DIALECT_DUCKDB && word_is_among(texts[1], "from join ,"));
        if (!is_value && !is_number && !counted && !text_is(lexeme_text(sql.source, next), ".") &&
            placement.name_count++ < MOST_NAME_ENDS) {
            placement.name_ends[placement.name_count - 1] = lexeme.end;
        }
        bool modifies = word_is_among(texts[1], "select") && next.kind != LEXEME_SYMBOL &&
                        next.kind != LEXEME_END &&
                        !word_is_among(lexeme_text(sql.source, next), "as from union");
        bool multiplies = text_is(texts[1], "*") && !word_is_among(texts[2], "select , . distinct");
        bool may_be_any = bare && !is_unit && !is_number &&
                          (modifies || !(multiplies || expects_operand(texts[1], previous)));
        if ((may_be_any || (lexeme.kind == LEXEME_QUOTED && text_has_merged_arms(texts[0]))) &&
            !placement.misplaced.source) {
            placement.misplaced = (Span){sql.source, lexeme.start, lexeme.end};
        }
    }
    return placement;
}
