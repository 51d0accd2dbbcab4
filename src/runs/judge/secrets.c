/* A report leaves the site, and a log may echo a command line or the environment. */
#include "runs/judge/secrets.h"

#include "base/passwords.h"
#include "base/str.h"

#define WORD ALPHANUMERIC "_-"

/* Hiding a shorter password wherever it occurs would garble the line, and give the password away. */
enum { SHORTEST_PASSWORD = 4, SHORTEST_TOKEN = 20 };

static bool names_secret(const char *word, size_t length) {
    static const char endings[][12] = {"_token", "-token",  "secret",   "api_key", "api-key",
                                       "apikey", "ess_key", "password", "passwd"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t size = strlen(endings[i]);
        if (length >= size && str_starts_any_case(word + length - size, endings[i]))
            return true;
    }
    return false;
}

/* Hides a word, or what stands in quotes, and returns its end. */
static char *hide_value(char *value) {
    const char *end = *value == '"' ? "\"" : *value == '\'' ? "'" : " \t";
    value += *end != ' ';
    const size_t length = strcspn(value, end);
    memset(value, '*', length);
    return value + length;
}

/* In NAME=value, "name": value, --name value and Megatron's "name ..... value". NULL if there is none. */
static char *value_of_name(const char *name, char *after) {
    char *at = after + strspn(after, "\"'");
    at += strspn(at, " ");
    if (is_one_of(*at, "=:") || str_starts(at, "..."))
        return at + strspn(at, "=:. ");
    return name[0] == '-' && *after == ' ' ? after + strspn(after, " ") : NULL;
}

/* In user:password@host, which starts at `at`. */
static char *hide_login(char *at) {
    size_t end = strcspn(at, " /");
    while (end > 0 && at[end - 1] != '@')
        end--;
    if (end > 0)
        memset(at, '*', end - 1);
    return at + end;
}

/* Hides the secret that the word at `word` is or introduces, and returns where to go on. */
static char *hide_at_word(char *word) {
    const size_t length = strspn(word, WORD);
    char *after = word + length;
    if (str_starts(word, "hf_") && strspn(word + 3, ALPHANUMERIC) >= SHORTEST_TOKEN)
        memset(word + 3, '*', length - 3);
    if (str_starts(after, "://"))
        return hide_login(after + 3);
    if (str_starts(word, "Bearer "))
        return hide_value(after + 1);
    if (str_starts(word, "sshpass -p"))
        return hide_value(after + 3 + strspn(after + 3, " "));
    char *value = names_secret(word, length) ? value_of_name(word, after) : NULL;
    return value ? hide_value(value) : after + (length == 0);
}

/* The passwords that the files state, wherever the text repeats them. */
static void hide_stated(char *text, const JsonNode *container) {
    JSON_EACH (node, container) {
        hide_stated(text, node);
        if (!json_is(node, CVSCONF_STRING) || !is_password_key(node->key))
            continue;
        const size_t length = strlen(node->text);
        for (char *at = text; length >= SHORTEST_PASSWORD && (at = strstr(at, node->text)); at += length)
            memset(at, '*', length);
    }
}

const char *without_secrets(Arena *arena, const Config *config, const char *text) {
    if (!text)
        return NULL;
    char *copy = arena_string(arena, text);
    if (config) {
        hide_stated(copy, config->root);
        hide_stated(copy, config->cluster.hosts ? config->cluster.hosts->parent : NULL);
    }
    for (char *at = copy; *at;)
        at = hide_at_word(at);
    /* That takes "pass" for a key too, and would hide what follows "backward pass:". */
    const bool has_key = str_contains_any_case(copy, "passw") || str_contains_any_case(copy, "pass=");
    return has_key ? hide_passwords(arena, (Bytes){copy, strlen(copy)}).bytes : copy;
}

void failure_hide_secrets(Arena *arena, const Config *config, Failure *failure) {
    Cause *cause = &failure->cause;
    const char *evidence = without_secrets(arena, config, cause->evidence.text);
    /* The cells of a failed smoke test share its lines. */
    LogLine *context = cause->context_count ? arena_array(arena, cause->context_count, sizeof *context) : NULL;
    for (size_t i = 0; i < cause->context_count; i++) {
        const LogLine *line = &cause->context[i];
        context[i] = *line;
        context[i].text = line->text == cause->evidence.text ? evidence : without_secrets(arena, config, line->text);
    }
    cause->context = context;
    cause->evidence.text = evidence;
    failure->message = without_secrets(arena, config, failure->message);
}
