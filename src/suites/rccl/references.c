/* The bandwidths that an RCCL run is compared with: which entry a collective picks, its checks, and what `show` says.
 */
#include "base/number.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "suites/rccl/rccl.h"
#include "training/jobs/plan.h"
#include "training/limits/checks.h"

/* ---- Finding a collective's reference ---- */

#define SCALE_UP "scale_up"

/* What decides the reference, in one of the three runs. */
typedef struct {
    Arena *arena;
    const Rccl *rccl;
    const Value *results, *collectives;
    const Value *verify; /* the first verify_ switch that is on, or NULL */
    const char *table;   /* of keyed entries; NULL if a faulty value hides which */
    const char *types;   /* as in a key; NULL if they are faulty, or there are none */
    int64_t widest_type; /* in bytes */
    int64_t first_nodes, last_nodes;
    bool pairwise, takes_flat;
    Map keyed, flat;
} Lookup;

typedef struct {
    const char *collective, *key;
    int64_t nodes, ranks;
    const JsonNode *entry; /* NULL if there is none */
    bool is_flat;
} Reference;

static const char *nic_table(const char *model) {
    static const char *const tables[][5] = {
        {"ainic", "pensando", "amd"}, {"thor", "broadcom", "bnxt"}, {"connectx", "mellanox", "cx", "nvidia"}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const char *const *word = tables[i]; *word; word++) {
            if (str_contains_any_case(model, *word))
                return tables[i][0];
        }
    }
    return "ainic";
}

/* Whether `fabric` is `word`, apart from letter case, hyphens, underscores and spaces. */
static bool is_fabric(const Value *fabric, const char *word) {
    for (const char *c = fabric->text; *c; c++) {
        if (!is_one_of(*c, "-_ ") && to_lower(*c) != *word++)
            return false;
    }
    return !*word;
}

static void read_types(Lookup *lookup, const Value *types) {
    Text joined = text_new(lookup->arena);
    lookup->widest_type = 0;
    lookup->types = NULL;
    VALUE_EACH (type, types) {
        if (!usable(type))
            return;
        text_printf(&joined, "%s%s", joined.size ? "_" : "", type->text);
        const int64_t bytes = data_type_bytes(data_type_bytes(type->text) ? type->text : "float");
        lookup->widest_type = bytes > lookup->widest_type ? bytes : lookup->widest_type;
    }
    lookup->types = joined.size ? text_string(&joined) : NULL;
}

/* An empty entry counts as none. A null one stands for no limit. */
static Map entries_of(Arena *arena, const JsonNode *table) {
    Map entries = {0};
    JSON_EACH (entry, json_is(table, CVSCONF_OBJECT) ? table : NULL) {
        if (entry->type != CVSCONF_OBJECT || entry->count > 0)
            *map_slot(arena, &entries, entry->key) = entry;
    }
    return entries;
}

static Lookup lookup_for(Arena *arena, const Config *config, bool pairwise) {
    const Rccl *rccl = rccl_of(config);
    const RcclCvsParams *cvs = &rccl->cvs_params;
    const bool scale_up = is_fabric(cvs->fabric, "scaleup");
    const int64_t nodes = value_integer(rccl->mpi_params.no_of_nodes);
    Lookup lookup = {arena,
                     rccl,
                     rccl->results->node ? rccl->results : cvs->results,
                     rccl_collectives(arena, rccl, pairwise),
                     .types = "float",
                     .widest_type = data_type_bytes("float"),
                     .first_nodes = pairwise ? 1 : nodes,
                     .last_nodes = !pairwise       ? nodes
                                   : config->nodes ? config->nodes
                                                   : 2,
                     .pairwise = pairwise,
                     .takes_flat = !pairwise && !scale_up};
    const Value *const switches[] = {cvs->verify_bus_bw, cvs->verify_bw_dip, cvs->verify_lat_dip};
    for (size_t i = 0; i < COUNT_OF(switches) && !lookup.verify; i++)
        lookup.verify = is_on(switches[i]) ? switches[i] : NULL;
    if (scale_up || (usable(cvs->nic_model) && usable(cvs->fabric)))
        lookup.table = scale_up ? SCALE_UP : nic_table(cvs->nic_model->text);
    if (!is_run_asked(config, "rccl_regression"))
        read_types(&lookup, rccl->rccl_test_params.data_types);
    lookup.flat = entries_of(arena, lookup.results->node);
    lookup.keyed = entries_of(arena, lookup.table ? map_get(&lookup.flat, lookup.table) : NULL);
    return lookup;
}

