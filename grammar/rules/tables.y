// ---- Joins
//
// A flat list of tables, joins and conditions. from_of gives each condition to its join.

joins(A) ::= table(T). { A = SEQUENCE(T); }
joins(A) ::= joins(A) COMMA table(T). { ADD(A, join_of(p, EMPTY(JOIN, NAME(",")), T)); }
joins(A) ::= joins(A) join_operator(J) table(T). { ADD(A, join_of(p, J, T)); }
joins(A) ::= joins(A) APPLY_JOIN(W) table(T).
    { ADD(A, join_of(p, LEAF(JOIN, W), flagged(T, FLAG_LATERAL))); }
joins(A) ::= joins(A) ARRAY_JOIN(W) items(I). [LOWEST]
    { ADD(A, join_of(p, LEAF(JOIN, W), NODE(ITEMS, NULL, I))); }
joins(A) ::= joins(A) LATERAL_VIEW(W) view_function(T). { ADD(A, join_of(p, LEAF(JOIN, W), T)); }
joins(A) ::= joins(A) MATCH_CONDITION LP expr(C) RP. { ADD(A, NODE(MATCH, NULL, C)); }
joins(A) ::= joins(A) join_condition(C). { ADD(A, C); }
joins(A) ::= joins(J) join_condition(C) reshaping(R) alias_opt(N).
    { A = SEQUENCE(NODE(NESTED, NULL, from_of(p, ADD(J, C)), R, N)); }

join_operator(A) ::= JOIN. { A = join_named(p, NULL); }
join_operator(A) ::= join_words(W) JOIN. { A = join_named(p, W); }
join_operator(A) ::= STRAIGHT_JOIN(W). { A = join_named(p, SEQUENCE(LEAF(WORD, W))); }

join_words(A) ::= JOIN_WORD(W). { A = SEQUENCE(LEAF(WORD, W)); }
join_words(A) ::= join_words(A) JOIN_WORD|JOIN_HINT(W). { ADD(A, LEAF(WORD, W)); }

join_condition(A) ::= ON expr(C). { A = NODE(ON, NULL, C); }
join_condition(A) ::= USING LP using_names(N) close. { A = NODE(USING, NULL, N); }
join_condition(A) ::= USING LP using_names(N) close AS name(L).
    { A = NODE(USING, NULL, N, LEAF(ALIAS, L)); }
join_condition(A) ::= BARE_USING names(N). [LOWEST] { A = NODE(USING, NULL, N); }

using_names(A) ::= column(C). { A = SEQUENCE(as_kind(C, NODE_NAME)); }
using_names(A) ::= using_names(A) COMMA column(C). { ADD(A, as_kind(C, NODE_NAME)); }

view_function(A) ::= table_name(T) call_arguments(L) view_alias(N).
    { A = flagged(ADD(table_function(p, T, L), N), FLAG_LATERAL); }

view_alias(A) ::= . { A = NULL; }
view_alias(A) ::= ID(N). { A = LEAF(ALIAS, N); }
view_alias(A) ::= ID(N) as_opt names(C). [LOWEST] { A = NAMED(ALIAS, N, C); }
view_alias(A) ::= AS names(C). [LOWEST] { A = NODE(ALIAS, NULL, C); }

// ---- Tables

table(A) ::= unaliased(A).
table(A) ::= aliased(A).

unaliased(A) ::= source(A).
unaliased(A) ::= LATERAL source(T). { A = flagged(spanning(p, T), FLAG_LATERAL); }
unaliased(A) ::= unaliased(A) table_suffix(S). { add_once(p, A, S); }
unaliased(A) ::= unaliased(A) reshaping(R). { ADD(A, R); }
unaliased(A) ::= aliased(A) reshaping(R). { ADD(A, R); }
unaliased(A) ::= unaliased(A) WITH_ORDINALITY(W). { add_ordinality(p, A, LEAF(ORDINALITY, W)); }

aliased(A) ::= unaliased(A) alias(N). { ADD(A, N); }
aliased(A) ::= ALIAS_MARK alias_name(N) COLON source(T). { A = ADD(T, LEAF(ALIAS, N)); }
aliased(A) ::= aliased(A) table_suffix(S). { add_once(p, A, S); }
aliased(A) ::= aliased(A) element_number(N). { add_ordinality(p, A, N); }
aliased(A) ::= unaliased(A) element_number(N). { add_ordinality(p, A, N); }

