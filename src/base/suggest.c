#include "base/suggest.h"

#include "base/str.h"

enum { LONGEST_WORD = 128, MAX_EDITS = 4, SHORTEST_PART = 4 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

typedef struct {
    size_t cost[LONGEST_WORD + 1];
} Row;

/* Fills row `i` of the table of distances between the words' beginnings, and returns its least entry. */
static size_t fill_row(Row rows[3], size_t i, const char *a, const char *b, size_t b_length) {
    size_t *row = rows[i % 3].cost;
    const size_t *above = rows[(i + 2) % 3].cost;
    const size_t *two_above = rows[(i + 1) % 3].cost;
    size_t best = row[0] = i;
    for (size_t j = 1; j <= b_length; j++) {
        row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            row[j] = least(row[j], two_above[j - 2] + 1);
        best = least(best, row[j]);
    }
    return best;
}

size_t edit_distance(const char *a, const char *b, size_t most) {
    for (; *a && *a == *b; a++)
        b++;
    const size_t a_length = strnlen(a, LONGEST_WORD);
    const size_t b_length = strnlen(b, LONGEST_WORD);
    if (a[a_length] || b[b_length] || a_length > b_length + most || b_length > a_length + most)
        return most + 1;
    Row rows[3];
    for (size_t j = 0; j <= b_length; j++)
        rows[0].cost[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        if (fill_row(rows, i, a, b, b_length) > most)
            return most + 1;
    }
    return least(rows[a_length % 3].cost[b_length], most + 1);
}

bool is_near_miss(const char *word, const char *name) {
    const size_t most = strlen(name) < 6 ? 1 : 2;
    return str_equal_any_case(word, name) || edit_distance(word, name, most) <= most;
}

/* One is the other with something before or after it, as "minimum" and "min". */
static bool extends(const char *longer, const char *shorter) {
    const size_t length = strlen(shorter);
    return length >= SHORTEST_PART - 1 &&
           (str_starts_any_case(longer, shorter) || (length >= SHORTEST_PART && str_ends(longer, shorter)));
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    const char *word = suggestion->word;
    const size_t most = least(MAX_EDITS, (strlen(name) + 2) / 4 + (strlen(name) == 1));
    size_t distance = str_equal_any_case(word, name) ? 0 : edit_distance(word, name, most);
    if (distance > most) {
        if (!extends(word, name) && !extends(name, word))
            return;
        distance = MAX_EDITS + 1;
    }
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *suggest(const char *word, const char *const *names) {
    Suggestion suggestion = {.word = word};
    for (; *names; names++)
        suggestion_offer(&suggestion, *names);
    return suggestion.best;
}

const char *did_you_mean(Arena *arena, const char *name) {
    return name ? arena_format(arena, "; did you mean \"%s\"?", name) : "";
}
