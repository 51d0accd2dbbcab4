/* Reads primus_cli_overrides, and checks its text and the conflicts that it leaves. */
#include "suites/megatron/overrides.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "suites/megatron/primus.h"
#include "training/container/shell.h"
#include "training/jobs/shared_rules.h"

enum { MAX_LAYOUT_ITEMS = 1 << 20 };

static const char OVERRIDE_NAMES[OVERRIDE_COUNT][40] = {
    [OVERRIDE_MICRO_BATCH] = "micro_batch_size",
    [OVERRIDE_GLOBAL_BATCH] = "global_batch_size",
    [OVERRIDE_STEPS] = "train_iters",
    [OVERRIDE_DECAY] = "lr_decay_iters",
    [OVERRIDE_SEQUENCE] = "seq_length",
    [OVERRIDE_POSITION_LIMIT] = "max_position_embeddings",
    [OVERRIDE_LAYERS] = "num_layers",
    [OVERRIDE_HEADS] = "num_attention_heads",
    [OVERRIDE_KV_HEADS] = "num_query_groups",
    [OVERRIDE_TP] = "tensor_model_parallel_size",
    [OVERRIDE_PP] = "pipeline_model_parallel_size",
    [OVERRIDE_CP] = "context_parallel_size",
    [OVERRIDE_EP] = "expert_model_parallel_size",
    [OVERRIDE_FIRST_STAGE] = "decoder_first_pipeline_num_layers",
    [OVERRIDE_LAST_STAGE] = "decoder_last_pipeline_num_layers",
    [OVERRIDE_VIRTUAL_STAGES] = "num_virtual_stages_per_pipeline_rank",
    [OVERRIDE_VIRTUAL_STAGE_LAYERS] = "num_layers_per_virtual_pipeline_stage",
    [OVERRIDE_WARM_UP] = "lr_warmup_iters",
    [OVERRIDE_EXPERTS] = "num_experts",
    [OVERRIDE_MTP_LAYERS] = "mtp_num_layers",
    [OVERRIDE_RECOMPUTED_LAYERS] = "recompute_num_layers",
    [OVERRIDE_RATE] = "lr",
    [OVERRIDE_MIN_RATE] = "min_lr",
    [OVERRIDE_WARM_UP_FRACTION] = "lr_warmup_fraction",
    [OVERRIDE_LAYOUT] = "pipeline_model_parallel_layout",
    [OVERRIDE_RECOMPUTE_GRANULARITY] = "recompute_granularity",
    [OVERRIDE_RECOMPUTE_METHOD] = "recompute_method",
    [OVERRIDE_RECOMPUTE_LAYER_IDS] = "recompute_layer_ids",
    [OVERRIDE_RECOMPUTE_ACTIVATIONS] = "recompute_activations",
    [OVERRIDE_FSDP] = "use_torch_fsdp2",
    [OVERRIDE_MEGATRON_FSDP] = "use_megatron_fsdp",
    [OVERRIDE_DISTRIBUTED_OPTIMIZER] = "use_distributed_optimizer",
    [OVERRIDE_GATHER_OVERLAP] = "overlap_param_gather",
    [OVERRIDE_REDUCE_OVERLAP] = "overlap_grad_reduce",
    [OVERRIDE_SEQUENCE_PARALLELISM] = "sequence_parallel",
    [OVERRIDE_GROUPED_QUERIES] = "group_query_attention",
    [OVERRIDE_BF16] = "bf16",
    [OVERRIDE_FP16] = "fp16",
    [OVERRIDE_HIDDEN] = "hidden_size",
    [OVERRIDE_HEAD_SIZE] = "kv_channels",
    [OVERRIDE_OPTIMIZER] = "optimizer",
    [OVERRIDE_ATTENTION_BACKEND] = "attention_backend",
    [OVERRIDE_MICRO_BATCH_GROUP] = "microbatch_group_size_per_vp_stage",
    [OVERRIDE_ZERO_BUBBLE] = "patch_zero_bubble",
    [OVERRIDE_PRIMUS_PIPELINE] = "patch_primus_pipeline",
};

