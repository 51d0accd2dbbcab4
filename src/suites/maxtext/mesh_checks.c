/* Whether a job's mesh sizes multiply out, and its weights divide over them. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/jobs.h"
#include "training/jobs/checks.h"
#include "training/jobs/shared_rules.h"

static const Rule RULE_MESH_SIZE = {
    .name = "mesh-size",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "mesh sizes that do not multiply out",
    .why = "The ICI sizes must multiply to gpus_per_node and the DCN sizes to the number of nodes. One size in each "
           "list may be -1, and ici_fsdp_parallelism and dcn_data_parallelism are -1 by default. MaxText finds this "
           "out only after the job has been scheduled. Two DCN sizes of -1 on one node are a warning. Without a node "
           "count, a DCN size of -1 is checked as 1, and the counts up to 1,024 are tried.",
    .wrong = "\"ici_expert_parallelism\": -1",
    .right = "\"ici_fsdp_parallelism\": 1, \"ici_expert_parallelism\": -1",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", WAS_RUN}},
};

static const Rule RULE_DROPPED_AXIS = {
    .name = "dropped-axis",
    .severity = CVSCONF_WARNING,
    .summary = "a size on an axis that the mesh lacks",
    .why =
        "A preset replaces the mesh's axes, and MaxText drops the size of any other without a word. MaxText e591f30c "
        "has no sequence axis at all.",
    .wrong = "\"custom_mesh_and_rule\": \"pure-fsdp\", \"ici_tensor_parallelism\": 2",
    .right = "\"custom_mesh_and_rule\": \"\", \"ici_tensor_parallelism\": 2",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN}},
};

static const Rule RULE_UNKNOWN_PRESET = {
    .name = "unknown-preset",
    .severity = CVSCONF_WARNING,
    .summary = "a custom_mesh_and_rule that cvsconf does not know",
    .why =
        "The presets are fsdp-as-dp-for-attn, fsdp-as-dp-for-attn-rf, ep-as-dp, ep-as-cp, cp-as-ep, shard-exp-on-fsdp, "
        "pipeline-large-moe and pure-fsdp. An image may have others; the mesh and the weights then go unchecked.",
    .wrong = "\"custom_mesh_and_rule\": \"fsdp-as-dp-for-attn-fr\"",
    .right = "\"custom_mesh_and_rule\": \"fsdp-as-dp-for-attn-rf\"",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/common/common_types.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN}},
};

static const Rule RULE_WEIGHT_SPLIT = {
    .name = "weight-split",
    .severity = CVSCONF_ERROR,
    .summary = "a weight that does not divide into its shards",
    .why = "The sharding rules cut each dimension of a weight over some mesh axes, and the product of their sizes must "
           "divide it.",
    .wrong = "\"dcn_fsdp_parallelism\": -1, for a width of 2048 on 3 nodes",
    .right = "the same on 2 or 4 nodes",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/base.yml", WAS_RUN}},
};

/* One of the two lists of sizes, with what it must multiply to. */
typedef struct {
    const char *title;
    const Value *const *values;
    const SizeList *list;
    int64_t total; /* 0 if unknown */
    const char *unit;
} SizeSettings;

static void check_size(const Config *config, const Value *size) {
    if (usable(size) && size->integer < 1 && size->integer != FILL)
        finding_help(config_report_exclusive(config, &RULE_MESH_SIZE, CVSCONF_ERROR, size,
                                             "%s cannot be %lld; MaxText could not build the mesh", size->key,
                                             (long long)size->integer),
                     "write 1 for no parallelism, a larger size, or -1 for what is left");
}

static void check_sequence_axis(const Config *config, const Value *size) {
    check_size(config, size);
    if (usable(size) && size->integer != 1)
        finding_help(
            config_report_exclusive(config, &RULE_DROPPED_AXIS, CVSCONF_WARNING, size,
                                    "MaxText e591f30c has no sequence axis, so the mesh is not what this says"),
            "use the context axis, or write 1");
}

static void check_preset(const Config *config, const Value *name) {
    if (usable(name) && !preset_named(name->text))
        finding_suggest(config_warning(config, &RULE_UNKNOWN_PRESET, name,
                                       "unknown preset %s; MaxText would refuse it, unless the image's version has it",
                                       quoted(config->arena, name->text)),
                        preset_nearest(name->text), "`cvsconf explain unknown-preset` lists the presets");
}