static Lookup lookup_of(Arena *arena, const Config *config) {
    return lookup_for(arena, config, is_run_asked(config, "rccl_pairwise"));
}

static Reference reference_of(const Lookup *lookup, const char *collective, int64_t nodes) {
    Reference found = {collective, .nodes = nodes,
                       .ranks = nodes * lookup->rccl->mpi_params.no_of_local_ranks->integer};
    found.key = arena_format(lookup->arena, "%s-%s-%lld", collective, lookup->types, (long long)found.ranks);
    found.entry = map_get(&lookup->keyed, found.key);
    found.is_flat = !found.entry && lookup->takes_flat;
    if (found.is_flat)
        found.entry = map_get(&lookup->flat, collective);
    return found;
}

typedef struct {
    Reference *items;
    size_t count;
} References;

/* One for each distinct collective, or for each number of nodes up to the first that lacks an entry. There are none if
 * a faulty value hides what is sought. */
static References references_of(const Lookup *lookup) {
    References all = {0};
    const JsonNode *table = lookup->table ? map_get(&lookup->flat, lookup->table) : NULL;
    if (!lookup->table || !lookup->types || !lookup->last_nodes || !usable(lookup->results) ||
        !usable(lookup->rccl->mpi_params.no_of_local_ranks) || (table && table->faulty) ||
        json_has_faulty_key(lookup->results->node) || json_has_faulty_key(table))
        return all;
    Map seen = {0};
    VALUE_EACH (name, lookup->collectives) {
        if (!usable(name) || !str_ends(name->text, "_perf") || map_get(&seen, name->text))
            continue;
        *map_slot(lookup->arena, &seen, name->text) = &seen;
        for (int64_t nodes = lookup->first_nodes; nodes <= lookup->last_nodes; nodes++) {
            ARENA_PUSH(lookup->arena, all.items, all.count, reference_of(lookup, name->text, nodes));
            if (!all.items[all.count - 1].entry)
                break;
        }
    }
    return all;
}

/* The object whose keys are the sizes, or NULL. */
static const JsonNode *sizes_of(const Reference *reference) {
    const JsonNode *inner = json_get(reference->entry, "bus_bw");
    const JsonNode *sizes = !inner ? reference->entry : reference->is_flat ? inner : NULL;
    return json_is(sizes, CVSCONF_OBJECT) ? sizes : NULL;
}

/* The figure for one member of sizes_of(), or NULL. */
static const JsonNode *limit_of(const Reference *reference, const JsonNode *size) {
    return size->parent == reference->entry ? json_get(size, "bus_bw") : size;
}

static bool read_limit(Arena *arena, const JsonNode *limit, double *figure) {
    return limit && parse_number(str_trimmed(arena, limit->text), figure);
}

const char *nic_table_in_use(Arena *arena, const Config *config) {
    const Lookup lookup = lookup_of(arena, config);
    const References all = references_of(&lookup);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].entry && !all.items[i].is_flat && lookup.table && !str_equal(lookup.table, SCALE_UP))
            return lookup.table;
    }
    return NULL;
}

bool pairwise_has_references(Arena *arena, const Config *config) {
    const Lookup lookup = lookup_for(arena, config, true);
    const References all = references_of(&lookup);
    return !lookup.verify || all.count == 0 || all.items[all.count - 1].entry;
}

/* ---- Checks ---- */

