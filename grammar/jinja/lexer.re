// The lexer of Jinja, with dbt's settings: no line statements, and no trimming but by `-`.
#include "grammar/jinja/parser.h"

typedef const unsigned char *Cursor;

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:yyfill:enable = 0;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "cursor < limit ? *cursor : 0";
    re2c:define:YYSKIP = "cursor++;";
    re2c:define:YYBACKUP = "marker = cursor;";
    re2c:define:YYRESTORE = "cursor = marker;";

    space    = [ \t\n\v\f\r\x1C-\x1F] | "\xC2" [\x85\xA0];
    letter   = [a-zA-Z_] | [\xC3-\xF4] [\x80-\xBF]+;
    name     = letter (letter | [0-9])*;
    digits   = [0-9]+ ("_" [0-9]+)*;
    exponent = [eE] [+-]? digits;
    integer  = [1-9] ("_"? [0-9])* | "0" ("_"? "0")* | '0b' ("_"? [01])+ | '0o' ("_"? [0-7])+
             | '0x' ("_"? [0-9a-fA-F])+;
    string   = "'" ([^'\\\x00] | "\\" [^\x00])* "'" | '"' ([^"\\\x00] | "\\" [^\x00])* '"';
*/

typedef struct {
    const char *word;
    int terminal;
} Word;

static const Word tag_words[] = {
    {"if", JINJA_IF_TAG},
    {"endif", JINJA_ENDIF},
    {"set", JINJA_SET},
    {"else", JINJA_ELSE_TAG},
    {"for", JINJA_FOR},
    {"endfor", JINJA_ENDFOR},
    {"macro", JINJA_MACRO},
    {"endmacro", JINJA_ENDMACRO},
    {"do", JINJA_DO},
    {"elif", JINJA_ELIF},
    {"endset", JINJA_ENDSET},
    {"call", JINJA_CALL},
    {"endcall", JINJA_ENDCALL},
    {"docs", JINJA_DOCS},
    {"enddocs", JINJA_ENDDOCS},
    {"test", JINJA_TEST},
    {"endtest", JINJA_ENDTEST},
    {"data_test", JINJA_TEST},
    {"enddata_test", JINJA_ENDTEST},
    {"snapshot", JINJA_SNAPSHOT},
    {"endsnapshot", JINJA_ENDSNAPSHOT},
    {"materialization", JINJA_MATERIALIZATION},
    {"endmaterialization", JINJA_ENDMATERIALIZATION},
    {"filter", JINJA_FILTER},
    {"endfilter", JINJA_ENDFILTER},
    {"with", JINJA_WITH},
    {"endwith", JINJA_ENDWITH},
    {"block", JINJA_BLOCK},
    {"endblock", JINJA_ENDBLOCK},
    {"break", JINJA_BREAK},
    {"continue", JINJA_CONTINUE},
    {"print", JINJA_PRINT},
    {"include", JINJA_LOAD},
    {"import", JINJA_LOAD},
    {"from", JINJA_LOAD},
    {"extends", JINJA_LOAD},
    {0},
};

static const Word operator_words[] = {
    {"if", JINJA_IF},   {"in", JINJA_IN}, {"is", JINJA_IS},     {"not", JINJA_NOT},
    {"and", JINJA_AND}, {"or", JINJA_OR}, {"else", JINJA_ELSE}, {"recursive", JINJA_RECURSIVE},
    {0},
};

static int find_word(const Word *words, Cursor start, Cursor end, int otherwise) {
    Text text = {(const char *)start, (size_t)(end - start)};
    for (; words->word; words++) {
        if (words->word[0] == text.data[0] && text_equal(text, text_of(words->word))) {
            return words->terminal;
        }
    }
    return otherwise;
}

JinjaLexer jinja_lexer_over(Span text) {
    Cursor start = (Cursor)text.source->text.data;
    return (JinjaLexer){.text = start, .cursor = start + text.start, .limit = start + text.end};
}

static JinjaToken emit(JinjaLexer *lexer, int kind, Cursor start, Cursor end) {
    lexer->cursor = end;
    lexer->previous[1] = lexer->previous[0];
    lexer->previous[0] = kind;
    return (JinjaToken){kind, (uint32_t)(start - lexer->text), (uint32_t)(end - lexer->text), 0};
}

static JinjaToken emit_operator(JinjaLexer *lexer, int kind, Operator op, Cursor start,
                                Cursor end) {
    JinjaToken token = emit(lexer, kind, start, end);
    token.op = op;
    return token;
}

static JinjaToken refuse(JinjaLexer *lexer, const char *why, Cursor start, Cursor end) {
    lexer->error = why;
    return emit(lexer, JINJA_ILLEGAL, start, end);
}

static Cursor skip_space(Cursor cursor, Cursor limit) {
    Cursor start = cursor;
    Cursor marker = cursor;
    /*!re2c
        space+ { return cursor; }
        *      { return start; }
    */
}

static Cursor trim_end(Cursor start, Cursor end) {
    for (;;) {
        size_t length = end - start > 1 && end[-2] == 0xC2 ? 2 : 1;
        if (end == start || skip_space(end - length, end) != end) {
            return end;
        }
        end -= length;
    }
}

// ---- Within a tag

// Jinja reserves no word: `x.if`, `x is in y` and `f(not=1)` have names.
static int word_kind(const JinjaLexer *lexer, Cursor start, Cursor end) {
    int kind = find_word(operator_words, start, end, JINJA_NAME);
    if (kind == JINJA_NAME) {
        return kind;
    }
    const int *previous = lexer->previous;
    Cursor next = skip_space(end, lexer->limit);
    bool assigned = lexer->limit - next > 1 && next[0] == '=' && next[1] != '=';
    bool tested = (previous[0] == JINJA_IS && kind != JINJA_NOT) ||
                  (previous[0] == JINJA_NOT && previous[1] == JINJA_IS);
    bool ends_tag = next < lexer->limit && strchr("%-+", *next) && previous[0] != JINJA_IN &&
                    previous[0] != JINJA_IF && lexer->closer == JINJA_END;
    return previous[0] == JINJA_DOT || previous[0] == JINJA_PIPE || assigned || tested ||
                   (kind == JINJA_RECURSIVE && !(ends_tag && lexer->in_for))
               ? JINJA_NAME
               : kind;
}

static JinjaToken end_tag(JinjaLexer *lexer, Cursor start, Cursor end) {
    int kind = lexer->closer;
    lexer->closer = 0;
    lexer->strips = *start == '-';
    return emit(lexer, kind, start, end);
}

// Where the tag ends if it does so at `at`, or NULL. `{{ {1: {}} }}` does not end at its first `}}`.
static Cursor tag_end(const JinjaLexer *lexer, Cursor at) {
    bool is_block = lexer->closer == JINJA_END;
    at += at < lexer->limit && (*at == '-' || (*at == '+' && is_block));
    return !lexer->brackets && lexer->limit - at > 1 && at[0] == (is_block ? '%' : '}') &&
                   at[1] == '}'
               ? at + 2
               : NULL;
}

static JinjaToken bracket(JinjaLexer *lexer, int kind, int change, Cursor start) {
    lexer->brackets += lexer->brackets || change > 0 ? (uint32_t)change : 0;
    return emit(lexer, kind, start, start + 1);
}

static JinjaToken next_in_tag(JinjaLexer *lexer) {
    Cursor limit = lexer->limit;
    Cursor start = skip_space(lexer->cursor, limit);
    Cursor cursor = start;
    Cursor marker = tag_end(lexer, start);
    if (marker) {
        return end_tag(lexer, start, marker);
    }
    if (start == limit) {
        return emit(lexer, 0, start, start);
    }
    if (lexer->previous[0] == JINJA_DOT && ascii_is_digit((char)*start)) { // x.0.1
        while (cursor < limit && ascii_is_digit((char)*cursor)) {
            cursor++;
        }
        return emit(lexer, JINJA_INTEGER, start, cursor);
    }
    /*!re2c
        name    { return emit(lexer, word_kind(lexer, start, cursor), start, cursor); }
        integer { return emit(lexer, JINJA_INTEGER, start, cursor); }
        digits ("." digits exponent? | exponent) { return emit(lexer, JINJA_FLOAT, start, cursor); }
        string  { return emit(lexer, JINJA_STRING, start, cursor); }
        ['"]    { return refuse(lexer, "this string never ends", start, cursor); }
        "("     { return bracket(lexer, JINJA_LP, 1, start); }
        "["     { return bracket(lexer, JINJA_LB, 1, start); }
        "{"     { return bracket(lexer, JINJA_LC, 1, start); }
        ")"     { return bracket(lexer, JINJA_RP, -1, start); }
        "]"     { return bracket(lexer, JINJA_RB, -1, start); }
        "}"     { return bracket(lexer, JINJA_RC, -1, start); }
        ","     { return emit(lexer, JINJA_COMMA, start, cursor); }
        "."     { return emit(lexer, JINJA_DOT, start, cursor); }
        ":"     { return emit(lexer, JINJA_COLON, start, cursor); }
        "|"     { return emit(lexer, JINJA_PIPE, start, cursor); }
        "="     { return emit(lexer, JINJA_ASSIGN, start, cursor); }
        "~"     { return emit(lexer, JINJA_TILDE, start, cursor); }
        "+"     { return emit_operator(lexer, JINJA_ADD, OPERATOR_ADD, start, cursor); }
        "-"     { return emit_operator(lexer, JINJA_ADD, OPERATOR_SUBTRACT, start, cursor); }
        "*"     { return emit_operator(lexer, JINJA_STAR, OPERATOR_MULTIPLY, start, cursor); }
        "/"     { return emit_operator(lexer, JINJA_DIVIDE, OPERATOR_DIVIDE, start, cursor); }
        "//"    { return emit_operator(lexer, JINJA_DIVIDE, OPERATOR_FLOOR_DIVIDE, start, cursor); }
        "%"     { return emit_operator(lexer, JINJA_DIVIDE, OPERATOR_MODULO, start, cursor); }
        "**"    { return emit_operator(lexer, JINJA_POWER, OPERATOR_POWER, start, cursor); }
        "=="    { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_EQUAL, start, cursor); }
        "!="    { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_UNEQUAL, start, cursor); }
        "<"     { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_LESS, start, cursor); }
        "<="    { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_AT_MOST, start, cursor); }
        ">"     { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_GREATER, start, cursor); }
        ">="    { return emit_operator(lexer, JINJA_COMPARE, OPERATOR_AT_LEAST, start, cursor); }
        [\xC2-\xF4] [\x80-\xBF]+ | [^] { return refuse(lexer, NULL, start, cursor); }
    */
}

// ---- Between tags

static Cursor find_tag(Cursor at, Cursor limit) {
    for (; limit - at > 1 && (at = memchr(at, '{', (size_t)(limit - at - 1))); at++) {
        if (at[1] == '{' || at[1] == '%' || at[1] == '#') {
            return at;
        }
    }
    return limit;
}

bool template_has_tags(Text text) {
    Cursor start = (Cursor)text.data;
    return text.length && find_tag(start, start + text.length) != start + text.length;
}

// The end of a {% raw %} or, if not `opens`, of a {% endraw %} that starts at `cursor`. Or NULL.
static Cursor raw_tag_end(Cursor cursor, Cursor limit, bool opens) {
    Cursor marker = cursor;
    /*!re2c
        "{%" [+-]? space* "raw" space* "-"? "%}"      { return opens ? cursor : NULL; }
        "{%" [+-]? space* "endraw" space* [+-]? "%}"  { return opens ? NULL : cursor; }
        *                                             { return NULL; }
    */
}

static bool enter_raw(JinjaLexer *lexer, Cursor body) {
    for (Cursor at = body; (at = find_tag(at, lexer->limit)) < lexer->limit; at++) {
        lexer->after_raw = raw_tag_end(at, lexer->limit, false);
        if (lexer->after_raw) {
            lexer->cursor = body[-3] == '-' ? skip_space(body, at) : body;
            lexer->text_end = at[2] == '-' ? trim_end(lexer->cursor, at) : at;
            return true;
        }
    }
    return false;
}

// Up to `text_end`. Each of CRLF and CR prints as LF.
static JinjaToken next_text(JinjaLexer *lexer) {
    Cursor start = lexer->cursor;
    if (*start == '\r' && (start + 1 == lexer->text_end || start[1] != '\n')) {
        return emit(lexer, JINJA_TEXT, start, start + 1);
    }
    start += *start == '\r';
    Cursor end = memchr(start, '\r', (size_t)(lexer->text_end - start));
    return emit(lexer, JINJA_TEXT, start, end ? end : lexer->text_end);
}

static JinjaToken open_block(JinjaLexer *lexer, Cursor start, Cursor inside) {
    Cursor word = skip_space(inside, lexer->limit);
    Cursor end = word;
    while (end < lexer->limit && ascii_is_word((char)*end)) {
        end++;
    }
    lexer->closer = JINJA_END;
    int kind = end > word ? find_word(tag_words, word, end, 0) : 0;
    Cursor next = skip_space(end, lexer->limit);
    lexer->in_for = kind == JINJA_FOR;
    if (kind == JINJA_CALL && next < lexer->limit && *next == '(') {
        kind = JINJA_CALL_WITH;
    }
    return kind ? emit(lexer, kind, start, end) : refuse(lexer, "unknown tag", start, end);
}

// Returns false if it was a comment or the start of raw text, which give no token.
static bool open_tag(JinjaLexer *lexer, Cursor start, JinjaToken *token) {
    Cursor limit = lexer->limit;
    Cursor inside = start + 2 + (start + 2 < limit && (start[2] == '-' || start[2] == '+'));
    Cursor raw = raw_tag_end(start, limit, true);
    Cursor end = start[1] == '#' ? memmem(inside, (size_t)(limit - inside), "#}", 2) : NULL;
    lexer->brackets = 0;
    if (end) {
        lexer->strips = end > inside && end[-1] == '-';
        lexer->cursor = end + 2;
    } else if (start[1] == '#') {
        *token = refuse(lexer, "this comment never ends", start, limit);
    } else if (raw) {
        if (enter_raw(lexer, raw)) {
            return false;
        }
        *token = refuse(lexer, "this raw block never ends", start, limit);
    } else if (start[1] == '%') {
        *token = open_block(lexer, start, inside);
    } else {
        lexer->closer = JINJA_VALUE_END;
        *token = emit(lexer, JINJA_VALUE, start, inside);
    }
    return !end;
}

JinjaToken jinja_next(JinjaLexer *lexer) {
    for (JinjaToken token; !lexer->closer;) {
        if (lexer->text_end && lexer->cursor < lexer->text_end) {
            return next_text(lexer);
        }
        if (lexer->after_raw) {
            lexer->strips = lexer->after_raw[-3] == '-';
            lexer->cursor = lexer->after_raw;
            lexer->after_raw = lexer->text_end = NULL;
        }
        Cursor start = lexer->strips ? skip_space(lexer->cursor, lexer->limit) : lexer->cursor;
        Cursor tag = find_tag(start, lexer->limit);
        Cursor end = lexer->limit - tag > 2 && tag[2] == '-' ? trim_end(start, tag) : tag;
        lexer->strips = false;
        lexer->cursor = start;
        lexer->text_end = end;
        if (start == end && tag == lexer->limit) {
            return emit(lexer, 0, tag, tag);
        }
        if (start == end && open_tag(lexer, tag, &token)) {
            return token;
        }
    }
    return next_in_tag(lexer);
}
