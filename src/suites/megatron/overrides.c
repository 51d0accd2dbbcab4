#include "suites/megatron/overrides.h"

#include "base/number.h"
#include "base/str.h"

enum { MAX_LAYOUT_ITEMS = 1 << 20 };

static const char NAMES[OVERRIDE_COUNT][40] = {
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

/* By a part of the setting's name. */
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
} Parser;

static Override *add(Parser *parser, const char *name, const char *text, bool expands) {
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

    while (override->id < OVERRIDE_COUNT && !str_equal(name, NAMES[override->id]))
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
static void read_word(Parser *parser, char *word, bool expands) {
    Override *waiting = parser->waiting;
    char *name = word + strspn(word, "-");
    char *equals = strchr(word, '=');
    parser->waiting = NULL;
    if (waiting && !str_starts(word, "--")) {
        waiting->value.text = word;
        waiting->expands = expands;
    } else if (equals) {
        *equals = '\0';
        add(parser, name, equals + 1, expands);
    } else if (str_starts(word, "--")) {
        parser->waiting = add(parser, name, "true", false);
    } else if (word[0]) {
        add(parser, NULL, word, expands);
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
static void set_span(Parser *parser, Override *override, uint32_t start, uint32_t end) {
    JsonNode *part = arena_alloc(parser->arena, sizeof *part);
    *part = *override->value.node;
    if (override->value.node == parser->written.node)
        part->start = start;
    part->end = end;
    override->value.node = part;
}

static void read_text(Parser *parser, const JsonNode *node, const char *text, bool has_spans) {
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
            *parser->result = (Overrides){.broken = &add(parser, NULL, "", false)->value, .broken_by = fault};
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

/* Python prints a float with an exponent outside this range, and then leaves out the dot after a single digit. */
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
    Parser parser = {arena, arena_alloc(arena, sizeof(Overrides)),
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
