#include "commands.h"

#include <string.h>

#include "output.h"

const Flag FLAGS[FLAG_COUNT] = {
    [FLAG_ALL] = {"--all", NULL, "copy every template under --output; with changes, every one that can run",
                  .option = NO_OPTION},
    [FLAG_MODELS] = {"--models", NULL, "list the model names that each backend takes", .option = NO_OPTION},
    [FLAG_OUTPUT] = {"--output", "DEST", "where to write", .option = NO_OPTION, A_FILE, .alias = "-o"},
    [FLAG_FORCE] = {"--force", NULL, "replace files that exist", .option = CVSCONF_OPTION_FORCE},
    [FLAG_GPU] = {"--gpu", "GPU", "fit the config to this GPU", .option = CVSCONF_OPTION_GPU, A_GPU},
    [FLAG_CLUSTER_FILE] = {"--cluster_file", "FILE",
                           "the CVS cluster file: it gives the user, the hosts and their number; without it and "
                           "--nodes, $CLUSTER_FILE names it",
                           .option = CVSCONF_OPTION_CLUSTER_FILE, A_FILE, .alias = "--cluster-file"},
    [FLAG_NODES] = {"--nodes", "N", "the number of nodes; beside a cluster file, of a Slurm or SPUR job step",
                    .option = CVSCONF_OPTION_NODES},
    [FLAG_FROM_NODES] = {"--from-nodes", "N", "the number of nodes that limits without a record were set for",
                         .option = CVSCONF_OPTION_FROM_NODES},
    [FLAG_SET] = {"--set", "DOTTED.KEY=VALUE", "set a value", .option = CVSCONF_OPTION_SET, .repeats = true},
    [FLAG_VALUES] = {"--values", "FILE", "a JSON object of values to set, nested or with dotted keys",
                     .option = CVSCONF_OPTION_VALUES, A_FILE},
    [FLAG_UNSET] = {"--unset", "DOTTED.KEY", "remove a value", .option = CVSCONF_OPTION_UNSET, .repeats = true},
    [FLAG_ADD_CELL] = {"--add-cell", "KEY", "add a cell to the sweep and the threshold file",
                       .option = CVSCONF_OPTION_ADD_CELL, .repeats = true},
    [FLAG_REMOVE_CELL] = {"--remove-cell", "KEY", "remove a cell from the sweep and the threshold file",
                          .option = CVSCONF_OPTION_REMOVE_CELL, .repeats = true},
    [FLAG_USER] = {"--user", "NAME", "who {user-id} stands for", .option = CVSCONF_OPTION_USER},
    [FLAG_SUITE] = {"--suite", "NAME", "the CVS suite; by default the file's content and name decide",
                    .option = CVSCONF_OPTION_SUITE, A_SUITE},
    [FLAG_LOGS] = {"--logs", "DIR", "where the logs are, in place of paths.log_dir", .option = CVSCONF_OPTION_LOGS,
                   A_FOLDER},
    [FLAG_PARTIAL_LOGS] = {"--partial-logs", NULL, "excuse absent logs, but for those with the figures or the loss",
                           .option = CVSCONF_OPTION_PARTIAL_LOGS},
    [FLAG_MARGIN] = {"--margin", "PERCENT", "the room between the worst run and the limits; 5 by default",
                     .option = CVSCONF_OPTION_MARGIN},
    [FLAG_BASELINE] = {"--baseline", "DIR", "an earlier run's logs, to compare each metric with",
                       .option = CVSCONF_OPTION_BASELINE, A_FOLDER},
    [FLAG_MAX_REGRESSION] = {"--max-regression", "PERCENT",
                             "fail a cell that is slower than its baseline by more than this",
                             .option = CVSCONF_OPTION_MAX_REGRESSION},
    [FLAG_IN_PLACE] = {"--in-place", NULL, "rewrite the threshold file that each config uses", .option = NO_OPTION},
    [FLAG_REVEAL] = {"--reveal", NULL, "print secrets, in place of asterisks", .option = CVSCONF_OPTION_REVEAL},
    [FLAG_GROUP] = {"--group", "AXIS", "the axis along which ranks form a group; required", .option = NO_OPTION},
    [FLAG_WORLD] = {"--world", "N", "the number of ranks that the sizes must multiply to",
                    .option = CVSCONF_OPTION_WORLD},
    [FLAG_RANKS] = {"--ranks", "R,...", "the rank at each position, if they are not in order",
                    .option = CVSCONF_OPTION_RANKS},
    [FLAG_GPUS_PER_NODE] = {"--gpus-per-node", "N", "the ranks on each node; 8 by default",
                            .option = CVSCONF_OPTION_GPUS_PER_NODE},
    [FLAG_THREADS] = {"--threads", "N", "how many files to read at once; up to 12 by default",
                      .option = CVSCONF_OPTION_THREADS},
    [FLAG_FORMAT] = {"--format", "FORMAT", "the output's format", .option = NO_OPTION, A_CHOICE},
    [FLAG_STRICT] = {"--strict", NULL, "let warnings fail too", .option = CVSCONF_OPTION_STRICT},
    [FLAG_IGNORE] = {"--ignore", "RULE", "hide a rule's findings, unless CVS's loader would refuse the file for them",
                     .option = CVSCONF_OPTION_IGNORE, A_RULE, .repeats = true},
    [FLAG_HOST] = {"--host", NULL, "also look for the token file, the interfaces and the HCAs on this machine",
                   .option = CVSCONF_OPTION_HOST},
    [FLAG_FIX] = {"--fix", NULL, "fix each finding that has exactly one right answer, and report the rest",
                  .option = CVSCONF_OPTION_FIX},
    [FLAG_DIFF] = {"--diff", NULL, "print the changes as a patch, and write nothing", .option = CVSCONF_OPTION_DIFF},
    [FLAG_CHANGED] = {"--changed", NULL, "for commit hooks: take each PATH as a changed file of any kind",
                      .option = CVSCONF_OPTION_CHANGED},
    [FLAG_COLOR] = {"--color", "WHEN", "when to use colour; auto is on a terminal without NO_COLOR",
                    .option = NO_OPTION, A_CHOICE, "auto always never"},
    [FLAG_HELP] = {"--help", NULL, "show this help", .option = NO_OPTION, .alias = "-h"},
};

