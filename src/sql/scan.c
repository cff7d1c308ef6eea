#include "sql/scan.h"

#include "grammar/lexer.h"

Lexeme sql_scan(const Dialect *dialect, Span *rest) {
    Lexer lexer = lexer_over(dialect, *rest);
    Lexeme lexeme = lexer_next(&lexer);
    rest->start = lexeme.end;
    return lexeme;
}

Hash sql_scan_hash(const Dialect *dialect, Span text) {
    Lexer lexer = lexer_over(dialect, text);
    Hash hash = hash_number(0);
    for (Lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        hash = hash_pair(hash, hash_text(lexeme_text(text.source, lexeme)));
    }
    return hash;
}
