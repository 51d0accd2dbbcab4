#include "base/secrets.h"

#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"
#include "base/utf8.h"

typedef struct {
    const char *from, *to;
} Span;

static size_t length_of(Span span) {
    return (size_t)(span.to - span.from);
}

static Span span_of(const char *text) {
    return (Span){text, text + strlen(text)};
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/* A table saves a tenth of the instructions for a config with findings. */
static bool is_name_byte(char c) {
#define TEN 1, 1, 1, 1, 1, 1, 1, 1, 1, 1
#define LETTERS TEN, TEN, 1, 1, 1, 1, 1, 1
    static const bool in_name[UINT8_MAX + 1] = {['-'] = 1, ['0'] = TEN, ['A'] = LETTERS, ['_'] = 1, ['a'] = LETTERS};
    return in_name[(unsigned char)c];
}

static bool ends_line(char c) {
    return c == '\0' || c == '\n' || c == '\r';
}

static const char *after_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* The bytes of `span` that are in `set`. */
static size_t count_of(Span span, const char *set) {
    size_t count = 0;
    for (const char *at = span.from; at < span.to; at++)
        count += is_one_of(*at, set);
    return count;
}

static bool consists_of(Span span, const char *set) {
    return count_of(span, set) == length_of(span);
}

static bool is_listed(Span span, const char *const *words) {
    while (*words && !(to_lower(*span.from) == **words && strlen(*words) == length_of(span) &&
                       str_starts_any_case(span.from, *words)))
        words++;
    return *words;
}

/* Names and values. */

/* Only a password may be a number. "pass" is also a compiler's, so there a number must be long. */
typedef enum { NOT_SECRET, TOKEN, PASS, PASSWORD } NameKind;

static const char *const TOKEN_WORDS[] = {"token",      "secret",      "apikey",    "secretkey",
                                          "accesskey",  "hftoken",     "authtoken", "accesstoken",
                                          "credential", "credentials", NULL};
static const char *const BEFORE_SECRET_KEY[] = {"api", "access", "private", "auth", "license", "wandb", NULL};
static const char *const BEFORE_TOKEN_OF_TEXT[] = {"bos", "eos", "eod", "pad", "unk", "mask", "per", "moe", NULL};

/* A name that ends with one of these tells about a secret, and holds none. */
static const char *const ABOUT_A_SECRET[] = {"file",  "path",    "dir",     "type",  "policy",    "mode",    "length",
                                             "stdin", "enabled", "comment", "error", "exception", "warning", NULL};

static const char *const NO_VALUES[] = {"null", "none", "true", "false", NULL};

/* The word of a name at `at`: of db_password, dbPassword and password2, "password" is one. */
static Span word_at(const char *at, const char *end) {
    Span word = {at, at + 1};
    while (word.to < end && is_letter(*word.to) && !(is_upper(*word.to) && !is_upper(word.to[-1])))
        word.to++;
    return word;
}

/* Whether a word of a name means "password". PGPASSWORD does, and so does a typo. */
static bool means_password(Span word) {
    char text[32] = "";
    if (length_of(word) < strlen("passwd") || length_of(word) >= sizeof text)
        return false;
    for (size_t i = 0; i < length_of(word); i++)
        text[i] = to_lower(word.from[i]);
    return str_ends(text, "password") || str_ends(text, "passwd") || str_equal(text, "passphrase") ||
           (text[0] == 'p' && strchr(text, 'w') && is_near_miss(text, "password"));
}

/* A quick filter: each word for a secret has a k, a w, an ss or a cr, and few other names do. It saves a
 * tenth of the instructions of `show`. */
static bool may_name_secret(Span name) {
    char before = '\0';
    for (const char *at = name.from; at < name.to; at++) {
        const char c = (char)(*at | 0x20);
        if (c == 'k' || c == 'w' || (c == 's' && before == 's') || (c == 'r' && before == 'c'))
            return true;
        before = c;
    }
    return false;
}

static NameKind kind_of_name(Span name) {
    if (!may_name_secret(name) || str_starts(name.from, "_comment"))
        return NOT_SECRET;
    NameKind kind = NOT_SECRET;
    Span word = {name.from, name.from};
    for (const char *at = name.from; at < name.to; at++) {
        if (!is_letter(*at))
            continue;
        const Span before = word;
        word = word_at(at, name.to);
        at = word.to - 1;
        if (means_password(word))
            kind = PASSWORD;
        else if (kind == NOT_SECRET && ((is_listed(word, TOKEN_WORDS) && !is_listed(before, BEFORE_TOKEN_OF_TEXT)) ||
                                        (is_listed(word, STRINGS("key")) && is_listed(before, BEFORE_SECRET_KEY))))
            kind = TOKEN;
    }
    if (kind == NOT_SECRET && is_listed(word, STRINGS("pass", "pwd")) &&
        (word.from == name.from || is_upper(word.to[-1])))
        return PASS;
    return kind != NOT_SECRET && is_listed(word, ABOUT_A_SECRET) ? NOT_SECRET : kind;
}

/* A path is no secret. A key in base 64 may start with a slash too, and is told apart by its mix of characters. */
static bool is_path(Span value) {
    enum { SHORTEST_KEY = 32, LONGEST_EXTENSION = 4 };
    if (!consists_of(value, ALPHANUMERIC "/._-~{}$<> ") ||
        (length_of(value) >= SHORTEST_KEY && consists_of(value, ALPHANUMERIC "/") && count_of(value, DIGITS) &&
         count_of(value, UPPER_CASE) > length_of(value) / 8))
        return false;
    Span extension = {value.to, value.to};
    while (extension.from > value.from && is_one_of(extension.from[-1], LOWER_CASE))
        extension.from--;
    const bool has_extension = extension.from > value.from && extension.from[-1] == '.' && length_of(extension) > 0 &&
                               length_of(extension) <= LONGEST_EXTENSION;
    return count_of(value, "/") && (is_one_of(*value.from, "/.~{$") || has_extension);
}

/* <changeme>, {paths.NAME}, $HF_TOKEN or $(cat FILE). */
static bool is_placeholder(Span value, NameKind kind) {
    const Span rest = {value.from + 1, value.to};
    const char first = *value.from, last = value.to[-1];
    if (first == '$')
        return length_of(rest) > 0 && (consists_of(rest, UPPER_CASE "_{}") || str_starts(rest.from, "(cat"));
    return ((first == '<' && last == '>') || (first == '{' && last == '}' && kind != PASSWORD)) &&
           consists_of((Span){rest.from, rest.to - 1}, LOWER_CASE UPPER_CASE "_-. ");
}

static bool is_number(Span value) {
    enum { LONGEST_NUMBER = 19 };
    return length_of(value) <= LONGEST_NUMBER && consists_of(value, DIGITS ".,+-e");
}

/* A value without the spaces and quotes around it. */
static Span trimmed(Span value) {
    while (value.from < value.to && is_one_of(*value.from, " \t'\""))
        value.from++;
    while (value.from < value.to && is_one_of(value.to[-1], " \t'\"") &&
           !(length_of(value) > 1 && value.to[-2] == '\\'))
        value.to--;
    return value;
}

static bool is_secret_value(Span value, NameKind kind) {
    enum { SHORTEST_PIN = 4 };
    value = trimmed(value);
    if (kind == NOT_SECRET || consists_of(value, "*.") || is_listed(value, NO_VALUES) || is_path(value) ||
        is_placeholder(value, kind))
        return false;
    return !is_number(value) || kind == PASSWORD || (kind == PASS && length_of(value) >= SHORTEST_PIN);
}

bool is_secret(const char *name, const char *value) {
    if (!name)
        return false;
    const char *dot = strrchr(name, '.');
    const NameKind kind = kind_of_name(span_of(dot ? dot + 1 : name));
    return kind != NOT_SECRET && is_secret_value(span_of(value), kind);
}

/* Known secrets. They are compared in units that are the same however a text is escaped or quoted. */

enum { GAP = ' ' };

static bool has_digits(const char *at, size_t count, int base, uint32_t *point) {
    char digits[5] = "";
    memcpy(digits, at, strnlen(at, count));
    if (strspn(digits, base == 8 ? "01234567" : DIGITS "abcdefABCDEF") != count)
        return false;
    *point = (uint32_t)strtoul(digits, NULL, base);
    return true;
}

/* The length of an escape of one byte, as a URL or a shell has them; or 0. */
static size_t decode_byte(const char *at, uint32_t *byte) {
    if (*at == '%' && has_digits(at + 1, 2, 16, byte))
        return *byte == '%' && has_digits(at + 3, 2, 16, byte) ? 5 : 3;
    return *at == '\\' && ((at[1] == 'x' && has_digits(at + 2, 2, 16, byte)) || has_digits(at + 1, 3, 8, byte)) ? 4 : 0;
}

/* The length of the character at `at`, which may be escaped as in JSON, a shell or a URL. */
static size_t decode(const char *at, uint32_t *point) {
    *point = (unsigned char)*at;
    size_t length = *point >= 0x80 ? utf8_decode(at, point) : decode_byte(at, point);
    if (length && (*at == '%' || *at == '\\') && *point >= 0xC0) {
        char bytes[5] = {(char)*point};
        uint32_t byte;
        for (size_t i = 1, more; i < 4 && (more = decode_byte(at + length, &byte)) && utf8_continues((char)byte); i++) {
            bytes[i] = (char)byte;
            length += more;
        }
        utf8_decode(bytes, point);
    }
    length += length == 0;
    if (*point == '\\' && at[length] == 'u' && has_digits(at + length + 1, 4, 16, point))
        return length + 5;
    if (*point != '\\' || !is_one_of(at[length], "nrt"))
        return length;
    *point = '\n';
    return length + 1;
}

/* Takes the next unit; 0 at the end. A backslash is none, and each run of quotes and spaces is one GAP. */
static unsigned char take_unit(const char **at, const char *end) {
    bool in_gap = false;
    for (size_t length; *at < end; *at += length) {
        uint32_t point;
        length = decode(*at, &point);
        if (point <= ' ' || point == '"' || point == '\'' || point > 0xFFFF || is_surrogate(point)) {
            in_gap = true;
        } else if (point != '\\' && !in_gap) {
            *at += length;
            return (unsigned char)(point < 0x80 ? point : 0x80 | (point & 0x7F));
        } else if (point != '\\') {
            break;
        }
    }
    return in_gap ? GAP : 0;
}

static char *units_of(Arena *arena, Span text) {
    char *units = arena_alloc(arena, length_of(text) + 1), *end = units;
    for (unsigned char unit; (unit = take_unit(&text.from, text.to));) {
        if (unit != GAP || (end > units && text.from < text.to))
            *end++ = (char)unit;
    }
    return units;
}

/* Where a secret is masked when it recurs. To mask a common word everywhere would garble the output, and so give the
 * word away. */
typedef enum { NOWHERE, BEHIND_A_NAME, AS_A_WORD_IN_LOGS, IN_LOGS, EVERYWHERE } MaskScope;

enum {
    SHORTEST_WORD = 4,
    SHORTEST_MIXED = 6,   /* of a secret that is no plain word, to be looked for within other words of a log */
    SHORTEST_STRONG = 8,  /* of such a secret, to be looked for everywhere */
    RECOGNISED_PART = 12, /* so many units are recognised where a line has been cut or wrapped */
    SHORTEST_PHRASE = 16,
    UNMISTAKABLE = 32,
    MAX_NODES_FOR_PARTS = 1 << 18
};

static const char *const COMMON_WORDS[] = {"admin", "root",   "user",     "test",    "pass",   "password", "secret",
                                           "token", "error",  "changeme", "default", "ubuntu", "docker",   "cluster",
                                           "rocm",  "memory", "training", "node",    "1234",   NULL};

/* A node of a trie. The nodes of the first unit have that unit as their index, and 0 is no node. */
typedef struct {
    uint32_t child, next;
    unsigned char unit, scope;
    bool is_known_prefix, spared;
} TrieNode;

struct Secrets {
    Arena *arena;
    TrieNode *nodes;
    size_t count;
    bool postponed, revealed;
};

static Secrets *secrets_of(Arena *arena) {
    Arena *root = arena_root(arena);
    if (!arena_secrets(root)) {
        Secrets *secrets = arena_alloc(root, sizeof *secrets);
        secrets->arena = root;
        arena_set_secrets(root, secrets);
    }
    return arena_secrets(root);
}

static uint32_t child_of(const Secrets *secrets, uint32_t parent, unsigned char unit) {
    uint32_t child = parent ? secrets->nodes[parent].child : unit;
    while (child && secrets->nodes[child].unit != unit)
        child = secrets->nodes[child].next;
    return child;
}

static uint32_t add_child(Secrets *secrets, uint32_t parent, unsigned char unit) {
    while (secrets->count <= UINT8_MAX)
        ARENA_PUSH(secrets->arena, secrets->nodes, secrets->count, (TrieNode){0});
    if (!parent)
        secrets->nodes[unit].unit = unit;
    if (!child_of(secrets, parent, unit)) {
        const TrieNode node = {.next = secrets->nodes[parent].child, .unit = unit};
        ARENA_PUSH(secrets->arena, secrets->nodes, secrets->count, node);
        secrets->nodes[parent].child = (uint32_t)secrets->count - 1;
    }
    return child_of(secrets, parent, unit);
}

/* Whether ordinary text could hold the secret: it is a number, or words in one letter case. */
static bool is_plain(Span units) {
    return consists_of(units, DIGITS ".-") || consists_of(units, UPPER_CASE "_-./ ") ||
           consists_of((Span){units.from + is_upper(*units.from), units.to}, LOWER_CASE "_-./ ");
}

static MaskScope scope_of(Span units) {
    const size_t length = length_of(units);
    if (length >= (is_plain(units) ? SHORTEST_PHRASE : SHORTEST_STRONG))
        return EVERYWHERE;
    if (length >= (is_plain(units) ? RECOGNISED_PART : SHORTEST_MIXED))
        return IN_LOGS;
    return length >= SHORTEST_WORD && !is_listed(units, COMMON_WORDS) ? AS_A_WORD_IN_LOGS : BEHIND_A_NAME;
}

static void insert(Secrets *secrets, Span units, MaskScope scope) {
    uint32_t node = 0;
    for (Span start = {units.from, units.from + 1}; start.to <= units.to; start.to++) {
        node = add_child(secrets, node, (unsigned char)start.to[-1]);
        if (scope == EVERYWHERE && length_of(start) >= SHORTEST_MIXED)
            secrets->nodes[node].is_known_prefix = length_of(start) >= RECOGNISED_PART || !is_plain(start);
    }
    if (node && secrets->nodes[node].scope < scope)
        secrets->nodes[node].scope = (unsigned char)scope;
}

static void remember(Arena *arena, Span secret) {
    Secrets *secrets = secrets_of(arena);
    const Span units = span_of(units_of(arena, secret));
    insert(secrets, units, scope_of(units));
    for (size_t i = 0; i + RECOGNISED_PART <= length_of(units) && secrets->count < MAX_NODES_FOR_PARTS; i++) {
        const Span part = {units.from + i, units.from + i + RECOGNISED_PART};
        if (*part.from != GAP && !is_plain(part))
            insert(secrets, part, IN_LOGS);
    }
}

typedef struct {
    Arena *arena;
    const Secrets *known; /* NULL if there are none */
    Span text;
    Surroundings kind;
    bool learns; /* in place of masking */
    char *masked;
} SecretSearch;

static bool joins_word(char c) {
    return is_name_byte(c) || c == '/';
}

static bool is_whole_word(const SecretSearch *search, Span found) {
    return (found.from == search->text.from || !joins_word(found.from[-1])) && !joins_word(*found.to) &&
           !(*found.to == '.' && is_alphanumeric(found.to[1]));
}

static bool is_in_scope(const SecretSearch *search, const TrieNode *node, Span found, bool behind_name) {
    if (behind_name)
        return node->scope != NOWHERE && !is_alphanumeric(*found.to);
    if (node->spared || search->kind != IN_LOG)
        return !node->spared && node->scope == EVERYWHERE;
    return node->scope >= IN_LOGS || (node->scope == AS_A_WORD_IN_LOGS && is_whole_word(search, found));
}

/* The end of the longest known secret that starts at `from`, or of as much of one as was not cut off; or NULL. */
static const char *end_of_known(const SecretSearch *search, const char *from, bool behind_name) {
    const char *end = NULL, *at = from;
    uint32_t index = 0;
    for (size_t depth = 1; search->known && (index = child_of(search->known, index, take_unit(&at, search->text.to)));
         depth++) {
        const TrieNode *node = &search->known->nodes[index];
        const bool is_cut = node->is_known_prefix && !node->spared &&
                            (str_starts(at, "...") || (search->kind == IN_LOG && !*after_blanks(at)));
        if (is_cut || depth >= UNMISTAKABLE || is_in_scope(search, node, (Span){from, at}, behind_name))
            end = at;
    }
    return end;
}

static void mask(SecretSearch *search, Span secret) {
    if (!search->masked)
        search->masked = arena_copy(search->arena, search->text.from, length_of(search->text));
    for (const char *at = secret.from; at < secret.to; at++) {
        if (!ends_line(*at))
            search->masked[at - search->text.from] = '*';
    }
}

/* A secret's parts overlap, so the search goes on within a short find. */
static void mask_known(SecretSearch *search) {
    for (const char *at = search->text.from; at < search->text.to;) {
        const bool may_start = (signed char)*at < 0 || *at == '%' || search->known->nodes[(int)*at].unit ||
                               (*at == '\\' && is_alphanumeric(at[1]));
        const char *end = may_start ? end_of_known(search, at, false) : NULL;
        if (end)
            mask(search, (Span){at, end});
        at = end && end - at >= UNMISTAKABLE ? end : at + 1;
    }
}

/* Secrets that a text shows by itself. Each function for a form returns where the search goes on. */

static const char *take_secret(SecretSearch *search, Span secret) {
    if (search->learns)
        remember(search->arena, secret);
    else
        mask(search, secret);
    return secret.to;
}

/* The length of a straight or curly quote at `at`, with the backslashes that escape it; or 0. */
static size_t quote_at(const char *at) {
    enum { MAX_BACKSLASHES = 7 };
    size_t length = 0;
    while (at[length] == '\\' && length < MAX_BACKSLASHES)
        length++;
    if (at[length] == '"' || at[length] == '\'')
        return length + 1;
    return *at == '\xE2' && at[1] == '\x80' && (at[2] & 0xF8) == 0x98 ? 3 : 0;
}

/* Whether JSON, or what people take for it, could go on like this after a value. */
static bool may_follow_member(const char *at) {
    at = after_blanks(at);
    const bool has_comma = *at == ',';
    at = after_blanks(at + has_comma);
    if (is_one_of(*at, "}])"))
        return !is_alphanumeric(at[1]);
    return ends_line(*at) || (has_comma && quote_at(at)) || str_starts(at, "// ") || str_starts(at, "# ");
}

/* A quote that is followed by more of a shell's word, as in 'it'\''s', ends nothing. */
static bool may_follow_word(const char *at) {
    return ends_line(*at) || is_one_of(*at, " \t,;:)]}`") || (*at == '"' && at[1] != '\'') || str_starts(at, "\\\"") ||
           str_starts(at, "\\n");
}

/* Where the value of a name starts, and how the two are joined. */
typedef struct {
    const char *value; /* NULL if none does */
    bool is_member;    /* the name is in quotes, as in JSON */
    bool in_quotes;    /* with its name, as in 'NAME=two words' */
    bool may_be_prose; /* only a colon is between them */
} ValueStart;

/* A value whose end is in doubt runs to the end of its line. */
static const char *closing_quote(const char *opening, bool is_member) {
    const size_t length = quote_at(opening), escapes = *opening == '\\' ? length - 1 : 0;
    const char *at = opening + length;
    for (; !ends_line(*at); at++) {
        const size_t found = quote_at(at);
        const bool matches = found && ((*at == '\\' ? found - 1 : 0) == escapes) &&
                             (at[found - 1] == opening[length - 1] || *at == '\xE2' || *opening == '\xE2');
        if (matches && (is_member ? may_follow_member : may_follow_word)(at + found))
            break;
        at += *at == '\\' && !ends_line(at[1]);
    }
    return at;
}

static bool starts_assignment(const char *at) {
    const char *end = at;
    while (is_name_byte(*end))
        end++;
    return end > at && *end == '=' && is_alphanumeric(end[1]);
}

static const char *end_of_word(const char *at) {
    const char *const start = at;
    for (; *at && !is_space(*at) && !str_starts(at, "\\n"); at++) {
        if (str_starts(at, "'\\''"))
            at += strlen("'\\'");
        else if ((quote_at(at) && may_follow_word(at + quote_at(at))) ||
                 (is_one_of(*at, ",;&") && starts_assignment(at + 1)))
            return at;
    }
    return at - (at > start + 1 && is_one_of(at[-1], ",;:"));
}

static const char *end_of_words(const char *at) {
    at = end_of_word(at);
    while (*at == ' ' && is_alphanumeric(at[1]) && !starts_assignment(at + 1))
        at = end_of_word(at + 1);
    return at;
}

static const char *end_of_member(const char *at) {
    while (!ends_line(*at) && !(is_one_of(*at, ",}]") && may_follow_member(at)))
        at++;
    return at;
}

static Span extent_of_value(const SecretSearch *search, ValueStart start, NameKind kind) {
    const char *value = start.value;
    const bool is_member = start.is_member && search->kind != IN_MESSAGE;
    if (quote_at(value))
        return (Span){value + quote_at(value), closing_quote(value, is_member)};
    if (is_member)
        return (Span){value, end_of_member(value)};
    const Span word = {value, end_of_word(value)};
    const bool goes_on = start.in_quotes || (kind == PASSWORD && search->kind != IN_MESSAGE);
    return goes_on && is_secret_value(word, kind) ? (Span){value, end_of_words(value)} : word;
}

/* Whether the value only starts a clause, as in "cannot get a token: the file is missing". */
static bool is_prose(const SecretSearch *search, ValueStart start, Span value, NameKind kind) {
    const char *rest = value.to + quote_at(value.to);
    if (!start.may_be_prose || *rest != ' ' || !(is_letter(rest[1]) || quote_at(rest + 1)))
        return false;
    return search->kind == IN_MESSAGE ||
           (kind != PASSWORD && value.from == start.value && length_of(value) < RECOGNISED_PART && is_plain(value));
}

/* Each item of a list of strings is a value of the list's name. */
static const char *take_list(SecretSearch *search, const char *at, NameKind kind) {
    for (; at += strspn(at, "[, \t\r\n"), quote_at(at); at += quote_at(at)) {
        const Span item = {at + quote_at(at), closing_quote(at, true)};
        if (is_secret_value(item, kind))
            take_secret(search, item);
        at = item.to;
    }
    return at;
}

static const char *take_value(SecretSearch *search, ValueStart start, NameKind kind) {
    if (start.is_member && is_one_of(*start.value, "[{"))
        return take_list(search, start.value, kind);
    /* This quote ends the string that the name stands in. */
    if (!start.is_member && *start.value == '"' && may_follow_member(start.value + 1))
        return start.value;
    Span value = extent_of_value(search, start, kind);
    if (!is_secret_value(value, kind))
        return value.to;
    const char *known = search->learns ? NULL : end_of_known(search, trimmed(value).from, true);
    if (!known && is_prose(search, start, value, kind))
        return value.to;
    if (known > value.to)
        value.to = known;
    /* Without quotes, the secret may be the first word alone. */
    const char *space = memchr(value.from, ' ', length_of(value));
    if (search->learns && value.from == start.value && space)
        remember(search->arena, (Span){value.from, space});
    take_secret(search, trimmed(value));
    return value.to;
}

static char byte_before(const SecretSearch *search, const char *at) {
    return (char)(at > search->text.from ? at[-1] : '\0');
}

/* A name with what surrounds it. */
typedef struct {
    Span name;
    const char *start;   /* of the dotted path that it ends */
    bool opened, closed; /* by quotes */
    const char *end;     /* after its closing quote */
    const char *sign;    /* the first thing that follows */
} NameContext;

static NameContext context_of(const SecretSearch *search, Span name) {
    const char *start = name.from;
    while (name.from - start < UINT8_MAX &&
           (is_name_byte(byte_before(search, start)) || byte_before(search, start) == '.'))
        start--;
    const bool opened = is_one_of(byte_before(search, start), "\"'") || (signed char)byte_before(search, start) < 0;
    const char *closing = opened ? after_blanks(name.to) : name.to;
    const bool closed = quote_at(closing) && (closing == name.to || closing[quote_at(closing)] == ':');
    const char *end = closed ? closing + quote_at(closing) : name.to;
    return (NameContext){name, start, opened, closed, end, after_blanks(end)};
}

/* Whether the name is only a word: the end of a path, or as in "time per token" and "backward pass". */
static bool is_ordinary_word(const SecretSearch *search, const NameContext *context, NameKind kind) {
    const size_t per = strlen("per ");
    return byte_before(search, context->start) == '/' ||
           ((size_t)(context->start - search->text.from) >= per && str_starts(context->start - per, "per ")) ||
           (kind == PASS && !context->closed && *context->name.from != '-');
}

/* NAME=value, "name": value, name: value, --name value, and Megatron's "name ..... value". */
static ValueStart value_start_of(const SecretSearch *search, Span name, NameKind kind) {
    const NameContext context = context_of(search, name);
    const char *const sign = context.sign;
    const bool closed = context.closed, in_json = closed && search->kind == IN_FILE;
    const char *const spaces = in_json ? " \t\r\n" : " \t";
    if (*sign == '=' && sign[1] != '=')
        return (ValueStart){sign > name.to ? after_blanks(sign + 1) : sign + 1, .in_quotes = context.opened && !closed};
    if (is_ordinary_word(search, &context, kind))
        return (ValueStart){0};
    /* Without a space after the colon, an image's tag or a line number is more likely. */
    const bool needs_space = !closed && kind != PASSWORD && search->kind != IN_LOG;
    if (*sign == ':' && sign[1] != ':' && !(needs_space && is_alphanumeric(sign[1])))
        return (ValueStart){sign + 1 + strspn(sign + 1, spaces), closed, .may_be_prose = true};
    if (sign > context.end && str_starts(sign, "..."))
        return (ValueStart){after_blanks(sign + strspn(sign, ".")), .may_be_prose = search->kind == IN_MESSAGE};
    if (str_starts(name.from, "--") && (closed ? *sign == ',' : sign > context.end)) {
        const char *value = sign + closed + strspn(sign + closed, spaces);
        return (ValueStart){.value = value[quote_at(value)] == '-' ? NULL : value};
    }
    const bool lacks_colon = context.opened && in_json && !is_one_of(*sign, ",]}");
    return (ValueStart){lacks_colon ? sign + strspn(sign, "; \t") : NULL, .is_member = true};
}

/* Takes the login of a URL's user:password@host, which starts at `at`. The password may hold an @ or a slash. */
static const char *take_login(SecretSearch *search, const char *at) {
    enum { LONGEST_LOGIN = 2048 };
    const char *colon = NULL, *sign = NULL;
    bool has_slash = false;
    for (const char *c = at; c - at < LONGEST_LOGIN && *c && !is_space(*c) && *c != '"'; c++) {
        if (*c == '/' &&
            (sign || !colon || c[-1] == ':' || (!has_slash && consists_of((Span){colon + 1, c}, DIGITS "]:\\"))))
            break;
        has_slash |= *c == '/';
        colon = !colon && *c == ':' ? c : colon;
        sign = *c == '@' && !str_starts(c, "@sha256:") ? c : sign;
    }
    if (!sign || consists_of((Span){at, sign}, "*"))
        return at;
    if (search->learns && colon && colon < sign)
        at = colon + 1;
    return take_secret(search, (Span){at, sign});
}

/* What follows words that introduce a secret in a command or a header; NULL if `word` starts none. */
static const char *after_secret_prefix(const char *word) {
    const char *lead = *word == 'B'   ? "Bearer "
                       : *word == 'A' ? "Authorization: Basic "
                       : *word == 's' ? "sshpass -p"
                       : *word == 'w' ? "wandb login "
                                      : NULL;
    return lead && word[1] == lead[1] && str_starts(word, lead) ? after_blanks(word + strlen(lead)) : NULL;
}

/* Most words are followed by the next, and passing over those halves the cost of the search. */
static bool may_lead_to_value(Span word) {
    return *word.to == ' ' ? *word.from == '-' || !is_alphanumeric(word.to[1]) : *word.to && *word.to != '/';
}

static const char *take_at_word(SecretSearch *search, Span word) {
    if (*word.to == ':' && (str_starts(word.to, "://") || str_starts(word.to, ":\\/\\/")))
        return take_login(search, strchr(strchr(word.to, '/') + 1, '/') + 1);
    const char *led = after_secret_prefix(word.from);
    if (led && *led != '-')
        return take_value(search, (ValueStart){.value = led}, *word.from == 's' ? PASSWORD : TOKEN);
    if (!may_lead_to_value(word))
        return word.to;
    const NameKind kind = kind_of_name(word);
    const ValueStart start = kind == NOT_SECRET ? (ValueStart){0} : value_start_of(search, word, kind);
    return start.value ? take_value(search, start, kind) : word.to;
}

static void take_named(SecretSearch *search) {
    for (const char *at = search->text.from; at < search->text.to;) {
        while (*at == ' ')
            at++;
        Span word = {at, at};
        while (is_name_byte(*word.to))
            word.to++;
        if (word.to > at)
            at = take_at_word(search, word);
        else
            at += *at == '\\' && at[1] == 'n' ? 2 : 1;
    }
}

static void take_hugging_face_tokens(SecretSearch *search) {
    enum { SHORTEST_TOKEN = 20 };
    for (const char *at = search->text.from; (at = strstr(at, "hf_"));) {
        at += str_starts(at, "hf_oauth_") ? strlen("hf_oauth_") : strlen("hf_");
        const size_t length = strspn(at, ALPHANUMERIC);
        if (length >= SHORTEST_TOKEN)
            at = take_secret(search, (Span){at, at + length});
    }
}

/* A text in UTF-16 has NULs between its letters, which would hide its secrets. */
static Span without_nuls(Arena *arena, Bytes text) {
    if (!text.bytes[text.size] && !memchr(text.bytes, '\0', text.size))
        return (Span){text.bytes, text.bytes + text.size};
    char *copy = arena_alloc(arena, text.size + 1), *end = copy;
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i])
            *end++ = text.bytes[i];
    }
    return (Span){copy, end};
}