static const Rule RULE_MISSING_REFERENCE = {
    .name = "missing-reference",
    .severity = CVSCONF_ERROR,
    .summary = "a verified collective without a reference",
    .why =
        "CVS looks in results for COLLECTIVE-TYPES-RANKS under the table that nic_model picks, and then for the "
        "collective's own name. With a fabric of scale_up it looks in that table alone, and rccl_pairwise needs a "
        "key for each number of nodes. Without an entry, CVS 0.3 fails after the sweep, and 0.2 passes at any speed. "
        "A null entry sets no limit.",
    .wrong = "\"no_of_nodes\": \"4\", ... \"thor\": {\"all_reduce_perf-float-16\": {...}}",
    .right = "\"no_of_nodes\": \"4\", ... \"thor\": {\"all_reduce_perf-float-32\": {...}}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN},
                 {"ROCm/cvs", "dbef78e1", "cvs/tests/rccl/README.md", ONLY_READ}},
};

static const Rule RULE_REFERENCE_SIZE = {
    .name = "reference-size",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a reference for a size that is never reported",
    .why = "CVS compares each key, as text, with the bytes that rccl-tests reports. The gathers, the scatters and "
           "alltoall round a size down so that all GPUs get equal parts. No power of two then matches on 3, 5, 6 or 7 "
           "nodes; this is a warning, since the rounding depends on the build.",
    .wrong = "\"8G\": {\"bus_bw\": \"320\"}",
    .right = "\"8589934592\": {\"bus_bw\": \"320\"}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN},
                 {"ROCm/rccl-tests", "ae3e635", "src/all_gather.cu", ONLY_READ}},
};

/* Newer builds of rccl-tests round each GPU's part to this many bytes. */
enum { PART_ALIGNMENT = 16 };

/* Of the collective's entries that the run does not pick, one that differs only in its table, else only in its ranks,
 * else any. */
static const JsonNode *entry_passed_over(const Lookup *lookup, const Reference *missing) {
    const char *collective = str_concat(lookup->arena, missing->collective, "-", "");
    const char *with_types = str_concat(lookup->arena, collective, lookup->types, "-");
    const JsonNode *best = NULL;
    int best_score = 0;
    JSON_EACH (table, given(lookup->results) ? lookup->results->node : NULL) {
        if (!best && str_equal(table->key, missing->collective) && table->count > 0)
            best = table;
        if (str_equal(table->key, missing->key))
            return table;
        JSON_EACH (entry, json_is(table, CVSCONF_OBJECT) ? table : NULL) {
            const int score = str_equal(entry->key, missing->key) ? 4
                              : str_starts(entry->key, collective)
                                  ? 1 + str_starts(entry->key, with_types) + str_equal(table->key, lookup->table)
                                  : 0;
            if (score > best_score && entry->count > 0) {
                best = entry;
                best_score = score;
            }
        }
    }
    return best;
}

static const char *why_missing(const Lookup *lookup, const Reference *missing) {
    Arena *arena = lookup->arena;
    const Rccl *rccl = lookup->rccl;
    const JsonNode *other = entry_passed_over(lookup, missing);
    if (other)
        return arena_format(arena, "; %s is not used", json_dotted(arena, other));
    if (lookup->results == rccl->results && json_is_truthy(rccl->cvs_params.results->node))
        return "; rccl.results hides rccl.cvs_params.results";
    const char *const misnamed = "expected_results";
    if (json_get(rccl->self->node, misnamed) || json_get(rccl->cvs_params.self->node, misnamed))
        return "; CVS does not read expected_results, so rename that to results";
    return ", or turn the verify_ switches off";
}

