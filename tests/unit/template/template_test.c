// The text cases of the evaluator. With the setting `lines`, each line is a template of its own.
#include "support/cases.h"
#include "support/templates.h"

#include <criterion/criterion.h>

static void add_condition(Buffer *answer, const Form *form) {
    EACH (const Decisions, path, form->paths) {
        buffer_add_string(answer, !path->count ? "" : path == form->paths.items ? "if " : "or ");
        EACH (const Decision, decision, *path) {
            buffer_add_string(answer, decision->taken ? "" : "not ");
            symbols_show(answer, object_text(decision->condition));
            buffer_add_string(answer, decision + 1 < path->items + path->count ? ", " : ": ");
        }
    }
}

static void add_forms(Text text, Buffer *answer) {
    Pool *pool = pool_new(1);
    Forms forms = templates_render(pool_worker(pool), text);
    EACH (const Form, form, forms.forms) {
        add_condition(answer, form);
        if (form->stop) {
            Location place = span_locate(form->fault->span);
            buffer_format(answer, "%s at %u:%u: %s",
                          form->stop == STOP_UNSUPPORTED ? "unsupported" : "error", place.line,
                          place.column, form->fault->message);
        } else {
            symbols_show(answer, text_trim(object_text(form->value)));
        }
        buffer_add_char(answer, '\n');
    }
    pool_free(pool);
}

static void run_case(Pool *pool, const TextCase *text_case, Buffer *answer) {
    (void)pool;
    for (const char *rest = text_case->input; *rest;) {
        size_t length = strstr(text_case->settings, "lines") ? strcspn(rest, "\n") : strlen(rest);
        add_forms((Text){rest, length}, answer);
        rest += length + (rest[length] != '\0');
    }
}

Test(templates, cases) {
    cases_run("templates", run_case);
}

static bool mean_the_same(const char *a, const char *b) {
    Pool *pool = pool_new(1);
    Hash hashes[] = {templates_render(pool_worker(pool), text_of(a)).summary.symbol.hash,
                     templates_render(pool_worker(pool), text_of(b)).summary.symbol.hash};
    pool_free(pool);
    return hash_equal(hashes[0], hashes[1]);
}

#define LIST "{% set l = unknown('l') %}"

Test(templates, an_edit_that_some_value_would_show_changes_the_forms) {
    static const char *const pairs[][2] = {
        {"{{ text('a') }}", "{{ text('b') }}"},
        {"{{ text('a') }}", "{{ text('a') | trim }}"},
        {"{{ text('a') | replace('-', '_') }}", "{{ text('a') | replace('-', '') }}"},
        {"{{ 1 if text('a') == 'x' else 2 }}", "{{ 1 if text('a') == 'y' else 2 }}"},
        {"{{ 1 if text('a') == 'x' else 2 }}", "{{ 2 if text('a') == 'x' else 1 }}"},
        {"{{ fail('no') if text('a') == 'x' else 2 }}", "2"},
        {LIST "{{ l | join(', ') }}", LIST "{{ l | join(' + ') }}"},
        {LIST "{{ l | join }}", LIST "{{ l | select('odd') | join }}"},
        {LIST "{{ l | sort | join }}", LIST "{{ l | sort(reverse=true) | join }}"},
        {LIST "{% for x in l %}1{% endfor %}", "{% for x in unknown('m') %}1{% endfor %}"},
        {LIST "{% for x in l if x > 1 %}1{% endfor %}",
         LIST "{% for x in l if x > 2 %}1{% endfor %}"},
        {LIST "{% for x in l %}{{ 1 if loop.index == 5 }}{% endfor %}",
         LIST "{% for x in l %}{{ 2 if loop.index == 5 }}{% endfor %}"},
        {LIST "{% for x in l %}{{ 1 if loop.first and loop.last }}{% endfor %}",
         LIST "{% for x in l %}{{ 2 if loop.first and loop.last }}{% endfor %}"},
        {LIST "{% for x in l %}{% else %}1{% endfor %}",
         LIST "{% for x in l %}{% else %}2{% endfor %}"},
        {LIST "{% set m = [] %}{% for x in l %}{% do m.append(0) %}{% endfor %}{{ 1 if m | length "
              "> 5 }}",
         LIST "{% set m = [] %}{% for x in l %}{% do m.append(0) %}{% endfor %}{{ 2 if m | length "
              "> 5 }}"},
        {LIST "{% set n = namespace(f=0) %}{% for x in l %}{% set n.f = 1 %}{% endfor %}{{ 1 if "
              "not n.f }}",
         LIST "{% set n = namespace(f=0) %}{% for x in l %}{% set n.f = 1 %}{% endfor %}{{ 2 if "
              "not n.f }}"},
        {LIST "{% do l.append('a') %}{{ l | join }}", LIST "{% do l.append('b') %}{{ l | join }}"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        cr_expect_not(mean_the_same(pairs[i][0], pairs[i][1]), "%s", pairs[i][1]);
    }
}

Test(templates, another_way_to_ask_changes_nothing) {
    static const char *const pairs[][2] = {
        {"{{ 1 if text('a') == 'x' else 2 }}", "{{ 2 if 'x' != text('a') else 1 }}"},
        {"{{ 1 if unknown('a') else 2 }}", "{{ 2 if not unknown('a') else 1 }}"},
        {"{{ 1 if text('a') in ['x'] else 2 }}", "{{ 1 if text('a') == 'x' else 2 }}"},
        {"{% if unknown('a') %}{% set x = 1 %}{% endif %}2", "2"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        cr_expect(mean_the_same(pairs[i][0], pairs[i][1]), "%s", pairs[i][1]);
    }
}

Test(templates, output_leads_back_to_the_file) {
    Pool *pool = pool_new(1);
    Worker *worker = pool_worker(pool);
    const char *text = "select\r\n{% for c in 'ab' -%}\n  {{ c }},\n{% endfor %} 1";
    const Form *form = templates_render(worker, text_of(text)).forms.items;
    Source *output = source_new(worker->arena, "case.sql", object_text(form->value));
    output->origin = source_new(worker->arena, "case.sql", text_of(text));
    output->segments.items = form->segments.items;
    output->segments.count = form->segments.count;
    cr_assert_str_eq(output->text.data, "select\na,\nb,\n 1");
    Location b = span_locate((Span){output, 10, 11});
    Location one = span_locate((Span){output, 14, 15});
    cr_expect(b.line == 3 && b.column == 3);
    cr_expect(one.line == 4 && one.column == 14);
    pool_free(pool);
}
