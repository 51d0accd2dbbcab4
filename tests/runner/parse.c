/* From a file of cases to their steps. */
#include <stdlib.h>

#include "base/path.h"
#include "runner/runner.h"

typedef struct {
    const char *name, *text;
} Variable;

const char *cut_at(Arena *arena, const char **rest, const char *separator) {
    const char *start = *rest, *found = strstr(start, separator);
    const size_t size = found ? (size_t)(found - start) : strlen(start);
    *rest += size + (found ? strlen(separator) : 0);
    return arena_copy(arena, start, size);
}

const char *replace_all(Arena *arena, const char *text, const char *old, const char *new) {
    if (!strstr(text, old))
        return text;
    Text out = text_new(arena);
    while (strstr(text, old))
        text_printf(&out, "%s%s", cut_at(arena, &text, old), new);
    text_add(&out, text);
    return text_string(&out);
}

static void add_repeats(Text *out, const char *unit, unsigned long count) {
    const size_t size = strlen(unit);
    const char *counter = strstr(unit, "%d");
    for (unsigned long i = 1; i <= count; i++) {
        if (counter)
            text_printf(out, "%.*s%lu%s", (int)(counter - unit), unit, i, counter + 2);
        else
            text_add_bytes(out, unit, size);
    }
}

const char *expand_repeats(Arena *arena, const char *text) {
    Text out = text_new(arena);
    for (const char *open; (open = strstr(text, "<<")) && is_digit(open[2]);) {
        text_add(&out, cut_at(arena, &text, "<<"));
        const unsigned long count = strtoul(cut_at(arena, &text, "*"), NULL, 10);
        add_repeats(&out, cut_at(arena, &text, ">>"), count);
    }
    text_add(&out, text);
    return text_string(&out);
}

Role role_named(const char *word) {
    return str_equal(word, "thresholds") ? THRESHOLDS : str_equal(word, "cluster") ? CLUSTER : CONFIG;
}

static Step parse_step(Arena *arena, const char *where, const char *line) {
    const char *verb = cut_at(arena, &line, " ");
    const Role role = role_named(verb);
    if (role != CONFIG)
        verb = cut_at(arena, &line, " ");
    return (Step){where, role, verb, line};
}

static Case with_steps(Arena *arena, Case spec, const Step *steps, size_t count, const char *each) {
    for (size_t i = 0; i < count; i++) {
        Step step = steps[i];
        step.rest = each ? replace_all(arena, step.rest, "$EACH", each) : step.rest;
        ARENA_PUSH(arena, spec.steps, spec.count, step);
    }
    return spec;
}

static void add_variants(Arena *arena, const Case *shared, const Case *own, Case **cases, size_t *count) {
    const size_t skip = own->count > 0 && str_equal(own->steps[0].verb, "each");
    const char *choices = skip ? own->steps[0].rest : "";
    do {
        const char *each = skip ? cut_at(arena, &choices, " | ") : NULL;
        Case spec = {.title = each ? str_concat(arena, own->title, ": ", each) : own->title};
        spec = with_steps(arena, spec, shared->steps, shared->count, NULL);
        spec.shared_count = shared->count;
        if (own->count > 0)
            spec = with_steps(arena, spec, own->steps + skip, own->count - skip, each);
        ARENA_PUSH(arena, *cases, *count, spec);
    } while (choices[0]);
}

void read_cases(Arena *arena, const char *path, Case **cases, size_t *count) {
    char *text = arena_string(arena, read_file(arena, path).bytes);
    Variable *variables = NULL;
    size_t variable_count = 0, number = 0;
    Case shared = {0}, own = {0};
    for (const char *line; (line = str_split(&text, '\n'));) {
        const char *where = arena_format(arena, "%s:%zu", path_name(path), ++number);
        line = str_trimmed(arena, line);
        for (size_t i = variable_count; i-- > 0 && !str_starts(line, "let ");)
            line = replace_all(arena, line, variables[i].name, variables[i].text);
        if (!line[0] || line[0] == '#')
            continue;
        Step step = parse_step(arena, where, line);
        if (str_equal(step.verb, "let")) {
            const char *name = str_concat(arena, "$", cut_at(arena, &step.rest, " "), "");
            ARENA_PUSH(arena, variables, variable_count, ((Variable){name, step.rest}));
        } else if (str_equal(step.verb, "case")) {
            if (own.title)
                add_variants(arena, &shared, &own, cases, count);
            own = (Case){.title = str_concat(arena, where, " ", step.rest)};
        } else {
            Case *current = own.title ? &own : &shared;
            ARENA_PUSH(arena, current->steps, current->count, step);
        }
    }
    if (own.title)
        add_variants(arena, &shared, &own, cases, count);
}
