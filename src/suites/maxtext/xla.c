#include "suites/maxtext/xla.h"

#include <errno.h>
#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "suites/maxtext/jobs.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

/* One flag as XLA reads it. */
typedef struct {
    const Value *written; /* the member of xla_flags, or the variable */
    const char *name;
    const char *text; /* without its quotes; NULL if there is no = */
} XlaFlag;

/* The names are arrays, so that the table needs no relocation at start-up. */
static const struct KnownFlag {
    char name[79];
    unsigned char type;
} KNOWN_FLAGS[] = {
#define FLAG(name, type) {#name, XLA_##type},
#include "suites/maxtext/xla_flags.def"
};

static int compare_flag(const void *name, const void *flag) {
    return strcmp(name, ((const struct KnownFlag *)flag)->name);
}

XlaType xla_flag_type(const char *name) {
    const struct KnownFlag *flag = bsearch(name, KNOWN_FLAGS, COUNT_OF(KNOWN_FLAGS), sizeof *flag, compare_flag);
    return flag ? (XlaType)flag->type : XLA_UNKNOWN;
}

static const char *nearest_flag(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(KNOWN_FLAGS); i++)
        suggestion_offer(&suggestion, KNOWN_FLAGS[i].name);
    return suggestion.best;
}

/* Whether a value suits its flag's type. */

static const Rule RULE_XLA_FLAG_VALUE = {
    .name = "xla-flag-value",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a value that an XLA flag does not take",
    .why = "XLA aborts at start-up on a value that it cannot read. Sizes are whole numbers of bytes, a switch is true, "
           "false, 0 or 1, and xla_gpu_enable_command_buffer is a list, which is turned off by leaving it empty. The "
           "words of a list or a choice are checked only for that flag and for xla_gpu_pipeline_*.",
    .wrong = "\"xla_gpu_all_gather_combine_threshold_bytes\": \"8G\"",
    .right = "\"xla_gpu_all_gather_combine_threshold_bytes\": \"8589934592\"",
    .evidence = {{"openxla/xla", "006cdd7b", "xla/debug_options_flags.cc", ONLY_READ}},
};

static const char *const SWITCH_WORDS[] = {"true", "false", "0", "1", NULL};
static const char *const PIPELINING_WORDS[] = {"default", "off", "on", "explicit", NULL};

static bool is_integer(const char *text, int64_t max) {
    char *end;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    return end != text && !*end && !errno && value <= max && value >= -max - 1;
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

/* An unknown command is only a warning, since the commands differ between versions. */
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

static void check_xla_value(const Config *config, const XlaFlag *flag, XlaType type) {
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

/* Settings that spoil FP8 training. */

static const Rule RULE_FP8_AUTOTUNE = {
    .name = "fp8-autotune",
    .severity = CVSCONF_WARNING,
    .summary = "an expert model in FP8 with XLA's autotuning off",
    .why = "At level 0 XLA does not compare kernels. Primus reports that its default FP8 kernel then gives expert "
           "models a NaN loss on nearly every run, and that level 4 finds a stable one.",
    .wrong = "\"xla_gpu_autotune_level\": \"0\"",
    .right = "\"xla_gpu_autotune_level\": \"4\"",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "primus/backends/maxtext/env_spec.py", ONLY_READ}},
};

static const Rule RULE_FP8_FORMAT = {
    .name = "fp8-format",
    .severity = CVSCONF_WARNING,
    .summary = "a quantization in another GPU's FP8 format",
    .why = "MI300X and MI325X compute in an FP8 format of their own, which MaxText calls nanoo_fp8. MI350X and MI355X "
           "use the standard one, fp8. PRECISION=FP8 in a cell's key picks by gpu_name.",
    .wrong = "\"gpu_name\": \"MI325X\", \"quantization\": \"fp8\"",
    .right = "\"gpu_name\": \"MI325X\", \"quantization\": \"nanoo_fp8\"",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/base.yml", ONLY_READ}},
};

