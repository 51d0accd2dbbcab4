/* Docker's grammar for the name of an image: [host[:port]/]name[/name...][:tag][@algorithm:hex] */
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/shell.h"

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

enum { LONGEST_NAME = 255, LONGEST_TAG = 128 };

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
        valid = str_consists_of(label, ALPHANUMERIC "-") && label[0] != '-' && !str_ends(label, "-");
    return valid;
}

static bool is_tag(const char *tag) {
    return str_consists_of(tag, ALPHANUMERIC "_.-") && !is_one_of(tag[0], ".-") && strlen(tag) <= LONGEST_TAG;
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
    if (strlen(path) > LONGEST_NAME)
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
