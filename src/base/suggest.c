#include "base/suggest.h"

#include "base/str.h"

enum { LONGEST_WORD = 128, MAX_EDITS = 4, SHORTEST_PART = 4 };

static size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

typedef struct {
    size_t cost[LONGEST_WORD + 2];
} DistanceRow;

/* Fills row `i` of the table of distances between the words' beginnings, and returns its smallest entry. Entries more
 * than `max` from the diagonal are greater than `max`, so they are left out. */
static size_t fill_row(DistanceRow rows[3], size_t i, const char *a, const char *b, size_t b_length, size_t max) {
    size_t *row = rows[i % 3].cost;
    const size_t *above = rows[(i + 2) % 3].cost;
    const size_t *two_above = rows[(i + 1) % 3].cost;
    const size_t first = i > max ? i - max : 1, last = min_size(i + max, b_length);
    size_t best = row[first - 1] = min_size(i, max + 1);
    for (size_t j = first; j <= last; j++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each row is filled one past its band */
        row[j] = min_size(min_size(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            row[j] = min_size(row[j], two_above[j - 2] + 1);
        best = min_size(best, row[j]);
    }
    row[last + 1] = max + 1;
    return best;
}

size_t edit_distance(const char *a, const char *b, size_t max) {
    for (; *a && *a == *b; a++)
        b++;
    const size_t a_length = strnlen(a, LONGEST_WORD);
    const size_t b_length = strnlen(b, LONGEST_WORD);
    if (a[a_length] || b[b_length] || a_length > b_length + max || b_length > a_length + max)
        return max + 1;
    DistanceRow rows[3];
    for (size_t j = 0; j <= min_size(b_length, max + 1); j++)
        rows[0].cost[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        if (fill_row(rows, i, a, b, b_length, max) > max)
            return max + 1;
    }
    return min_size(rows[a_length % 3].cost[b_length], max + 1);
}

bool is_near_miss(const char *word, const char *name) {
    const size_t max = strlen(name) < 6 ? 1 : 2;
    return str_equal_any_case(word, name) || edit_distance(word, name, max) <= max;
}

/* Whether one word is the other with something before or after it, as "minimum" and "min". */
static bool extends(const char *longer, const char *shorter) {
    const size_t length = strlen(shorter);
    return length >= SHORTEST_PART - 1 &&
           (str_starts_any_case(longer, shorter) || (length >= SHORTEST_PART && str_ends(longer, shorter)));
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    const char *word = suggestion->word;
    const size_t max = min_size(MAX_EDITS, (strlen(name) + 2) / 4 + (strlen(name) == 1));
    size_t distance = str_equal_any_case(word, name) ? 0 : edit_distance(word, name, max);
    if (distance > max) {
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

/* Telling a typo from another name that only looks like it */

#define SEPARATORS "_-. "

/* The shorter a word, the likelier that a small change makes another word of it. */
enum { SHORTEST_WORD = 3, SHORTEST_FOR_ANY_LETTER = 4, SHORTEST_FOR_FIRST_LETTER = 5, SHORTEST_FOR_TWO_EDITS = 8 };
enum { MAX_WORD_BYTES = 40 };

/* Units, and words of this field that lie one letter from another. Whoever wrote one of them meant it. */
static const char REAL_WORDS[] =
    " abort about adam adamw add adding addr all amd an and any arg at atol attn attr axes axis bad bare base bash"
    " basis batch best bias bin bind bit black block box byte cache call case cast cat catching cell char chart chat"
    " ci cli clip clock code cold comm const copy core cost count cp cpu data date day decay decide delay dev dim dir"
    " disk dist do dp drop dump eight en encode end engram env eos ep eps eval even event expect expert export fact"
    " fail fall fast ffn file fill find first fix flag flat flop fn fold form formal four free from full gain gap gate"
    " gb gbit gbps gemm gflop gib gid gmm gpu grad grid hard hash head heap height held high hold home hook host hour"
    " id idle if in indexer indexes infer info init inner int inter internal interval intra item iter job kb keep key"
    " kib kind label lag last late later layer lead leading leaf left less level lib limit line link list lite live lm"
    " load local lock log logic login logit long longer look loop lose loss lost low main map mark mask master match"
    " math max mb mbit mbps mean mem mesh meta mflop mib mid min mix mla mlp mlpwi mlpwo mod modal mode model module"
    " moe more most mount move ms msec mtp name native near net new next ngpu ngram nic nnode no node none nope norm"
    " not note now ns nsec null num off old older on once one opt optimize optimizer ordinal out pack pad page pair"
    " parse part pass past patch path pct peak peer per pflop pid pipe plan pod pool port post pp pre pro prob proc"
    " profile profiler proj qk qkv rack ram range rank rate ratio raw read real ref refuse remap remat rest reuse role"
    " room root rope router row rtol rule run safe same save scale scan schedule scheduler scope score sec see seed"
    " seen send sent sep seq serve server set sft shape shard share shared shift ship shm short show side sign simple"
    " site size skip slack slash slice slicing sliding slip slope slot slow soft sort source space span spec speed"
    " splice split src stack stage star start stat state std step stop store stream string sum swap sync tag task temp"
    " term test text tflop tib tile time timer timing tip title tmp to tok token tokenize tokenizer tol tool top topk"
    " total tp trace track trailing train trained trainer tree true try tune type typo uid unit up us use usec used"
    " user val valid value var wait warm warn warp weight white wide width word work worker world wrap writer ";

typedef struct {
    char text[MAX_WORD_BYTES + 1]; /* in lower case */
    size_t length;
} Word;

/* False if the word is too long to hold. */
static bool take_word(const char **rest, Word *word) {
    *word = (Word){.length = strcspn(*rest, SEPARATORS)};
    for (size_t i = 0; i < word->length && i < MAX_WORD_BYTES; i++)
        word->text[i] = to_lower((*rest)[i]);
    *rest += word->length;
    *rest += strspn(*rest, SEPARATORS);
    return word->length <= MAX_WORD_BYTES;
}

static bool is_listed_word(const char *text, size_t length) {
    for (const char *at = REAL_WORDS; at[1]; at = strchr(at + 1, ' ')) {
        if (at[1] == text[0] && strncmp(at + 1, text, length) == 0 && at[length + 1] == ' ')
            return true;
    }
    return false;
}

static bool is_real_word(const Word *word) {
    return is_listed_word(word->text, word->length) ||
           (str_ends(word->text, "s") && is_listed_word(word->text, word->length - 1));
}

static bool is_plural_of(const Word *longer, const Word *shorter) {
    return longer->length == shorter->length + 1 && str_starts(longer->text, shorter->text) &&
           is_one_of(longer->text[shorter->length], shorter->length > 4 && str_ends(shorter->text, "ble") ? "sd" : "s");
}

static bool are_neighbouring_keys(char a, char b) {
    static const char keyboard[] = "qwertyuiop asdfghjkl  zxcvbnm";
    enum { ROW = 11 };
    const char *first = strchr(keyboard, a), *second = strchr(keyboard, b);
    if (!first || !second)
        return false;
    const ptrdiff_t apart = first > second ? first - second : second - first;
    return apart == 1 || apart == ROW || apart == ROW - 1;
}

/* A word's start carries its sense: "atol" and "rtol", "sync" and "async", "xfsdp" for a switch that is set aside. */
static bool is_typo_at_start(const Word *written, const Word *meant) {
    if (written->length < meant->length)
        return meant->length >= SHORTEST_FOR_ANY_LETTER && meant->text[0] != 'a';
    return written->length == meant->length && meant->length >= SHORTEST_FOR_FIRST_LETTER &&
           are_neighbouring_keys(written->text[0], meant->text[0]);
}

/* For words that are one edit apart. */
static bool is_typo_of_one_edit(const Word *written, const Word *meant) {
    size_t at = 0;
    while (written->text[at] == meant->text[at])
        at++;
    const char wrong = written->text[at], right = meant->text[at];
    const bool same_length = written->length == meant->length, added = written->length > meant->length;
    const bool swapped = same_length && written->text[at + 1] != meant->text[at + 1];
    const bool doubled = !same_length && at > 0 && (added ? wrong : right) == meant->text[at - 1];
    if (swapped || doubled)
        return true;
    if (at == 0)
        return is_typo_at_start(written, meant);
    if (added && !right) /* a letter at the end may mark a variant */
        return wrong != 'x' && are_neighbouring_keys(wrong, meant->text[at - 1]);
    return !same_length || meant->length >= SHORTEST_FOR_ANY_LETTER || are_neighbouring_keys(wrong, right);
}

static bool is_mistyped_word(const Word *written, const Word *meant) {
    if (meant->length < SHORTEST_WORD || strpbrk(written->text, DIGITS) || strpbrk(meant->text, DIGITS))
        return false;
    if (is_plural_of(written, meant) || (written->length >= SHORTEST_WORD && is_plural_of(meant, written)))
        return true;
    if (is_real_word(written))
        return false;
    const size_t edits = edit_distance(written->text, meant->text, 2);
    if (edits == 1)
        return is_typo_of_one_edit(written, meant);
    /* Two edits can make a prefix or another word, unless they only swap or repeat letters after its start. */
    return edits == 2 && meant->length >= SHORTEST_FOR_TWO_EDITS &&
           strncmp(written->text, meant->text, SHORTEST_FOR_ANY_LETTER) == 0 &&
           str_consists_of(written->text, meant->text) && str_consists_of(meant->text, written->text);
}

static bool has_same_letters(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, SEPARATORS);
        b += strspn(b, SEPARATORS);
        if (!*a || to_lower(*a) != to_lower(*b))
            return !*a && !*b;
    }
}

/* Punctuation at either end is how people switch a key off. */
static bool is_marked(const char *key) {
    size_t length = strlen(key);
    while (length > 0 && key[length - 1] == ' ')
        length--;
    return !str_is_alphanumeric(key, SEPARATORS) || !is_alphanumeric(key[0]) || !is_alphanumeric(key[length - 1]);
}

bool is_plain_typo(const char *written, const char *name) {
    written += strspn(written, " ");
    if (is_marked(written))
        return false;
    if (has_same_letters(written, name))
        return true;
    /* With so few letters in all, one that is missing leaves another name: "ip" and "ipc". */
    if (strlen(written) < SHORTEST_WORD)
        return false;
    while (*written && *name) {
        Word own, meant;
        if (!take_word(&written, &own) || !take_word(&name, &meant) ||
            !(str_equal(own.text, meant.text) || is_mistyped_word(&own, &meant)))
            return false;
    }
    return !*written && !*name;
}