bool command_takes(const Command *command, size_t flag) {
    const uint64_t flags = command->flags | TAKES(COLOR) | TAKES(HELP) | (command->formats ? TAKES(FORMAT) : 0);
    return flags >> flag & 1;
}

size_t next_flag(const Command *command, size_t from) {
    while (from < FLAG_COUNT && !command_takes(command, from))
        from++;
    return from;
}

/* As conclude(), for a command that can do its work and yet find the input not `good`. */
static int conclude_with_verdict(const Call *call, cvsconf_status status, bool good) {
    const int exit_status = conclude(call, status);
    return status == CVSCONF_OK && !good ? EXIT_FAULTS : exit_status;
}

static int run_list(Call *call) {
    return conclude(call, (call->values[FLAG_MODELS] ? cvsconf_list_models : cvsconf_list)(
                              call->context, call->operands[0], call->format, &call->out));
}

static int run_list_dirs(Call *call) {
    return conclude(call, cvsconf_list_dirs(call->context, call->operands[0], &call->out));
}

static int run_copy(Call *call) {
    const char *output = call->values[FLAG_OUTPUT];
    if (!call->values[FLAG_ALL] == !call->operand_count)
        return usage_error(call->command, "copy needs either a TEMPLATE or --all; `cvsconf list` shows the templates");
    if (call->operand_count)
        return conclude(call,
                        cvsconf_copy_several(call->context, call->operands, call->operand_count, output, &call->out));
    if (!output)
        return usage_error(call->command, "--all needs --output DIR");
    return conclude(call, cvsconf_copy_all(call->context, output, &call->out));
}

static int run_edit(Call *call) {
    bool has_change = false;
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        has_change |= (TAKES_CHANGES >> flag & 1) && call->values[flag];
    if (!has_change)
        return usage_error(call->command, "edit needs a change, such as --set DOTTED.KEY=VALUE or --nodes N");
    return conclude(call, cvsconf_edit(call->context, call->operands, call->operand_count, &call->out));
}

static int run_validate(Call *call) {
    bool valid = false;
    const cvsconf_status status =
        cvsconf_validate(call->context, call->operands, call->operand_count, call->format, &call->out, &valid);
    return conclude_with_verdict(call, status, valid);
}

static int run_show(Call *call) {
    cvsconf_config *config = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK && cvsconf_finding_count(config) > 0)
        status = cvsconf_write_findings(call->context, config, CVSCONF_FORMAT_TEXT, &call->err);
    if (status == CVSCONF_OK)
        status = cvsconf_write_plan(call->context, config, call->format, &call->out);
    const bool valid = cvsconf_config_valid(config);
    cvsconf_config_free(config);
    return conclude_with_verdict(call, status, valid);
}

