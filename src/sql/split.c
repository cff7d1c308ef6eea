// Finds where statements end, from lexemes alone, so that one bad statement spoils no other.
#include "grammar/lexer.h"
#include "sql/parse.h"

// What is known of the statement that is being read.
typedef struct {
    Span span;
    uint32_t count;         // of lexemes
    Text first, previous;   // lexemes
    Text verb;              // the first word that says what it does: not WITH
    uint32_t depth, blocks; // open parentheses; open BEGINs and CASEs
    bool has_kind;          // a CREATE has said what it creates
    bool is_routine;        // it defines something with statements in its body
    bool awaits_query;      // after INSERT, or the CTEs of CREATE ... AS WITH
    bool in_block;
} Statement;

static bool word_among(Text text, const char *words) {
    for (const char *word = words; *word;) {
        size_t length = strcspn(word, " ");
        if (length == text.length && strncasecmp(word, text.data, length) == 0) {
            return true;
        }
        word += length + (word[length] != '\0');
    }
    return false;
}

static Text peek_text(Lexer lexer, const Source *source) {
    return lexeme_text(source, lexer_next(&lexer));
}

static bool breaks_line(const Source *source, uint32_t start, uint32_t end) {
    const char *gap = source->text.data + start;
    return memchr(gap, '\n', end - start) || memchr(gap, '\r', end - start);
}

// GO stands on a line of its own, but for a count or a semicolon. Takes the count too.
static bool take_go(Lexer *lexer, const Statement *statement, Lexeme word) {
    const Source *source = statement->span.source;
    if (!text_is(lexeme_text(source, word), "go") ||
        (statement->count && !breaks_line(source, statement->span.end, word.start))) {
        return false;
    }
    Lexer ahead = *lexer;
    Lexeme next = lexer_next(&ahead);
    if (next.kind == LEXEME_END || breaks_line(source, word.end, next.start)) {
        return true;
    }
    if (next.kind == LEXEME_NUMBER) {
        *lexer = ahead;
        return true;
    }
    return text_is(lexeme_text(source, next), ";");
}

// WITH name AS or WITH name (, as against WITH (NOLOCK) and WITH SCHEMABINDING AS SELECT.
static bool opens_cte(Lexer lexer, const Source *source) {
    Lexeme name = lexer_next(&lexer);
    return (name.kind == LEXEME_WORD || name.kind == LEXEME_QUOTED) &&
           text_is(lexeme_text(source, lexer_next(&lexer)), "as") &&
           text_is(peek_text(lexer, source), "(");
}

// Without semicolons: whether `word` cannot go on with the statement, and so starts the next.
static bool starts_statement(const Lexer *lexer, const Statement *statement, Text word) {
    if (!statement->verb.length || statement->depth || statement->blocks || statement->is_routine ||
        word_among(statement->verb, "grant deny revoke") ||
        (word_among(statement->verb, "if while else") && !statement->in_block) ||
        word_among(statement->previous, ". , as or for then union all except intersect bulk") ||
        (text_is(statement->previous, "on") && !text_is(statement->verb, "set"))) {
        return false;
    }
    if (word_among(word, "end else break continue goto")) {
        return statement->in_block && !text_is(statement->previous, "row");
    }
    if (word_among(word, "fetch throw")) {
        return !word_among(statement->previous, "row rows") &&
               (text_is(word, "fetch") || word_among(statement->verb, "begin if else end"));
    }
    if (word_among(word, "select exec execute")) {
        return !statement->awaits_query;
    }
    if (text_is(word, "with")) {
        return !statement->awaits_query && opens_cte(*lexer, statement->span.source) &&
               !word_among(peek_text(*lexer, statement->span.source),
                           "schemabinding encryption view_metadata");
    }
    if (text_is(word, "set")) {
        return !word_among(statement->verb, "update merge alter") &&
               !word_among(statement->previous, "update delete");
    }
    if (word_among(word, "alter drop")) {
        return !text_is(statement->verb, "alter") ||
               word_among(peek_text(*lexer, statement->span.source), "table view");
    }
    if (text_is(word, "merge")) {
        return !word_among(statement->previous, "inner left right full outer") &&
               !text_is(statement->verb, "alter");
    }
    if (text_is(word, "if")) {
        return !word_among(statement->verb, "drop alter create") || statement->count > 3;
    }
    return word_among(word, "create insert update delete truncate declare print use while grant "
                            "begin commit rollback open close deallocate return raiserror waitfor");
}