/* What a setting may change, told by a part of its name. */
static const struct {
    char part[28];
    unsigned changes;
} EFFECTS[] = {
    {"rampup_batch_size", CHANGES_BATCH},
    {"expert_tensor_parallel_size", CHANGES_LAYOUT},
    {"in_pipeline_split", CHANGES_LAYOUT},
    {"pipeline_manual_split", CHANGES_LAYOUT},
    {"_query_", CHANGES_SHAPE},
    {"hidden_size", CHANGES_SHAPE},
    {"kv_channels", CHANGES_SHAPE},
    {"vocab_size", CHANGES_SHAPE},
    {"moe_layer_freq", CHANGES_SHAPE},
    {"moe_router_topk", CHANGES_SHAPE},
    {"recompute", CHANGES_MEMORY},
    {"fsdp", CHANGES_MEMORY},
    {"optimizer", CHANGES_MEMORY},
    {"grad", CHANGES_MEMORY},
    {"offload", CHANGES_MEMORY},
    {"fp16", CHANGES_MEMORY},
};

typedef struct {
    Arena *arena;
    Overrides *result;
    Override *last;
    Override *waiting; /* a --name that the next word may give a value */
    Map by_name;
    Value written; /* where the text that is being read stands */
} OverrideParser;

static Override *add_override(OverrideParser *parser, const char *name, const char *text, bool expands) {
    Override *override = arena_alloc(parser->arena, sizeof *override);
    *override = (Override){parser->written, .id = name ? 0 : OVERRIDE_COUNT, .expands = expands};
    override->value.key = name;
    override->value.text = text;
    if (parser->last)
        parser->last->next = override;
    else
        parser->result->first = override;
    parser->last = override;
    if (!name)
        return override;

    while (override->id < OVERRIDE_COUNT && !str_equal(name, OVERRIDE_NAMES[override->id]))
        override->id++;
    if (override->id < OVERRIDE_COUNT)
        parser->result->by_id[override->id] = override;
    Override *earlier = (Override *)map_get(&parser->by_name, name);
    if (earlier)
        earlier->replaced = true;
    *map_slot(parser->arena, &parser->by_name, name) = override;
    for (size_t i = 0; !strchr(name, '-') && i < COUNT_OF(EFFECTS); i++)
        parser->result->changes |= strstr(name, EFFECTS[i].part) ? EFFECTS[i].changes : 0;
    return override;
}

/* Primus takes name=value with or without dashes, --name value, and a lone --name for true. */
static void read_word(OverrideParser *parser, char *word, bool expands) {
    Override *waiting = parser->waiting;
    char *name = word + strspn(word, "-");
    char *equals = strchr(word, '=');
    parser->waiting = NULL;
    if (waiting && !str_starts(word, "--")) {
        waiting->value.text = word;
        waiting->expands = expands;
    } else if (equals) {
        *equals = '\0';
        add_override(parser, name, equals + 1, expands);
    } else if (str_starts(word, "--")) {
        parser->waiting = add_override(parser, name, "true", false);
    } else if (word[0]) {
        add_override(parser, NULL, word, expands);
        parser->result->changes |= expands ? ~0U : 0;
    }
}

/* Copies one word without its quotes. Gives its end, or NULL with `*fault` set. */
static const char *scan_word(const char *c, char *word, bool *expands, char *fault) {
    char quote = '\0';
    for (; *c && (quote || !is_one_of(*c, " \t")); c++) {
        if (quote != '\'' && *c == '\\' && c[1] && (!quote || is_one_of(c[1], "\"\\$`"))) {
            *word++ = *++c;
        } else if (quote ? *c == quote : is_one_of(*c, "'\"")) {
            quote = (char)(quote ? '\0' : *c);
        } else if (!quote && is_one_of(*c, "()|;&<>`\n")) {
            *fault = *c;
            return NULL;
        } else {
            *expands |= quote != '\'' && is_one_of(*c, "$`");
            *word++ = *c;
        }
    }
    *word = '\0';
    *fault = quote;
    return quote ? NULL : c;
}

