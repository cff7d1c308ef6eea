// What stands in for code that is not followed: a symbol that changes with the code and with all
// that it may read. Whatever the code may have changed becomes such a symbol too.
#include "template/python/interpreter.h"

// What can change any name of a module.
#define REFLECTION "globals exec setattr"

enum {
    DEEPEST_VALUE = 50,
};

// All that some code can get at.
typedef struct {
    Python *python;
    Summary summary;
    Hash tokens;
    Map seen;
    VECTOR(Container *) containers;
    VECTOR(Keyword) bound; // the names that it may bind, each with the dict that has it
    unsigned depth;
} Reached;

static void reach_code(Reached *reached, Namespace *names, PythonTokens tokens, bool binds);

static bool is_new(Reached *reached, const void *thing) {
    void **slot = map_slot(reached->python->render->arena, &reached->seen, map_key(thing));
    bool first = !*slot;
    *slot = reached;
    return first;
}

static void add_hash(Reached *reached, Hash hash) {
    reached->summary.symbol.hash = hash_pair(reached->summary.symbol.hash, hash);
}

// A string or a field of some settings may be the name of an environment variable.
static void reach_environment(Reached *reached, Text name) {
    Python *python = reached->python;
    char *upper = name.length < 100 ? text_copy(python->render->arena, name) : NULL;
    for (char *at = upper; at && *at; at++) {
        *at = ascii_upper(*at);
    }
    if (upper) {
        add_hash(reached, hash_pair(python->host->digest(python, name),
                                    python->host->digest(python, text_of(upper))));
    }
}

static void reach_value(Reached *reached, Object value) {
    Render *render = reached->python->render;
    if (value.kind == OBJECT_STRING) {
        reach_environment(reached, object_text(value));
    }
    if (value.kind < OBJECT_LIST || !render_spend(render, 1) ||
        !is_new(reached, value.kind == OBJECT_NATIVE ? value.native->data : value.list)) {
        return;
    }
    if (++reached->depth > DEEPEST_VALUE) {
        UNSUPPORTED(reached->python, "a value is nested too deeply");
    }
    const Function *function = object_data(value, &python_function_class);
    const Namespace *names = object_data(value, &python_module_class);
    names = names ? names : object_data(value, &python_class_class);
    if (function) {
        reach_code(reached, function->closure, function->definition->tokens, false);
        reach_value(reached, function->self);
    } else if (names) {
        summary_add(&reached->summary, names->names);
        EACH_ENTRY (entry, names->names) {
            reach_value(reached, entry->value);
        }
    } else if (object_container(value) &&
               !(value.kind == OBJECT_LIST && value.list->kind == LIST_TUPLE)) {
        PUSH(render->arena, reached->containers, object_container(value));
    }
    EACH (const Object, item, object_items(value)) {
        reach_value(reached, *item);
    }
    EACH_ENTRY (entry, value) {
        reach_value(reached, entry->value);
    }
    reached->depth--;
}

static Object reach_name(Reached *reached, Namespace *names, Text name) {
    Object value = namespace_find(names, name);
    summary_add(&reached->summary, value);
    reach_value(reached, value);
    reach_environment(reached, name);
    return value;
}

static void add_bound(Reached *reached, Namespace *names, Text name) {
    Render *render = reached->python->render;
    PUSH(render->arena, reached->bound, (Keyword){intern(render->worker, name), names->names});
}

// Whether an `=` follows on the word's line, outside brackets.
static bool is_assigned(PythonTokens tokens, uint32_t at) {
    while (++at < tokens.count && tokens.items[at].indent < 0) {
        const char *text = tokens.items[at].text.data;
        if (python_is(tokens, at, "=") && text[1] != '=' && !strchr("=!<>", text[-1])) {
            return true;
        }
        at = word_is_among(tokens.items[at].text, "( [ {") ? python_closer(tokens, at) : at;
    }
    return false;
}

// `line` is the first token of the word's logical line, and `open` counts the brackets around it.
static bool may_bind(PythonTokens tokens, uint32_t line, uint32_t at, int open) {
    bool in_target = python_is(tokens, line, "for");
    for (uint32_t before = line; in_target && before < at; before++) {
        in_target = !python_is(tokens, before, "in");
    }
    if (in_target || word_is_among(tokens.items[line].text, "import from del case") ||
        python_is(tokens, at - 1, "as") || python_is(tokens, at - 1, "def") ||
        python_is(tokens, at - 1, "class") ||
        (python_is(tokens, at + 1, ":") && python_is(tokens, at + 2, "="))) {
        return true;
    }
    bool annotates = at > line && python_is(tokens, line + 1, ":") &&
                     !word_is_among(tokens.items[line].text, "else try except finally");
    bool unpacks = word_is_among(tokens.items[line].text, "( [");
    return !annotates && (!open || unpacks) && !python_is(tokens, at + 1, ".") &&
           !python_is(tokens, at + 1, "[") && is_assigned(tokens, at);
}