static void check_missing(const Config *config, const Lookup *lookup, References all) {
    const Reference *first = NULL;
    size_t others = 0;
    for (size_t i = 0; i < all.count; i++) {
        others += first && !all.items[i].entry;
        first = first || all.items[i].entry ? first : &all.items[i];
    }
    if (!first)
        return;
    Arena *arena = config->arena;
    Finding *finding = config_error(
        config, &RULE_MISSING_REFERENCE, lookup->verify,
        "%s is on, but there is no reference for %s%s on %lld ranks; CVS 0.3 would fail after the sweep, and 0.2 "
        "compare nothing",
        lookup->verify->key, first->collective,
        others ? arena_format(arena, " and %zu other collective%s", others, plural(others)) : "",
        (long long)first->ranks);
    finding_help(finding, "add %s to %s.%s%s", quoted(arena, first->key),
                 lookup->results->node ? value_name(arena, lookup->results) : "rccl.results", lookup->table,
                 why_missing(lookup, first));
    const Rccl *rccl = lookup->rccl;
    const Value *const choosers[] = {rccl->results,
                                     rccl->cvs_params.nic_model,
                                     rccl->cvs_params.fabric,
                                     rccl->mpi_params.no_of_nodes,
                                     rccl->mpi_params.no_of_local_ranks,
                                     rccl->rccl_test_params.data_types};
    for (size_t i = 0; i < COUNT_OF(choosers); i++)
        unless_misplaced(finding, choosers[i]);
    if (lookup->pairwise)
        finding_note(finding, "rccl_pairwise runs on 1 node, then on 2 and so on, and needs such a key for each");
    else if (config->nodes && reference_of(lookup, first->collective, config->nodes).entry)
        finding_explained_by(finding, rccl->mpi_params.no_of_nodes);
}

static void report_shape(const Config *config, const JsonNode *node, const char *wanted) {
    if (!node->faulty && !json_has_faulty_key(node))
        finding_help(diag_error(config->diag, &RULE_WRONG_TYPE, json_place(config->arena, node),
                                "%s does not have the form of a reference; CVS would fail after the sweep, or compare "
                                "nothing",
                                json_dotted(config->arena, node)),
                     "write %s", wanted);
}

static void check_limit(const Config *config, const Reference *reference, const JsonNode *size) {
    Arena *arena = config->arena;
    const JsonNode *limit = limit_of(reference, size);
    double figure;
    if (!limit)
        report_shape(config, size, "{\"bus_bw\": GB/s}");
    else if (!limit->faulty && !read_limit(arena, limit, &figure))
        finding_help(diag_error(config->diag, &RULE_WRONG_TYPE, json_place(arena, limit),
                                "a bandwidth must be a number, not %s; CVS would fail on it after the sweep",
                                node_in_message(arena, limit)),
                     "write it in GB/s, without a unit");
    else if (!limit->faulty && figure <= 0)
        finding_help(diag_warning(config->diag, &RULE_GATE_CANNOT_FAIL, json_place(arena, limit),
                                  "every run reaches a bandwidth of %s", node_in_message(arena, limit)),
                     "write the GB/s that this cluster must reach");
}

static void report_size_with_unit(const Config *config, const JsonNode *size) {
    Arena *arena = config->arena;
    const int64_t bytes = size_in_bytes(size->key);
    finding_help(diag_error(config->diag, &RULE_REFERENCE_SIZE, json_key_place(arena, size),
                            "rccl-tests reports sizes in plain bytes, so %s would never be compared",
                            quoted(arena, size->key)),
                 "write %s\"%lld\"", bytes > 0 ? "" : "a size such as ", (long long)(bytes > 0 ? bytes : GIB_BYTES));
}

/* The sizes that the sweep misses are one fault, so they are counted over all references. */
typedef struct {
    const JsonNode *first;
    int64_t bytes;
    size_t count;
} MissedSizes;