Bytes secrets_masked(Arena *arena, Bytes text, Surroundings kind) {
    const Secrets *secrets = arena_secrets(arena);
    if (secrets && secrets->revealed)
        return text;
    SecretSearch search = {arena, secrets && secrets->count ? secrets : NULL, without_nuls(arena, text), .kind = kind};
    if (strpbrk(search.text.from, "=: \t\"'"))
        take_named(&search);
    take_hugging_face_tokens(&search);
    if (search.known)
        mask_known(&search);
    if (!search.masked || length_of(search.text) == text.size)
        return search.masked ? (Bytes){search.masked, text.size} : text;
    char *spread = arena_alloc(arena, text.size + 1);
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i])
            spread[i] = *search.masked++;
    }
    return (Bytes){spread, text.size};
}

const char *secrets_masked_string(Arena *arena, const char *text, Surroundings kind) {
    return secrets_masked(arena, bytes_of(text), kind).bytes;
}

const char *secrets_masked_value(Arena *arena, const char *name, const char *value) {
    const Secrets *secrets = arena_secrets(arena);
    return !(secrets && secrets->revealed) && is_secret(name, value) ? "********" : value;
}

const char *secrets_masked_quotations(Arena *arena, const char *message, const char *secret) {
    SecretSearch search = {arena, .text = span_of(message)};
    const char *units = units_of(arena, span_of(secret));
    for (const char *at = message; *at; at++) {
        const char *closing = *at == '"' ? strchr(at + 1, '"') : NULL;
        Span part = closing ? (Span){at + 1, closing} : (Span){at, at + strspn(at, DIGITS ".")};
        const char *quoted = part.to > part.from ? units_of(arena, part) : "";
        if (quoted[0] && (closing ? strstr(units, quoted) != NULL : str_equal(units, quoted)))
            mask(&search, part);
        at = part.to > at ? part.to - !closing : at;
    }
    return search.masked ? search.masked : message;
}