element_number(A) ::= WITH_OFFSET(W). { A = LEAF(ORDINALITY, W); }
element_number(A) ::= WITH_OFFSET(W) AS name(N). { A = NODE(ORDINALITY, W->word, LEAF(NAME, N)); }
element_number(A) ::= WITH_OFFSET(W) ID(N). { A = NODE(ORDINALITY, W->word, LEAF(NAME, N)); }
element_number(A) ::= AT_INDEX(W) name(N). { A = NODE(ORDINALITY, W->word, LEAF(NAME, N)); }

source(A) ::= table_name(A).
source(A) ::= table_name(A) DESCENDANTS.
source(A) ::= leading_dots table_name(T). { A = spanning(p, T); }
source(A) ::= ONLY(W) table_name(T). { A = ADD(T, LEAF(OPTION, W)); }
source(A) ::= ONLY(W) LP table_name(T) RP. { A = ADD(T, LEAF(OPTION, W)); }
source(A) ::= SOURCE_PREFIX(W) source(T).
    { A = ADD(T, name_is(W->word, "stream") ? LEAF(OPTION, W) : LEAF(UNMODELLED, W)); }
source(A) ::= table_name(T) call_arguments(L). { A = table_function(p, T, L); }
source(A) ::= table_name(T) call_arguments(L) WITH_COLUMNS LP output_list(C) RP.
    { A = ADD(table_function(p, T, L), NODE(LIST, NULL, C)); }
source(A) ::= CALL_PHRASE(W) call_arguments(L). { A = NODE(FUNCTION, NULL, NAMED(CALL, W, L)); }
source(A) ::= table_name(T) LB expr(I) RB path_steps(S). { A = path_function(p, T, I, S); }
source(A) ::= STRING(S). { A = file_table(p, S); }
source(A) ::= STRING(S) brackets(B). { A = ADD(file_table(p, S), NODE(OPTION, NAME("with"), B)); }
source(A) ::= STAGE(S) brackets_opt(B).
    { A = ADD(flagged(LEAF(TABLE, S), FLAG_FILE), B ? NODE(OPTION, NAME("with"), B) : NULL); }
source(A) ::= subquery(Q). { A = NODE(DERIVED, NULL, Q); }
source(A) ::= WRITE_LP write(W) RP.
    { A = NODE(FUNCTION, NULL, NODE(CALL, NAME("output"), NODE(UNMODELLED, NAME("output"), W))); }
source(A) ::= table_name(T) call_arguments(L) WITH_TABLE(W) table_name(S).
    { A = ADD(table_function(p, T, L), NODE(UNMODELLED, W->word, S)); }
source(A) ::= LP joins(J) RP. { A = nested(p, from_of(p, J)); }
source(A) ::= ODBC_JOIN joins(J) RC. { A = nested(p, from_of(p, J)); }
source(A) ::= TABLE_VALUES exprs(R). [LOWEST]
    { A = NODE(DERIVED, NULL, NODE(QUERY, NULL, values_of(p, R))); }
source(A) ::= ROWS_FROM LP row_sources(C) RP. { A = NODE(FUNCTION, NULL, C); }
source(A) ::= OPAQUE_SOURCE(W) brackets(B).
    { A = NODE(FUNCTION, NULL, NODE(CALL, W->word, NODE(UNMODELLED, W->word, B))); }
source(A) ::= SEMANTIC_VIEW(W) LP table_name(T) semantic_parts(S) RP.
    { A = NODE(FUNCTION, NULL, NODE(CALL, W->word, T, S)); }

leading_dots ::= DOT.
leading_dots ::= leading_dots DOT.

semantic_parts(A) ::= . { A = NULL; }
semantic_parts(A) ::= semantic_parts(L) SEMANTIC_PART|WHERE(W) items(I).
    { A = EXTEND(L, NODE(UNMODELLED, W->word, I)); }

path_steps(A) ::= . { A = NULL; }
path_steps(A) ::= path_steps(L) DOT name(N). { A = EXTEND(L, LEAF(NAME, N)); }
path_steps(A) ::= path_steps(L) LB expr(I) RB. { A = EXTEND(L, I); }

row_sources(A) ::= row_source(C). { A = SEQUENCE(C); }
row_sources(A) ::= row_sources(A) COMMA row_source(C). { ADD(A, C); }

row_source(A) ::= table_name(T) call_arguments(L). { A = table_call(p, T, L); }
row_source(A) ::= table_name(T) call_arguments(L) alias(C).
    { A = SEQUENCE(table_call(p, T, L), as_kind(C, NODE_LIST)); }

%token_class table_part ID|LABEL|PARAMETER|GLUED_NAME.