static size_t count_spaces(const char *text, const char *end) {
    size_t count = 0;
    for (; text < end; text++)
        count += *text == ' ';
    return count;
}

/* Escapes and placeholders move a string's bytes, so a word is found in the file by the spaces before it. */
static bool spaces_match_file(const JsonNode *node, const char *text) {
    const char *file = node->source->text.bytes;
    return node->type == CVSCONF_STRING && !strchr(text, '\t') &&
           count_spaces(text, text + strlen(text)) == count_spaces(file + node->start, file + node->end);
}

/* Gives the offset in the file after `count` more spaces from `offset`, or else that of the closing quote. */
static uint32_t after_spaces(const JsonNode *node, uint32_t offset, size_t count) {
    while (count && offset < node->end - 1)
        count -= node->source->text.bytes[offset++] == ' ';
    return offset;
}

/* A rule reports once for each place, so each override in a string needs a place of its own. */
static void set_span(OverrideParser *parser, Override *override, uint32_t start, uint32_t end) {
    JsonNode *part = arena_alloc(parser->arena, sizeof *part);
    *part = *override->value.node;
    if (override->value.node == parser->written.node)
        part->start = start;
    part->end = end;
    override->value.node = part;
}

static void read_text(OverrideParser *parser, const JsonNode *node, const char *text, bool has_spans) {
    char *word = arena_alloc(parser->arena, strlen(text) + 1);
    uint32_t offset = node->start + 1;
    parser->written.node = node;
    while (!parser->result->broken) {
        const char *start = text + strspn(text, " \t");
        /* A word that starts with # starts a comment. */
        if (!*start || *start == '#')
            return;
        const uint32_t word_start = after_spaces(node, offset, count_spaces(text, start));
        bool expands = false;
        char fault;
        text = scan_word(start, word, &expands, &fault);
        if (!text) {
            *parser->result = (Overrides){.broken = &add_override(parser, NULL, "", false)->value, .broken_by = fault};
            return;
        }
        const Override *before = parser->last, *waiting = parser->waiting;
        char *next = word + strlen(word) + 1;
        read_word(parser, word, expands);
        word = next;
        offset = after_spaces(node, word_start, count_spaces(start, text) + 1) - (*text == ' ');
        if (has_spans && (waiting || parser->last != before))
            set_span(parser, parser->last, word_start, offset);
    }
}

/* A JSON number, with an exponent and a dot only where Python prints them: 1e-05 has no dot, and 0.0001 no exponent. */
static const char *python_number(Arena *arena, const char *text) {
    double number, one_digit;
    if (!strpbrk(text, ".eE") || !parse_number(text, &number))
        return text;
    if (number == 0 || (magnitude(number) >= 1e-4 && magnitude(number) < 1e16))
        return strchr(text, '.') ? text : arena_format(arena, "%f", number);
    const char *brief = arena_format(arena, "%.0e", number);
    return parse_number(brief, &one_digit) && one_digit == number ? brief : arena_format(arena, "%.16e", number);
}

/* CVS pastes each member as `--key value`, with the value as Python prints it. */
static const char *python_text(Arena *arena, const JsonNode *member) {
    switch (member->type) {
    case CVSCONF_NULL:
        return "None";
    case CVSCONF_NUMBER:
        return python_number(arena, member->text);
    case CVSCONF_STRING:
    case CVSCONF_BOOL:
        return member->text;
    default:
        return member->type == CVSCONF_OBJECT ? "{...}" : "[...]";
    }
}

/* Reads the *N at `*text`, if there is one; 1 if there is none. */
static int64_t read_repeats(const char **text) {
    if (**text != '*' || !is_digit((*text)[1]))
        return 1;
    int64_t repeats = 0;
    while (is_digit(*++*text))
        repeats = repeats < MAX_LAYOUT_ITEMS ? repeats * 10 + (**text - '0') : repeats;
    return repeats;
}

