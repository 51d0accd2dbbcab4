/* Whether model_name trains the model that it names, with that model's tokenizer. */
#include "base/quote.h"
#include "base/suggest.h"
#include "suites/torchtitan/checks.h"

static const Rule RULE_WRONG_TOKENIZER = {
    .name = "wrong-tokenizer",
    .severity = CVSCONF_WARNING,
    .summary = "a TorchTitan job whose tokenizer CVS does not download",
    .why = "CVS downloads one tokenizer, that of the model in train_params. A cell of another model finds none, and "
           "the one for deepseek_v3_16b has more words than the model.",
    .wrong = "\"model_name\": \"deepseek_v3_16b\"",
    .right = "\"model_name\": \"deepseek_v3_16b\", \"hf_assets_path\": \"/mnt/shared/deepseek-moe-16b-base\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_LARGE_DOWNLOAD = {
    .name = "large-download",
    .severity = CVSCONF_NOTE,
    .summary = "a TorchTitan model whose weights CVS downloads",
    .why = "A job needs only the tokenizer. For llama3_1_405b and deepseek_v3_16b CVS fetches the whole repository, "
           "into the container of every node.",
    .wrong = "\"model_name\": \"llama3_1_405b\"",
    .right = "\"model_name\": \"llama3_1_70b\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const char *trainable_models(Arena *arena) {
    const char **names = NULL;
    size_t count = 0;
    const TitanModel *model;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        if (!model->missing)
            ARENA_PUSH(arena, names, count, model->name);
    }
    ARENA_PUSH(arena, names, count, NULL);
    return word_list(arena, names, "or");
}

static const TitanModel *nearest_model(Arena *arena, const char *name) {
    const char *lower = str_lower(arena, name);
    const TitanModel *nearest = NULL, *model;
    size_t least = SIZE_MAX;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        const size_t distance = edit_distance(lower, model->name, sizeof model->name);
        if (!model->missing && distance < least) {
            least = distance;
            nearest = model;
        }
    }
    return nearest;
}

static void report_unknown_name(const Config *config, const Value *name) {
    Arena *arena = config->arena;
    const TitanModel *meant = titan_model_like(name->text);
    const bool harmless = meant == titan_model_trained(name->text);
    Finding *finding =
        config_report(config, &RULE_UNKNOWN_MODEL, error_if(!harmless), name,
                      "CVS does not know the model %s, and would train " DEFAULT_TITAN_MODEL " %s",
                      quoted(arena, name->text), harmless ? "only because that is its default" : "without a word");
    if (finding->unstored || !diag_wants_advice(config->diag))
        return;
    if (!meant)
        finding_help(finding, "the nearest is \"%s\"; use %s", nearest_model(arena, name->text)->name,
                     trainable_models(arena));
    else if (meant->missing)
        finding_help(finding, "CVS spells it \"%s\", which TorchTitan lacks; use %s", meant->name,
                     trainable_models(arena));
    else
        finding_edit(finding_help(finding, "write \"%s\"", meant->name), finding->place,
                     json_quoted(arena, meant->name));
}

static void check_name(const Config *config, const Value *name, const TitanModel *model) {
    if (!given(name))
        report_missing(config->diag, CVSCONF_WARNING, name->owner, name->field, "CVS would train " DEFAULT_TITAN_MODEL);
    else if (!str_equal(name->text, model->name))
        report_unknown_name(config, name);
    else if (model->missing)
        finding_help(config_error(config, &RULE_UNKNOWN_MODEL, name,
                                  "TorchTitan has no model \"%s\", which CVS asks it for; the job would never start",
                                  model->family),
                     "use %s, or train this model with the Megatron suite", trainable_models(config->arena));
}

static void check_tokenizer(const Config *config, const TitanJob *own) {
    const Value *name = own->params.model_name, *downloaded = titan_fields(config)->train_params.model_name;
    if (own->params.hf_assets_path->state != VALUE_ABSENT || !usable(downloaded))
        return;
    Finding *finding = NULL;
    if (titan_model_trained(downloaded->text) != own->model)
        finding =
            config_warning(config, &RULE_WRONG_TOKENIZER, name,
                           "CVS downloads only the tokenizer of the model in train_params, so this cell may find none");
    else if (own->model->larger_tokenizer)
        finding = config_warning(
            config, &RULE_WRONG_TOKENIZER, name,
            "CVS downloads the tokenizer of a model with 129280 words, and this one has %lld; the job may crash",
            (long long)MODEL_SHAPES[own->model->shape].vocabulary);
    if (finding)
        finding_help(finding_explained_by(finding, downloaded),
                     "set hf_assets_path to a folder that holds this model's tokenizer");
}

static bool is_same_repository(Arena *arena, const char *label, const char *repository) {
    static const char tuned[] = "-instruct";
    char *names[] = {str_lower(arena, label), str_lower(arena, repository)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_ends(names[i], tuned))
            names[i][strlen(names[i]) - strlen(tuned)] = '\0';
    }
    return repository[0] && str_equal(names[0], names[1]);
}

/* A label is held to the model that is named beside it: those of train_params say nothing of a cell's own. */
static void check_labels(const Config *config, const TitanJob *own) {
    Arena *arena = config->arena;
    const TitanParams *params = &own->params;
    const Value *const labels[] = {params->hf_model_name, params->tokenizer_model, params->tokenizer_path};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *label = given(labels[i]) ? json_string(labels[i]->node) : NULL;
        if (!label ||
            (labels[i]->owner != params->model_name->owner &&
             labels[i]->owner == titan_fields(config)->train_params.self) ||
            is_same_repository(arena, label, own->model->repository) ||
            is_same_repository(arena, label, own->model->other_repository))
            continue;
        finding_help(config_warning(config, &RULE_NO_EFFECT, labels[i],
                                    "%s is only a label: model_name chooses %s, not %s", labels[i]->key,
                                    own->model->repository, quoted(arena, label)),
                     "change model_name, or write \"%s\" here", own->model->repository);
    }
}

static void check_model(const Config *config, const Job *job) {
    const TitanJob *own = titan_job(job);
    if (!own->model)
        return;
    check_name(config, own->params.model_name, own->model);
    if (!job->model)
        return;
    check_tokenizer(config, own);
    check_labels(config, own);
}

static void check_download(const Config *config) {
    const Value *name = titan_fields(config)->train_params.model_name;
    const TitanModel *model = usable(name) ? titan_model_named(name->text) : NULL;
    if (model && model->downloads_weights)
        finding_help(config_note(config, &RULE_LARGE_DOWNLOAD, name,
                                 "CVS downloads all of %s, weights too, into every node's container: hundreds of GB",
                                 model->repository),
                     "allow for the time and the disk space");
}

const Check CHECK_TITAN_MODEL = {
    .of_config = check_download,
    .of_job = check_model,
    .rules = {&RULE_UNKNOWN_MODEL, &RULE_WRONG_TOKENIZER, &RULE_LARGE_DOWNLOAD, &RULE_NO_EFFECT}};
