/* The name of the container's image: whether Docker takes it, and whether it suits the GPU and the suite. */
#include "training/container/image.h"

#include "base/str.h"
#include "training/container/shell.h"

/* ---- Docker's grammar: [host[:port]/]name[/name...][:tag][@algorithm:hex] ---- */

static const Rule RULE_IMAGE_NAME = {
    .name = "image-name",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an image name that Docker refuses",
    .why = "The form is `[host[:port]/]name[/name...][:tag][@algorithm:hex]`, with the names in lower case. Capitals "
           "in the first part alone are a warning: Docker then takes it for a registry's host.",
    .wrong = "\"image\": \"rocm/Megatron-LM:latest\"",
    .right = "\"image\": \"rocm/megatron-lm:latest\"",
    .evidence = {{"distribution/reference", "0965666a", "regexp.go", ONLY_READ},
                 {"distribution/reference", "0965666a", "normalize.go", ONLY_READ}},
};

enum { MAX_NAME_LENGTH = 255, MAX_TAG_LENGTH = 128 };

static bool is_name(const char *name) {
    for (size_t word; (word = strspn(name, DIGITS LOWER_CASE)) > 0;) {
        name += word;
        if (!*name)
            return true;
        name += str_starts(name, "__") ? 2 : is_one_of(*name, "._") ? 1 : strspn(name, "-");
    }
    return false;
}

static bool is_registry(char *host) {
    char *port = strrchr(host, ':');
    if (port && !strchr(port, ']')) {
        *port++ = '\0';
        if (!str_consists_of(port, DIGITS))
            return false;
    }
    if (host[0] == '[')
        return str_ends(host, "]");
    bool valid = true;
    for (const char *label; valid && (label = str_split(&host, '.'));)
        valid = str_is_alphanumeric(label, "-") && label[0] != '-' && !str_ends(label, "-");
    return valid;
}

static bool is_tag(const char *tag) {
    return str_is_alphanumeric(tag, "_.-") && !is_one_of(tag[0], ".-") && strlen(tag) <= MAX_TAG_LENGTH;
}

static bool is_digest(char *digest) {
    static const struct {
        char name[8];
        size_t digits;
    } algorithms[] = {{"sha256", 64}, {"sha384", 96}, {"sha512", 128}};
    const char *algorithm = str_split(&digest, ':');
    for (size_t i = 0; digest && i < COUNT_OF(algorithms); i++) {
        if (str_equal(algorithm, algorithms[i].name))
            return strlen(digest) == algorithms[i].digits && str_consists_of(digest, DIGITS "abcdef");
    }
    return false;
}

/* Docker takes a first part for a registry if it could not be a user's name. */
static bool starts_with_registry(const char *text) {
    const size_t length = strcspn(text, "/");
    return text[length] && (strcspn(text, ".:" UPPER_CASE) < length || str_starts(text, "localhost/"));
}

static const char *image_fault(char *rest) {
    char *path = str_split(&rest, '@');
    if (rest && !is_digest(rest))
        return "a digest is sha256, sha384 or sha512, a colon, and 64, 96 or 128 lower-case hex digits";
    char *last = strrchr(path, '/');
    char *tag = strchr(last ? last : path, ':');
    if (tag)
        *tag++ = '\0';
    if (tag && !is_tag(tag))
        return "a tag is 1 to 128 of letters, digits, _ . and -, and starts with neither . nor -";
    if (starts_with_registry(path) && !is_registry(str_split(&path, '/')))
        return "a registry is a host name with an optional :port, and no scheme";
    if (strlen(path) > MAX_NAME_LENGTH)
        return "a name has at most 255 characters after the registry";
    for (const char *name; (name = str_split(&path, '/'));) {
        if (!is_name(name))
            return "a name is lower-case letters and digits, joined by . _ __ or dashes; only the tag may have "
                   "capitals";
    }
    return NULL;
}

static void check_image_name(const Config *config, const Value *image, const char *text) {
    const char *fault = image_fault(arena_string(config->arena, text));
    if (fault)
        finding_help(config_report_exclusive(config, &RULE_IMAGE_NAME, CVSCONF_ERROR, image,
                                             "Docker would refuse this image name"),
                     "%s", fault);
    else if (starts_with_registry(text) && !str_starts(text, "localhost/") &&
             strcspn(text, ".:/") == strcspn(text, "/"))
        finding_help(config_report_exclusive(config, &RULE_IMAGE_NAME, CVSCONF_WARNING, image,
                                             "Docker takes a first part with capitals for the host name of a registry"),
                     "write it in lower case if it is an account, such as rocm");
}

static void check_image(const Config *config) {
    check_grammar(config, config->training->common->container.image, check_image_name);
}

const Check CHECK_IMAGE = {.of_config = check_image, .rules = {&RULE_IMAGE_NAME}};

/* ---- An image that was built for another GPU or suite ---- */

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

/* Whether the tag names architectures, and none is this one. It may name several, or a family such as gfx94X. */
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