table_name(A) ::= table_part(N). { A = table_named(p, NULL, N); }
table_name(A) ::= table_name(Q) DOT table_part(N). { A = table_named(p, Q, N); }
table_name(A) ::= table_name(Q) DOT NUMBER|WILDCARD(N). { A = table_named(p, Q, N); }
table_name(A) ::= table_name(Q) DOT DOT table_part(N).
    { A = table_named(p, table_named(p, Q, NULL), N); }

alias_opt(A) ::= . { A = NULL; }
alias_opt(A) ::= alias(A).

alias(A) ::= ID(N) alias_columns(C). { A = NAMED(ALIAS, N, C); }
alias(A) ::= AS alias_name(N) alias_columns(C). { A = NAMED(ALIAS, N, C); }
alias(A) ::= AS LP alias_list(C) RP. { A = NODE(ALIAS, NULL, C); }

alias_columns(A) ::= . [LOWEST] { A = NULL; }
alias_columns(A) ::= LP alias_list(C) close. { A = C; }

alias_list(A) ::= alias_column(C). { A = SEQUENCE(C); }
alias_list(A) ::= alias_list(A) COMMA alias_column(C). { ADD(A, C); }

alias_column(A) ::= alias_name(N). { A = LEAF(NAME, N); }
alias_column(A) ::= alias_name(N) type(T). { A = NAMED(DEFINITION, N, T); }

// ---- What may follow a table

table_suffix(A) ::= SAMPLE sample(S). { A = spanning(p, S); }
table_suffix(A) ::= TABLE_FLAG(W). { A = LEAF(OPTION, W); }
table_suffix(A) ::= TABLE_GROUP(W) brackets(B). { A = NODE(OPTION, W->word, B); }
table_suffix(A) ::= HINT_BRACKETS(B). { A = NODE(OPTION, NAME("with"), leaves_of(p, B)); }
table_suffix(A) ::= TRAVEL_CALL(W) call_arguments(L). { A = NODE(OPTION, W->word, L); }
table_suffix(A) ::= TRAVEL(W) expr(E). [LOWEST] { A = NODE(OPTION, W->word, E); }
table_suffix(A) ::= TRAVEL(W) expr(F) TO expr(T). [LOWEST] { A = NODE(OPTION, W->word, F, T); }
table_suffix(A) ::= TRAVEL_VERSION(V). { A = NODE(OPTION, NAME("version"), LEAF(WORD, V)); }
table_suffix(A) ::= WATERMARK(W) expr(E) DELAY_OF expr(D). [LOWEST]
    { A = NODE(UNMODELLED, W->word, E, D); }

sample(A) ::= sample_size(S) seed(R). { A = sample_of(p, S, R); }
sample(A) ::= bare_amount(N) LP name(M) COMMA NUMBER(R) RP.
    { A = sample_of(p, SEQUENCE(N, folded_word(p, M)), LEAF(NUMBER, R)); }

sample_size(A) ::= LP amount(N) RP. { A = N; }
sample_size(A) ::= name(M) LP amount(N) RP. { A = SEQUENCE(folded_word(p, M), N); }
sample_size(A) ::= bare_amount(A). [LOWEST]
sample_size(A) ::= bare_amount(N) LP name(M) RP. { A = SEQUENCE(N, folded_word(p, M)); }
sample_size(A) ::= bare_amount(N) SAMPLE_OFFSET(W) bare_amount(O).
    { A = SEQUENCE(N, LEAF(WORD, W), O); }

amount(A) ::= exprs(N) sample_unit(U). { A = SEQUENCE(N, U); }
amount(A) ::= BUCKET(W) NUMBER(N) OUT_OF NUMBER(M).
    { A = SEQUENCE(LEAF(WORD, W), LEAF(NUMBER, N), LEAF(NUMBER, M)); }
amount(A) ::= BUCKET(W) NUMBER(N) OUT_OF NUMBER(M) ON expr(E).
    { A = SEQUENCE(LEAF(WORD, W), LEAF(NUMBER, N), LEAF(NUMBER, M), E); }

bare_amount(A) ::= NUMBER(N) sample_unit(U). { A = SEQUENCE(LEAF(NUMBER, N), U); }
bare_amount(A) ::= PARAMETER(N) sample_unit(U). { A = SEQUENCE(LEAF(PARAMETER, N), U); }
bare_amount(A) ::= NUMBER(N) FRACTION(O) NUMBER(D).
    { A = binary(p, LEAF(NUMBER, N), O->word, LEAF(NUMBER, D)); }

sample_unit(A) ::= . { A = NULL; }
sample_unit(A) ::= PERCENT|ROWS(W). { A = LEAF(WORD, W); }

seed(A) ::= . { A = NULL; }
seed(A) ::= SEED LP expr(E) RP. { A = E; }
