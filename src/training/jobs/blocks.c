/* The field tables of `paths` and `smoke`, and what CVS fills in or drops before it reads them. */
#include "training/jobs/blocks.h"

#include "base/str.h"
#include "config/document.h"

enum { NEEDED = FIELD_REQUIRED | FIELD_NOT_EMPTY };

static const Field PATHS_FIELDS[] = {
    {FIELD(Paths, hf_token_file), FIELD_STRING, NEEDED, .about = ABOUT_TOKEN_FILE,
     .example = "\"/home/{user-id}/.hf_token\""},
    {FIELD(Paths, log_dir), FIELD_STRING, NEEDED, .about = ABOUT_LOG_DIR, .example = "\"/home/{user-id}/LOGS\""},
    {FIELD(Paths, scripts_dir), FIELD_STRING, NEEDED,
     .about = "a folder for CVS's scripts alone, which every job deletes",
     .example = "\"/home/{user-id}/SCRIPTS/cvs\""},
    {FIELD(Paths, data_cache_dir), FIELD_STRING, NEEDED, .about = "a folder for the data cache that all nodes share",
     .example = "\"/home/{user-id}/cache\""},
    {FIELD(Paths, rocm_dir), FIELD_STRING, 0, "", .about = "where ROCm is installed; empty lets CVS find it"},
};
const Block PATHS_BLOCK = BLOCK(Paths, PATHS_FIELDS);

static const Field SMOKE_FIELDS[] = {
    {FIELD(Smoke, enabled), FIELD_BOOL, 0, "true", .about = "whether the smoke test runs"},
    {FIELD(Smoke, iters), FIELD_INT, 0, "10", .about = "the smoke test's steps", .used_if = "enabled"},
    {FIELD(Smoke, micro_batch_size), FIELD_COUNT_STRING, FIELD_EMPTY_IS_DEFAULT, "1",
     .about = "the smoke and checkpoint tests' micro batch"},
    {FIELD(Smoke, global_batch_size), FIELD_COUNT_STRING, FIELD_MAY_BE_EMPTY, "",
     .about = "their global batch; empty is 8 in a single config and 16 in a distributed one"},
    {FIELD(Smoke, precision), FIELD_STRING, FIELD_EMPTY_IS_DEFAULT, "BF16", .about = "their precision"},
};
const Block SMOKE_BLOCK = BLOCK(Smoke, SMOKE_FIELDS);

void smoke_fill_batch(const Config *config, const Smoke *smoke) {
    Value *batch = (Value *)smoke->global_batch_size;
    if (usable(batch) && !batch->text[0]) {
        batch->text = config->training->distributed ? "16" : "8";
        batch->integer = config->training->distributed ? 16 : 8;
    }
}

/* CVS drops a volume only for the lower-case spelling, and passes any other on to Docker. */
static bool is_unfilled_volume(const JsonNode *volume) {
    return strstr(volume->text, CHANGEME);
}

static bool is_unfilled_folder(const JsonNode *member) {
    return member->key && str_equal(member->key, "checkpoint_dir") && holds_changeme(member->text);
}

void drop_unfilled_checkpoint(Config *config) {
    JsonNode *checkpoint = member_meant(config->root, "checkpoint");
    JsonNode *volumes = member_meant(config->root, "container");
    volumes = member_meant(member_meant(member_meant(volumes, "runtime"), "args"), "volumes");
    if (checkpoint)
        json_remove_if(checkpoint, is_unfilled_folder);
    if (volumes)
        json_remove_if(volumes, is_unfilled_volume);
}
