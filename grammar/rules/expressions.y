// ---- Operands

expr(A) ::= name(N). [LOWEST] { A = LEAF(COLUMN, N); }
expr(A) ::= literal(A).
expr(A) ::= name(N) UESCAPE(W) STRING(E).
    { A = NODE(UNMODELLED, W->word, LEAF(NAME, N), string_of(p, E)); }
expr(A) ::= POSITION(N). { A = LEAF(POSITION, N); }
expr(A) ::= subquery(A).
expr(A) ::= LP RP. { A = EMPTY(ROW, NULL); }
expr(A) ::= LP element(E) RP. { A = parenthesised(p, E); }
expr(A) ::= LP element(E) TRAILING_COMMA RP. { A = NODE(ROW, NULL, E); }
expr(A) ::= LP element(E) COMMA elements(R) close. { A = NODE(ROW, NULL, E, R); }
expr(A) ::= EXISTS subquery(Q). { A = NODE(EXISTS, NULL, Q); }
expr(A) ::= WITH_VALUES LP scoped(E) RP. { A = spanning(p, E); }

// BigQuery's WITH(a AS 1, a + 1) is a lambda applied to a value.
scoped(A) ::= expr(A).
scoped(A) ::= name(N) AS expr(V) COMMA scoped(E).
    { A = NODE(SYNTAX, NAME("with"), V, NODE(LAMBDA, NULL, NODE(LIST, NULL, LEAF(NAME, N)), E)); }

literal(A) ::= NUMBER(N). { A = LEAF(NUMBER, N); }
literal(A) ::= string(A).
literal(A) ::= CONSTANT(N). { A = LEAF(CONSTANT, N); }
literal(A) ::= PARAMETER(N). { A = LEAF(PARAMETER, N); }

string(A) ::= STRING(S). { A = string_of(p, S); }
string(A) ::= STRING(S) UESCAPE(W) STRING(E).
    { A = ADD(string_of(p, S), LEAF(WORD, W), string_of(p, E)); }
string(A) ::= INTRODUCER(W) STRING(S). { A = ADD(string_of(p, S), LEAF(WORD, W)); }
string(A) ::= INTRODUCER(W) NUMBER(N). { A = NODE(SYNTAX, W->word, LEAF(NUMBER, N)); }

exprs(A) ::= expr(E). [LOWEST] { A = SEQUENCE(E); }
exprs(A) ::= exprs(A) COMMA expr(E). [LOWEST] { ADD(A, E); }

expr_opt(A) ::= . { A = NULL; }
expr_opt(A) ::= expr(A).

element(A) ::= expr(A).
element(A) ::= star(A).

elements(A) ::= element(E). { A = SEQUENCE(E); }
elements(A) ::= elements(A) COMMA element(E). { ADD(A, E); }

column(A) ::= name(N). { A = LEAF(COLUMN, N); }
column(A) ::= column(C) DOT name(N). { A = member(p, C, N); }

columns(A) ::= column(C). { A = SEQUENCE(C); }
columns(A) ::= columns(A) COMMA column(C). { ADD(A, C); }

// ---- Operators

expr(A) ::= expr(L) OR expr(R). { A = connective(p, NODE_OR, L, R); }
expr(A) ::= expr(L) AND expr(R). { A = connective(p, NODE_AND, L, R); }
expr(A) ::= expr(L) LOOSE_OPERATOR(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) XOR(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) BIT_OR(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) BIT_XOR(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) BIT_AND(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) SHIFT(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) OPERATOR(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) SIGN|ADD(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) STAR|MULTIPLY(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) POWER(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) AT_ZONE(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) NAMED_OPERATOR(O) expr(R). { A = binary(p, L, O->word, R); }
// DuckDB's arrows take all that is to their left: a AND j ->> 'k' is (a AND j) ->> 'k'.
expr(A) ::= expr(L) LOOSE_ARROW(O) expr(R). { A = binary(p, L, O->word, R); }
expr(A) ::= expr(L) LOOSE_TEXT_ARROW(O) expr(R). [OPERATOR] { A = binary(p, L, O->word, R); }
expr(A) ::= PARAMETER(V) ASSIGN_VARIABLE(O) expr(R).
    { A = NODE(UNMODELLED, O->word, LEAF(PARAMETER, V), R); }
expr(A) ::= expr(C) QUESTION expr(T) TERNARY_COLON expr(F).
    { A = NODE(CASE, NULL, NODE(WHEN, NULL, C, T), NODE(ELSE, NULL, F)); }