static void check_size(const Config *config, const Lookup *lookup, const Reference *reference, const JsonNode *size,
                       SizeSweep sweep, MissedSizes *missed) {
    int64_t bytes;
    if (!parse_digits(size->key, &bytes) || (size->key[0] == '0' && size->key[1])) {
        report_size_with_unit(config, size);
        return;
    }
    if (!sweep.count || (sweep.step == 1 && sweep.end - sweep.start > GIB_BYTES))
        return;
    const SizeRounding rounding = collective_rounding(reference->collective);
    const int64_t gpus =
        saturating_product(reference->ranks, value_integer(lookup->rccl->rccl_test_params.threads_per_gpu));
    const int64_t unit = saturating_product(gpus, lookup->widest_type), swept = swept_size_from(sweep, bytes);
    const bool is_rounded =
        rounding != SIZE_AS_SWEPT && swept && (!gpus || (bytes % gpus == 0 && (swept - bytes) / PART_ALIGNMENT < gpus));
    if (swept != bytes && !is_rounded) {
        if (missed->count++ == 0)
            *missed = (MissedSizes){size, bytes, 1};
    } else if (rounding == SIZE_SHARED_BY_GPUS && unit && bytes % unit != 0) {
        finding_help(diag_warning(config->diag, &RULE_REFERENCE_SIZE, json_key_place(config->arena, size),
                                  "%s rounds %lld bytes down to share them among %lld GPUs, so this size would never "
                                  "be compared",
                                  reference->collective, (long long)bytes, (long long)gpus),
                     "use the size that a run reports, or sweep from a start_msg_size of %lld and use those sizes",
                     (long long)saturating_product(gpus, KIB_BYTES));
    }
}

static void report_missed(const Config *config, MissedSizes missed, SizeSweep sweep) {
    Arena *arena = config->arena;
    const int64_t next = swept_size_from(sweep, missed.bytes);
    Finding *finding = diag_error(
        config->diag, &RULE_REFERENCE_SIZE, json_key_place(arena, missed.first),
        "the sweep from %lld to %lld bytes does not reach this size%s; CVS 0.3 would fail after it, and 0.2 compare "
        "nothing",
        (long long)sweep.start, (long long)sweep.end,
        missed.count > 1 ? arena_format(arena, ", nor %zu more of the references", missed.count - 1) : "");
    if (next)
        finding_help(finding, "use a size of the sweep, such as \"%lld\", or change start_msg_size", (long long)next);
    else
        finding_help(finding, "raise end_msg_size, or use a size of the sweep");
}

static bool has_size(const JsonNode *sizes) {
    JSON_EACH (size, sizes) {
        if (!json_is_comment(size))
            return true;
    }
    return false;
}

static void check_entries(const Config *config, const Lookup *lookup, References all) {
    const SizeSweep sweep = size_sweep(lookup->rccl);
    const bool compares = is_on(lookup->rccl->cvs_params.verify_bus_bw);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        count += sizes_of(&all.items[i]) ? sizes_of(&all.items[i])->count : 0;
    if (!check_entry_count(config, lookup->results, count, "sizes in use"))
        return;
    MissedSizes missed = {0};
    for (size_t i = 0; i < all.count; i++) {
        const Reference *reference = &all.items[i];
        const JsonNode *sizes = sizes_of(reference);
        const JsonNode *inner = json_get(reference->entry, "bus_bw");
        if (reference->entry && reference->entry->type != CVSCONF_NULL && !has_size(sizes) && !(inner && inner->faulty))
            report_shape(config, reference->entry,
                         reference->is_flat ? "{\"bus_bw\": {BYTES: GB/s}}" : "{BYTES: {\"bus_bw\": GB/s}}");
        JSON_EACH (size, compares ? sizes : NULL) {
            if (json_is_comment(size) || size->faulty_key)
                continue;
            check_size(config, lookup, reference, size, sweep, &missed);
            if (is_digit(size->key[0]))
                check_limit(config, reference, size);
        }
    }
    if (missed.first)
        report_missed(config, missed, sweep);
}

static void check_judging(const Config *config, const RcclCvsParams *cvs) {
    const Value *share = cvs->bus_bw_tolerance, *fabric = cvs->fabric;
    if (given(share) && (share->number <= 0 || share->number > 1))
        finding_help(config_error(config, &RULE_BAD_VALUE, share,
                                  "bus_bw_tolerance must be above 0 and at most 1; CVS would fail the test"),
                     "write the share of the reference that must be reached, such as \"0.95\"");
    if (given(fabric) && !is_fabric(fabric, "scaleup") && !is_fabric(fabric, "scaleout"))
        finding_suggest(config_warning(config, &RULE_BAD_VALUE, fabric, "CVS would take the fabric %s for scale_out",
                                       quoted(config->arena, fabric->text)),
                        suggest(fabric->text, STRINGS("scale_out", SCALE_UP)), "write scale_out or scale_up");
}