static int run_explain(Call *call) {
    return conclude(call, cvsconf_explain(call->context, call->operands[0], call->format, &call->out));
}

static int run_gate(Call *call) {
    cvsconf_results *results = NULL;
    /* Without LOGS, the library takes each --logs for a run of its own. */
    cvsconf_status status =
        call->logs_differ ? cvsconf_set_option(call->context, CVSCONF_OPTION_LOGS, NULL) : CVSCONF_OK;
    if (status == CVSCONF_OK)
        status = cvsconf_gate_paths(call->context, call->operands, call->operand_count, &results);
    if (status == CVSCONF_OK)
        status = cvsconf_write_results(call->context, results, call->format, &call->out);
    const bool passed = cvsconf_results_passed(results), complete = cvsconf_results_complete(results);
    cvsconf_results_free(results);
    return status == CVSCONF_OK && !complete ? EXIT_TROUBLE : conclude_with_verdict(call, status, passed);
}

static int run_diagnose(Call *call) {
    if (call->values[FLAG_NODES] && !call->values[FLAG_CLUSTER_FILE])
        return usage_error(call->command,
                           "diagnose counts the nodes in the logs, and takes --nodes only beside --cluster_file");
    cvsconf_diagnosis *diagnosis = NULL;
    cvsconf_status status = cvsconf_diagnose(call->context, call->operands, call->operand_count, &diagnosis);
    if (status == CVSCONF_OK)
        status = cvsconf_write_diagnosis(call->context, diagnosis, call->format, &call->out);
    const bool complete = cvsconf_diagnosis_complete(diagnosis);
    const bool failed = cvsconf_diagnosis_failed_runs(diagnosis) > 0;
    cvsconf_diagnosis_free(diagnosis);
    return status == CVSCONF_OK && !complete ? EXIT_TROUBLE : conclude_with_verdict(call, status, !failed);
}

static int run_calibrate_in_place(Call *call) {
    if (call->values[FLAG_OUTPUT])
        return usage_error(call->command, "--in-place and --output cannot be used together");
    bool complete = false;
    const cvsconf_status status =
        cvsconf_calibrate_in_place(call->context, call->operands, call->operand_count, &call->out, &complete);
    return conclude_with_verdict(call, status, complete);
}

static int run_calibrate(Call *call) {
    if (call->values[FLAG_IN_PLACE])
        return run_calibrate_in_place(call);
    if (call->values[FLAG_DIFF])
        return usage_error(call->command, "--diff needs --in-place");
    if (call->operand_count > 1)
        return usage_error(call->command, "without --in-place, calibrate takes one config, so \"%s\" is one too many%s",
                           call->operands[1],
                           call->values[FLAG_LOGS] ? "; for several runs, put --logs before each folder" : "");
    const char *output = call->values[FLAG_OUTPUT];
    cvsconf_config *config = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK)
        status =
            cvsconf_calibrate(call->context, config, output && strcmp(output, "-") != 0 ? output : NULL, &call->out);
    cvsconf_config_free(config);
    return conclude(call, status);
}

static int run_migrate(Call *call) {
    const char *output = call->values[FLAG_OUTPUT];
    if (!output)
        return usage_error(call->command, "migrate needs --output DIR, a folder for the new files");
    const cvsconf_status status =
        cvsconf_migrate(call->context, call->operands, call->operand_count, output, &call->out);
    const int exit_status = conclude(call, status);
    return status == CVSCONF_BAD_INPUT ? EXIT_TROUBLE : exit_status;
}

static int run_layouts(Call *call) {
    cvsconf_config *config = NULL;
    cvsconf_layouts *layouts = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK)
        status = cvsconf_layouts_new(call->context, config, &layouts);
    if (status == CVSCONF_OK)
        status = cvsconf_write_layouts(call->context, layouts, call->format, &call->out);
    const size_t rows = cvsconf_value_count(cvsconf_value_at(cvsconf_layouts_tree(layouts), "/layouts"));
    const int exit_status = conclude_with_verdict(call, status, rows > 0);
    if (status == CVSCONF_BAD_INPUT && config)
        (void)cvsconf_write_findings(call->context, config, CVSCONF_FORMAT_TEXT, &call->err);
    cvsconf_layouts_free(layouts);
    cvsconf_config_free(config);
    return exit_status;
}

