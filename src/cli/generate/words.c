/* The words that a shell offers. They are written into the scripts, so that a tab starts no program. */
#include <string.h>

#include "generate.h"

/* `copy` takes a template's path, and also its bare name. */
static void put_templates(void) {
    const char *path;
    for (size_t i = 0; (path = cvsconf_template_path(i)); i++) {
        const char *slash = strrchr(path, '/');
        const char *name = slash ? slash + 1 : path;
        put("%s%s %.*s", i ? " " : "", path, (int)(strlen(name) - strlen(".json")), name);
    }
}

static void put_template_folders(void) {
    const char *path, *previous = "", *separator = "";
    for (size_t i = 0; (path = cvsconf_template_path(i)); i++, previous = path) {
        for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
            if (strncmp(path, previous, (size_t)(slash - path) + 1) == 0)
                continue;
            put("%s%.*s", separator, (int)(slash - path), path);
            separator = " ";
        }
    }
}

static void put_rules(void) {
    for (size_t i = 0; cvsconf_rule_name(i); i++)
        put("%s%s", i ? " " : "", cvsconf_rule_name(i));
}

bool completes_with_words(Completion completion) {
    return completion != ANY_WORD && completion != A_FILE && completion != A_FOLDER;
}

void put_words(Completion completion, const char *choices) {
    if (completion == A_TEMPLATE)
        put_templates();
    else if (completion == A_TEMPLATE_FOLDER)
        put_template_folders();
    else if (completion == A_RULE)
        put_rules();
    else
        put("%s", choices);
}

void put_command_names(const char *separator) {
    EACH_COMMAND (command)
        put("%s%s", command == COMMANDS[0] ? "" : separator, command->name);
}

void put_escaped(const char *text, const char *special) {
    for (; *text; text++)
        put("%s%c", strchr(special, *text) ? "\\" : "", *text);
}
