#include "jobs.h"

#include <stdio.h>
#include <sys/xattr.h>

#include "base/path.h"

struct Run {
    const Job *job;
    cvsconf_context *context;
    cvsconf_config *config;
    cvsconf_sink sink, notices;
};

static bool keep(void *user, const char *bytes, size_t size) {
    Outcome *outcome = user;
    if (size >= sizeof outcome->output - outcome->size)
        return false;
    memcpy(outcome->output + outcome->size, bytes, size);
    outcome->size += size;
    return true;
}

static bool keep_or_refuse(void *user, const char *bytes, size_t size) {
    Outcome *outcome = user;
    return ++outcome->writes != outcome->refused_write && keep(user, bytes, size);
}

static void edit(Arena *arena, const char *path, const char *old, const char *new) {
    const char *text = read_file(arena, path).bytes;
    const char *at = strstr(text, old);
    if (!at)
        fail_test("%s is not in %s", old, path);
    write_file(arena, path, bytes_of(arena_format(arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old))));
}

static void install(Arena *arena, const char *base, const char *folder) {
    Fixture fixture = fixture_read(arena, base);
    fixture.config.name = path_join(arena, folder, fixture.config.name);
    fixture.thresholds.name = path_join(arena, folder, fixture.thresholds.name);
    fixture_write(arena, &fixture);
}

static void prepare_nothing(Arena *arena) {
    (void)arena;
}

static void prepare_megatron(Arena *arena) {
    install(arena, "megatron-distributed", "megatron");
    write_file(arena, "cluster.json", read_file(arena, TESTS_DIR "/fixtures/cluster.json"));
    edit(arena, "megatron/mi325x_threshold.json", "100", "100.25");
}

/* Two configs use one threshold file. */
static void prepare_shared(Arena *arena) {
    prepare_megatron(arena);
    write_file(arena, "megatron/other.json", read_file(arena, "megatron/llama_distributed.json"));
}

/* The config has an attribute and an ACL. Its threshold file has none, and must not inherit the folder's. */
static void prepare_attributes(Arena *arena) {
    /* Version 2, then a tag, rights and an id for each of: the owner, user 7, the group, the mask and the others. */
    static const char ACL[] = "\2\0\0\0"
                              "\1\0\6\0\377\377\377\377"
                              "\2\0\4\0\7\0\0\0"
                              "\4\0\4\0\377\377\377\377"
                              "\20\0\4\0\377\377\377\377"
                              "\40\0\4\0\377\377\377\377";
    install(arena, "megatron-distributed", "marked");
    /* On a file system that refuses these, the job is a plain edit. */
    (void)setxattr("marked/llama_distributed.json", "user.owner", "ann", strlen("ann"), 0);
    (void)setxattr("marked/llama_distributed.json", "system.posix_acl_access", ACL, sizeof ACL - 1, 0);
    (void)setxattr("marked", "system.posix_acl_default", ACL, sizeof ACL - 1, 0);
}

static void prepare_maxtext(Arena *arena) {
    install(arena, "maxtext", "maxtext");
    edit(arena, "maxtext/llama.json", "\"hardware\"", "\"learning_rate\": 0.125, \"hardware\"");
}

/* Both files have something to fix, and the config has more that cannot be fixed. */
static void prepare_faulty(Arena *arena) {
    install(arena, "megatron-single", "faulty");
    edit(arena, "faulty/llama_single.json", "true,", "True, \"loss_curv\": {}, \"gpus_per_node\": 2.5,");
    edit(arena, "faulty/llama_single.json", "{user-id}/logs", "<changeme>/logs");
    edit(arena, "faulty/mi325x_threshold.json", "100}", "100.25,}");
}

static void prepare_faulty_maxtext(Arena *arena) {
    install(arena, "maxtext", "mesh");
    edit(arena, "mesh/llama.json", "\"hardware\"", "\"ici_fsdp_parallelism\": 3, \"hardware\"");
    edit(arena, "mesh/mi325x_threshold.json", "tokens_per", "token_per");
}

static void prepare_torchtitan(Arena *arena) {
    install(arena, "torchtitan-distributed", "titan");
    edit(arena, "titan/llama_distributed.json", "\"MBS=2,GBS=128,PRECISION=BF16\": {",
         "\"default\": {\"micro_batch_size\": \"2\", \"global_batch_size\": \"128\", \"lr\": 0.125, ");
    edit(arena, "titan/llama_distributed.json", "MBS=2,GBS=128,PRECISION=BF16", "default");
}

