/* Splits the flags as XLA does, and checks their names. */
#include "suites/maxtext/xla.h"

#include "base/quote.h"
#include "base/str.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

#define NAME_CHARACTERS LOWER_CASE DIGITS "_"
#define SEPARATORS " \t\r\n"

static const Rule RULE_XLA_FLAG_SYNTAX = {
    .name = "xla-flag-syntax",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an XLA flag that is not written as XLA reads it",
    .why = "CVS makes --KEY=VALUE of each member of xla_flags, so a key is a bare name. XLA aborts on any other form, "
           "and silently drops everything from the first word that does not start with a dash.",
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
    .why = "XLA aborts at start-up on a flag that it does not know. An older image may still have the flag, so this "
           "is an error only for those that were removed in 2024.",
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
        finding_suggest(finding, xla_flag_meant(name),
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
    char *end = word + strspn(word, ALPHANUMERIC "-_");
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

/* `rest` is written to. */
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
