/* Finds the known environment variable that a name seems to misspell. */
#include "training/variable_names.h"

#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"

enum { NAME_SIZE = 56, MIN_LENGTH_FOR_TWO_EDITS = 12 };

static const char NAMES[][NAME_SIZE] = {
#include "training/variable_names.def"
};

static int compare_names(const void *name, const void *row) {
    return strcmp(name, row);
}

/* Libraries name their variables in families, so the list may lack a member: NCCL_ and RCCL_, V2 and V3, MIN and MAX.
 */
static bool is_of_same_family(const char *name, const char *known) {
    static const char pairs[][2][4] = {{"MIN", "MAX"}, {"MAX", "MIN"}, {"FWD", "BWD"}, {"BWD", "FWD"}};
    if (name[0] != known[0] && name[0] && str_starts(name + 1, "CCL_"))
        return name[0] != 'N';
    size_t same = 0;
    while (name[same] && name[same] == known[same])
        same++;
    if (is_digit(name[same]) && is_digit(known[same]))
        return true;
    while (same > 0 && name[same - 1] != '_')
        same--;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (str_starts(name + same, pairs[i][0]) && str_starts(known + same, pairs[i][1]))
            return true;
    }
    return false;
}

const char *variable_meant(const char *name) {
    if (bsearch(name, NAMES, COUNT_OF(NAMES), NAME_SIZE, compare_names))
        return NULL;
    const char *best = NULL;
    const size_t length = strlen(name);
    size_t most = 2;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *known = NAMES[i];
        /* A row is padded with zeros, so one byte shows that its name is too long. */
        if (length + 2 < NAME_SIZE && known[length + 2])
            continue;
        /* A near miss has one of the first two letters; this spares most of the search. */
        if (to_lower(name[0]) != to_lower(known[0]) && name[0] != known[1] &&
            (!name[0] || (name[1] != known[0] && name[1] != known[1])))
            continue;
        const size_t known_length = strlen(known);
        if (known_length == length && str_equal_any_case(name, known))
            return known;
        if (known_length > length + most || length > known_length + most)
            continue;
        const size_t allowed = known_length < MIN_LENGTH_FOR_TWO_EDITS && most > 1 ? 1 : most;
        const size_t distance = edit_distance(name, known, allowed);
        if (distance <= allowed && !is_of_same_family(name, known)) {
            best = known;
            most = distance - 1;
        }
    }
    return best;
}