static void prepare_values(Arena *arena) {
    prepare_torchtitan(arena);
    write_file(arena, "values.json", bytes_of("{\"container\": {\"name\": \"mine\"}, \"paths.log_dir\": \"/logs\"}"));
}

static void prepare_faulty_torchtitan(Arena *arena) {
    install(arena, "torchtitan-single", "titan");
    edit(arena, "titan/llama_single.json", "\"llama3_1_8b\"", "\"llama3_8b\", \"fsdp\": 1, \"lr\": \".0003\"");
}

static void prepare_run(Arena *arena) {
    install(arena, "megatron-single", "run");
    edit(arena, "run/mi325x_threshold.json", "100", "500.25");
    Text log = text_new(arena);
    for (int step = 1; step <= 20; step++)
        text_printf(&log,
                    " [2026-05-11 03:09:43] iteration %d/20 | elapsed time per iteration (ms): 1200.5 |"
                    " throughput per GPU (TFLOP/s/GPU): 410.5 | lm loss: %d.250000E+00 |\n",
                    step, 30 - step);
    write_file(arena, "run/megatron-logs/MBS_2_GBS_128_PRECISION_BF16/out-node0/training.log", text_bytes(&log));
}

/* A pipeline, whose second node has the loss. Each log holds two runs. */
static void prepare_pipeline_run(Arena *arena) {
    install(arena, "torchtitan-distributed", "pipeline");
    for (int node = 0; node < 2; node++) {
        Text log = text_new(arena);
        text_add(&log, "[rank0]:Training starts at step 1\nNCCL ERROR\n[rank0]:Training starts at step 1\n");
        for (int step = 10; step <= 20; step += 10)
            text_printf(&log, "[rank0]:step: %d  loss: %d.25  tps: 11,482  mfu: 26.60%%\n", step, node ? 5 : -1);
        write_file(
            arena,
            arena_format(arena, "pipeline/torchtitan-logs/MBS_2_GBS_128_PRECISION_BF16/out-node%d/training.log", node),
            text_bytes(&log));
    }
}

/* Node 1's log is absent, node 2's has a line that a pattern matches, and the smoke test had failed a day before. */
static void prepare_pattern_run(Arena *arena) {
    install(arena, "maxtext", "patterns");
    edit(arena, "patterns/llama.json", "\"sweeps\"",
         "\"error_patterns\": {\"plain\": \"link (is )?down\", \"no literal\": \"^[a-c]{,2}[0-9]!\"}, \"sweeps\"");
    Text log = text_new(arena);
    for (int step = 0; step < 30; step++)
        text_printf(&log, "I0102 10:00:00.0 7 a.py:1] completed step: %d, seconds: 2.000, loss: %d.250\n", step,
                    40 - step);
    write_file(arena, "patterns/jaxmaxtext/llama3.1-8b/BS_2/out-node0/training_node0.log", text_bytes(&log));
    write_file(arena, "patterns/jaxmaxtext/llama3.1-8b/BS_2/out-node2/training_node2.log",
               bytes_of(str_concat(arena, "link is up\nab7!\n", text_string(&log), "")));
    write_file(arena, "patterns/jaxmaxtext/llama3.1-8b/SMOKE/out-node0/training_node0.log",
               bytes_of("E0101 10:00:00.0 7 a.cc:1] RESOURCE_EXHAUSTED\n"));
}

/* A good run, beside a smoke test that failed after it. */
static void prepare_failed_smoke(Arena *arena) {
    install(arena, "torchtitan-single", "smoke");
    write_file(arena, "smoke/torchtitan-logs/MBS_2_GBS_128_PRECISION_BF16/out-node0/training.log",
               bytes_of("[titan] 2026-01-01 10:00:00,000 - step: 20  loss: 5.25  tps: 11,482  mfu: 26.60%\n"));
    write_file(arena, "smoke/torchtitan-logs/smoke/out-node0/training.log",
               bytes_of("[titan] 2026-01-08 10:00:00,000 - Starting job: smoke\nHIP out of memory\n"));
}