static void check_dropped(const Config *config, const Layout *layout, const Value *size, size_t axis) {
    if (usable(size) && size->integer != 1 && !preset_has_axis(layout->preset, axis))
        finding_help(config_report_exclusive(config, &RULE_DROPPED_AXIS, CVSCONF_WARNING, size,
                                             "the preset %s has no %s axis, so this size is silently dropped",
                                             layout->preset->name, axis_name(axis)),
                     "delete it, or choose a preset that has the axis");
}

/* The setting to blame for a wrong product. A cell's body is at fault if it changes any of the sizes, or the preset. */
static const Value *blame_sizes(const Job *job, const SizeSettings *group) {
    const Value *suspects[2 * AXIS_COUNT + 2];
    size_t count = 0;
    for (size_t axis = AXIS_COUNT; axis-- > 0;) {
        if (group->list->sizes[axis] > 1)
            suspects[count++] = group->values[axis];
    }
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (group->list->sizes[axis])
            suspects[count++] = group->values[axis];
    }
    suspects[count++] = settings_of(job)->custom_mesh_and_rule;
    return setting_blame(job, suspects, count);
}

static void report_two_fills(const Config *config, const Job *job, const SizeSettings *group, bool certain) {
    const Value *first = group->values[group->list->filled[0]], *second = group->values[group->list->filled[1]];
    const Value *by_default = !given(first) ? first : !given(second) ? second : NULL;
    const Value *blamed = SETTING_BLAME(job, second, first);
    Finding *finding = config_report_exclusive(
        config, &RULE_MESH_SIZE, error_if(certain), blamed, "%s and %s are both -1; %s", first->key, second->key,
        certain ? "MaxText cannot tell which takes what is left" : "that works only on one node");
    if (by_default)
        finding_note(finding, "%s is -1 by default", by_default->key);
    finding_help(finding, "set %s to 1, or to its size", by_default ? by_default->key : first->key);
}

static void check_product(const Config *config, const Job *job, const SizeSettings *group) {
    const SizeList *list = group->list;
    if (list->fills > 1) {
        report_two_fills(config, job, group, true);
    } else if (group->total && !sizes_make(list, group->total)) {
        const Value *blamed = blame_sizes(job, group);
        Finding *finding = config_report_exclusive(
            config, &RULE_MESH_SIZE, CVSCONF_ERROR, blamed,
            "the %s sizes%s multiply to %lld, %s %lld %s; MaxText could not build the mesh", group->title,
            list->fills ? " beside the -1" : "", (long long)list->product,
            list->fills ? "which does not divide" : "but there are", (long long)group->total, group->unit);
        finding_note(finding, "the sizes are %s", sizes_text(config->arena, list->sizes, "all 1"));
        finding_help(
            finding, "make them multiply to %lld%s", (long long)group->total,
            list->fills ? ", or to a divisor of it"
                        : str_concat(config->arena, ", or set one to -1, such as ", group->values[AXIS_fsdp]->key, ""));
    }
}

static void check_one_node(const Config *config, const Job *job, const SizeSettings *across) {
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        const Value *size = across->values[axis];
        if (value_integer(size) > 1)
            finding_help(config_report_exclusive(config, &RULE_MESH_SIZE, CVSCONF_ERROR, size,
                                                 "%s is %lld, but there is 1 node; MaxText would refuse it", size->key,
                                                 (long long)size->integer),
                         "write 1, or run a distributed config on more nodes");
    }
    if (across->list->fills > 1)
        report_two_fills(config, job, across, false);
}

static const Value *blame_remainder(const Job *job, const Layout *layout, const Sharding *sharding) {
    const MaxTextSettings *settings = settings_of(job);
    const Value *suspects[2 * AXIS_COUNT + 2];
    size_t count = 0;
    for (size_t i = 0; i < sharding->count; i++) {
        const size_t axis = sharding->axes[i];
        if (layout->dcn.sizes[axis] != 1)
            suspects[count++] = settings->dcn[axis];
        if (layout->ici.sizes[axis] != 1)
            suspects[count++] = settings->ici[axis];
    }
    suspects[count++] = settings->custom_mesh_and_rule;
    suspects[count++] = settings->model_name;
    return setting_blame(job, suspects, count);
}