static void note_block(Statement *statement, const Lexer *lexer, Text word) {
    if (text_is(word, "case")) {
        statement->blocks += !text_is(statement->previous, "end");
    } else if (text_is(word, "begin") && statement->is_routine) {
        statement->blocks +=
            !word_among(peek_text(*lexer, statement->span.source), "; tran transaction work");
    } else if (text_is(word, "end") && statement->blocks) {
        statement->blocks -=
            !statement->is_routine ||
            !word_among(peek_text(*lexer, statement->span.source), "if loop while repeat for");
    }
}

static void note_word(Statement *statement, const Lexer *lexer, Text word) {
    if (!statement->has_kind && word_among(statement->first, "create alter")) {
        statement->is_routine = word_among(word, "function procedure proc trigger task event");
        statement->has_kind = statement->is_routine || statement->count > 8 ||
                              word_among(word, "table view index schema as");
    }
    if (statement->is_routine || (lexer->traits & SPELL_BATCHES)) {
        note_block(statement, lexer, word);
    }
    if (!(lexer->traits & SPELL_BATCHES) || statement->depth) {
        return;
    }
    if (!statement->verb.length && (!text_is(statement->first, "with") ||
                                    word_among(word, "select insert update delete merge"))) {
        statement->verb = word;
        statement->awaits_query = text_is(word, "insert");
    }
    if (text_is(word, "with") && text_is(statement->previous, "as")) {
        statement->awaits_query = true;
    } else if (word_among(word, "select values exec execute")) {
        statement->awaits_query = false;
    }
}

static void extend(Statement *statement, const Lexer *lexer, Lexeme lexeme) {
    Text text = lexeme_text(statement->span.source, lexeme);
    if (statement->count++ == 0) {
        statement->span.start = lexeme.start;
        statement->first = text;
        statement->has_kind = !word_among(text, "create alter");
    } else if (statement->count == 2 && text_is(statement->first, "with")) {
        statement->is_routine = text_is(text, "function");
    }
    if (lexeme.kind == LEXEME_WORD) {
        note_word(statement, lexer, text);
    } else if (text.data[0] == '(') {
        statement->depth++;
    } else if (text.data[0] == ')' && statement->depth) {
        statement->depth--;
    }
    statement->span.end = lexeme.end;
    statement->previous = text;
}

// Reads up to the end of the next statement.
static Span take_statement(Lexer *lexer, const Source *source, bool in_block) {
    bool batches = lexer->traits & SPELL_BATCHES;
    Statement statement = {.span.source = source, .in_block = in_block};
    for (;;) {
        Lexer before = *lexer;
        Lexeme lexeme = lexer_next(lexer);
        Text spelled = lexeme_text(source, lexeme);
        bool in_body = statement.is_routine && (batches || statement.blocks);
        bool may_start = batches && lexeme.kind == LEXEME_WORD;
        if (lexeme.kind == LEXEME_END) {
            return statement.span;
        }
        if ((spelled.data[0] == ';' && !in_body) ||
            (may_start && take_go(lexer, &statement, lexeme))) {
            if (statement.count) {
                return statement.span;
            }
        } else if (may_start && starts_statement(lexer, &statement, spelled)) {
            *lexer = before;
            return statement.span;
        } else {
            extend(&statement, lexer, lexeme);
        }
    }
}

Span sql_take_statement(const Dialect *dialect, Span *rest) {
    Lexer lexer = lexer_over(dialect, *rest);
    Span statement = take_statement(&lexer, rest->source, true);
    rest->start = statement.end ? statement.end : rest->end;
    return statement;
}

Spans sql_split(Worker *worker, Arena *arena, const Dialect *dialect, Span text) {
    (void)worker;
    Spans spans = {0};
    Lexer lexer = lexer_over(dialect, text);
    for (Span span; (span = take_statement(&lexer, text.source, false)).end;) {
        PUSH(arena, spans, span);
    }
    return spans;
}