/* Expert models are told by name, as most have no shape here. Qwen's names end in their active size, as in -a3b. */
static bool names_expert_model(const char *name) {
    static const char families[][12] = {"deepseek", "envy", "gemma4-26b", "gpt-oss", "kimi", "llama4", "mixtral"};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (str_starts(name, families[i]))
            return true;
    }
    const char *active = strstr(name, "b-a");
    return str_starts(name, "qwen") && active && is_digit(active[3]);
}

static bool has_experts(const Job *job) {
    const char *name = value_string(settings_of(job)->model_name);
    return (name && names_expert_model(name)) || job_setting_number(job, "num_experts", 1) > 1;
}

/* `level` is the last xla_gpu_autotune_level, which is the one that holds. */
static void check_fp8_autotuning(const Config *config, const XlaFlag *level) {
    if (!str_consists_of(level->text, "0"))
        return;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        if (job->kind == JOB_CELL && job->precision && job->precision->width == BITS_8 && has_experts(job)) {
            finding_help(config_warning(config, &RULE_FP8_AUTOTUNE, level->written,
                                        "xla_gpu_autotune_level is 0, and %s trains an expert model in FP8; Primus "
                                        "reports a NaN loss on nearly every such run",
                                        quoted(config->arena, job_title(job))),
                         "set xla_gpu_autotune_level to 4");
            return;
        }
    }
}

/* NULL for a GPU whose format is not known. */
static const char *fp8_format_of(const char *gpu) {
    const bool known = str_starts_any_case(gpu, "mi35") || str_find_any_case(gpu, STRINGS("MI300X", "MI325X"));
    return known ? maxtext_fp8_of_key(gpu) : NULL;
}

static void check_fp8_format(const Config *config, const Job *job) {
    const Value *quantization = job->from.precision;
    if (!value_is(quantization, "fp8") && !value_is(quantization, "nanoo_fp8"))
        return;
    const char *gpu = value_string(config->training->common->gpu_name);
    const char *format = gpu ? fp8_format_of(gpu) : NULL;
    if (format && !value_is(quantization, format))
        finding_help(config_warning(config, &RULE_FP8_FORMAT, quantization,
                                    "%s is not the FP8 format that %s computes in; the run may fail or be slow",
                                    quantization->text, quoted(config->arena, gpu)),
                     "write \"%s\"", format);
}

/* Splitting the flags as XLA does, and checking their names. */

#define NAME_CHARACTERS LOWER_CASE DIGITS "_"
#define SEPARATORS " \t\r\n"