expr(A) ::= expr(E) INLINE_AS name(N). { A = NAMED(ITEM, N, E); }

expr(A) ::= NOT(O) expr(E). { A = prefixed(p, O->word, E); }
expr(A) ::= SIGN|PREFIX(O) expr(E). [PREFIX] { A = prefixed(p, O->word, E); }
expr(A) ::= LOOSE_SIGN(O) expr(E). { A = prefixed(p, O->word, E); }
expr(A) ::= PREFIX_OPERATOR|NAMED_OPERATOR(O) expr(E). [OPERATOR] { A = prefixed(p, O->word, E); }
expr(A) ::= HIERARCHY(O) expr(E). [PREFIX] { A = NODE(UNMODELLED, O->word, E); }
expr(A) ::= expr(E) FACTORIAL(O). { A = suffixed(p, NODE_SYNTAX, E, O->word, NULL); }
expr(A) ::= expr(E) AT_LOCAL(O). { A = NODE(SYNTAX, O->word, E); }
expr(A) ::= expr(E) OUTER_MARKER(O). { A = NODE(UNMODELLED, O->word, E); }
expr(A) ::= expr(E) COLLATE(O) collation(C). { A = suffixed(p, NODE_SYNTAX, E, O->word, C); }

collation(A) ::= name(N). [LOWEST] { A = SEQUENCE(LEAF(NAME, N)); }
collation(A) ::= name(Q) DOT name(N). { A = SEQUENCE(LEAF(NAME, Q), LEAF(NAME, N)); }
collation(A) ::= STRING(S). { A = string_of(p, S); }
collation(A) ::= PARAMETER(N). { A = LEAF(PARAMETER, N); }

// ---- Predicates

expr(A) ::= expr(L) EQ|COMPARE(O) QUANTIFIER(W) quantified(R).
    { A = comparison(p, L, joined(p, O->word, W->word->text), R); }
expr(A) ::= expr(L) OPERATOR(O) QUANTIFIER(W) quantified(R).
    { A = comparison(p, L, joined(p, O->word, W->word->text), R); }
expr(A) ::= expr(L) NAMED_OPERATOR(O) QUANTIFIER(W) quantified(R).
    { A = comparison(p, L, joined(p, O->word, W->word->text), R); }
expr(A) ::= expr(L) LIKE(O) QUANTIFIER(W) quantified(R).
    { A = comparison(p, L, joined(p, O->word, W->word->text), R); }
expr(A) ::= expr(L) LIKE(O) QUANTIFIER(W) quantified(R) ESCAPE expr(E).
    { A = predicate(p, joined(p, joined(p, O->word, W->word->text), "escape"), L, R, E); }
expr(A) ::= expr(L) EQ|COMPARE(O) expr(R). { A = comparison(p, L, O->word, R); }
expr(A) ::= expr(L) IS_DISTINCT(O) expr(R). { A = comparison(p, L, O->word, R); }
expr(A) ::= expr(L) LIKE(O) expr(R). { A = comparison(p, L, O->word, R); }
expr(A) ::= expr(L) IN(O) expr(R). { A = membership(p, L, O->word, R); }
expr(A) ::= expr(L) LIKE(O) expr(R) ESCAPE expr(E).
    { A = predicate(p, joined(p, O->word, "escape"), L, R, E); }
expr(A) ::= expr(E) IS_TEST(O). { A = predicate(p, O->word, E, NULL, NULL); }
expr(A) ::= expr(E) IS_OF(O) LP type_arguments(T) RP. { A = predicate(p, O->word, E, T, NULL); }
expr(A) ::= expr(E) BETWEEN(O) expr(L) BETWEEN_AND expr(H). { A = predicate(p, O->word, E, L, H); }
expr(A) ::= expr(E) IN_LIST(O) subquery(Q). { A = in_query(p, O, E, Q); }
expr(A) ::= expr(E) IN_LIST(O) LP elements(L) close. { A = in_list(p, O->word, E, L); }
expr(A) ::= expr(E) IN_LIST(O) LP RP. { A = predicate(p, O->word, E, NULL, NULL); }

quantified(A) ::= subquery(A).
quantified(A) ::= LP element(E) RP. { A = E; }
quantified(A) ::= LP element(E) COMMA elements(R) RP. { A = NODE(ROW, NULL, E, R); }

// ---- CASE

expr(A) ::= CASE expr_opt(O) whens(W) else(E) END. { A = NODE(CASE, NULL, O, W, E); }

