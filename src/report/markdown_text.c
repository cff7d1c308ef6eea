#include "report/markdown_text.h"

#include "base/character.h"
#include "report/printer.h"

// In bytes of Markdown.
enum {
    LONGEST_CODE = 400,
    LONGEST_MESSAGE = 800,
};

static bool is_among(char c, const char *characters) {
    return c && strchr(characters, c);
}

static bool has_any(Text text, const char *characters) {
    for (size_t i = 0; i < text.length; i++) {
        if (is_among(text.data[i], characters)) {
            return true;
        }
    }
    return false;
}

// Between <code> tags Markdown is still read, so all that could start any is an entity.
static void add_character_in_tags(Buffer *out, Text character) {
    char c = character.data[0];
    if (character.length > 1 || (ascii_is_word(c) && c != '_') || is_among(c, " ,()=+-/%?;'")) {
        buffer_add(out, character);
    } else if (c == '<' || c == '>') {
        buffer_add_string(out, c == '<' ? "&lt;" : "&gt;");
    } else {
        // Mail addresses are found after entities are decoded, but not across a comment.
        buffer_format(out, "&#%d;%s", c, c == '@' ? "<!---->" : "");
    }
}

void markdown_code(Arena *arena, Buffer *out, Text text) {
    text = printer_visible(arena, text);
    // Parsers differ over pipes and backticks between backticks, and over spaces next to them.
    bool in_tags = !text.length || has_any(text, "`|<") || text.data[0] == ' ' ||
                   text.data[text.length - 1] == ' ';
    buffer_add_string(out, in_tags ? "<code>" : "`");
    size_t end = out->length + LONGEST_CODE;
    size_t at = 0;
    while (at < text.length && out->length < end) {
        Text character = {text.data + at, character_at(text, at).length};
        (in_tags ? add_character_in_tags : buffer_add)(out, character);
        at += character.length;
    }
    buffer_format(out, "%s%s", at < text.length ? "…" : "", in_tags ? "</code>" : "`");
}

static bool is_plain_word(Text word) {
    for (size_t i = 0; i < word.length; i++) {
        char c = word.data[i];
        if (c == '_' || !(ascii_is_word(c) || (i && is_among(c, "'-")))) {
            return false;
        }
    }
    return word.length < LONGEST_CODE;
}

// The punctuation of the sentence stays outside the code.
static void add_word(Arena *arena, Buffer *out, Text word) {
    enum {
        LONGEST_TAIL = 5
    };
    size_t start = word.length && word.data[0] == '(';
    size_t end = word.length;
    while (end > start && word.length - end < LONGEST_TAIL &&
           is_among(word.data[end - 1], ",;:.?)")) {
        end--;
    }
    Text core = {word.data + start, end - start};
    if (has_any(core, "(") && end < word.length && word.data[end] == ')') { // as in random()
        core.length++;
        end++;
    }
    buffer_add(out, (Text){word.data, start});
    if (is_plain_word(core)) {
        buffer_add(out, core);
    } else {
        markdown_code(arena, out, core);
    }
    buffer_add(out, (Text){word.data + end, word.length - end});
}

// The backtick that closes a quotation at `start`, or NULL. The SQL in it may have its own.
static const char *quotation_end(const char *start) {
    bool nested = false;
    for (const char *at = start; *start == '`' && (at = strchr(at + 1, '`')); nested = !nested) {
        if (!nested && at > start + 1 && at[-1] != ' ' && (!at[1] || is_among(at[1], " ,;:"))) {
            return at;
        }
    }
    return NULL;
}

void markdown_message(Arena *arena, Buffer *out, const char *message) {
    size_t end = out->length + LONGEST_MESSAGE;
    while (*message && out->length < end) {
        const char *closing = quotation_end(message);
        if (closing) {
            markdown_code(arena, out, (Text){message + 1, (size_t)(closing - message - 1)});
            message = closing + 1;
        } else {
            Text word = {message, strcspn(message, " ")};
            add_word(arena, out, word);
            message += word.length;
        }
        // Without something between them, two pieces of code would run into one another.
        if (is_among(*message, " ,;:")) {
            buffer_add_char(out, *message++);
        }
    }
    buffer_add_string(out, *message ? "…" : "");
}
