// Python's module `re`, by PCRE2, whose patterns are the same but for rare corners.
#include "template/builtins.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MOST_BACKTRACKING = 100 * 1000,
    // Python's numbers for its flags.
    IGNORE_CASE = 2,
    MULTILINE = 8,
    DOT_ALL = 16,
    VERBOSE = 64,
    ASCII = 256,
};

Object regex_flag(const Name *name) {
    int flag = name_among(name, "i ignorecase")  ? IGNORE_CASE
               : name_among(name, "m multiline") ? MULTILINE
               : name_among(name, "s dotall")    ? DOT_ALL
               : name_among(name, "x verbose")   ? VERBOSE
               : name_among(name, "a ascii")     ? ASCII
                                                 : 0;
    return flag ? object_integer(flag) : (Object){.missing = name};
}

// The library allocates in the render's arena, so nothing is freed.
static void *take(size_t size, void *arena) {
    return arena_take(arena, size);
}

static void keep(void *memory, void *arena) {
    (void)memory;
    (void)arena;
}

typedef struct {
    Render *render;
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *data;
    Text subject;
    size_t at;
    bool was_empty; // the last match
    uint32_t groups;
} Search;

typedef struct {
    const pcre2_code *code;
    Text subject;
    uint32_t groups;
    const PCRE2_SIZE *bounds;
} Match;

// The subject is at `index` among the arguments, and the flags come last.
static bool search_start(Call *call, unsigned index, Object flags, Search *search) {
    Render *render = call->render;
    if (call->at[0].kind != OBJECT_STRING || call->at[index].kind != OBJECT_STRING) {
        call_expected(call, "strings", call->at[call->at[0].kind == OBJECT_STRING ? index : 0]);
        return false;
    }
    int64_t set = flags.kind == OBJECT_INTEGER ? flags.integer : 0;
    uint32_t options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (set & ASCII ? 0 : PCRE2_UCP) |
                       (set & IGNORE_CASE ? PCRE2_CASELESS : 0) |
                       (set & MULTILINE ? PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX : 0) |
                       (set & DOT_ALL ? PCRE2_DOTALL : 0) | (set & VERBOSE ? PCRE2_EXTENDED : 0);
    pcre2_general_context *memory = pcre2_general_context_create(take, keep, render->arena);
    int error = 0;
    PCRE2_SIZE offset = 0;
    *search = (Search){.render = render, .subject = object_text(call->at[index])};
    search->code = pcre2_compile((PCRE2_SPTR)call->at[0].data, call->at[0].length, options, &error,
                                 &offset, pcre2_compile_context_create(memory));
    if (!search->code) {
        render_fail(render, STOP_UNSUPPORTED, "the regular expression is not understood");
        return false;
    }
    search->limits = pcre2_match_context_create(memory);
    pcre2_set_match_limit(search->limits, MOST_BACKTRACKING);
    pcre2_set_heap_limit(search->limits, 4 << 10);
    search->data = pcre2_match_data_create_from_pattern(search->code, memory);
    search->groups = pcre2_get_ovector_count(search->data) - 1;
    return render_spend(render, 100 + search->subject.length);
}

// NULL if there is no further match.
static const Match *search_next(Search *search, uint32_t options) {
    Render *render = search->render;
    options |=
        (search->was_empty ? PCRE2_NOTEMPTY_ATSTART : 0) | (search->at ? PCRE2_NO_UTF_CHECK : 0);
    int found =
        !render_spend(render, 20)
            ? PCRE2_ERROR_NOMATCH
            : pcre2_match(search->code, (PCRE2_SPTR)search->subject.data, search->subject.length,
                          search->at, options, search->data, search->limits);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(search->data);
    if (found < PCRE2_ERROR_NOMATCH ||
        (found > 0 && (bounds[0] < search->at || bounds[1] < bounds[0]))) {
        render_fail(render, STOP_UNSUPPORTED,
                    "the regular expression takes too long, or is not understood");
    }
    if (found < 0 || render->stop) {
        return NULL;
    }
    search->at = bounds[1];
    search->was_empty = bounds[0] == bounds[1];
    Match match = {search->code, search->subject, search->groups,
                   arena_copy(render->arena, bounds, 2 * sizeof *bounds * (search->groups + 1))};
    return arena_copy(render->arena, &match, sizeof match);
}

// ---- Matches

static int64_t group_number(Render *render, const Match *match, Object group) {
    int64_t number =
        group.kind == OBJECT_STRING
            ? pcre2_substring_number_from_name(
                  match->code, (PCRE2_SPTR)text_copy(render->arena, object_text(group)))
        : group.kind == OBJECT_INTEGER ? group.integer
                                       : 0;
    if (number < 0 || number > match->groups) {
        render_fail(render, STOP_ERROR, "the regular expression has no such group");
        return 0;
    }
    return number;
}

