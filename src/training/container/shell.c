/* How a shell reads the values that CVS pastes into its command lines, and the checks of such values. */
#include "training/container/shell.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/utf8.h"
#include "document/schema/reader.h"

const Rule RULE_SHELL_TEXT = {
    .name = "shell-text",
    .severity = CVSCONF_ERROR,
    .summary = "text that breaks a shell line",
    .why = "CVS pastes variables, volumes, devices, names, paths and train_params into shell lines without quotes. "
           "White space, quotes and the shell's operators then split the command or run as one, unless the value "
           "is wrapped in single quotes, or in double quotes with no quote or backtick inside. Megatron-LM's scripts "
           "eval their command, so there no quotes protect log_dir, data_cache_dir or tokenizer_model.",
    .wrong = "\"EXTRA_FLAGS\": \"--a --b\"",
    .right = "\"EXTRA_FLAGS\": \"'--a --b'\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/runtimes/docker.py", ONLY_READ},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

const Rule RULE_SHELL_EXPANSION = {
    .name = "shell-expansion",
    .severity = CVSCONF_WARNING,
    .summary = "a $ or a leading ~",
    .why = "The value passes through shells on the host and in the container, and some of CVS's code reads it with "
           "none, so it can mean different things in one run. Other rules cannot see what it becomes.",
    .wrong = "\"HF_HOME\": \"${HOME}/hf\"",
    .right = "\"HF_HOME\": \"/home/{user-id}/hf\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/runtimes/docker.py", ONLY_READ},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static bool is_wrapped(const char *text, size_t length) {
    if (length < 2 || text[0] != text[length - 1])
        return false;
    if (text[0] == '\'')
        return strchr(text + 1, '\'') == text + length - 1;
    size_t backslashes = 0; /* an odd number escapes the closing quote */
    while (backslashes < length - 2 && text[length - 2 - backslashes] == '\\')
        backslashes++;
    return text[0] == '"' && strpbrk(text + 1, "'\"`") == text + length - 1 && backslashes % 2 == 0;
}

const char *shell_sees(Arena *arena, const char *text) {
    const size_t length = without_trailing_spaces(text);
    if (is_wrapped(text, length))
        return arena_copy(arena, text + 1, length - 2);
    return text[length] ? arena_copy(arena, text, length) : text;
}

bool shell_expands(const char *text) {
    return (text[0] == '~' || strchr(text, '$')) &&
           !(text[0] == '\'' && is_wrapped(text, without_trailing_spaces(text)));
}

const char *shell_value(Arena *arena, const Value *value) {
    return usable(value) && !shell_expands(value->text) ? shell_sees(arena, value->text) : NULL;
}

/* What the shell would trip over in the first `length` bytes, or NULL. */
static const char *first_hazard(Arena *arena, const char *text, size_t length) {
    for (const char *c = text; c < text + length; c++) {
        if (is_letter(*c) || *c == '_' || (*c >= '*' && *c <= ':'))
            continue;
        uint32_t point;

        if (*c == ' ')
            return "a space";
        if (utf8_decode(c, &point) && utf8_is_hidden(point))
            return arena_format(arena, "the %s character U+%04X", point < 0xA0 ? "control" : "invisible",
                                (unsigned)point);
        if (is_one_of(*c, "'\"`;&|<>()") || (*c == '\\' && c + 1 == text + length))
            return arena_format(arena, "the character %c", *c);
    }
    return NULL;
}

void check_shell_text(const Config *config, const Value *value) {
    if (!given(value))
        return;
    Arena *arena = config->arena;
    const char *text = value->text;
    const size_t length = without_trailing_spaces(text);
    const char *hazard = is_wrapped(text, length) ? NULL : first_hazard(arena, text, length);
    if (hazard)
        finding_help(config_report_exclusive(
                         config, &RULE_SHELL_TEXT, CVSCONF_ERROR, value,
                         "%s holds %s, and CVS pastes it into a shell line unquoted; the command would break",
                         value_name(arena, value), hazard),
                     "remove it, or wrap the whole value in single quotes: \"'...'\"");
    if (text[length])
        fix_trailing_space(
            finding_help(config_report_exclusive(config, &RULE_TRAILING_SPACE, CVSCONF_WARNING, value,
                                                 "%s ends with a space, which splits any word that CVS builds from it",
                                                 value_name(arena, value)),
                         "delete the space"),
            value->node);
    if (shell_expands(text))
        finding_help(
            config_report_exclusive(config, &RULE_SHELL_EXPANSION, CVSCONF_WARNING, value,
                                    "%s holds %s, which some shell on the way may expand, with its own idea of it",
                                    value_name(arena, value), text[0] == '~' ? "a leading ~" : "a $"),
            "write the value out; {user-id} and %s are safe", is_bring_up(config->suite) ? "{home}" : "{paths.NAME}");
}

void check_evaluated_text(const Config *config, const Value *value) {
    if (!given(value))
        return;
    const char *text = shell_sees(config->arena, value->text);
    const char *hazard = first_hazard(config->arena, text, strlen(text));
    if (hazard)
        finding_help(
            config_report_exclusive(config, &RULE_SHELL_TEXT, CVSCONF_ERROR, value,
                                    "%s holds %s, and the launch script evals it unquoted; the command would break",
                                    value_name(config->arena, value), hazard),
            "remove it: no quotes protect this value");
}

void check_grammar(const Config *config, const Value *value,
                   void (*check)(const Config *config, const Value *value, const char *text)) {
    const char *text = shell_value(config->arena, value);
    if (text)
        check(config, value, text);
}

void check_variable_name(const Config *config, const Value *variable) {
    const char *name = variable->key;
    if (!variable->field->key && usable(variable) && (!name[0] || first_hazard(config->arena, name, strlen(name))))
        finding_help(diag_error(config->diag, &RULE_SHELL_TEXT, json_key_place(config->arena, variable->node),
                                "%s is no name for a variable; the command that sets it would break",
                                quoted(config->arena, name)),
                     "use letters, digits and underscores");
}