static const Rule RULE_XLA_FLAG_SYNTAX = {
    .name = "xla-flag-syntax",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an XLA flag that is not written as XLA reads it",
    .why = "CVS makes --KEY=VALUE of each member of xla_flags, so a key is a bare name. XLA aborts on any other form, "
           "and silently drops everything from the first word that does not start with a dash. The variable XLA_FLAGS "
           "is checked only if xla_flags is empty, one finding at a time. A file that it names is not read, and a "
           "value that the shell expands is not judged.",
    .wrong = "\"--xla_gpu_autotune_level\": \"4\"",
    .right = "\"xla_gpu_autotune_level\": \"4\"",
    .evidence = {{"openxla/xla", "001918b7", "xla/parse_flags_from_env.cc", ONLY_READ},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", ONLY_READ}},
};

static const Rule RULE_XLA_FLAG_UNKNOWN = {
    .name = "xla-flag-unknown",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a flag that XLA does not have",
    .why = "XLA aborts at start-up on a flag that it does not know. An older image may still have the flag, so this is "
           "an error only for those that were removed in 2024. cvsconf knows the flags of XLA 006cdd7b; if your image "
           "has another, silence this rule.",
    .wrong = "\"xla_gpu_autotune_levle\": \"4\"",
    .right = "\"xla_gpu_autotune_level\": \"4\"",
    .evidence = {{"openxla/xla", "006cdd7b", "xla/debug_options_flags.cc", ONLY_READ}},
};

static bool was_removed(const char *name) {
    static const char prefix[] = "xla_gpu_enable_async_";
    static const char *const collectives[] = {"all_gather", "all_reduce", "reduce_scatter", NULL};
    return str_starts(name, prefix) && str_listed(name + strlen(prefix), collectives);
}

static void advise_on_unknown(Finding *finding, const char *name) {
    if (str_starts(name, "xla_python_client_"))
        finding_help(finding, "it is a variable: set %s in container.env", str_upper(finding->arena, name));
    else if (str_equal(name, "xla_gpu_graph_level"))
        finding_help(finding, "for level 0, set xla_gpu_enable_command_buffer to \"\" in its place");
    else
        finding_suggest(finding, nearest_flag(name),
                        str_starts(name, "xla_tpu_") ? "delete it: it is for TPUs"
                                                     : "delete it, unless the image's XLA has it");
}

static void report_unknown(const Config *config, const XlaFlag *flag) {
    if (was_removed(flag->name)) {
        finding_help(config_report_exclusive(config, &RULE_XLA_FLAG_UNKNOWN, CVSCONF_ERROR, flag->written,
                                             "XLA removed %s in 2024, and would abort on it", flag->name),
                     "delete it: collectives are asynchronous by default");
        return;
    }
    Finding *finding =
        config_report_exclusive(config, &RULE_XLA_FLAG_UNKNOWN, CVSCONF_WARNING, flag->written,
                                "today's XLA has no flag %s, and would abort on it; an older image may take it",
                                quoted(config->arena, flag->name));
    if (!finding->unstored && diag_wants_advice(config->diag))
        advise_on_unknown(finding, flag->name);
}

static void check_flag(const Config *config, const XlaFlag *flag, XlaFlag *autotune_level) {
    XlaType type = xla_flag_type(flag->name);
    if (type == XLA_UNKNOWN) {
        report_unknown(config, flag);
        type = str_ends(flag->name, "_bytes") ? XLA_INT64 : XLA_UNKNOWN;
    }
    check_xla_value(config, flag, type);
    if (str_equal(flag->name, "xla_gpu_autotune_level"))
        *autotune_level = *flag;
}

/* Takes the quotes off the value at `start`, in place, and returns what follows it. */
static char *cut_quoted(char *start) {
    const char quote = *start;
    char *from = start + 1, *to = start;
    for (; *from && *from != quote; from++) {
        if (quote == '"' && from[0] == '\\' && from[1])
            from++;
        *to++ = *from;
    }
    *to = '\0';
    return *from ? from + 1 : from;
}

/* Ends the word at `word` with a NUL, and returns what follows it. */
static char *cut_word(char *word) {
    char *end = word + alphanumeric_length(word, "-_");
    if (end[0] == '=' && is_one_of(end[1], "'\""))
        return cut_quoted(end + 1);
    end += strcspn(end, SEPARATORS);
    if (*end)
        *end++ = '\0';
    return end;
}

static void check_word(const Config *config, const Value *written, char *word, XlaFlag *autotune_level) {
    const char *name = str_split(&word, '=');
    if (str_starts(name, "--") && str_consists_of(name + 2, NAME_CHARACTERS))
        check_flag(config, &(XlaFlag){written, name + 2, word}, autotune_level);
    else
        finding_help(config_report_exclusive(config, &RULE_XLA_FLAG_SYNTAX, CVSCONF_ERROR, written,
                                             "XLA cannot read %s as a flag, and would abort",
                                             quoted(config->arena, name)),
                     "write --name=value, with a name of a-z, 0-9 and _");
}

/* Splits `rest` into flags, in place, and checks each. */
static void check_words(const Config *config, const Value *written, char *rest, XlaFlag *autotune_level) {
    for (rest += strspn(rest, SEPARATORS); *rest == '-'; rest += strspn(rest, SEPARATORS)) {
        char *word = rest;
        rest = cut_word(word);
        check_word(config, written, word, autotune_level);
    }
    if (*rest)
        finding_help(config_report_exclusive(config, &RULE_XLA_FLAG_SYNTAX, CVSCONF_WARNING, written,
                                             "XLA would stop reading at %s, and ignore it and every later flag",
                                             quoted(config->arena, rest)),
                     "start each flag with --, and put no space in a value");
}

static void report_key(const Config *config, const Value *member) {
    char *bare = str_lower(config->arena, member->key + strspn(member->key, "- "));
    bare[strspn(bare, NAME_CHARACTERS)] = '\0';
    Finding *finding =
        diag_error(config->diag, &RULE_XLA_FLAG_SYNTAX, json_key_place(config->arena, member->node),
                   "%s is not a bare flag name; CVS adds the dashes and the =, and XLA would abort on the result",
                   quoted(config->arena, member->key));
    if (xla_flag_type(bare) == XLA_UNKNOWN)
        finding_help(finding, "write the name alone as the key, in a-z, 0-9 and _");
    else
        finding_help(finding, "write \"%s\" as the key, and its setting as the value", bare);
}

/* CVS puts all the flags between one pair of double quotes, and escapes nothing. This gives what the shell leaves of
 * `text`, in place, or NULL if the line would break. */
static char *through_shell(char *text) {
    bool inside = true;
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from == '"') {
            inside = !inside;
            continue;
        }
        if ((*from == '\\' && !from[1]) || (!inside && is_one_of(*from, SEPARATORS ";&|<>()")))
            return NULL;
        from += *from == '\\' && is_one_of(from[1], "\"\\");
        *to++ = *from;
    }
    *to = '\0';
    return inside ? text : NULL;
}

