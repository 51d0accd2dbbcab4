#include "help.h"

#include <string.h>

enum { WIDTH = 79, FLAG_COLUMN = 26 };

const char SUMMARY[] = "check the configs of AMD's Cluster Validation Suite (CVS)";

const char *const EXIT_MEANINGS[3] = {
    [EXIT_DONE] = "Done, and no error. Warnings count only under --strict.",
    [EXIT_FAULTS] = "The input has errors, a gate or a run failed, or a failed write could not be undone.",
    [EXIT_TROUBLE] =
        ("The job could not be done: bad usage, an unreadable operand, a refused or failed write, no memory. "
         "No file was written."),
};

static void append(char *text, size_t capacity, const char *separator, const char *word) {
    const size_t length = strlen(text);
    (void)snprintf(text + length, capacity - length, "%s%s", separator, word);
}

static Choices library_choices(cvsconf_choices list) {
    Choices choices = {""};
    for (size_t i = 0; cvsconf_choice(list, i); i++)
        append(choices.words, sizeof choices.words, i ? " " : "", cvsconf_choice(list, i));
    return choices;
}

static Choices choices_of(Completion completion, const char *own) {
    if (completion == A_SUITE)
        return library_choices(CVSCONF_CHOICES_SUITE);
    if (completion == A_GPU)
        return library_choices(CVSCONF_CHOICES_GPU);
    if (completion == A_SCHEMA)
        return library_choices(CVSCONF_CHOICES_SCHEMA);
    Choices choices = {""};
    append(choices.words, sizeof choices.words, "", own ? own : "");
    return choices;
}

Choices flag_choices(const Command *command, size_t flag) {
    return choices_of(FLAGS[flag].completion, flag == FLAG_FORMAT ? command->formats : FLAGS[flag].choices);
}

Choices operand_choices(const Command *command) {
    return choices_of(command->completion, NULL);
}

Description describe_command(const Command *command) {
    Description description;
    const char *text = command->description;
    const char *mark = strstr(text, SCHEMA_NAMES);
    (void)snprintf(description.text, sizeof description.text, "%.*s", mark ? (int)(mark - text) : (int)strlen(text),
                   text);
    if (!mark)
        return description;
    for (size_t i = 0; cvsconf_choice(CVSCONF_CHOICES_SCHEMA, i); i++) {
        const char *separator = cvsconf_choice(CVSCONF_CHOICES_SCHEMA, i + 1) ? ", " : " or ";
        append(description.text, sizeof description.text, i ? separator : "",
               cvsconf_choice(CVSCONF_CHOICES_SCHEMA, i));
    }
    append(description.text, sizeof description.text, "", mark + strlen(SCHEMA_NAMES));
    return description;
}

void print_wrapped(const char *text, size_t indent, FILE *stream) {
    size_t column = indent;
    for (const char *const end = text + line_length(text); text < end; text += text < end) {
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

void print_overview(FILE *stream) {
    (void)fprintf(stream, "cvsconf: %s\n\nUsage: cvsconf COMMAND [OPERAND...] [FLAG...]\n", SUMMARY);
    EACH_COMMAND (command) {
        if (command->heading)
            (void)fprintf(stream, "\n%s:\n", command->heading);
        (void)fprintf(stream, "  %-11s%s\n", command->name, command->summary);
    }
    (void)fputs("\nExample:\n"
                "  cvsconf copy mi3xx_megatron_llama-3.1-8b_single --gpu MI300X\n"
                "  cvsconf validate mi3xx_megatron_llama-3.1-8b_single.json\n\n"
                "`cvsconf COMMAND --help` describes a command; --version prints the version.\n\n"
                "Exit status:\n",
                stream);
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++) {
        (void)fprintf(stream, "  %zu  ", i);
        print_wrapped(EXIT_MEANINGS[i], 5, stream);
    }
}

void print_help(const Command *command, FILE *stream) {
    (void)fprintf(stream, "Usage: cvsconf %s %s [FLAG...]\n", command->name, command->operands);
    const Description description = describe_command(command);
    for (const char *paragraph = description.text; paragraph; paragraph = next_line(paragraph)) {
        (void)fputc('\n', stream);
        print_wrapped(paragraph, 0, stream);
    }
    (void)fputs("\nFlags:\n", stream);
    EACH_FLAG (flag, command) {
        const FlagText text = describe_flag(command, flag);
        (void)fprintf(stream, "  %-*s", FLAG_COLUMN - 2, text.usage);
        print_wrapped(text.help, FLAG_COLUMN, stream);
    }
    (void)fputs("\nExample:\n", stream);
    for (const char *example = command->examples; example; example = next_line(example))
        (void)fprintf(stream, "  %.*s\n", line_length(example), example);
}
