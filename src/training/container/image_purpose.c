/* Whether the image's name says that it was built for another GPU or another suite. */
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/shell.h"

static const Rule RULE_IMAGE_MISMATCH = {
    .name = "image-mismatch",
    .severity = CVSCONF_WARNING,
    .summary = "an image for another GPU or suite",
    .why = "A tag with gfx942 is built for MI300X and MI325X, one with gfx950 for MI350X and MI355X, and one with "
           "gfx1250 for MI400X and MI455X. AMD also has "
           "an image for each trainer; Primus's serve Megatron and TorchTitan, and validate does not object to one "
           "elsewhere. Only the name is looked at.",
    .wrong = "\"gpu_name\": \"MI355X\", ... \"image\": \"rocm/megatron-lm:v25.9_gfx942\"",
    .right = "\"gpu_name\": \"MI355X\", ... \"image\": \"rocm/megatron-lm:v25.9_gfx950\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"AMD-AGI/Primus", "fd1eeabb", "primus/backends/maxtext/env_spec.py", ONLY_READ}},
};

static const struct {
    char gpu_prefix[8], architecture[8];
} ARCHITECTURES[] = {{"MI300", GFX942}, {"MI308", GFX942},    {"MI325", GFX942},
                     {"MI35", GFX950},  {"MI400", "gfx1250"}, {"MI45", "gfx1250"}};

typedef struct {
    char repository[24], suite[16];
} SuiteImage;

static const SuiteImage SUITE_IMAGES[] = {
    {"rocm/jax-training", "jaxmaxtext"}, {"rocm/megatron-lm", "megatron"}, {"rocm/pytorch-training", "torchtitan"}};

const char *gpu_architecture(const Config *config) {
    const char *name =
        config->training->gpu ? config->training->gpu->name : value_string(config->training->common->gpu_name);
    for (size_t i = 0; name && i < COUNT_OF(ARCHITECTURES); i++) {
        if (str_starts_any_case(name, ARCHITECTURES[i].gpu_prefix))
            return ARCHITECTURES[i].architecture;
    }
    return "";
}

/* A tag may name several, or a family such as gfx94X. */
static bool names_only_others(const char *tag, const char *architecture) {
    const size_t last = strlen(architecture) - 1;
    bool others = false;
    for (const char *word = tag; (word = strstr(word, "gfx")); word++) {
        if (strncmp(word, architecture, last) == 0 && to_lower(word[last]) == 'x')
            return false;
        others |= is_digit(word[strlen("gfx")]);
    }
    return others && !strstr(tag, architecture + strlen("gfx"));
}

static const char *repository_end(const char *image) {
    const char *slash = strrchr(image, '/');
    return slash ? slash + strcspn(slash, ":@") : image + strcspn(image, ":@");
}

const char *image_repository(Arena *arena, const char *image) {
    return arena_copy(arena, image, (size_t)(repository_end(image) - image));
}

/* The row of an image that is made for another suite, or NULL. */
static const SuiteImage *other_suites_image(Arena *arena, const char *image, const Suite *suite) {
    const char *repository = image_repository(arena, image);
    for (const SuiteImage *row = SUITE_IMAGES; row < SUITE_IMAGES + COUNT_OF(SUITE_IMAGES); row++) {
        if (str_ends(repository, row->repository) && !str_equal(row->suite, suite->name))
            return row;
    }
    return NULL;
}

bool is_image_of_other_suite(Arena *arena, const char *image, const Suite *suite) {
    return other_suites_image(arena, image, suite);
}

static void check_purpose(const Config *config, const Value *image, const char *text) {
    const char *end = repository_end(text);
    const SuiteImage *other = other_suites_image(config->arena, text, config->suite);
    if (other)
        finding_help(config_report_exclusive(config, &RULE_IMAGE_MISMATCH, CVSCONF_WARNING, image,
                                             "%s is AMD's image for %s, and may lack the trainer of %s",
                                             other->repository, other->suite, config->suite->name),
                     "use an image for %s", config->suite->name);
    const char *architecture = gpu_architecture(config);
    const char *tag = arena_copy(config->arena, end, strcspn(end, "@"));
    if (architecture[0] && names_only_others(tag, architecture))
        finding_help(config_report_exclusive(
                         config, &RULE_IMAGE_MISMATCH, CVSCONF_WARNING, image,
                         "the tag names another architecture than the GPU's %s; the image may have no kernels for it",
                         architecture),
                     "use a tag for %s, or correct gpu_name", architecture);
}

static void check_image_purpose(const Config *config) {
    check_grammar(config, config->training->common->container.image, check_purpose);
}

const Check CHECK_IMAGE_PURPOSE = {.of_config = check_image_purpose, .rules = {&RULE_IMAGE_MISMATCH}};