static Object group_text(const Match *match, int64_t number, Object otherwise) {
    const PCRE2_SIZE *bounds = match->bounds + 2 * number;
    return bounds[0] == PCRE2_UNSET
               ? otherwise
               : object_string((Text){match->subject.data + bounds[0], bounds[1] - bounds[0]});
}

static Object all_groups(Render *render, const Match *match, Object otherwise) {
    Object groups = render_list(render, LIST_TUPLE);
    for (uint32_t i = 1; i <= match->groups; i++) {
        PUSH(render->arena, groups.list->items, group_text(match, i, otherwise));
    }
    return groups;
}

static Object match_group(Call *call) {
    const Match *match = call->self.native->data;
    return group_text(match, group_number(call->render, match, call->at[0]), NONE);
}

static Object match_groups(Call *call) {
    return all_groups(call->render, call->self.native->data, call->given ? call->at[0] : NONE);
}

static Object match_bound(Call *call) {
    const Match *match = call->self.native->data;
    PCRE2_SIZE offset =
        match->bounds[2 * group_number(call->render, match, call->at[0]) + (call->name[0] == 'e')];
    return object_integer(
        offset == PCRE2_UNSET ? -1 : (int64_t)text_characters((Text){match->subject.data, offset}));
}

static Object match_contents(Render *render, Object self) {
    const Match *match = self.native->data;
    Object groups = render_dict(render);
    for (uint32_t i = 0; i <= match->groups; i++) {
        dict_put(render->arena, groups, object_integer(i), group_text(match, i, NONE));
    }
    return groups;
}

static Object match_attribute(Render *render, Object self, const Name *name) {
    return render_derive(render, name->text, OPERANDS(self), 0);
}

static const Builtin match_methods[] = {
    {"group", "group", match_group, 0},
    {"groups", "default", match_groups, 0},
    {"start", "group", match_bound, GIVES_NUMBER},
    {"end", "group", match_bound, GIVES_NUMBER},
    {0},
};

static const Class match_class = {"Match", match_methods, match_attribute, NULL, match_contents};

static Object match_object(const Call *call, const Match *match) {
    Render *render = call->render;
    Object identity = render_pair(render, object_string(match->subject),
                                  object_integer((int64_t)match->bounds[0]));
    return object_native(render->arena, &match_class, match,
                         render_pair(render, call->at[0], identity));
}

// ---- Functions

static Object regex_match(Call *call) {
    Search search;
    uint32_t options =
        call->name[0] == 's' ? 0 : PCRE2_ANCHORED | (call->name[0] == 'f' ? PCRE2_ENDANCHORED : 0);
    const Match *match =
        search_start(call, 1, call->at[2], &search) ? search_next(&search, options) : NULL;
    return match ? match_object(call, match) : NONE;
}

static Object regex_find_all(Call *call) {
    Render *render = call->render;
    bool as_matches = !strcmp(call->name, "finditer");
    Object found = render_list(render, as_matches ? LIST_GENERATOR : LIST_LIST);
    Search search;
    bool started = search_start(call, 1, call->at[2], &search);
    for (const Match *match; started && (match = search_next(&search, 0));) {
        Object item = as_matches          ? match_object(call, match)
                      : match->groups > 1 ? all_groups(render, match, object_word(""))
                                          : group_text(match, match->groups, object_word(""));
        PUSH(render->arena, found.list->items, item);
    }
    return found;
}

static void add_replacement(Render *render, const Match *match, Text rest) {
    static const char letters[] = "\\nrtfv";
    for (const char *slash;
         (slash = memchr(rest.data, '\\', rest.length)) && slash + 1 < rest.data + rest.length;) {
        render_add(render, (Text){rest.data, (size_t)(slash - rest.data)});
        rest = (Text){slash + 1, rest.length - (size_t)(slash + 1 - rest.data)};
        const char *close =
            text_starts_with(rest, "g<") ? memchr(rest.data, '>', rest.length) : NULL;
        const char *letter = *rest.data ? strchr(letters, *rest.data) : NULL;
        size_t length = close ? (size_t)(close + 1 - rest.data)
                              : 1U + (ascii_is_digit(*rest.data) && rest.length > 1 &&
                                      ascii_is_digit(rest.data[1]));
        if (close || ascii_is_digit(*rest.data)) {
            Text name = close ? (Text){rest.data + 2, length - 3} : (Text){rest.data, length};
            Object number = number_read_integer(render->arena, name, 10);
            render_print(
                render,
                group_text(match,
                           group_number(render, match, number.kind ? number : object_string(name)),
                           UNDEFINED));
        } else {
            render_add(render,
                       letter ? (Text){&"\\\n\r\t\f\v"[letter - letters], 1} : (Text){slash, 2});
        }
        rest = (Text){rest.data + length, rest.length - length};
    }
    render_add(render, rest);
}

