/* The cvsconf program: parses the command line, and runs the command. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "help.h"
#include "output.h"

static bool spells(const char *name, const char *word, size_t length) {
    return name && strlen(name) == length && strncmp(name, word, length) == 0;
}

/* FLAG_COUNT if there is none of that name. */
static size_t find_flag(const char *word) {
    const size_t length = strcspn(word, "=");
    size_t flag = 0;
    while (flag < FLAG_COUNT && !spells(FLAGS[flag].name, word, length) && !spells(FLAGS[flag].alias, word, length))
        flag++;
    return flag;
}

static int unknown_word(const Command *command, const char *kind, const char *word, const char *const *names) {
    const char *meant = cvsconf_suggest(word, names);
    if (meant)
        return usage_error(command, "unknown %s \"%s\"; did you mean \"%s\"?", kind, word, meant);
    return usage_error(command, "unknown %s \"%s\"", kind, word);
}

static int unknown_flag(const Command *command, const char *word) {
    const char *names[FLAG_COUNT + 2] = {command ? NULL : "--version"};
    for (size_t flag = 0, count = !command; flag < FLAG_COUNT; flag++) {
        if (!command || command_takes(command, flag))
            names[count++] = FLAGS[flag].name;
    }
    char name[128];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    return unknown_word(command, "flag", name, names);
}

static int choose_command(Call *call, const char *word) {
    const char *names[32] = {0};
    for (size_t i = 0; COMMANDS[i].name; i++) {
        names[i] = COMMANDS[i].name;
        if (strcmp(word, names[i]) == 0)
            call->command = &COMMANDS[i];
    }
    return call->command ? EXIT_DONE : unknown_word(NULL, "command", word, names);
}

static int take_word(Call *call, const char *word) {
    if (call->command)
        call->operands[call->operand_count++] = word;
    else if (strcmp(word, "help") == 0)
        call->values[FLAG_HELP] = "";
    else if (strcmp(word, "config") != 0) /* as in `cvs config list` */
        return choose_command(call, word);
    return EXIT_DONE;
}

/* Takes the flag at `*next`, and its value. */
static int take_flag(Call *call, char ***next) {
    const char *word = *(*next)++;
    const size_t id = find_flag(word);
    if (id == FLAG_COUNT)
        return unknown_flag(call->command, word);
    const Flag *flag = &FLAGS[id];
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : "";
    if (flag->value && !equals && **next && strncmp(**next, "--", 2) != 0)
        value = *(*next)++;
    if (flag->value ? !value[0] : equals != NULL)
        return usage_error(call->command, "%s %s", flag->name, flag->value ? "needs a value" : "takes no value");
    const bool differs = call->values[id] && strcmp(call->values[id], value) != 0;
    if (differs && !flag->repeats && id != FLAG_LOGS)
        return usage_error(call->command, "%s is given twice, with different values", flag->name);
    call->values[id] = value;
    if (id == FLAG_LOGS) {
        call->logs_differ |= differs;
        const cvsconf_status status = cvsconf_set_option(call->context, CVSCONF_OPTION_RUN_LOGS, value);
        if (status != CVSCONF_OK)
            return conclude(call, status);
    }
    if (flag->option == NO_OPTION)
        return EXIT_DONE;
    return conclude(call, cvsconf_set_option(call->context, (cvsconf_option)flag->option, value));
}

static bool is_choice(const char *choices, const char *word) {
    for (size_t length; *choices; choices += length + (choices[length] == ' ')) {
        length = strcspn(choices, " ");
        if (spells(word, choices, length))
            return true;
    }
    return false;
}

static int check_flags(Call *call) {
    static const char *const formats[] = {
        [CVSCONF_FORMAT_TEXT] = "text",   [CVSCONF_FORMAT_JSON] = "json",   [CVSCONF_FORMAT_GITHUB] = "github",
        [CVSCONF_FORMAT_SARIF] = "sarif", [CVSCONF_FORMAT_JUNIT] = "junit", [CVSCONF_FORMAT_MARKDOWN] = "markdown",
        [CVSCONF_FORMAT_HTML] = "html"};
    const Command *command = call->command;
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        const char *value = call->values[flag];
        if (!value)
            continue;
        if (!command_takes(command, flag))
            return usage_error(command, "%s does not take %s", command->name, FLAGS[flag].name);
        /* The library has checked the values of its own options. */
        const Choices choices = flag_choices(command, flag);
        if (FLAGS[flag].option == NO_OPTION && choices.words[0] && !is_choice(choices.words, value))
            return usage_error(command, "%s cannot be \"%s\"; it is one of: %s", FLAGS[flag].name, value,
                               choices.words);
    }
    for (size_t i = 0; call->values[FLAG_FORMAT] && i < COUNT_OF(formats); i++) {
        if (strcmp(call->values[FLAG_FORMAT], formats[i]) == 0)
            call->format = (cvsconf_format)i;
    }
    return EXIT_DONE;
}