static void learn(Arena *arena, Bytes content) {
    SecretSearch search = {arena, .text = without_nuls(arena, content), IN_FILE, .learns = true};
    take_named(&search);
    take_hugging_face_tokens(&search);
}

static bool is_postponed(const Arena *arena) {
    const Secrets *secrets = arena_secrets(arena);
    return secrets && secrets->postponed;
}

void secrets_learn(Arena *arena, Bytes content) {
    if (!is_postponed(arena))
        learn(arena, content);
}

void secrets_learn_assignment(Arena *arena, const char *assignment) {
    learn(arena, bytes_of(assignment));
    const char *sign = strchr(assignment, '=');
    if (sign && is_secret(arena_copy(arena, assignment, (size_t)(sign - assignment)), sign + 1))
        remember(arena, span_of(sign + 1));
}

void secrets_postpone(Arena *arena) {
    secrets_of(arena)->postponed = true;
}

void secrets_catch_up(Arena *arena, Bytes content) {
    if (is_postponed(arena))
        learn(arena, content);
}

void secrets_spare(Arena *arena, const char *word) {
    const Secrets *secrets = arena_secrets(arena);
    if (!word || !secrets || !secrets->count)
        return;
    uint32_t node = 0;
    while (*word && (node = child_of(secrets, node, (unsigned char)*word)))
        word++;
    secrets->nodes[node].spared = true;
}

void secrets_inherit(Arena *arena, const Arena *earlier) {
    const Secrets *other = arena_secrets(earlier);
    if (!other || !other->count || other == arena_secrets(arena))
        return;
    Secrets *secrets = secrets_of(arena);
    /* Where each node's parent is in `secrets`. A parent comes before its children, so that is known in time. */
    uint32_t *parents = arena_array(arena, other->count, sizeof *parents);
    for (uint32_t index = 1; index < other->count; index++) {
        const TrieNode *node = &other->nodes[index];
        if (!node->unit)
            continue;
        const uint32_t place = add_child(secrets, parents[index], node->unit);
        TrieNode *own = &secrets->nodes[place];
        own->scope = own->scope > node->scope ? own->scope : node->scope;
        own->is_known_prefix |= node->is_known_prefix;
        own->spared |= node->spared;
        for (uint32_t child = node->child; child; child = other->nodes[child].next)
            parents[child] = place;
    }
}

void secrets_reveal(Arena *arena, bool reveal) {
    secrets_of(arena)->revealed = reveal;
}