static void prepare_slurm_pair(Arena *arena) {
    write_file(arena, "slurm/7.out", bytes_of(" iteration 1/20 | elapsed time per iteration (ms): 1200.5 |\n"));
    write_file(arena, "slurm/7.err",
               bytes_of("Traceback (most recent call last):\nRuntimeError:\nno kernel was built\n"
                        "srun: error: node-b: task 1: Exited with exit code 1\n"));
}

static void prepare_runs(Arena *arena) {
    prepare_run(arena);
    write_file(arena, "cluster.json", read_file(arena, TESTS_DIR "/fixtures/cluster.json"));
    write_file(arena, "run/dead/out-node0/training.log", bytes_of("using world size: 16\n"));
    write_file(arena, "run/dead/out-node1/training.log", bytes_of("torch.OutOfMemoryError: HIP out of memory\n"));
    write_file(arena, "run/old.log.gz", bytes_of("\x1f\x8b"));
}

/* Enough logs for several threads to be at work at once. */
static void prepare_many_runs(Arena *arena) {
    const Bytes log = bytes_of("using world size: 144\nHF_TOKEN=abcdefgh12345678\nHIP out of memory\n");
    write_file(arena, "cluster.json", read_file(arena, TESTS_DIR "/fixtures/cluster.json"));
    for (int i = 0; i < 18; i++)
        write_file(arena, arena_format(arena, "many/job/out-node%d/training.log", i), log);
    for (int i = 0; i < 11; i++)
        write_file(arena, arena_format(arena, "many/%d.log", i), log);
}

static void prepare_site(Arena *arena) {
    prepare_run(arena);
    prepare_faulty(arena);
}

/* Of four configs, one has errors, one never ran, one shares that one's limits, and one has no threshold file yet. */
static void prepare_site_to_calibrate(Arena *arena) {
    prepare_run(arena);
    install(arena, "megatron-single", "lab");
    const Bytes config = read_file(arena, "lab/llama_single.json");
    write_file(arena, "lab/new/llama_single.json", config);
    write_file(arena, "lab/idle_single.json", config);
    write_file(arena, "lab/faulty_single.json", config);
    edit(arena, "lab/idle_single.json", "GBS=128", "GBS=256");
    edit(arena, "lab/idle_single.json", "GBS=128", "GBS=256");
    edit(arena, "lab/faulty_single.json", "true,", "true, \"gpus_per_node\": 2.5,");
}

static void prepare_bring_up_values(Arena *arena) {
    write_file(arena, "sections.json", read_file(arena, TESTS_DIR "/data/bring_up_values.json"));
    edit(arena, "sections.json", "{",
         "{\"container.env\": {\"NCCL_IB_GID_INDEX\": 3, \"NCCL_IB_HCA\": \"mlx5_0:1\", \"NCCL_SOCKET_IFNAME\": "
         "\"eno1\"},");
}

static const char *const BRING_UP_TEMPLATES[] = {"rccl/rccl_config.json", "ibperf/ibperf_config.json",
                                                 "health/health_config.json", "platform/host_config.json",
                                                 "preflight/preflight_config.json"};

/* The five templates as they are, and the values that fill them in. */
static void prepare_bring_up(Arena *arena) {
    prepare_bring_up_values(arena);
    for (size_t i = 0; i < COUNT_OF(BRING_UP_TEMPLATES); i++)
        write_file(arena, path_join(arena, "bring-up", path_name(BRING_UP_TEMPLATES[i])),
                   read_file(arena, path_join(arena, TESTS_DIR "/../configs", BRING_UP_TEMPLATES[i])));
}

/* One file holds two suites, and the site's GID indexes differ. */
static void prepare_faulty_bring_up(Arena *arena) {
    prepare_bring_up(arena);
    edit(arena, "bring-up/ibperf_config.json", "\"<changeme>\"", "\"1\"");
    edit(arena, "bring-up/preflight_config.json", "\"gid_index\": \"<changeme>\"", "\"gid_index\": \"3\"");
    edit(arena, "bring-up/health_config.json", "\"FAIL\"", "\"(FAIL\"");
    edit(arena, "bring-up/health_config.json", "/root/agfhc_logs", "/var");
    edit(arena, "bring-up/rccl_config.json", "\"True\"", "true");
    edit(arena, "bring-up/host_config.json", "\"host\":", "\"agfhc\": {\"pth\": \"/a\"}, \"host\":");
}