whens(A) ::= when(W). { A = SEQUENCE(W); }
whens(A) ::= whens(A) when(W). { ADD(A, W); }

when(A) ::= WHEN expr(C) THEN expr(R). { A = NODE(WHEN, NULL, C, R); }

else(A) ::= . { A = NULL; }
else(A) ::= ELSE expr(E). { A = NODE(ELSE, NULL, E); }

// ---- Casts and intervals

expr(A) ::= expr(E) CAST_COLONS(O) type(T). [LOWEST]
    { A = suffixed(p, NODE_CAST, E, O->word, T); }
expr(A) ::= CAST(O) LP expr(E) AS type(T) cast_options(X) RP. { A = NODE(CAST, O->word, E, T, X); }
expr(A) ::= CAST(O) LP expr(E) COMMA exprs(T) RP. { A = NODE(SYNTAX, O->word, E, T); }
expr(A) ::= LITERAL_MARK type(T) string(S). { A = NODE(CAST, NAME("literal"), S, T); }
expr(A) ::= ODBC_LITERAL(W) string(S) RC.
    { A = NODE(CAST, NAME("literal"), S, EMPTY(TYPE, W->word)); }
expr(A) ::= ODBC_FUNCTION(W) expr(E) RC. { A = NODE(SYNTAX, W->word, E); }

cast_options(A) ::= . { A = NULL; }
cast_options(A) ::= cast_options(L) CAST_FLAG(W). { A = EXTEND(L, LEAF(WORD, W)); }
cast_options(A) ::= cast_options(L) CAST_VALUE(W) expr(E). [LOWEST]
    { A = EXTEND(L, LEAF(WORD, W), E); }
cast_options(A) ::= cast_options(L) COLLATE(W) collation(C). [LOWEST]
    { A = EXTEND(L, LEAF(WORD, W), C); }

expr(A) ::= interval(A). [LOWEST]
expr(A) ::= BARE_INTERVAL(W) literal(V). { A = NODE(SYNTAX, W->word, V); }

interval(A) ::= INTERVAL(W) expr(V) units(U). { A = NODE(SYNTAX, W->word, V, U); }
interval(A) ::= interval(A) INTERVAL_PIECE(V) units(U). { ADD(A, leaves_of(p, V), U); }

units(A) ::= unit(A). [LOWEST]
units(A) ::= unit(F) UNIT_TO(W) unit(T). { A = SEQUENCE(F, LEAF(WORD, W), T); }

unit(A) ::= UNIT(U). [LOWEST] { A = LEAF(WORD, U); }
unit(A) ::= UNIT(U) LP type_arguments(P) RP. { A = SEQUENCE(LEAF(WORD, U), P); }

// ---- Parts of values

expr(A) ::= expr(E) DOT name(N). [LOWEST] { A = member(p, E, N); }
expr(A) ::= expr(E) DOT NUMBER(N). { A = NAMED(FIELD, N, E); }
expr(A) ::= expr(E) DOT POSITION(N). { A = qualified_position(p, E, N); }
expr(A) ::= expr(E) PATH_COLON name(N). { A = flagged(NAMED(FIELD, N, E), FLAG_PATH); }
expr(A) ::= expr(E) PATH_COLON LB element(I) RB. { A = subscript(p, E, I); }
expr(A) ::= expr(E) SUBCOLUMN(O) name(N). { A = NODE(SYNTAX, O->word, E, LEAF(NAME, N)); }
expr(A) ::= expr(E) LB element(I) RB. { A = subscript(p, E, I); }
expr(A) ::= expr(E) LB slice(S) RB. { A = sliced(p, E, S); }
expr(A) ::= expr(E) LB RB. { A = NODE(SYNTAX, NAME("[]"), E); }

slice(A) ::= expr(F) COLON(C) expr_opt(T). { A = SEQUENCE(F, LEAF(WORD, C), T); }
slice(A) ::= COLON(C) expr_opt(T). { A = SEQUENCE(LEAF(WORD, C), T); }
slice(A) ::= expr(F) COLON(C) OPEN_END(S). { A = SEQUENCE(F, LEAF(WORD, C), LEAF(WORD, S)); }
slice(A) ::= COLON(C) OPEN_END(S). { A = SEQUENCE(LEAF(WORD, C), LEAF(WORD, S)); }
slice(A) ::= expr(F) TWO_COLONS(C) expr_opt(S). { A = SEQUENCE(F, LEAF(WORD, C), S); }
slice(A) ::= TWO_COLONS(C) expr_opt(S). { A = SEQUENCE(LEAF(WORD, C), S); }
slice(A) ::= slice(A) COLON(C) expr_opt(S). { ADD(A, LEAF(WORD, C), S); }