static bool add_repeated(StageLayout *sum, StageLayout part, int64_t repeats) {
    if (repeats >= MAX_LAYOUT_ITEMS)
        return false;
    sum->stages += part.stages * repeats;
    sum->layers += part.layers * repeats;
    sum->mtp_layers += part.mtp_layers * repeats;
    return sum->stages + sum->layers + sum->mtp_layers <= MAX_LAYOUT_ITEMS;
}

/* Adds up the letters and bars at `*text`, each with its repeats. */
static bool read_layout_items(const char **text, StageLayout *sum) {
    bool within_limit = true;
    while (within_limit && is_one_of(**text, "EtmL|")) {
        const char item = *(*text)++;
        within_limit = add_repeated(sum, (StageLayout){item == '|', item == 't', item == 'm'}, read_repeats(text));
    }
    return within_limit;
}

/* Megatron's notation, as in "Ettt|(tt|)*29,m|L": a bar ends a stage, and commas mean nothing. */
static StageLayout read_layout(Arena *arena, const char *written) {
    char *bare = arena_alloc(arena, strlen(written) + 1);
    for (char *end = bare; *written; written++) {
        if (*written != ',')
            *end++ = *written;
    }
    const char *text = bare;
    StageLayout sum = {.stages = 1};
    while (read_layout_items(&text, &sum)) {
        if (!*text)
            return sum;
        StageLayout group = {0};
        if (*text++ != '(' || !read_layout_items(&text, &group) || *text++ != ')' || *text != '*' ||
            !add_repeated(&sum, group, read_repeats(&text)))
            break;
    }
    return (StageLayout){0};
}

const Overrides *overrides_read(Arena *arena, const Value *value) {
    static const Overrides none;
    if (!given(value) || !value->node)
        return &none;
    if (value->members)
        return value->members;
    OverrideParser parser = {arena, arena_alloc(arena, sizeof(Overrides)),
                             .written = {value->field, .owner = value->owner, .state = VALUE_GIVEN}};
    read_text(&parser, value->node, value->text, spaces_match_file(value->node, value->text));
    JSON_EACH (member, value->node) {
        if (!json_is_comment(member) && !member->faulty)
            read_text(&parser, member, arena_format(arena, "--%s %s", member->key, python_text(arena, member)), false);
    }
    for (Override *override = (Override *)parser.result->first; override; override = override->next) {
        if (!parse_count(override->value.text, &override->value.integer))
            override->value.integer = 0;
    }
    if (parser.result->by_id[OVERRIDE_LAYOUT])
        parser.result->layout = read_layout(arena, parser.result->by_id[OVERRIDE_LAYOUT]->value.text);
    ((Value *)value)->members = parser.result;
    return parser.result;
}

bool override_is_none(const Override *override) {
    return str_equal(override->value.text, "None");
}

bool override_is_true(const Override *override) {
    const char *text = override->value.text;
    double number;
    if (parse_number(text, &number))
        return number != 0;
    return text[0] && !override_is_none(override) && !str_equal_any_case(text, "false");
}

/* Faults in the text of the overrides. */