static void check_weights(const Config *config, const Job *job, const Layout *layout) {
    Arena *arena = config->arena;
    int64_t sizes[AXIS_COUNT];
    if (!layout_sizes(layout, config->nodes ? config->nodes : layout->dcn.product, sizes))
        return;
    const Remainder remainder = first_remainder(layout, sizes);
    if (!remainder.ways)
        return;
    const Sharding sharding = spec_on_mesh(remainder.weight.spec, sizes).of[remainder.dimension];
    const long long size = remainder.weight.shape[remainder.dimension];
    Finding *finding = config_error(
        config, &RULE_WEIGHT_SPLIT, blame_remainder(job, layout, &sharding),
        "the weight %s has a dimension of %lld, which does not divide into %lld shards; compiling would fail",
        remainder.weight.name, size, (long long)remainder.ways);
    finding_note(finding, "it is sharded over %s", sharding_text(arena, &sharding, sizes));
    finding_help(finding, "make these sizes multiply to a divisor of %lld%s%s", size,
                 config->training->fits.count ? ", or run on " : "",
                 config->training->fits.count
                     ? node_counts_text(arena, node_counts_near(config->training->fits, config->nodes))
                     : "");
}

static void note_unknown(const Config *config, const Job *job, const Layout *layout) {
    const Value *why = layout->unknown;
    if (why && why->state != VALUE_FAULTY && why != settings_of(job)->custom_mesh_and_rule)
        finding_help(config_report_exclusive(config, &RULE_NOT_CHECKED, CVSCONF_NOTE, why,
                                             "%s %s, cvsconf cannot work out the %s, so they go unchecked",
                                             given(why) ? "with this" : "without", why->key,
                                             layout->preset ? "weights' shards" : "mesh and the weights"),
                     "read the shardings in MaxText's own log of a short run");
}

/* A preset that refines another changes only the router's rule, so it does nothing while the router is not sharded. */
static void note_idle_refinement(const Config *config, const Job *job, const Layout *layout) {
    static const Logical router[] = {EMBED_ROUTER};
    int64_t sizes[AXIS_COUNT];
    if (!layout->preset->refines || !layout_sizes(layout, nodes_to_show(config, layout), sizes))
        return;
    if (spec_on_mesh(spec_by_rules(layout->preset, router, 1), sizes).of[0].count == 0)
        finding_help(config_note(config, &RULE_NO_EFFECT, settings_of(job)->custom_mesh_and_rule,
                                 "while fsdp is 1 the router stays replicated, so this is the same as %s",
                                 layout->preset->refines),
                     "give fsdp a size above 1, inside the nodes or across them");
}

static void report_no_node_count(const Config *config, const Job *job) {
    finding_help(config_error(config, &RULE_NO_NODE_COUNT, setting_blame(job, settings_of(job)->dcn, AXIS_COUNT),
                              "no number of nodes suits the DCN sizes of all the cells"),
                 "give all cells the same DCN sizes, or leave one size at -1");
}

static void check_mesh(const Config *config, const Job *job) {
    const Layout *layout = job_layout(job);
    if (job == config->training->job_without_nodes && !config->nodes)
        report_no_node_count(config, job);
    const MaxTextSettings *settings = settings_of(job);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        check_size(config, settings->ici[axis]);
        check_size(config, settings->dcn[axis]);
    }
    check_sequence_axis(config, settings->ici_sequence_parallelism);
    check_sequence_axis(config, settings->dcn_sequence_parallelism);
    check_preset(config, settings->custom_mesh_and_rule);
    check_preset(config, settings->custom_mesh_and_rule_for_eval);
    note_unknown(config, job, layout);
    if (!layout->preset)
        return;
    const SizeSettings across = {"DCN", settings->dcn, &layout->dcn, config->nodes, "nodes"};
    check_product(config, job,
                  &(SizeSettings){"ICI", settings->ici, &layout->ici, layout->gpus_per_node, "GPUs in a node"});
    (config->nodes == 1 ? check_one_node : check_product)(config, job, &across);
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        check_dropped(config, layout, settings->ici[axis], axis);
        check_dropped(config, layout, settings->dcn[axis], axis);
    }
    check_weights(config, job, layout);
    note_idle_refinement(config, job, layout);
}

const Check CHECK_MESH = {.of_job = check_mesh,
                          .rules = {&RULE_MESH_SIZE, &RULE_DROPPED_AXIS, &RULE_UNKNOWN_PRESET, &RULE_WEIGHT_SPLIT,
                                    &RULE_NO_NODE_COUNT, &RULE_NOT_CHECKED, &RULE_NO_EFFECT}};