static void prepare_rccl(Arena *arena) {
    write_file(arena, "rccl.json", read_file(arena, TESTS_DIR "/fixtures/rccl/rccl.json"));
}

#define TEMPLATE "mi3xx_megatron_llama-3.1-8b_distributed"

/* The config exists, and so does one of the threshold files that come with it. */
static void prepare_old_copy(Arena *arena) {
    write_file(arena, "old/" TEMPLATE ".json", bytes_of("the old config"));
    write_file(arena, "old/mi300x_megatron_llama-3.1-8b_distributed_threshold.json", bytes_of("the old thresholds"));
}

static void prepare_older(Arena *arena) {
    static const char *const NAMES[] = {
        "megatron_lab_distributed.json", "lab_limits.json",        "nested.json",
        "torchtitan_lab.json",           "torchtitan_limits.json", "torchtitan_nested.json"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        write_file(arena, path_join(arena, "older", NAMES[i]),
                   read_file(arena, path_join(arena, TESTS_DIR "/data/older", NAMES[i])));
}

static void prepare_migrated(Arena *arena) {
    prepare_older(arena);
    write_file(arena, "new/megatron_lab_distributed.json", bytes_of("an earlier try"));
}

static cvsconf_status migrate(Run *run) {
    return cvsconf_migrate(run->context, &run->job->operand, 1, run->job->destination, &run->sink);
}

static cvsconf_status load(Run *run) {
    return cvsconf_load(run->context, run->job->operand, &run->config);
}

static cvsconf_status validate_as(Run *run, cvsconf_format format) {
    bool valid = false;
    const cvsconf_status status = cvsconf_validate(run->context, &run->job->operand, 1, format, &run->sink, &valid);
    if (valid)
        keep(run->sink.user, "VALID", strlen("VALID"));
    return status;
}

static cvsconf_status validate(Run *run) {
    return validate_as(run, CVSCONF_FORMAT_TEXT);
}

static cvsconf_status validate_as_sarif(Run *run) {
    return validate_as(run, CVSCONF_FORMAT_SARIF);
}

static cvsconf_status plan(Run *run) {
    const cvsconf_value *tree = NULL;
    cvsconf_status status = load(run);
    if (status == CVSCONF_OK)
        status = cvsconf_write_findings(run->context, run->config, CVSCONF_FORMAT_JSON, &run->sink);
    if (status == CVSCONF_OK)
        status = cvsconf_config_plan(run->context, run->config, &tree);
    if (status != CVSCONF_OK)
        return status;
    const cvsconf_value *first = cvsconf_value_first(cvsconf_value_at(tree, "/cells/0/thresholds"));
    const double limit = cvsconf_value_number(cvsconf_value_at(first, "/value"));
    char hundredths[32];
    keep(run->sink.user, hundredths, (size_t)snprintf(hundredths, sizeof hundredths, "limit %ld", (long)(limit * 100)));
    return cvsconf_write_plan(run->context, run->config, CVSCONF_FORMAT_TEXT, &run->sink);
}

static cvsconf_status copy(Run *run) {
    return cvsconf_copy(run->context, run->job->operand, run->job->destination, &run->sink);
}

static cvsconf_status copy_several(Run *run) {
    const char *const names[] = {run->job->operand, "mi3xx_megatron_llama-3.1-8b_single"};
    return cvsconf_copy_several(run->context, names, COUNT_OF(names), run->job->destination, &run->sink);
}

static cvsconf_status copy_bring_up(Run *run) {
    return cvsconf_copy_several(run->context, BRING_UP_TEMPLATES, COUNT_OF(BRING_UP_TEMPLATES), run->job->destination,
                                &run->sink);
}

static cvsconf_status copy_site(Run *run) {
    return cvsconf_copy_all(run->context, run->job->destination, &run->sink);
}

static cvsconf_status edit_config(Run *run) {
    return cvsconf_edit(run->context, &run->job->operand, 1, &run->sink);
}

static cvsconf_status gate(Run *run) {
    static const cvsconf_format formats[] = {CVSCONF_FORMAT_TEXT, CVSCONF_FORMAT_JSON, CVSCONF_FORMAT_JUNIT};
    cvsconf_results *results = NULL;
    cvsconf_status status = load(run);
    if (status == CVSCONF_OK)
        status = cvsconf_gate(run->context, run->config, &results);
    for (size_t i = 0; i < COUNT_OF(formats) && status == CVSCONF_OK; i++)
        status = cvsconf_write_results(run->context, results, formats[i], &run->sink);
    cvsconf_results_free(results);
    return status;
}

static cvsconf_status diagnose(Run *run) {
    cvsconf_diagnosis *diagnosis = NULL;
    const cvsconf_value *tree = NULL;
    cvsconf_status status = cvsconf_diagnose(run->context, &run->job->operand, 1, &diagnosis);
    if (status == CVSCONF_OK)
        status = cvsconf_diagnosis_tree(run->context, diagnosis, &tree);
    if (status == CVSCONF_OK)
        status = cvsconf_write_diagnosis(run->context, diagnosis, CVSCONF_FORMAT_TEXT, &run->sink);
    cvsconf_diagnosis_free(diagnosis);
    return status;
}

static cvsconf_status layouts(Run *run) {
    cvsconf_layouts *found = NULL;
    cvsconf_status status = load(run);
    if (status == CVSCONF_OK)
        status = cvsconf_layouts_new(run->context, run->config, &found);
    cvsconf_config_free(run->config); /* which the layouts may outlive */
    run->config = NULL;
    if (status == CVSCONF_OK)
        status = cvsconf_write_layouts(run->context, found, CVSCONF_FORMAT_TEXT, &run->sink);
    cvsconf_layouts_free(found);
    return status;
}

static cvsconf_status gate_site(Run *run) {
    static const cvsconf_format formats[] = {CVSCONF_FORMAT_TEXT, CVSCONF_FORMAT_JUNIT, CVSCONF_FORMAT_MARKDOWN,
                                             CVSCONF_FORMAT_HTML};
    const char *const paths[] = {run->job->operand, "faulty", "absent.json"};
    cvsconf_results *results = NULL;
    const cvsconf_value *tree;
    cvsconf_status status = cvsconf_gate_paths(run->context, paths, COUNT_OF(paths), &results);
    for (size_t i = 0; i < COUNT_OF(formats) && status == CVSCONF_OK; i++)
        status = cvsconf_write_results(run->context, results, formats[i], &run->sink);
    if (status == CVSCONF_OK)
        status = cvsconf_results_tree(run->context, results, &tree);
    cvsconf_results_free(results);
    return status;
}

static cvsconf_status calibrate(Run *run) {
    const cvsconf_status status = load(run);
    return status ? status : cvsconf_calibrate(run->context, run->config, run->job->destination, &run->sink);
}

static cvsconf_status calibrate_runs(Run *run) {
    cvsconf_calibration *calibration = NULL;
    cvsconf_status status = load(run);
    if (status == CVSCONF_OK)
        status = cvsconf_calibrate_runs(run->context, run->config, NULL, &run->sink, &calibration);
    cvsconf_calibration_free(calibration);
    return status;
}

static cvsconf_status calibrate_in_place(Run *run) {
    bool complete;
    return cvsconf_calibrate_in_place(run->context, &run->job->operand, 1, &run->sink, &complete);
}

static cvsconf_status judge(Run *run) {
    static const char *const names[] = {"training.throughput_per_gpu"};
    static const double values[] = {321.5};
    cvsconf_results *results = NULL;
    cvsconf_status status = load(run);
    if (status == CVSCONF_OK)
        status = cvsconf_judge(run->context, run->config, "MBS=2,GBS=128,PRECISION=BF16", names, values, 1, &results);
    if (status == CVSCONF_OK)
        status = cvsconf_write_results(run->context, results, CVSCONF_FORMAT_JSON, &run->sink);
    cvsconf_results_free(results);
    return status;
}

static cvsconf_status load_memory(Run *run) {
    static const char config[] = "{\"gpu_name\": 'MI325X', \"threshold_json\": \"t.json\", \"sweep\": {},}";
    static const char thresholds[] = "{\"MBS=2\": {}}";
    const cvsconf_status status = cvsconf_load_memory(run->context, run->job->operand, config, strlen(config),
                                                      thresholds, strlen(thresholds), &run->config);
    return status ? status : cvsconf_write_findings(run->context, run->config, CVSCONF_FORMAT_GITHUB, &run->sink);
}

static cvsconf_status list(Run *run) {
    cvsconf_status status = cvsconf_list(run->context, run->job->operand, CVSCONF_FORMAT_TEXT, &run->sink);
    if (status == CVSCONF_OK)
        status = cvsconf_list(run->context, run->job->operand, CVSCONF_FORMAT_JSON, &run->sink);
    if (status == CVSCONF_OK)
        status = cvsconf_list_models(run->context, "8b", CVSCONF_FORMAT_TEXT, &run->sink);
    return status ? status : cvsconf_list_dirs(run->context, NULL, &run->sink);
}

static cvsconf_status explain(Run *run) {
    const cvsconf_status status = cvsconf_explain(run->context, NULL, CVSCONF_FORMAT_TEXT, &run->sink);
    return status ? status : cvsconf_explain(run->context, run->job->operand, CVSCONF_FORMAT_TEXT, &run->sink);
}

static cvsconf_status schema(Run *run) {
    const cvsconf_status status = cvsconf_write_line(run->context, "the schema:", &run->sink);
    return status ? status : cvsconf_write_schema(run->context, run->job->operand, &run->sink);
}

static cvsconf_status mesh(Run *run) {
    cvsconf_mesh *made = NULL;
    cvsconf_status status = cvsconf_mesh_new(run->context, run->job->operand, "ep", &made);
    if (status == CVSCONF_OK)
        status = cvsconf_write_mesh(run->context, made, CVSCONF_FORMAT_TEXT, &run->sink);
    if (status == CVSCONF_OK)
        status = cvsconf_write_mesh(run->context, made, CVSCONF_FORMAT_JSON, &run->sink);
    cvsconf_mesh_free(made);
    return status;
}

#define OPTION(name, value)                                                                                            \
    { CVSCONF_OPTION_##name, value }

const Job JOBS[] = {
    {"plan-megatron", prepare_megatron, plan, "megatron/llama_distributed.json", "limit 10025",
     .options = {OPTION(CLUSTER_FILE, "cluster.json")}},
    {"plan-maxtext", prepare_maxtext, plan, "maxtext/llama.json", "0.125", .options = {OPTION(NODES, "2")}},
    {"faulty-megatron", prepare_faulty, validate, "faulty", "[unknown-key]", .options = {OPTION(DIFF, "")}},
    {"faulty-maxtext", prepare_faulty_maxtext, validate_as_sarif, "mesh/llama.json", "mesh-size",
     .options = {OPTION(STRICT, "")}},
    {"plan-torchtitan", prepare_torchtitan, plan, "titan/llama_distributed.json", "0.125",
     .options = {OPTION(NODES, "2")}},
    {"faulty-torchtitan", prepare_faulty_torchtitan, validate, "titan", "[unknown-model]",
     .options = {OPTION(DIFF, "")}},
    {"layouts-megatron", prepare_megatron, layouts, "megatron/llama_distributed.json", ",TP=1,PP=1",
     .options = {OPTION(CLUSTER_FILE, "cluster.json")}},
    {"layouts-maxtext", prepare_maxtext, layouts, "maxtext/llama.json",
     "--add-cell BS=", .options = {OPTION(NODES, "2")}},
    {"gate", prepare_run, gate, "run/llama_single.json", "\"passed\": false", .options = {OPTION(LOGS, "run")}},
    {"diagnose", prepare_runs, diagnose, "run", "1 of 2 runs", .options = {OPTION(CLUSTER_FILE, "cluster.json")}},
    {"gate-pipeline", prepare_pipeline_run, gate, "pipeline/llama_distributed.json", "5.25",
     .options = {OPTION(LOGS, "pipeline")}},
    {"diagnose-pipeline", prepare_pipeline_run, diagnose, "pipeline", "5.25", .options = {{0}}},
    {"gate-patterns", prepare_pattern_run, gate, "patterns/llama.json", "the error pattern \"no literal\"",
     .options = {OPTION(LOGS, "patterns"), OPTION(PARTIAL_LOGS, "")}},
    {"gate-threads", prepare_pattern_run, gate, "patterns/llama.json", "the error pattern \"no literal\"",
     .options = {OPTION(LOGS, "patterns"), OPTION(PARTIAL_LOGS, ""), OPTION(THREADS, "3")}},
    {"diagnose-threads", prepare_many_runs, diagnose, "many", "12 out-of-memory",
     .options = {OPTION(CLUSTER_FILE, "cluster.json"), OPTION(THREADS, "3")}},
    {"diagnose-nodes", prepare_many_runs, diagnose, "many/job", "18 nodes' logs", .options = {{0}}},
    {"gate-smoke", prepare_failed_smoke, gate, "smoke/llama_single.json", "smoke-failed",
     .options = {OPTION(LOGS, "smoke")}},
    {"diagnose-pair", prepare_slurm_pair, diagnose, "slurm/7.out", "on node 1 (node-b)", .options = {{0}}},
    {"gate-site", prepare_site, gate_site, "run", "0 of 3 configs passed",
     .options = {OPTION(LOGS, "run"), OPTION(BASELINE, "run")}},
    {"gate-runs", prepare_site, gate_site, "run", "0 of 6 runs passed",
     .options = {OPTION(RUN_LOGS, "run"), OPTION(RUN_LOGS, "faulty"), OPTION(BASELINE, "run"),
                 OPTION(MAX_REGRESSION, "5")}},
    {"calibrate", prepare_run, calibrate, "run/llama_single.json", "400.2",
     .options = {OPTION(LOGS, "run"), OPTION(MARGIN, "2.5")}},
    {"calibrate-runs", prepare_run, calibrate_runs, "run/llama_single.json", "389.9",
     .options = {OPTION(RUN_LOGS, "run"), OPTION(RUN_LOGS, "./run")}},
    {"calibrate-output", prepare_run, calibrate, "run/llama_single.json", "mi325x_threshold.json",
     "run/mi325x_threshold.json", .options = {OPTION(LOGS, "run"), OPTION(FORCE, "")}},
    {"calibrate-in-place", prepare_site_to_calibrate, calibrate_in_place, "lab", "wrote lab/new/mi325x_threshold.json",
     "lab", .options = {OPTION(LOGS, "run"), OPTION(FORCE, "")}},
    {"calibrate-diff", prepare_site_to_calibrate, calibrate_in_place, "lab", "+++ b/lab/llama_single.json",
     .options = {OPTION(LOGS, "run"), OPTION(FORCE, ""), OPTION(DIFF, "")}},
    {"fix", prepare_faulty, validate, "faulty/llama_single.json", "llama_single.json and faulty/mi325x_threshold.json",
     "faulty", .options = {OPTION(FIX, "")}},
    {"migrate", prepare_older, migrate, "older", "4 configs migrated into 8", "new/folder", .options = {{0}}},
    {"migrate-force", prepare_migrated, migrate, "older/megatron_lab_distributed.json", "1 config migrated", "new",
     .options = {OPTION(FORCE, "")}},
    {"edit", prepare_shared, edit_config, "megatron", "changed megatron/other.json", "megatron",
     .options = {OPTION(NODES, "3"), OPTION(SET, "container.name=mine")}},
    {"edit-shared", prepare_shared, edit_config, "megatron/other.json", "of its own", "megatron",
     .options = {OPTION(ADD_CELL, "MBS=1,GBS=64,PRECISION=FP8"), OPTION(CLUSTER_FILE, "cluster.json")}},
    {"edit-diff", prepare_shared, edit_config, "megatron/other.json", "--- /dev/null",
     .options = {OPTION(GPU, "MI300X"), OPTION(DIFF, "")}},
    {"copy", prepare_nothing, copy, TEMPLATE, "new/folder", "new/folder", .options = {{0}}},
    {"copy-fitted", prepare_nothing, copy, TEMPLATE, "fitted.json", "fitted.json",
     .options = {OPTION(GPU, "MI325X"), OPTION(NODES, "3"), OPTION(SET, "container.name=mine")}},
    {"copy-site", prepare_nothing, copy_site, NULL, "Left out", "site",
     .options = {OPTION(GPU, "MI355X"), OPTION(NODES, "3")}},
    {"copy-force", prepare_old_copy, copy, TEMPLATE, "old/mi300x_megatron_llama-3.1-8b_distributed_threshold.json",
     "old", .options = {OPTION(FORCE, "")}},
    {"copy-several", prepare_nothing, copy_several, TEMPLATE, "8b_single.json", "both", .options = {{0}}},
    {"copy-all", prepare_nothing, copy_site, NULL, "every", "every", .options = {{0}}},
    {"edit-attributes", prepare_attributes, edit_config, "marked", "marked/mi325x_threshold.json", "marked",
     .options = {OPTION(NODES, "3")}},
    {"edit-values", prepare_values, edit_config, "titan", "changed titan/", "titan",
     .options = {OPTION(VALUES, "values.json"), OPTION(UNSET, "container.env.NCCL_DEBUG")}},
    {"plan-rccl", prepare_rccl, plan, "rccl.json", "cvs run rccl_perf", .options = {OPTION(NODES, "2")}},
    {"copy-bring-up", prepare_bring_up_values, copy_bring_up, NULL, "No placeholder is left", "bring-up",
     .options = {OPTION(VALUES, "sections.json"), OPTION(NODES, "4")}},
    {"edit-bring-up", prepare_bring_up, edit_config, "bring-up", "cvs run preflight_checks", "bring-up",
     .options = {OPTION(VALUES, "sections.json"), OPTION(NODES, "4"), OPTION(SET, "ibperf.qp_count_list=8,16")}},
    {"faulty-bring-up", prepare_faulty_bring_up, validate, "bring-up", "[deleted-folder]",
     .options = {OPTION(NODES, "3")}},
    {"judge", prepare_run, judge, "run/llama_single.json", "321.5", .options = {{0}}},
    {"load-memory", prepare_nothing, load_memory, "megatron_single.json", "::error file=megatron_single.json",
     .options = {{0}}},
    {"list", prepare_nothing, list, "training/megatron", TEMPLATE, .options = {{0}}},
    {"explain", prepare_nothing, explain, "unknown-key", "mesh-size", .options = {{0}}},
    {"schema", prepare_nothing, schema, "megatron", "\"micro_batch_size\"", .options = {{0}}},
    {"mesh", prepare_nothing, mesh, "dp=2,ep=4,tp=2", "[9 11 13 15]", .options = {OPTION(GPUS_PER_NODE, "4")}},
};
const size_t JOB_COUNT = COUNT_OF(JOBS);

static cvsconf_status configure(Run *run) {
    cvsconf_set_notices(run->context, &run->notices);
    cvsconf_status status = cvsconf_set_option(run->context, CVSCONF_OPTION_USER, "tester");
    for (size_t i = 0; status == CVSCONF_OK && run->job->options[i].value; i++)
        status = cvsconf_set_option(run->context, run->job->options[i].name, run->job->options[i].value);
    return status;
}

void job_run(const Job *job, Outcome *outcome) {
    Run run = {
        job, cvsconf_context_new(), NULL, {.write = keep_or_refuse, .user = outcome}, {.write = keep, .user = outcome}};
    outcome->size = outcome->writes = 0;
    outcome->status = run.context ? configure(&run) : CVSCONF_NO_MEMORY;
    if (outcome->status == CVSCONF_OK)
        outcome->status = job->act(&run);
    outcome->output[outcome->size] = '\0';
    (void)snprintf(outcome->error, sizeof outcome->error, "%s",
                   run.context ? cvsconf_error(run.context) : "out of memory");
    cvsconf_config_free(run.config);
    cvsconf_context_free(run.context);
}

bool outcomes_equal(const Outcome *a, const Outcome *b) {
    return a->status == b->status && str_equal(a->output, b->output) && str_equal(a->error, b->error);
}

void job_reset(const Job *job) {
    Arena *arena = arena_new();
    const Folder folder = folder_read(arena, ".");
    for (size_t i = 0; i < folder.count; i++)
        remove_tree(arena, folder.entries[i].name);
    job->prepare(arena);
    arena_free(arena);
}

const Outcome *job_rehearse(Arena *arena, const Job *job) {
    Outcome *outcome = arena_alloc(arena, sizeof *outcome);
    job_run(job, outcome);
    if (outcome->status != CVSCONF_OK)
        fail_test("%s: %s\n%s", job->name, outcome->error, outcome->output);
    assert_contains(outcome->output, job->telling);
    return outcome;
}

int test_named_job(int count, char **arguments, CMUnitTestFunction test) {
    for (const Job *job = JOBS; count == 2 && job < JOBS + JOB_COUNT; job++) {
        const struct CMUnitTest tests[] = {{job->name, test, bench_setup, bench_teardown, (void *)job}};
        if (str_equal(job->name, arguments[1]))
            return cmocka_run_group_tests(tests, NULL, NULL);
    }
    print_error("usage: %s JOB\n", arguments[0]);
    return 2;
}