/* A switch that is faulty or misread has a finding of its own. */
static bool is_plainly_off(const Value *verify) {
    return usable(verify) && str_equal_any_case(verify->text, "false");
}

static void check_references(const Config *config) {
    const Lookup lookup = lookup_of(config->arena, config);
    const RcclCvsParams *cvs = &lookup.rccl->cvs_params;
    check_judging(config, cvs);
    if (is_plainly_off(cvs->verify_bus_bw) && is_plainly_off(cvs->verify_bw_dip) &&
        is_plainly_off(cvs->verify_lat_dip) && !(lookup.pairwise && cvs->pairwise_min_bw->number > 0))
        finding_help(config_note(config, &RULE_NO_GATE, lookup.pairwise ? cvs->pairwise_min_bw : cvs->verify_bus_bw,
                                 "no verify_ switch is on, so any bandwidth passes"),
                     lookup.pairwise ? "set pairwise_min_bw to the GB/s that each group of nodes must reach"
                                     : "set verify_bus_bw to \"True\", with this cluster's figures in results");
    if (!lookup.verify)
        return;
    const References all = references_of(&lookup);
    check_missing(config, &lookup, all);
    check_entries(config, &lookup, all);
    if (given(lookup.rccl->results) && lookup.rccl->results->first &&
        !json_get(cvs->results->node, nic_table(cvs->nic_model->text)))
        finding_help(config_note(config, &RULE_OLDER_CVS, lookup.results,
                                 "CVS 0.2 does not read rccl.results, and would pass at any bandwidth"),
                     "for 0.2, put the figures in cvs_params.results.%s too, each under its COLLECTIVE-TYPES-RANKS",
                     nic_table(cvs->nic_model->text));
}

const Check CHECK_RCCL_REFERENCES = {.of_config = check_references,
                                     .rules = {&RULE_MISSING_REFERENCE, &RULE_REFERENCE_SIZE, &RULE_WRONG_TYPE,
                                               &RULE_BAD_VALUE, &RULE_GATE_CANNOT_FAIL, &RULE_NO_GATE,
                                               &RULE_OLDER_CVS}};

/* ---- What `show` says of the run ---- */

static int64_t last_size(SizeSweep sweep) {
    int64_t size = sweep.step == 1 ? sweep.start + (sweep.count - 1) * MIB_BYTES : sweep.start;
    for (int64_t i = 1; sweep.step > 1 && i < sweep.count; i++)
        size *= sweep.step;
    return size;
}

static void put_reference(JsonWriter *writer, const Reference *reference) {
    Arena *arena = writer->out->arena;
    json_open(writer, NULL, '{');
    json_put_string(writer, "collective", reference->collective);
    json_put_integer(writer, "ranks", reference->ranks);
    json_put_string(writer, "key", reference->key);
    json_put_string(writer, "reference", reference->entry ? json_dotted(arena, reference->entry) : NULL);
    json_open_inline(writer, "bus_bw", '{');
    JSON_EACH (size, sizes_of(reference)) {
        double figure;
        if (!json_is_comment(size) && read_limit(arena, limit_of(reference, size), &figure))
            json_put_number(writer, size->key, figure);
    }
    json_close_all(writer, "}}");
}

void rccl_write_json(const Config *config, JsonWriter *writer) {
    const Lookup lookup = lookup_of(writer->out->arena, config);
    const SizeSweep sweep = size_sweep(lookup.rccl);
    json_open(writer, "rccl", '{');
    json_put_count(writer, "ranks", lookup.last_nodes * value_integer(lookup.rccl->mpi_params.no_of_local_ranks));
    json_put_count(writer, "gpus_per_rank", value_integer(lookup.rccl->rccl_test_params.threads_per_gpu));
    if (sweep.count) {
        json_open_inline(writer, "sizes", '{');
        json_put_integer(writer, "first", sweep.start);
        json_put_integer(writer, "last", last_size(sweep));
        json_put_integer(writer, "count", sweep.count);
        json_close(writer, '}');
    } else {
        json_put_null(writer, "sizes");
    }
    json_put_bool(writer, "verifies_bus_bw", is_on(lookup.rccl->cvs_params.verify_bus_bw));
    json_open(writer, "collectives", '[');
    const References all = references_of(&lookup);
    for (size_t i = 0; i < all.count; i++)
        put_reference(writer, &all.items[i]);
    json_close_all(writer, "]}");
}

