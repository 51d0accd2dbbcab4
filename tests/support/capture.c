#include "support/support.h"

static bool keep(void *user, const char *bytes, size_t size) {
    text_add_bytes(user, bytes, size);
    return true;
}

static bool refuse(void *user, const char *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return false;
}

const cvsconf_sink FAILING_SINK = {.write = refuse};

Capture *capture_new(Arena *arena) {
    Capture *capture = arena_alloc(arena, sizeof *capture);
    *capture = (Capture){{.write = keep, .user = &capture->text}, text_new(arena)};
    return capture;
}

const char *captured(Capture *capture) {
    return text_string(&capture->text);
}
