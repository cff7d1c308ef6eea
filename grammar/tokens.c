// A statement as an array of tokens, each with its name interned and its brackets paired.
#include "base/symbol.h"
#include "grammar/parser.h"

typedef struct {
    Parser *p;
    Token *items;
    uint32_t count, capacity;
    uint32_t opener; // the index of the innermost open bracket, or 0
} Reader;

static void grow(Reader *reader) {
    reader->capacity *= 4;
    Token *grown = checked_realloc(reader->p->storage, reader->capacity * sizeof *grown);
    if (!reader->p->storage) {
        memcpy(grown, reader->items, reader->count * sizeof *grown);
    }
    reader->items = reader->p->storage = grown;
}

static inline Token *append(Reader *reader, Lexeme lexeme) {
    if (reader->count + TOKEN_MARGIN >= reader->capacity) {
        grow(reader);
    }
    Token *token = &reader->items[reader->count];
    *token = (Token){.start = lexeme.start,
                     .end = lexeme.end,
                     .kind = (uint8_t)lexeme.kind,
                     .inside = reader->opener ? reader->count - reader->opener : 0};
    reader->count++;
    return token;
}

static inline void name_token(Parser *p, Token *token) {
    Text text = {p->source->text.data + token->start, token->end - token->start};
    token->name = intern(p->worker, text);
}

static inline void classify(Parser *p, Token *token) {
    name_token(p, token);
    uint32_t memo = keyword_memo(token->name);
    if ((memo & MEMO_ROW_MASK) != MEMO_NO_ROW) {
        token->rows = memo & MEMO_ROW_MASK;
        token->reserved = (memo >> MEMO_RESERVED_SHIFT) & p->dialect_bit;
        token->weak = (memo >> MEMO_WEAK_SHIFT) & p->dialect_bit;
    }
}

static void close_bracket(Reader *reader, Token *token, char opening) {
    Token *opener = token - token->inside;
    if (opener->symbol == opening) {
        token->partner = opener->partner = token->inside;
        reader->opener = opener->inside ? reader->opener - opener->inside : 0;
    }
}

static void read_punctuation(Reader *reader, Token *token) {
    switch (token->symbol) {
    case ',':
        token->only = TK_COMMA;
        break;
    case '.':
        token->only = TK_DOT;
        break;
    case ';':
        token->only = TK_ILLEGAL;
        break;
    case '(':
        reader->opener = reader->count - 1;
        break;
    case '[':
        token->only = TK_LB;
        reader->opener = reader->count - 1;
        break;
    case '{':
        classify(reader->p, token);
        reader->opener = reader->count - 1;
        break;
    case ')':
        token->only = TK_RP;
        close_bracket(reader, token, '(');
        break;
    case ']':
        token->only = TK_RB;
        close_bracket(reader, token, '[');
        break;
    case '}':
        classify(reader->p, token);
        close_bracket(reader, token, '{');
        break;
    default:
        classify(reader->p, token);
    }
}

static void read_lexemes(Reader *reader, Span text, bool in_comment);

// MySQL runs what is in /*!80000 ... */. The whole comment is also kept, for its version.
static void read_comment(Reader *reader, Lexeme lexeme) {
    Parser *p = reader->p;
    const char *text = p->source->text.data;
    PUSH(p->arena, p->comments, (Span){p->source, lexeme.start, lexeme.end});
    if (text[lexeme.start + 2] == '!') {
        uint32_t start = lexeme.start + 3;
        while (ascii_is_digit(text[start])) {
            start++;
        }
        read_lexemes(reader, (Span){p->source, start, lexeme.end - 2}, true);
    }
}

static void read_symbol(Reader *reader, Lexeme lexeme, bool in_comment) {
    const char *text = reader->p->source->text.data + lexeme.start;
    uint32_t length = lexeme.end - lexeme.start;
    if (length == 1 || (length <= 3 && strncmp(text, ">>>", length) == 0)) {
        // Each > is a token, since it may close a type: ARRAY<ARRAY<INT>>.
        for (uint32_t at = lexeme.start; at < lexeme.end; at++) {
            Token *token = append(reader, (Lexeme){LEXEME_SYMBOL, at, at + 1});
            token->symbol = text[0];
            read_punctuation(reader, token);
        }
    } else if (text[0] == '/' && text[1] == '*' && !in_comment) {
        read_comment(reader, lexeme);
    } else {
        classify(reader->p, append(reader, lexeme));
    }
}

static void read_word(Parser *p, Token *token) {
    classify(p, token);
    // What a template could not tell may be a unit of time.
    if (*token->name->text == *"«" && token[-1].kind != LEXEME_END &&
        is_word(token - 2, "interval") && text_has_symbol(name_text(token->name))) {
        token->rows = keyword_memo(intern_string(p->worker, "day")) & MEMO_ROW_MASK;
    }
    if (!token->rows || token[-1].symbol == '.') {
        if (token->name->length > SHORTEST_CUT) {
            token->name = intern(p->worker, dialect_cut(p->dialect, name_text(token->name)));
        }
        token->only = TK_ID;
        token->rows = 0;
        token->reserved = token->weak = false;
    } else if (is_word(token, "connect")) {
        p->has_hierarchy = true;
    }
}

static void read_lexemes(Reader *reader, Span text, bool in_comment) {
    Parser *p = reader->p;
    Lexer lexer = lexer_over(p->dialect, text);
    for (Lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        bool is_question = lexeme.kind == LEXEME_PARAMETER && lexeme.end == lexeme.start + 1;
        if (lexeme.kind == LEXEME_SYMBOL || is_question) {
            read_symbol(reader, lexeme, in_comment);
            continue;
        }
        Token *token = append(reader, lexeme);
        switch (lexeme.kind) {
        case LEXEME_WORD:
            read_word(p, token);
            break;
        case LEXEME_QUOTED:
            token->name = lexeme_name(p->worker, p->dialect, p->source, lexeme);
            token->only = TK_ID;
            break;
        case LEXEME_NUMBER:
            name_token(p, token);
            token->name = token->name->lower;
            token->only = TK_NUMBER;
            break;
        case LEXEME_PARAMETER:
            name_token(p, token);
            break;
        case LEXEME_STRING:
            token->only = TK_STRING;
            break;
        default:
            token->only = TK_ILLEGAL;
        }
    }
}

void tokens_read(Parser *p, Span text, Token *buffer) {
    Reader reader = {p, buffer, TOKEN_MARGIN, TOKENS_INLINE, 0};
    memset(buffer, 0, TOKEN_MARGIN * sizeof *buffer);
    read_lexemes(&reader, text, false);
    p->first = reader.items + TOKEN_MARGIN;
    p->end = reader.items + reader.count;
    while (p->end[-1].symbol == ';') {
        p->end--;
    }
    memset(p->end, 0, TOKEN_MARGIN * sizeof *buffer);
    p->end->start = p->end->end = p->end > p->first ? p->end[-1].end : text.start;
    p->creating = is_word(p->first, "create");
    p->active_rows = p->dialect_bit | (p->creating ? p->dialect_bit << DIALECT_COUNT : 0);
}

const Name *tokens_glued(Parser *p, const Token *first, uint32_t count) {
    Buffer text = {0};
    for (const Token *token = first; token < first + count; token++) {
        buffer_add(&text, span_text((Span){p->source, token->start, token->end}));
    }
    const Name *name = intern(p->worker, buffer_text(&text));
    buffer_free(&text);
    return name;
}