static int run_mesh(Call *call) {
    if (!call->values[FLAG_GROUP])
        return usage_error(call->command, "mesh needs --group AXIS");
    cvsconf_mesh *mesh = NULL;
    cvsconf_status status = cvsconf_mesh_new(call->context, call->operands[0], call->values[FLAG_GROUP], &mesh);
    if (status == CVSCONF_OK)
        status = cvsconf_write_mesh(call->context, mesh, call->format, &call->out);
    cvsconf_mesh_free(mesh);
    return conclude(call, status);
}

static int run_schema(Call *call) {
    return conclude(call, cvsconf_write_schema(call->context, call->operands[0], &call->out));
}

/* In the order of a config's life, with the rarer commands last. */
const Command COMMANDS[] = {
    {
        .heading = "Get a config, and change it",
        .name = "list",
        .operands = "[PATH | WORD]",
        .max_operands = 1,
        .completion = A_TEMPLATE_FOLDER,
        .flags = TAKES(MODELS),
        .formats = "text json",
        .summary = "list the templates, or the models",
        .description =
            "Lists the built-in templates, each with its model, GPUs, mode and backends: all of them, those under "
            "PATH, or those with WORD in their name or model, in any letter case. With --models it lists the "
            "model names that each backend takes, with their precisions and GPUs; WORD may then be a backend.",
        .examples = "cvsconf list training/megatron\n"
                    "cvsconf list qwen\n"
                    "cvsconf list --models primus",
        .run = run_list,
    },
    {
        .name = "copy",
        .operands = "TEMPLATE...",
        .max_operands = SIZE_MAX,
        .completion = A_TEMPLATE,
        .flags = TAKES(ALL) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES_CHANGES,
        .summary = "copy templates, fitted to your GPU and nodes",
        .description =
            "Writes each template and its threshold files to the current folder, or to DEST: a folder, or for "
            "one template a name that ends in .json. TEMPLATE is a name from `cvsconf list`; for a file of your "
            "own, use `cvsconf edit`. It writes all its files or none. It ends with the placeholders that are "
            "left to fill in, or else with the `cvs run` line.\n"
            "--all with changes writes a site: every template that can run on that GPU, nodes and image without "
            "a memory warning, flat in DEST. Without changes it writes every template, in its folders.\n"
            "--gpu sets gpu_name and threshold_json, lowers a micro batch that would get a memory warning, and "
            "drops the cells that this GPU cannot run. --nodes or --cluster_file raises each global batch that "
            "would not divide, and updates its cell's key and limits. If no batch can work, it writes nothing "
            "and names the node counts that can.\n"
            "--set keeps the value's JSON type, and can add a known key or a variable of container.env. A "
            "list's items are numbered from 0, and the next number adds one.",
        .examples = "cvsconf copy mi3xx_megatron_llama-3.1-8b_single --gpu MI300X\n"
                    "cvsconf copy --all --gpu MI325X --nodes 4 --values values.json -o site\n"
                    "cvsconf copy --all --output templates",
        .run = run_copy,
    },
    {
        .name = "edit",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES_CHANGES | TAKES(FROM_NODES) | TAKES(USER) | TAKES(SUITE) | TAKES(DIFF),
        .summary = "change your configs in place, with their threshold files",
        .description =
            "Makes the changes in each config, or in all that a folder holds, and keeps every other byte. It writes "
            "all "
            "files or none, and says what it changed and which findings are left. It exits 0 if it wrote what was "
            "asked, "
            "even if findings are left, and 2 if it could not.\n"
            "--nodes and --cluster_file move each global batch that does not divide to the nearest that does, and "
            "rename "
            "its cell. Single configs keep their batches. --gpu sets gpu_name and a threshold file for that GPU, and "
            "drops "
            "no cell.\n"
            "A template's floors are worked out anew for the changed job. Your own limits are only rescaled to other "
            "nodes, and only if the threshold file or --from-nodes says how many they were for. Each limit that "
            "changes "
            "is printed with its old value.\n"
            "A threshold file that another config uses is never changed: the edited config gets its own. Under --diff "
            "the "
            "patch goes to stdout, for `patch -p1`, and all else to stderr.",
        .examples = "cvsconf edit my_distributed.json --nodes 16 --diff\n"
                    "cvsconf edit site/ --cluster_file cluster.json --values site.json",
        .run = run_edit,
    },
    {
        .heading = "Check it, before `cvs run`",
        .name = "validate",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES_CONTEXT | TAKES(STRICT) | TAKES(IGNORE) | TAKES(HOST) | TAKES(FIX) | TAKES(DIFF) |
                 TAKES(CHANGED) | TAKES(THREADS),
        .formats = "text json github sarif",
        .summary = "find what CVS would refuse, misread or fail on",
        .description =
            "Checks each config with its threshold file. Each finding gives the place, what would happen and "
            "what to type. PATH is a file, a folder to search for configs, or - for standard input.\n"
            "With --cluster_file or --nodes, every job must divide and fit on that many nodes. With neither, "
            "the summary says which node counts would work. Both together mean a Slurm or SPUR job step.\n"
            "--fix changes only the faulty text, and the exit status is for what is left. --diff prints the "
            "same fixes as a patch, and the findings on stderr.\n"
            "With --changed, unrelated files are skipped, and a threshold file stands for the configs below the "
            "current folder that use it.",
        .examples = "cvsconf validate --strict site/ --cluster_file cluster.json\n"
                    "cvsconf validate my_distributed.json --fix",
        .run = run_validate,
    },
    {
        .name = "show",
        .operands = "CONFIG",
        .min_operands = 1,
        .max_operands = 1,
        .completion = A_FILE,
        .flags = TAKES_CONTEXT | TAKES(IGNORE) | TAKES(REVEAL),
        .formats = "text json",
        .summary = "print the resolved config and what it would launch",
        .description =
            "Prints the config with its defaults filled in and its placeholders resolved, the launch plan of "
            "each job, the container's command line and the `cvs run` line. Findings go to stderr. A config "
            "with an error in its syntax, keys or types is not shown.",
        .examples = "cvsconf show my_distributed.json --nodes 2",
        .run = run_show,
    },
    {
        .name = "explain",
        .operands = "[RULE]",
        .max_operands = 1,
        .completion = A_RULE,
        .formats = "text markdown",
        .summary = "say why a rule exists, or list the rules",
        .description = "Says why RULE exists, with a wrong and a right example. Without RULE it lists the rules, or as "
                       "Markdown prints them all.",
        .examples = "cvsconf explain unknown-key",
        .run = run_explain,
    },
    {
        .heading = "Judge the run, from its logs",
        .name = "gate",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(THREADS) | TAKES(BASELINE) |
                 TAKES(MAX_REGRESSION),
        .formats = "text json junit markdown html",
        .summary = "judge finished runs against their thresholds",
        .description =
            "Reads each cell's logs, computes the metrics, and applies the thresholds, the loss curve and the "
            "checkpoint "
            "test. A cell passes only if its logs show that every node is there, in one run, of this job, which ended "
            "well. "
            "A failure is given with its cause, node and line. Without a node count, it is taken from the logs.\n"
            "PATH is a config, or a folder, which is searched for configs. Of several, one that cannot be judged fails "
            "the "
            "gate, and the others are still judged. --logs and --baseline name the folder that stands for "
            "paths.log_dir, "
            "or one above it. A baseline changes no verdict without --max-regression.\n"
            "Repeat --logs for a table of runs, with each one's verdict, speed and distance from the median. With one "
            "run "
            "from each node, that finds the slow node.",
        .examples = "cvsconf gate my_distributed.json --cluster_file cluster.json\n"
                    "cvsconf gate site/ --logs LOGS --baseline LOGS.old --format html >report.html\n"
                    "cvsconf gate my_single.json --logs node-a --logs node-b --logs node-c",
        .run = run_gate,
    },
    {
        .name = "diagnose",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES(CLUSTER_FILE) | TAKES(NODES) | TAKES(THREADS),
        .formats = "text json",
        .summary = "tell from logs alone why a run failed, or how fast it was",
        .description =
            "Each PATH is a log, a node's folder, a job's folder, or a folder with many jobs below it. No config "
            "is needed: the trainer and the settings are taken from the logs. A failed run is shown with its "
            "cause, the node, the line and advice; any other with its figures. With a cluster file, nodes are "
            "named by their hosts, unless a scheduler has ordered them.\n"
            "The exit status is 1 if a run failed, and 2 if a PATH cannot be read or holds no log.",
        .examples = "cvsconf diagnose LOGS --cluster_file cluster.json\n"
                    "cvsconf diagnose slurm-4711.out",
        .run = run_diagnose,
    },
    {
        .name = "calibrate",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(THREADS) | TAKES(MARGIN) | TAKES(IN_PLACE) |
                 TAKES(DIFF) | TAKES(OUTPUT) | TAKES(FORCE),
        .summary = "write thresholds from good runs",
        .description =
            "Measures a run as gate does, sets each limit a margin from the measured figure, and prints it beside the "
            "old "
            "one. It keeps comments, and the limits that it has no figure for. It refuses a failed run.\n"
            "--in-place takes configs or folders, and rewrites the threshold file of each; a config that shares one "
            "gets "
            "its own. A config is left as it is, with exit status 1, if its run failed, or if without --force a "
            "measured "
            "or hand-set limit would be looser by more than the margin. Without --in-place, PATH is one config, and "
            "the "
            "file goes to stdout or to DEST, which no other config may use.\n"
            "Repeat --logs for several runs: the limits then come from the worst. Of three or more, a run that is "
            "worse "
            "than the median by more than the margin is named and left out. Runs whose speeds are still more than 10% "
            "and twice the margin apart are refused.",
        .examples = "cvsconf calibrate site/ --in-place --cluster_file cluster.json --logs LOGS\n"
                    "cvsconf calibrate my_distributed.json --margin 3 -o site_threshold.json\n"
                    "cvsconf calibrate my_single.json --logs node-a --logs node-b --logs node-c",
        .run = run_calibrate,
    },
    {
        .heading = "Less often",
        .name = "migrate",
        .operands = "PATH...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .completion = A_FILE,
        .flags = TAKES(OUTPUT) | TAKES(FORCE),
        .summary = "convert configs from CVS's older formats",
        .description =
            "Converts each older config, or all below a folder, with its threshold file, and writes the new files to "
            "the "
            "folder DEST. It never changes an original, and writes all its files or none. A nested config becomes one "
            "config for each model and GPU.\n"
            "It lists where each old value went, or why it was dropped. What the current format needs and the old "
            "config "
            "lacks becomes <changeme>. For a format that it cannot convert, it names the nearest template.",
        .examples = "cvsconf migrate august/ --output current/",
        .run = run_migrate,
    },
    {
        .name = "layouts",
        .operands = "CONFIG",
        .min_operands = 1,
        .max_operands = 1,
        .completion = A_FILE,
        .flags = TAKES_CONTEXT | TAKES(IGNORE),
        .formats = "text json",
        .summary = "list the parallel sizes and batches that fit your nodes",
        .description =
            "For each TP and PP that passes every check, prints the config's global batch or the nearest that "
            "divides, the largest micro batch for it that gets no memory finding, and the memory estimate; for "
            "MaxText, the largest batch on its mesh. A layout with no such batch is left out, and counted. It "
            "predicts no speed. A distributed config needs --nodes or --cluster_file. The exit status is 1 if "
            "there is no layout.",
        .examples = "cvsconf layouts my_distributed.json --nodes 8",
        .run = run_layouts,
    },
    {
        .name = "mesh",
        .operands = "NAME=SIZE,...",
        .min_operands = 1,
        .max_operands = 1,
        .flags = TAKES(GROUP) | TAKES(WORLD) | TAKES(RANKS) | TAKES(GPUS_PER_NODE),
        .formats = "text json",
        .summary = "show which ranks of a device mesh form a group",
        .description =
            "Gives each rank's domain along the axis of --group, that domain's root and the rank's place in it, and "
            "says "
            "whether a domain crosses nodes. The last axis moves fastest. One size may be -1: it takes what is left of "
            "--world.",
        .examples = "cvsconf mesh expert=4,tensor=2 --group expert --gpus-per-node 4",
        .run = run_mesh,
    },
    {
        .name = "schema",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .completion = A_SCHEMA,
        .summary = "print a JSON Schema for an editor",
        .description =
            "Prints JSON Schema 2020-12, with descriptions and defaults, for one kind of file. NAME is " SCHEMA_NAMES
            ". A schema checks keys and types; validate checks the rest.",
        .examples = "cvsconf schema megatron > megatron.schema.json",
        .run = run_schema,
    },
    {
        .name = "list-dirs",
        .operands = "[PATH]",
        .max_operands = 1,
        .completion = A_TEMPLATE_FOLDER,
        .summary = "list the folders of templates",
        .description = "Lists the folders that hold templates, or those under PATH.",
        .examples = "cvsconf list-dirs training",
        .run = run_list_dirs,
    },
    {0},
};
