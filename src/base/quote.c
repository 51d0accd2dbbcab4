#include "base/quote.h"

#include "base/str.h"
#include "base/utf8.h"

enum { QUOTED_BYTES = 160 };

const char *quoted(Arena *arena, const char *text) {
    size_t length = strnlen(text, QUOTED_BYTES);
    while (length > 0 && utf8_continues(text[length]))
        length--;
    Text out = text_new(arena);
    text_add_char(&out, '"');
    text_add_visible(&out, text, length);
    text_add(&out, text[length] ? "...\"" : "\"");
    return text_string(&out);
}

static bool is_visible(const char *text) {
    uint32_t point;
    for (size_t length; *text; text += length) {
        length = utf8_decode(text, &point);
        if (length == 0 || utf8_is_hidden(point))
            return false;
    }
    return true;
}

/* $'...' is the one form of quoting that keeps control characters off the terminal. */
static const char *escaped_word(Arena *arena, const char *text) {
    Text out = text_new(arena);
    text_add(&out, "$'");
    for (; *text; text++) {
        const bool plain = *text >= ' ' && *text <= '~' && !is_one_of(*text, "'\\");
        text_printf(&out, plain ? "%c" : "\\%03o", (unsigned char)*text);
    }
    text_add_char(&out, '\'');
    return text_string(&out);
}

const char *shell_word(Arena *arena, const char *text) {
    if (text[0] != '=' && str_is_alphanumeric(text, "_@%+=:,./-"))
        return text;
    if (!is_visible(text))
        return escaped_word(arena, text);
    Text out = text_new(arena);
    text_add_char(&out, '\'');
    for (; *text; text++)
        text_printf(&out, *text == '\'' ? "'\\%c'" : "%c", *text);
    text_add_char(&out, '\'');
    return text_string(&out);
}

const char *shell_path(Arena *arena, const char *path) {
    return shell_word(arena, path[0] == '-' ? arena_format(arena, "./%s", path) : path);
}

const char *shell_config_path(Arena *arena, const char *path) {
    return str_equal(path, STDIN_PATH) ? "CONFIG" : shell_path(arena, path);
}
