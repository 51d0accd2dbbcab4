/* The docker run line, in the order in which CVS builds it. */
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

typedef struct {
    Text text;
    const char *gap;
} Line;

static const char *word_of(Line *line, const char *text) {
    return shell_word(line->text.arena, shell_sees(line->text.arena, text));
}

static void add_group(Line *line, const char *words) {
    text_add(&line->text, line->gap);
    text_add(&line->text, words);
}

static void add_option(Line *line, const char *option, const char *word) {
    add_group(line, str_concat(line->text.arena, option, " ", word));
}

static void add_list(Line *line, const char *defaults, const char *option, const Value *list) {
    add_group(line, defaults);
    VALUE_EACH (item, list)
        add_option(line, option, word_of(line, item->text));
}

static void add_variables(Line *line, const Config *config) {
    Arena *arena = line->text.arena;
    add_group(line, "-e GPUS=8 -e MULTINODE=true");
    VALUE_EACH (variable, config->training->common->container.env.self) {
        if (!usable(variable) || str_equal(variable->key, "NNODES"))
            continue;
        const char *text = secrets_masked_value(arena, variable->key, variable->text);
        add_option(line, "-e", shell_word(arena, str_concat(arena, variable->key, "=", shell_sees(arena, text))));
    }
    add_option(line, "-e", config->nodes ? arena_format(arena, "NNODES=%lld", (long long)config->nodes) : "NNODES=N");
}

const char *container_command(Arena *arena, const Config *config, const char *gap) {
    const Container *container = &config->training->common->container;
    const RuntimeArgs *args = &container->runtime.args;
    Line line = {text_new(arena), gap};
    text_printf(&line.text, "docker run -d --name %s", word_of(&line, container->name->text));
    add_list(&line, str_concat(arena, "-v ", shell_word(arena, ssh_volume(arena, config)), ""), "-v", args->volumes);
    add_variables(&line, config);
    add_list(&line, "--device /dev/kfd --device /dev/dri --device /dev/infiniband", "--device", args->devices);
    add_list(&line, "--cap-add SYS_PTRACE --cap-add IPC_LOCK --cap-add SYS_ADMIN", "--cap-add", args->cap_add);
    add_list(&line, "--security-opt seccomp=unconfined --security-opt apparmor=unconfined", "--security-opt",
             args->security_opt);
    add_list(&line, "--group-add video", "--group-add", args->group_add);
    const char *network = usable(args->network) ? word_of(&line, args->network->text) : "host";
    const char *ipc = usable(args->ipc) ? word_of(&line, args->ipc->text) : "host";
    add_list(&line, arena_format(arena, "--network %s --ipc %s --ulimit memlock=-1", network, ipc), "--ulimit",
             args->ulimit);
    add_group(&line, arena_format(arena, "%s%s sleep infinity", is_off(args->privileged) ? "" : "--privileged ",
                                  word_of(&line, container->image->text)));
    return text_string(&line.text);
}