static Object regex_substitute(Call *call) {
    Render *render = call->render;
    Search search;
    if (call->at[1].kind != OBJECT_STRING) {
        return render_fail(render, STOP_UNSUPPORTED, "re.sub is not given a string to put in");
    }
    if (!search_start(call, 2, call->at[4], &search)) {
        return UNDEFINED;
    }
    size_t start = render->out.length;
    size_t done = 0;
    int64_t left = call->at[3].kind == OBJECT_INTEGER && call->at[3].integer > 0
                       ? call->at[3].integer
                       : INT64_MAX;
    for (const Match *match; left-- && (match = search_next(&search, 0)); done = match->bounds[1]) {
        render_add(render, (Text){search.subject.data + done, match->bounds[0] - done});
        add_replacement(render, match, object_text(call->at[1]));
    }
    render_add(render, (Text){search.subject.data + done, search.subject.length - done});
    return render_take(render, start);
}

static Object regex_split(Call *call) {
    Render *render = call->render;
    Search search;
    if (!search_start(call, 1, call->at[3], &search)) {
        return UNDEFINED;
    }
    Object parts = render_list(render, LIST_LIST);
    size_t done = 0;
    int64_t left = call->at[2].kind == OBJECT_INTEGER && call->at[2].integer > 0
                       ? call->at[2].integer
                       : INT64_MAX;
    for (const Match *match; left-- && (match = search_next(&search, 0)); done = match->bounds[1]) {
        render_append(render, parts,
                      object_string((Text){search.subject.data + done, match->bounds[0] - done}));
        render_extend(render, parts, all_groups(render, match, NONE));
    }
    render_append(render, parts,
                  object_string((Text){search.subject.data + done, search.subject.length - done}));
    return parts;
}

static Object regex_escape(Call *call) {
    size_t start = call->render->out.length;
    Text text = object_text(call->at[0]);
    for (size_t at = 0; at < text.length; at++) {
        render_add(
            call->render,
            (Text){"\\", text.data[at] && strchr("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text.data[at])});
        render_add(call->render, (Text){text.data + at, 1});
    }
    return render_take(call->render, start);
}

// A compiled pattern is the pattern and its flags, and its methods are the module's functions.
static Object call_with_pattern(Render *render, Object self, const Arguments *arguments) {
    Objects compiled = object_items(self.native->identity);
    Arguments all = *arguments;
    all.positional = (Objects){0};
    all.keywords.capacity = 0;
    PUSH(render->arena, all.positional, compiled.items[0]);
    EACH (const Object, argument, arguments->positional) {
        PUSH(render->arena, all.positional, *argument);
    }
    PUSH(render->arena, all.keywords,
         (Keyword){intern_string(render->worker, "flags"), compiled.items[1]});
    return builtin_call(render, self.native->data, UNDEFINED, &all);
}

static Object pattern_attribute(Render *render, Object self, const Name *name) {
    static const Class method = {.name = "builtin_function_or_method", .call = call_with_pattern};
    const Builtin *function = builtin_named(regex_functions, name_text(name));
    return function ? object_native(render->arena, &method, function, self.native->identity)
                    : match_attribute(render, self, name);
}

static Object regex_compile(Call *call) {
    static const Class pattern = {.name = "Pattern", .attribute = pattern_attribute};
    return object_native(call->render->arena, &pattern, NULL,
                         render_pair(call->render, call->at[0], call->at[1]));
}

const Builtin regex_functions[] = {
    {"sub", "pattern repl string count flags", regex_substitute, GIVES_TEXT},
    {"match", "pattern string flags", regex_match, 0},
    {"search", "pattern string flags", regex_match, 0},
    {"fullmatch", "pattern string flags", regex_match, 0},
    {"findall", "pattern string flags", regex_find_all, 0},
    {"finditer", "pattern string flags", regex_find_all, 0},
    {"split", "pattern string maxsplit flags", regex_split, 0},
    {"escape", "pattern", regex_escape, GIVES_TEXT},
    {"compile", "pattern flags", regex_compile, 0},
    {"subn", "*", call_unmodelled, 0},
    {0},
};
