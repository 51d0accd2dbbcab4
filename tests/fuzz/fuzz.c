#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "commands/config_handle.h"

/* A plan grows with the nodes and the ranks, and a large one would only slow the search down. */
enum { MAX_GPUS_TO_SHOW = 256 };

void broken_promise(const char *condition) {
    (void)fprintf(stderr, "broken: %s\n", condition);
    abort();
}

static void run(Arena *arena, void *data) {
    const Bytes *input = data;
    fuzz(arena, (Bytes){arena_copy(arena, input->size ? input->bytes : "", input->size), input->size});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena *arena = arena_new();
    REQUIRE(arena);
    if (arena_try(arena, run, &(Bytes){(const char *)data, size}) != CVSCONF_OK)
        broken_promise(arena_failure(arena));
    arena_free(arena);
    return 0;
}

Bytes next_part(Arena *arena, Bytes *rest) {
    const char *end = memchr(rest->bytes, '\f', rest->size);
    const size_t size = end ? (size_t)(end - rest->bytes) : rest->size;
    const Bytes part = {arena_copy(arena, rest->bytes, size), size};
    *rest = (Bytes){rest->bytes + size + (end != NULL), rest->size - size - (end != NULL)};
    return part;
}

/* With a threshold file of no path, the load takes it for whichever the config names, and so stays off the disk. */
Load load_of_parts(Arena *arena, Bytes input, Options *options) {
    Load load = {.files = {[SOURCE_CONFIG] = {.path = "config.json"}}};
    for (size_t role = 0; role < SOURCE_ROLES; role++)
        load.files[role].file.content = next_part(arena, &input);
    *options = (Options){.user = "tester"};
    if (load.files[SOURCE_CLUSTER].file.content.size > 0)
        options->cluster_file = "cluster.json";
    return load;
}

static bool check_for_controls(void *user, const char *bytes, size_t size) {
    (void)user;
    for (size_t i = 0; i < size; i++)
        REQUIRE(bytes[i] == '\n' || ((unsigned char)bytes[i] >= ' ' && bytes[i] != 0x7F));
    return true;
}

const cvsconf_sink TERMINAL_SINK = {check_for_controls, NULL, 0};

void render_everything(Arena *arena, const Config *config) {
    cvsconf_context *context = cvsconf_context_new();
    const cvsconf_config handle = {arena, .loaded = config};
    for (cvsconf_format format = CVSCONF_FORMAT_TEXT; format <= CVSCONF_FORMAT_SARIF; format++) {
        /* SARIF starts with the whole rule table, so it is written only where it has something of its own: fixes. */
        if (format == CVSCONF_FORMAT_SARIF && config->findings.fixable == 0)
            break;
        REQUIRE(cvsconf_write_findings(context, &handle, format, &TERMINAL_SINK) == CVSCONF_OK);
    }
    if (config->suite && config->findings.format_errors == 0 &&
        (!is_training(config) ||
         config->nodes * value_integer(config->training->common->gpus_per_node) <= MAX_GPUS_TO_SHOW)) {
        REQUIRE(cvsconf_write_plan(context, &handle, CVSCONF_FORMAT_TEXT, &TERMINAL_SINK) == CVSCONF_OK);
        REQUIRE(cvsconf_write_plan(context, &handle, CVSCONF_FORMAT_JSON, &TERMINAL_SINK) == CVSCONF_OK);
    }
    cvsconf_context_free(context);
}