static int check_operands(const Call *call) {
    const Command *command = call->command;
    const Choices choices = operand_choices(command);
    if (call->operand_count < command->min_operands)
        return usage_error(command, "%s needs %s%s%s", command->name, command->operands,
                           choices.words[0] ? ", one of: " : "", choices.words);
    if (call->operand_count > command->max_operands)
        return usage_error(command, "%s takes one operand, so \"%s\" is one too many", command->name,
                           call->operands[command->max_operands]);
    return EXIT_DONE;
}

/* pre-commit appends the changed files with no "--" before them, and one may be named -x.json. */
static bool is_changed_file(const Call *call, const char *word) {
    return call->values[FLAG_CHANGED] && find_flag(word) == FLAG_COUNT && access(word, F_OK) == 0;
}

/* Fills `call`, and returns EXIT_DONE unless it has reported bad usage. */
static int parse_arguments(Call *call, char **arguments) {
    int status = EXIT_DONE;
    for (bool flags_ended = false; *arguments && status == EXIT_DONE;) {
        const char *word = *arguments;
        if (flags_ended || word[0] != '-' || word[1] == '\0' || is_changed_file(call, word))
            status = take_word(call, *arguments++);
        else if (strcmp(word, "--") == 0)
            flags_ended = *arguments++;
        else
            status = take_flag(call, &arguments);
    }
    if (status != EXIT_DONE || !call->command || call->values[FLAG_HELP])
        return status;
    return check_flags(call) == EXIT_DONE ? check_operands(call) : EXIT_TROUBLE;
}

static int finish_printing(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_DONE;
    perror("cvsconf: cannot write the output");
    return EXIT_TROUBLE;
}

static cvsconf_status take_cluster_variable(const Call *call) {
    const char *path = getenv("CLUSTER_FILE");
    if (!path || !path[0] || !command_takes(call->command, FLAG_CLUSTER_FILE) || call->values[FLAG_CLUSTER_FILE] ||
        call->values[FLAG_NODES])
        return CVSCONF_OK;
    char line[PATH_MAX + 128];
    (void)snprintf(line, sizeof line, "cvsconf: CLUSTER_FILE names the cluster file %s%s", path,
                   command_takes(call->command, FLAG_SET) ? "; only --cluster_file or --nodes fits a config to it"
                                                          : "");
    const cvsconf_status status = cvsconf_write_line(call->context, line, &call->err);
    return status == CVSCONF_OK ? cvsconf_set_option(call->context, CVSCONF_OPTION_DEFAULT_CLUSTER_FILE, path) : status;
}

static int run(Call *call, char **arguments) {
    if (arguments[0] && (strcmp(arguments[0], "--version") == 0 || strcmp(arguments[0], "-V") == 0)) {
        printf("cvsconf %s\n", cvsconf_version());
        return finish_printing();
    }
    if (parse_arguments(call, arguments) != EXIT_DONE)
        return EXIT_TROUBLE;
    const bool wants_help = call->values[FLAG_HELP];
    if (!call->command) {
        print_overview(wants_help ? stdout : stderr);
        return wants_help ? finish_printing() : EXIT_TROUBLE;
    }
    if (wants_help) {
        print_help(call->command, stdout);
        return finish_printing();
    }
    call->out = stream_sink(&call->streams[0], call->values[FLAG_COLOR]);
    call->err = stream_sink(&call->streams[1], call->values[FLAG_COLOR]);
    cvsconf_set_notices(call->context, &call->err);
    const cvsconf_status status = take_cluster_variable(call);
    return status == CVSCONF_OK ? call->command->run(call) : conclude(call, status);
}

int main(int count, char **arguments) {
    /* A closed pipe or a file size limit is then a failed write, which is handled, and not sudden death. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    Call call = {.context = cvsconf_context_new(),
                 .operands = calloc((size_t)count + 1, sizeof(char *)),
                 .streams = {{STDOUT_FILENO, 0}, {STDERR_FILENO, 0}}};
    int status = EXIT_TROUBLE;
    if (call.context && call.operands)
        status = run(&call, arguments + (count > 0));
    else
        (void)fputs("cvsconf: out of memory\n", stderr);
    cvsconf_context_free(call.context);
    free((void *)call.operands);
    return status;
}
