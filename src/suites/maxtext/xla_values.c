/* Holds the value of an XLA flag to the flag's type. */
#include <errno.h>
#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "suites/maxtext/xla.h"

const Rule RULE_XLA_FLAG_VALUE = {
    .name = "xla-flag-value",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a value that an XLA flag does not take",
    .why = "XLA aborts at start-up on a value that it cannot read. Sizes are whole numbers of bytes, a switch is true, "
           "false, 0 or 1, and xla_gpu_enable_command_buffer is a list, which is turned off by leaving it empty.",
    .wrong = "\"xla_gpu_all_gather_combine_threshold_bytes\": \"8G\"",
    .right = "\"xla_gpu_all_gather_combine_threshold_bytes\": \"8589934592\"",
    .evidence = {{"openxla/xla", "006cdd7b", "xla/debug_options_flags.cc", ONLY_READ}},
};

static const char *const SWITCH_WORDS[] = {"true", "false", "0", "1", NULL};
static const char *const PIPELINING_WORDS[] = {"default", "off", "on", "explicit", NULL};

static bool is_integer(const char *text, int64_t most) {
    char *end;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    return end != text && !*end && !errno && value <= most && value >= -most - 1;
}

static bool is_number(const char *text) {
    char *end;
    (void)strtod(text, &end);
    return end != text && !*end;
}

/* A list either replaces XLA's own, or edits it with a + or - before every word. */
static bool mixes_signs(const char *list) {
    bool with = false, without = false;
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        *(is_one_of(*list, "+-") ? &with : &without) = true;
        list += strcspn(list, ",");
    }
    return with && without;
}

static const char *list_advice(const char *text) {
    static const char *const off[] = {"no", "none", "off", NULL};
    if (!text || str_find_any_case(text, SWITCH_WORDS) || str_find_any_case(text, off))
        return "it is a list, and no switch: leave the value empty to turn it off, or delete the flag for the default";
    return mixes_signs(text) ? "put a + or - before every word of the list, or before none" : NULL;
}

/* What to write instead, or NULL if XLA can read `text`. Only a switch may have none. */
static const char *advice_for(XlaType type, const char *text) {
    switch (type) {
    case XLA_SWITCH:
        return !text || str_find_any_case(text, SWITCH_WORDS) ? NULL : "write true or false";
    case XLA_INT32:
        return text && is_integer(text, INT32_MAX) ? NULL : "write a whole number in digits, up to 2147483647";
    case XLA_INT64:
        return text && is_integer(text, INT64_MAX) ? NULL : "write a whole number in digits, with no unit or point";
    case XLA_NUMBER:
        return text && is_number(text) ? NULL : "write a number";
    case XLA_TEXT:
        return text ? NULL : "add = and the value";
    case XLA_MODE:
        return text && text[0] && !str_find_any_case(text, SWITCH_WORDS)
                   ? NULL
                   : "it is no switch: name one of its choices, or delete the flag for the default";
    case XLA_PIPELINING:
        return text && str_find_any_case(text, PIPELINING_WORDS) ? NULL : "write default, off, on or explicit";
    case XLA_LIST:
    case XLA_COMMANDS:
        return list_advice(text);
    default:
        return NULL;
    }
}

/* Only a warning, since the commands differ between versions. */
static void check_commands(const Config *config, const XlaFlag *flag) {
    static const char *const commands[] = {"FUSION",      "CUBLAS",      "CUBLASLT",
                                           "CUDNN",       "COLLECTIVES", "CONDITIONAL",
                                           "WHILE",       "CUSTOM_CALL", "DYNAMIC_SLICE_FUSION",
                                           "CONVOLUTION", "INVALID",     "DYNAMIC_SLICE_COPY_FUSION",
                                           NULL};
    for (char *rest = arena_string(config->arena, flag->text); rest;) {
        const char *word = str_trimmed(config->arena, str_split(&rest, ','));
        word += is_one_of(word[0], "+-");
        if (word[0] && !str_find_any_case(word, commands)) {
            finding_suggest(config_report_exclusive(config, &RULE_XLA_FLAG_VALUE, CVSCONF_WARNING, flag->written,
                                                    "today's XLA has no command %s for %s, and would abort on it",
                                                    quoted(config->arena, word), flag->name),
                            suggest(str_upper(config->arena, word), commands),
                            "list commands such as FUSION,CUBLAS, or leave the value empty");
            return;
        }
    }
}

void check_xla_value(const Config *config, const XlaFlag *flag, XlaType type) {
    const char *advice = advice_for(type, flag->text);
    if (advice)
        finding_help(config_report_exclusive(
                         config, &RULE_XLA_FLAG_VALUE, CVSCONF_ERROR, flag->written,
                         "XLA cannot read %s with %s, and would abort", quoted(config->arena, flag->name),
                         flag->text ? str_concat(config->arena, "the value ", quoted(config->arena, flag->text), "")
                                    : "no value"),
                     "%s", advice);
    else if (type == XLA_COMMANDS && flag->text && flag->text[0])
        check_commands(config, flag);
}