// ---- Arrays, structs and maps

expr(A) ::= array(E). { A = NODE(ARRAY, NULL, E); }
expr(A) ::= ARRAY(W) array(E). { A = NODE(ARRAY, W->word, E); }
expr(A) ::= CONSTRUCTOR_MARK angle_type(T) array(E). { A = NODE(ARRAY, NULL, T, E); }
expr(A) ::= CONSTRUCTOR_MARK angle_type(T) call_arguments(E). { A = constructed(p, T, E); }
expr(A) ::= CONSTRUCTOR_MARK angle_type(T) string(S). { A = NODE(CAST, NAME("literal"), S, T); }
expr(A) ::= LB expr(E) FOR names(N) FOR_IN expr(L) condition(C) RB.
    { A = comprehension(p, E, N, L, C); }
expr(A) ::= braces(E). { A = struct_of(p, E); }
expr(A) ::= MAP(W) braces(E). { A = NODE(SYNTAX, W->word, E); }
expr(A) ::= LC star(S) RC. { A = NODE(STRUCT, NULL, NODE(ITEM, NULL, S)); }

array(A) ::= LB RB. { A = NULL; }
array(A) ::= LB elements(E) trailing_comma RB. { A = E; }

condition(A) ::= . { A = NULL; }
condition(A) ::= IF expr(E). { A = E; }

braces(A) ::= LC RC. { A = NULL; }
braces(A) ::= LC entries(E) trailing_comma RC. { A = E; }

entries(A) ::= expr(K) COLON expr(V). { A = SEQUENCE(K, V); }
entries(A) ::= entries(A) COMMA expr(K) COLON expr(V). { ADD(A, K, V); }

// ---- Stars

expr(A) ::= expr(E) DOT WHOLE_ROW. { A = qualified_star(p, E); }

star(A) ::= STAR. { A = EMPTY(STAR, NULL); }
star(A) ::= expr(E) DOT STAR. { A = qualified_star(p, E); }
star(A) ::= star(A) star_modifier(M). { ADD(A, M); }

star_modifier(A) ::= column_modifier(A).
star_modifier(A) ::= LIKE|STAR_PATTERN(W) string(S). { A = NODE(PATTERN, W->word, S); }
star_modifier(A) ::= LIKE|STAR_PATTERN(W) string(S) ESCAPE string(E).
    { A = NODE(UNMODELLED, W->word, S, E); }
star_modifier(A) ::= RENAME LP renamings(I) close. { A = NODE(RENAME, NULL, I); }
star_modifier(A) ::= RENAME renaming(I). { A = NODE(RENAME, NULL, I); }
star_modifier(A) ::= EXCLUDE column(C). { A = NODE(EXCLUDE, NULL, C); }
star_modifier(A) ::= BARE_REPLACE replacement(I). { A = NODE(REPLACE, NULL, I); }

// These may also follow ClickHouse's COLUMNS(...).
column_modifier(A) ::= EXCLUDE LP columns(C) close. { A = NODE(EXCLUDE, NULL, C); }
column_modifier(A) ::= EXCLUDE string(S). { A = NODE(UNMODELLED, NAME("except"), S); }
column_modifier(A) ::= EXCLUDE LP string(S) RP. { A = NODE(UNMODELLED, NAME("except"), S); }
column_modifier(A) ::= REPLACE LP replacements(I) close. { A = NODE(REPLACE, NULL, I); }
column_modifier(A) ::= APPLY(W) brackets(B). { A = NODE(UNMODELLED, W->word, B); }
column_modifier(A) ::= APPLY(W) name(N) brackets_opt(B).
    { A = NODE(UNMODELLED, W->word, LEAF(NAME, N), B); }

replacements(A) ::= replacement(I). { A = SEQUENCE(I); }
replacements(A) ::= replacements(A) COMMA replacement(I). { ADD(A, I); }

replacement(A) ::= expr(E) AS name(N). { A = NAMED(ITEM, N, E); }
replacement(A) ::= expr(E) ID(N). { A = NAMED(ITEM, N, E); }

renamings(A) ::= renaming(I). { A = SEQUENCE(I); }
renamings(A) ::= renamings(A) COMMA renaming(I). { ADD(A, I); }

renaming(A) ::= column(C) as_opt name(N). { A = NAMED(ITEM, N, C); }

as_opt ::= .
as_opt ::= AS.