static const Rule RULE_OVERRIDE_NUMBER = {
    .name = "override-number",
    .severity = CVSCONF_ERROR,
    .summary = "a number that Primus would keep as text",
    .why = "Primus reads an override as a float only if it has a dot. 1e-4 stays text, and the trainer crashes on it. "
           "CVS prints the JSON number 0.00001 as 1e-05, so that fails too.",
    .wrong = "\"primus_cli_overrides\": \"--lr 1e-4\"",
    .right = "\"primus_cli_overrides\": \"--lr 1.0e-4\"",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "primus/core/utils/arg_utils.py", WAS_RUN},
                 {"ROCm/cvs", "12052040", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

static const Rule RULE_OVERRIDE_CONFLICT = {
    .name = "override-conflict",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an override that conflicts with the recipe or another override",
    .why = "An override changes one setting and leaves the rest of the recipe. Megatron refuses many pairs, such as "
           "selective recomputation with a method, FSDP with the distributed optimizer, fp16 with bf16, a min_lr above "
           "lr, and two ways to make virtual stages. It is a warning where a shell variable adds more overrides. "
           "Likewise, full recomputation needs a method and a number of layers; FSDP needs ckpt_format torch_dist; "
           "overlap_param_gather needs the distributed optimizer and overlap_grad_reduce; and lr_warmup_fraction needs "
           "lr_warmup_iters 0. The query groups must divide the heads, the heads the hidden size unless kv_channels is "
           "set, and EP the experts.",
    .wrong = "{\"recompute_granularity\": \"full\"}",
    .right = "{\"recompute_granularity\": \"full\", \"recompute_method\": \"block\",\n \"recompute_num_layers\": 32}",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

enum { MAX_NAMES_LISTED = 8 };

/* Whether the setting is a name or a path, which may well look like the number 1e4. */
static bool takes_text(const char *name) {
    static const char endings[][10] = {"_name", "_project", "_entity", "_path", "_dir", "_group"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (str_ends(name, endings[i]))
            return true;
    }
    return false;
}

static bool has_bare_exponent(const Value *value) {
    double number;
    return strpbrk(value->text, "eE") && !strchr(value->text, '.') && parse_number(value->text, &number) &&
           !takes_text(value->key);
}

static bool is_count(const Override *override) {
    return override->id <= OVERRIDE_RECOMPUTED_LAYERS;
}

static void report_exponent(const Config *config, const Override *override) {
    const Value *value = &override->value;
    const int digits = (int)strcspn(value->text, "eE");
    Finding *finding = config_report_exclusive(config, &RULE_OVERRIDE_NUMBER, CVSCONF_ERROR, value,
                                               "%s reaches Primus as %s, which it keeps as text; the job would crash",
                                               quoted(config->arena, value->key), quoted(config->arena, value->text));
    const char *fixed = arena_format(config->arena, "%.*s.0%s", digits, value->text, value->text + digits);
    if (is_count(override))
        finding_help(finding, "write it in digits");
    else
        finding_help(finding, "write %s%s", quoted(config->arena, fixed),
                     value->node->type == CVSCONF_NUMBER ? ", in quotes" : "");
}

/* Python also reads text such as 1_000 as a number, so only what is surely no count is reported. */
static bool is_bad_count(const Override *override) {
    const char *text = override->value.text;
    double number;
    if (!is_count(override) || override->expands || override_is_none(override))
        return false;
    if (parse_number(text, &number))
        return number < (override->id < OVERRIDE_WARM_UP ? 1 : 0);
    /* Python takes false for 0. */
    return str_equal_any_case(text, "false") ? override->id < OVERRIDE_WARM_UP : !str_consists_of(text, DIGITS "_ ");
}

static bool is_bad_number(const Override *override) {
    double number;
    if (override->id < OVERRIDE_RATE || override->id > OVERRIDE_WARM_UP_FRACTION || override_is_none(override))
        return false;
    if (parse_number(override->value.text, &number))
        return number < 0 || (override->id == OVERRIDE_WARM_UP_FRACTION && number >= 1);
    return !str_consists_of(override->value.text, DIGITS "_ .eE+-");
}

static void report_dashes(const Config *config, const Value *value) {
    char *name = arena_string(config->arena, value->key);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    finding_help(config_warning(config, &RULE_NO_EFFECT, value, "Primus's names have underscores, so it ignores %s",
                                quoted(config->arena, value->key)),
                 "write %s", quoted(config->arena, name));
}

/* Returns false if nothing is known of the override. */
static bool check_override(const Config *config, const Override *override) {
    const Value *value = &override->value;
    if (!value->key && !override->expands)
        finding_help(config_warning(config, &RULE_NO_EFFECT, value, "Primus skips %s, which belongs to no --name",
                                    quoted(config->arena, value->text)),
                     "write --name value, with quotes around a value that has spaces");
    else if (!value->key || override->expands)
        return false;
    else if (strchr(value->key, '-'))
        report_dashes(config, value);
    else if (has_bare_exponent(value))
        report_exponent(config, override);
    else if (is_bad_count(override) || is_bad_number(override))
        finding_help(config_report_exclusive(config, &RULE_BAD_VALUE, CVSCONF_ERROR, value,
                                             "%s cannot be %s; the job would stop at start-up", value->key,
                                             quoted(config->arena, value->text)),
                     "write a %s from %d%s", is_count(override) ? "whole number" : "number",
                     override->id < OVERRIDE_WARM_UP, override->id == OVERRIDE_WARM_UP_FRACTION ? " and below 1" : "");
    else
        return override->id < OVERRIDE_FIRST_UNCHECKED;
    return true;
}

static void report_broken(const Config *config, const Overrides *overrides) {
    const char fault = overrides->broken_by;
    const bool quote = is_one_of(fault, "'\"");
    finding_help(config_report_exclusive(config, &RULE_SHELL_TEXT, CVSCONF_ERROR, overrides->broken,
                                         "CVS pastes the overrides into a shell line, which %s%s would break",
                                         quote ? "this lone quote" : quoted(config->arena, (char[]){fault, '\0'}),
                                         quote ? "" : " outside quotes"),
                 quote           ? "close the quote, or delete it"
                 : fault == '\n' ? "write the overrides on one line"
                                 : "put single quotes around the value");
}

static void check_text(const Config *config, const Value *written) {
    const Overrides *overrides = overrides_read(config->arena, written);
    const char *unchecked[MAX_NAMES_LISTED + 2] = {0};
    size_t count = 0;
    if (overrides->broken)
        report_broken(config, overrides);
    for (const Override *override = overrides->first; override; override = override->next) {
        const Value *value = &override->value;
        if (override->replaced || check_override(config, override) || count > MAX_NAMES_LISTED)
            continue;
        unchecked[count] =
            count < MAX_NAMES_LISTED ? quoted(config->arena, value->key ? value->key : value->text) : "more";
        count++;
    }
    if (count)
        finding_help(config_note(config, &RULE_NOT_CHECKED, written, "cvsconf does not check the override%s %s",
                                 plural(count), word_list(config->arena, unchecked, "and")),
                     "check the spelling by hand: Primus accepts any name");
}

/* The overrides of train_params are checked once, however many jobs share them. */
static void check_texts(const Config *config) {
    const Value *shared = megatron_fields(config)->train_params.primus_cli_overrides;
    bool shared_is_used = false;
    if (megatron_backend(config) != BACKEND_PRIMUS)
        return;
    for (size_t i = 0; i < config->training->job_count; i++) {
        const Value *written = megatron_job(&config->training->jobs[i])->params.primus_cli_overrides;
        shared_is_used |= written == shared;
        if (written != shared)
            check_text(config, written);
    }
    if (shared_is_used)
        check_text(config, shared);
}

/* Settings that the overrides leave in conflict. */

/* Reports at the first of `ids` that is overridden. Nothing is reported if none is, as the recipe is then AMD's own,
 * or if the shell expands one, which may settle the conflict. */
static void report_conflict(const Config *config, const PrimusJob *primus, const OverrideId *ids, const char *fault,
                            const char *help) {
    const Override *cause = NULL;
    for (; *ids != OVERRIDE_COUNT; ids++) {
        const Override *override = primus->overrides->by_id[*ids];
        if (override && override->expands)
            return;
        cause = cause ? cause : override;
    }
    const bool certain = !(primus->overrides->changes & CHANGES_ANYTHING);
    if (cause)
        finding_help(config_report_exclusive(config, &RULE_OVERRIDE_CONFLICT, error_if(certain), &cause->value,
                                             "%s; the job %s stop at start-up", fault, certain ? "would" : "may"),
                     "%s", help);
}

#define IDS(...) ((const OverrideId[]){__VA_ARGS__, OVERRIDE_COUNT})

static void check_recomputation(const Config *config, const PrimusJob *primus) {
    const OverrideId *ids = IDS(OVERRIDE_RECOMPUTE_GRANULARITY, OVERRIDE_RECOMPUTE_ACTIVATIONS,
                                OVERRIDE_RECOMPUTE_LAYER_IDS, OVERRIDE_RECOMPUTE_METHOD, OVERRIDE_RECOMPUTED_LAYERS);
    const bool by_count = primus->full_recompute && !primus->recompute_by_ids && primus->recipe;
    if (primus->recompute_by_ids && (primus->selective_recompute || (primus->recipe && !primus->full_recompute)))
        report_conflict(config, primus, ids, "recompute_layer_ids is set, and needs full recomputation",
                        "set recompute_layer_ids to None, or recompute_granularity to full");
    else if (primus->recompute_by_ids && primus->has_recompute_method)
        report_conflict(config, primus, ids, "recompute_layer_ids and recompute_method are both set",
                        "set one of them to None");
    else if (primus->selective_recompute && (primus->has_recompute_method || primus->has_recomputed_layers))
        report_conflict(config, primus, ids,
                        primus->has_recompute_method
                            ? "recompute_method is set, and selective recomputation takes none"
                            : "recompute_num_layers is set, and selective recomputation takes none",
                        "add --recompute_method None --recompute_num_layers None");
    else if (by_count && !primus->has_recompute_method)
        report_conflict(config, primus, ids, "full recomputation has no recompute_method",
                        "also set recompute_method to block, and recompute_num_layers");
    else if (by_count && !primus->has_recomputed_layers)
        report_conflict(config, primus, ids, "full recomputation has no recompute_num_layers",
                        "set it to the layers of a stage, or fewer");
}

static void check_optimizer(const Config *config, const Job *job, const PrimusJob *primus) {
    const bool shards = primus->distributed_optimizer || primus->megatron_fsdp ||
                        value_is(override_or(primus, OVERRIDE_OPTIMIZER, NULL), "dist_muon");
    if (job->fsdp && primus->distributed_optimizer)
        report_conflict(config, primus, IDS(OVERRIDE_DISTRIBUTED_OPTIMIZER, OVERRIDE_FSDP),
                        "use_torch_fsdp2 and the distributed optimizer are both on",
                        "for FSDP, set use_distributed_optimizer and overlap_param_gather to false, and ckpt_format to "
                        "torch_dist");
    else if (primus->gather_overlap && !shards && primus->recipe)
        report_conflict(config, primus, IDS(OVERRIDE_GATHER_OVERLAP, OVERRIDE_DISTRIBUTED_OPTIMIZER),
                        "overlap_param_gather is on, and needs the distributed optimizer",
                        "set overlap_param_gather to false");
    else if (primus->gather_overlap && !primus->reduce_overlap)
        report_conflict(config, primus, IDS(OVERRIDE_REDUCE_OVERLAP, OVERRIDE_GATHER_OVERLAP),
                        "overlap_param_gather is on, and needs overlap_grad_reduce",
                        "set overlap_param_gather to false, or overlap_grad_reduce to true");
    if (primus->fp16 && job->fsdp)
        report_conflict(config, primus, IDS(OVERRIDE_FP16, OVERRIDE_FSDP), "use_torch_fsdp2 is on, and refuses fp16",
                        "leave fp16 off");
    else if (primus->fp16 && primus->bf16)
        report_conflict(config, primus, IDS(OVERRIDE_FP16, OVERRIDE_BF16), "fp16 and bf16 are both on",
                        "set bf16 to false");
}

static void check_rates(const Config *config, const PrimusJob *primus) {
    const Override *fraction = primus->overrides->by_id[OVERRIDE_WARM_UP_FRACTION];
    const Override *warm_up = primus->overrides->by_id[OVERRIDE_WARM_UP];
    if (fraction && !override_is_none(fraction) && (primus->warm_up || (warm_up && override_is_none(warm_up))))
        report_conflict(config, primus, IDS(OVERRIDE_WARM_UP_FRACTION, OVERRIDE_WARM_UP),
                        "lr_warmup_fraction is set, and lr_warmup_iters is not 0", "add --lr_warmup_iters 0");
    if (primus->rates.min > primus->rates.peak)
        report_conflict(config, primus, IDS(OVERRIDE_MIN_RATE, OVERRIDE_RATE),
                        arena_format(config->arena, "min_lr %g is above lr %g", primus->rates.min, primus->rates.peak),
                        "lower min_lr, or raise lr");
}

static void check_model(const Config *config, const Job *job, const PrimusJob *primus) {
    const long long hidden = primus->hidden_of_heads;
    if (primus->ep_without_experts)
        report_conflict(config, primus, IDS(OVERRIDE_EP, OVERRIDE_EXPERTS),
                        "EP is above 1, and this model has no experts", "set expert_model_parallel_size to 1");
    else if (job->fsdp && job->ep > 1)
        report_conflict(config, primus, IDS(OVERRIDE_FSDP, OVERRIDE_EP), "use_torch_fsdp2 refuses an EP above 1",
                        "set expert_model_parallel_size to 1, or use_torch_fsdp2 to false");
    if (job->model && hidden % job->model->heads != 0)
        report_conflict(config, primus, IDS(OVERRIDE_HEADS, OVERRIDE_HIDDEN),
                        arena_format(config->arena, "%lld attention heads do not divide the hidden size of %lld",
                                     (long long)job->model->heads, hidden),
                        "use a number of heads that does, or set kv_channels");
    else if (job->model && job->model->heads % job->model->kv_heads != 0)
        report_conflict(config, primus, IDS(OVERRIDE_KV_HEADS, OVERRIDE_HEADS),
                        arena_format(config->arena, "%lld attention heads do not divide into %lld KV groups",
                                     (long long)job->model->heads, (long long)job->model->kv_heads),
                        "make num_query_groups a divisor of num_attention_heads");
}

static void check_stage_settings(const Config *config, const MegatronJob *own, const PrimusJob *primus) {
    const bool own_ends = own->first_stage_layers || own->last_stage_layers;
    if (primus->virtual_stage_layers && primus->virtual_stages)
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_VIRTUAL_STAGES),
                        "num_virtual_stages_per_pipeline_rank already makes the virtual stages",
                        "set it or num_layers_per_virtual_pipeline_stage to None");
    else if (own->own_stage_layout && (primus->virtual_stage_layers || primus->virtual_stages))
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_VIRTUAL_STAGES, OVERRIDE_LAYOUT),
                        "a pipeline_model_parallel_layout and a setting for virtual stages are both set",
                        primus->virtual_stages ? "set the layout or num_virtual_stages_per_pipeline_rank to None"
                                               : "set the layout or num_layers_per_virtual_pipeline_stage to None");
    else if (own->own_stage_layout && own_ends)
        report_conflict(config, primus, IDS(OVERRIDE_FIRST_STAGE, OVERRIDE_LAST_STAGE, OVERRIDE_LAYOUT),
                        "a pipeline_model_parallel_layout is set, and the first or last stage has its own layers too",
                        "set the layout to None, or decoder_first_pipeline_num_layers and "
                        "decoder_last_pipeline_num_layers");
    else if (primus->virtual_stage_layers && own_ends)
        report_conflict(config, primus, IDS(OVERRIDE_VIRTUAL_STAGE_LAYERS, OVERRIDE_FIRST_STAGE, OVERRIDE_LAST_STAGE),
                        "num_layers_per_virtual_pipeline_stage refuses a first or last stage with its own layers",
                        "use num_virtual_stages_per_pipeline_rank instead");
}

static void check_conflicts(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    if (own->backend != BACKEND_PRIMUS || !primus->overrides->first)
        return;
    check_recomputation(config, primus);
    check_optimizer(config, job, primus);
    check_rates(config, primus);
    check_model(config, job, primus);
    check_stage_settings(config, own, primus);
}

const Check CHECK_PRIMUS_OVERRIDES = {
    .of_config = check_texts, .of_job = check_conflicts, .rules = {&RULE_OVERRIDE_NUMBER, &RULE_OVERRIDE_CONFLICT}};
