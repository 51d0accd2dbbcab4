#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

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