static void check_quoted_member(const Config *config, const Value *member, XlaFlag *autotune_level) {
    char *words = through_shell(arena_format(config->arena, "--%s=%s", member->key, member->text));
    if (words)
        check_words(config, member, words, autotune_level);
    else
        finding_help(config_report_exclusive(config, &RULE_SHELL_TEXT, CVSCONF_ERROR, member,
                                             "this value ends the double quotes that CVS puts around XLA_FLAGS; the "
                                             "command would break"),
                     "use single quotes inside the value, and no backslash at its end");
}

static void check_member(const Config *config, const Value *member, XlaFlag *autotune_level) {
    if (!usable(member) || json_is_comment(member->node))
        return;
    if (!str_consists_of(member->key, NAME_CHARACTERS)) {
        report_key(config, member);
    } else if (strpbrk(member->text, "$`")) { /* the shell makes the value, so only the name can be judged */
        if (xla_flag_type(member->key) == XLA_UNKNOWN)
            report_unknown(config, &(XlaFlag){member, member->key, NULL});
    } else if (strpbrk(member->text, SEPARATORS "'\"\\")) {
        check_quoted_member(config, member, autotune_level);
    } else {
        check_flag(config, &(XlaFlag){member, member->key, member->text}, autotune_level);
    }
}

/* XLA takes a text that does not start with a dash for the name of a file of flags. */
static void check_variable(const Config *config, const Value *variable, XlaFlag *autotune_level) {
    const char *text = shell_value(config->arena, variable);
    if (!text)
        return;
    text += strspn(text, SEPARATORS);
    if (text[0] == '-')
        check_words(config, variable, arena_string(config->arena, text), autotune_level);
    else if (str_starts(text, "xla_") && (strchr(text, '=') || xla_flag_type(text) != XLA_UNKNOWN))
        finding_help(config_report_exclusive(config, &RULE_XLA_FLAG_SYNTAX, CVSCONF_ERROR, variable,
                                             "XLA would take %s for the name of a file, and abort",
                                             quoted(config->arena, text)),
                     "start each flag with --");
}

static void check_xla_flags(const Config *config) {
    const Value *flags = maxtext_fields(config)->train_params.xla_flags;
    XlaFlag autotune_level = {0};
    VALUE_EACH (member, flags)
        check_member(config, member, &autotune_level);
    if (!flags->first) /* else CVS replaces the variable */
        check_variable(config, variable_named(config, "XLA_FLAGS"), &autotune_level);
    if (autotune_level.text)
        check_fp8_autotuning(config, &autotune_level);
}

const Check CHECK_XLA = {
    .of_config = check_xla_flags,
    .of_job = check_fp8_format,
    .rules = {&RULE_XLA_FLAG_SYNTAX, &RULE_XLA_FLAG_UNKNOWN, &RULE_XLA_FLAG_VALUE, &RULE_FP8_AUTOTUNE,
              &RULE_FP8_FORMAT},
};