static const char *size_text(Arena *arena, int64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes > 0 && bytes % KIB_BYTES == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= KIB_BYTES;
    return arena_format(arena, "%lld %s", (long long)bytes, units[unit]);
}

static const char *ranks_text(const Config *config, const Lookup *lookup) {
    const long long local = lookup->rccl->mpi_params.no_of_local_ranks->integer, ranks = lookup->last_nodes * local;
    const long long hosts = config->nodes ? config->nodes : lookup->last_nodes;
    const long long each = lookup->rccl->rccl_test_params.threads_per_gpu->integer;
    const char *placed =
        lookup->pairwise ? arena_format(lookup->arena, "%lld on each of 1 node, 2, and so on", local)
        : ranks % hosts
            ? arena_format(lookup->arena, "%lld, which %lld hosts cannot share", ranks, hosts)
            : arena_format(lookup->arena, "%lld: %lld on %s", ranks, ranks / hosts,
                           hosts == 1 ? "1 node" : arena_format(lookup->arena, "each of %lld nodes", hosts));
    return arena_format(lookup->arena, "%s, with %lld GPU%s a rank", placed, each, plural((size_t)each));
}

static void add_reference(Table *table, const Lookup *lookup, const Reference *reference) {
    Arena *arena = table->arena;
    plan_add(table, reference->collective,
             reference->entry ? arena_format(arena, "%s%s", json_dotted(arena, reference->entry),
                                             reference->entry->type == CVSCONF_NULL ? ", which sets no limit" : "")
                              : arena_format(arena, "no reference at %s.%s", lookup->table, reference->key));
    JSON_EACH (size, sizes_of(reference)) {
        int64_t bytes;
        double figure;
        if (parse_digits(size->key, &bytes) && read_limit(arena, limit_of(reference, size), &figure))
            plan_add(table, "", arena_format(arena, "  %g GB/s at %s", figure, size_text(arena, bytes)));
    }
}

void rccl_write_text(const Config *config, Text *out) {
    Arena *arena = out->arena;
    const Lookup lookup = lookup_of(arena, config);
    const RcclCvsParams *cvs = &lookup.rccl->cvs_params;
    const SizeSweep sweep = size_sweep(lookup.rccl);
    if (!lookup.last_nodes || !usable(lookup.rccl->mpi_params.no_of_local_ranks))
        return;
    Table table = plan_section(out, arena_format(arena, "What %s would do",
                                                 lookup.pairwise                           ? "rccl_pairwise"
                                                 : is_run_asked(config, "rccl_regression") ? "rccl_regression"
                                                                                           : "rccl_perf"));
    plan_add(&table, "ranks", ranks_text(config, &lookup));
    if (sweep.count > 1)
        plan_add(&table, "sizes",
                 arena_format(arena, "%lld, from %s to %s, each %s", (long long)sweep.count,
                              size_text(arena, sweep.start), size_text(arena, last_size(sweep)),
                              sweep.step == 1 ? "1 MiB more than the last"
                                              : arena_format(arena, "%lld times the last", (long long)sweep.step)));
    else
        plan_add(&table, "sizes", sweep.count ? size_text(arena, sweep.start) : "none that rccl-tests can sweep");
    plan_add(&table, "bandwidth",
             is_on(cvs->verify_bus_bw)
                 ? arena_format(arena, "must reach %g%% of the reference", 100 * cvs->bus_bw_tolerance->number)
                 : "is not compared with the reference");
    const References all = references_of(&lookup);
    for (size_t i = 0; i < all.count; i++)
        add_reference(&table, &lookup, &all.items[i]);
    plan_write_section(&table, out);
}
