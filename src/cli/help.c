#include <string.h>

#include "cli.h"

enum { WIDTH = 79, FLAG_COLUMN = 26 };

/* Each heading stands before its first command in COMMANDS. */
static const struct {
    const Command *first;
    const char *heading;
} GROUPS[] = {
    {&LIST_COMMAND, "Get a config, and change it"},
    {&VALIDATE_COMMAND, "Check it, before `cvs run`"},
    {&GATE_COMMAND, "Judge the run, from its logs"},
    {&MIGRATE_COMMAND, "Less often"},
};

void print_wrapped(const char *text, size_t length, size_t indent, FILE *stream) {
    size_t column = indent;
    for (const char *const end = text + length; text < end; text += text < end) {
        const size_t word = strcspn(text, " \n");
        if (column > indent && column + 1 + word > WIDTH) {
            (void)fprintf(stream, "\n%*s", (int)indent, "");
            column = indent;
        }
        column += (size_t)fprintf(stream, "%s%.*s", column > indent ? " " : "", (int)word, text);
        text += word;
    }
    (void)fputc('\n', stream);
}

const char *next_line(const char *text) {
    const char *end = strchr(text, '\n');
    return end ? end + 1 : NULL;
}

int line_length(const char *text) {
    return (int)strcspn(text, "\n");
}

FlagText describe_flag(const Command *command, size_t id) {
    const Flag *flag = &FLAGS[id];
    const Choices choices = flag_choices(command, id);
    const bool listed = choices.words[0];
    FlagText text;
    (void)snprintf(text.usage, sizeof text.usage, "%s%s%s", flag->name, flag->value ? " " : "",
                   flag->value ? flag->value : "");
    (void)snprintf(text.help, sizeof text.help, "%s%s%s%s%s%s%s", flag->help, listed ? " (one of: " : "", choices.words,
                   listed ? ")" : "", flag->repeats ? "; may be repeated" : "", flag->alias ? "; also " : "",
                   flag->alias ? flag->alias : "");
    return text;
}

static void print_commands(FILE *stream) {
    size_t group = 0;
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (group < COUNT_OF(GROUPS) && GROUPS[group].first == *command)
            (void)fprintf(stream, "\n%s:\n", GROUPS[group++].heading);
        (void)fprintf(stream, "  %-11s%s\n", (*command)->name, (*command)->summary);
    }
}

void print_overview(FILE *stream) {
    (void)fprintf(stream, "cvsconf: %s\n\nUsage: cvsconf COMMAND [OPERAND...] [FLAG...]\n", SUMMARY);
    print_commands(stream);
    (void)fputs("\nExample:\n"
                "  cvsconf copy mi3xx_megatron_llama-3.1-8b_single --gpu MI300X\n"
                "  cvsconf validate mi3xx_megatron_llama-3.1-8b_single.json\n\n"
                "`cvsconf COMMAND --help` describes a command; --version prints the version.\n\n"
                "Exit status:\n",
                stream);
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++) {
        (void)fprintf(stream, "  %zu  ", i);
        print_wrapped(EXIT_MEANINGS[i], strlen(EXIT_MEANINGS[i]), 5, stream);
    }
}

void print_help(const Command *command, FILE *stream) {
    (void)fprintf(stream, "Usage: cvsconf %s %s [FLAG...]\n", command->name, command->operands);
    const Description description = describe_command(command);
    for (const char *paragraph = description.text; paragraph; paragraph = next_line(paragraph)) {
        (void)fputc('\n', stream);
        print_wrapped(paragraph, (size_t)line_length(paragraph), 0, stream);
    }
    (void)fputs("\nFlags:\n", stream);
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        if (!command_takes(command, flag))
            continue;
        const FlagText text = describe_flag(command, flag);
        (void)fprintf(stream, "  %-*s", FLAG_COLUMN - 2, text.usage);
        print_wrapped(text.help, strlen(text.help), FLAG_COLUMN, stream);
    }
    (void)fputs("\nExample:\n", stream);
    for (const char *example = command->examples; example; example = next_line(example))
        (void)fprintf(stream, "  %.*s\n", line_length(example), example);
}
