#include <string.h>

#include "api/api.h"
#include "load/load.h"
#include "render/calibration.h"

struct cvsconf_calibration {
    Arena *arena;
    const JsonNode *tree;
};

typedef struct {
    cvsconf_context *context;
    const cvsconf_config *config;
    const char *path;
    const cvsconf_sink *sink;
    cvsconf_calibration **result; /* NULL if it is not wanted */
} CalibrateCall;

static FileKind kind_of_file(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    /* A file without a single key holds no config, whatever its name suggests. */
    if (file.fault || !memchr(file.content.bytes, ':', file.content.size))
        return FILE_UNRELATED;
    Load load = {.files = {[SOURCE_CONFIG] = {path, file}}, .training_only = true};
    load_config(arena, &(Options){.user = "user"}, &load);
    return load.identity.kind;
}

/* --force is for an old threshold file. A config at that path is a typo, and would be lost. */
static void refuse_any_config(Arena *arena, const Config *config, const char *path) {
    const FileKind kind = kind_of_file(arena, path);
    const Source *own = config->sources[SOURCE_THRESHOLDS];
    const bool doubtful = kind == FILE_MAYBE_CONFIG || kind == FILE_YAML;
    if (kind == FILE_CONFIG || kind == FILE_OLDER_CONFIG || kind == FILE_UNCHECKED_CONFIG || kind == FILE_CLUSTER ||
        (doubtful && !(own && file_is_same(own->path, path))))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is a %s, not a threshold file; choose another name", path,
                   kind == FILE_CLUSTER ? "cluster file" : "config");
}

static cvsconf_calibration *handle_of(Arena *arena, const Calibration *calibration) {
    Text json = text_new(arena);
    calibration_write_json(calibration, &json);
    cvsconf_calibration *handle = arena_alloc(arena, sizeof *handle);
    *handle = (cvsconf_calibration){arena, json_parse_trusted(arena, "the calibration", text_bytes(&json))};
    return handle;
}

static void run_calibrate(Arena *arena, void *data) {
    const CalibrateCall *call = data;
    const Config *config = api_judgeable_config(arena, call->context, call->config, true);
    const Options *options = &call->context->options;
    if (call->path) {
        refuse_any_config(arena, config, call->path);
        calibration_check_target(config, call->path);
    }
    Text notices = text_for_people(arena, &options->notices);
    Calibration calibration = calibration_read(config, options, &notices);
    calibration_set_limits(&calibration);
    calibration_write_text(&calibration, &notices);
    text_flush(&notices);
    cvsconf_calibration *handle = call->result ? handle_of(arena, &calibration) : NULL;
    if (call->path) {
        calibration_save(&calibration, call->path, options->force, &notices);
        text_flush(&notices);
    } else {
        Text out = text_to_sink(arena, call->sink);
        calibration_write_file(&calibration, &out);
        text_flush(&out);
    }
    if (call->result)
        *call->result = handle;
}

cvsconf_status cvsconf_calibrate(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                 const cvsconf_sink *sink) {
    return api_run(context, run_calibrate, &(CalibrateCall){context, config, path, sink, NULL}, false);
}

cvsconf_status cvsconf_calibrate_runs(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                      const cvsconf_sink *sink, cvsconf_calibration **calibration) {
    if (!calibration)
        return api_refuse_null(context);
    *calibration = NULL;
    return api_run(context, run_calibrate, &(CalibrateCall){context, config, path, sink, calibration}, true);
}

const cvsconf_value *cvsconf_calibration_tree(const cvsconf_calibration *calibration) {
    return calibration ? calibration->tree : NULL;
}

void cvsconf_calibration_free(cvsconf_calibration *calibration) {
    if (calibration)
        arena_free(calibration->arena);
}
