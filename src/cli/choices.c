/* The names of suites, GPUs and schemas, which only the library knows. */
#include <string.h>

#include "cli.h"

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