// Unless it `binds` in `names`, it is the body of a function or a class, with names of its own.
static void reach_code(Reached *reached, Namespace *names, PythonTokens tokens, bool binds) {
    Python *python = reached->python;
    add_hash(reached, names->module->data);
    uint32_t line = 0;
    int open = 0;
    for (uint32_t at = 0; at < tokens.count && render_spend(python->render, 1); at++) {
        const PythonToken *token = &tokens.items[at];
        line = token->indent >= 0 ? at : line;
        open += word_is_among(token->text, "( [ {") - word_is_among(token->text, ") ] }");
        if (python_is_docstring(tokens, at)) {
            continue;
        }
        Hash own = hash_pair(hash_text(token->text), hash_number((uint64_t)token->indent));
        reached->tokens = hash_pair(reached->tokens, own);
        if (python_is(tokens, at, "import")) {
            add_hash(reached, names->module->code);
        }
        for (Text rest = token->value; token->kind == PYTHON_FORMAT && rest.length;) {
            reach_name(reached, names, word_take(&rest));
        }
        if (token->kind == PYTHON_STRING) {
            reach_environment(reached, token->value);
        }
        if (token->kind != PYTHON_WORD || python_is(tokens, at - 1, ".")) {
            continue;
        }
        Object value = reach_name(reached, names, token->text);
        const Namespace *module = object_data(value, &python_module_class);
        if (module && at + 2 < tokens.count && !open && is_assigned(tokens, at)) {
            add_bound(reached, (Namespace *)module, token[2].text);
        }
        // It may be a container, and is no longer the one that it was.
        bool changed = value.kind == OBJECT_UNKNOWN && !python_external(python, value);
        bool global = word_is_among(tokens.items[line].text, "global nonlocal");
        if (changed || global || (binds && may_bind(tokens, line, at, open))) {
            Namespace *owner = names;
            while ((changed || global) && owner->outer && !python_global(owner, token->text).kind) {
                owner = owner->outer;
            }
            add_bound(reached, owner, token->text);
        }
    }
}

// Returns the symbol for all that was reached.
static Object spoil(Reached *reached, const char *label) {
    Render *render = reached->python->render;
    add_hash(reached, reached->tokens);
    reached->summary.symbol = (Symbol){text_of(label), reached->summary.symbol.hash, 0, 0};
    Object unknown = render_symbol(render, reached->summary, 0);
    EACH (Container *, container, reached->containers) {
        (*container)->unsure = render_derive(render, "len", OPERANDS(unknown), GIVES_NUMBER);
        (*container)->loose = true;
    }
    EACH (const Keyword, bound, reached->bound) {
        dict_set(render->arena, bound->value, bound->name->text,
                 render_derive(render, bound->name->text, OPERANDS(unknown), 0));
    }
    return unknown;
}

void note_effect(Python *python, Object what) {
    python->effects = hash_pair(python->effects, object_hash(what));
}

Object unknown_call(Namespace *names, Object callee, const Arguments *arguments) {
    Python *python = names->python;
    const Name *dotted = python_external(python, callee);
    if (!python->importing || name_among(dotted, REFLECTION)) {
        return UNSUPPORTED(python, "it calls %s", dotted ? dotted->text : "what is not known");
    }
    Reached reached = {.python = python, .summary.symbol.hash = names->module->data};
    summary_add(&reached.summary, callee);
    summary_add_arguments(&reached.summary, arguments);
    EACH (const Object, argument, arguments->positional) {
        reach_value(&reached, *argument);
    }
    EACH (const Keyword, keyword, arguments->keywords) {
        reach_value(&reached, keyword->value);
    }
    return spoil(&reached, "python");
}

static bool mentions(PythonTokens tokens, const char *words) {
    EACH (const PythonToken, token, tokens) {
        if (token->text.data[0] >= 'a' && word_is_among(token->text, words)) {
            return true;
        }
    }
    return false;
}

static Object pass_over(Namespace *names, const Py *node, bool is_statement) {
    Python *python = names->python;
    Reached reached = {.python = python};
    bool defines = node->kind == PY_DEF || node->kind == PY_CLASS || node->kind == PY_IMPORT;
    reach_code(&reached, names, node->tokens, !defines);
    if (defines && node->name) {
        add_hash(&reached, node->kind == PY_IMPORT ? names->module->code : hash_number(0));
        add_bound(&reached, names, name_text(node->name));
    }
    if (!defines && mentions(node->tokens, REFLECTION)) {
        reach_value(&reached,
                    object_native(python->render->arena, &python_module_class, names, NONE));
        EACH_ENTRY (entry, names->names) {
            add_bound(&reached, names, object_text(entry->key));
        }
    }
    bool binds = defines || node->kind == PY_FIELD ||
                 (node->kind == PY_ASSIGN && node->first->kind == PY_NAME);
    Object unknown = spoil(&reached, "python");
    // A `with` or a `try` is there for the names that it binds, which hold what it has read.
    if (!binds && is_statement) {
        python->effects = hash_pair(
            python->effects, node->kind == PY_UNREAD ? reached.tokens : object_hash(unknown));
    }
    return unknown;
}

Object python_attempt(Namespace *names, const Py *node, PythonStep *step) {
    Python *python = names->python;
    Render *render = python->render;
    if (!python->importing || render->stop) {
        return render->stop ? UNDEFINED : step(names, node);
    }
    Render before = *render;
    if (!python->decides) {
        render->decisions = (Decisions){0};
        render->decided = 0;
    }
    Object value = step(names, node);
    bool guessed = !python->decides && render->decided;
    // Where the code goes on after it is a matter for the statement around it.
    if (node->kind != PY_DEF && node->kind != PY_CLASS &&
        (guessed || render->stop >= STOP_RAISED) &&
        mentions(node->tokens, "return break continue") && (names->outer || node->kind != PY_FOR)) {
        render->stop = render->stop < STOP_RAISED ? STOP_NONE : render->stop;
        UNSUPPORTED(python, "it is not known where the code goes on");
    } else if (guessed || render->stop >= STOP_RAISED) {
        render->stop = STOP_NONE;
        render->out.length = before.out.length;
        value = pass_over(names, node, step == statement_run);
    }
    if (!python->decides) {
        render->decisions = before.decisions;
        render->decided = before.decided;
        render->equations.count = before.equations.count;
    }
    return value;
}
