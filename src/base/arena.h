/* Memory with one owner, and the way out when work cannot go on.
 *
 * An arena owns every allocation and resource of a piece of work. That is what lets arena_fail() jump straight back to
 * arena_try() with nothing leaked, so no other code handles a failed allocation. */
#ifndef CVSCONF_BASE_ARENA_H
#define CVSCONF_BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#include "cvsconf/context.h"

#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Arena Arena;
typedef struct Secrets Secrets;
typedef void ArenaWork(Arena *arena, void *data);

/* NULL when memory runs out. */
Arena *arena_new(void);
void arena_free(Arena *arena);

/* Scratch space that fails through its parent and is freed with it. */
Arena *arena_child(Arena *parent);
void arena_clear(Arena *arena);

/* Frees a child ahead of its parent. A child that is only cleared keeps its first chunk. */
void arena_drop(Arena *child);

/* An arena and its children share what base/secrets.h knows: NULL at first, and then memory of their root. */
Arena *arena_root(Arena *arena);
Secrets *arena_secrets(const Arena *arena);
void arena_set_secrets(Arena *root, Secrets *secrets);

/* Runs `work`; the status is that of the arena_fail() that ended it, if any. Calls may nest. */
cvsconf_status arena_try(Arena *arena, ArenaWork *work, void *data);
_Noreturn void arena_fail(Arena *arena, cvsconf_status status, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void arena_exhausted(Arena *arena);
const char *arena_failure(const Arena *arena);

/* A slot whose content, unless NULL, is passed to `release` when the arena ends. Take it before the resource. */
void **arena_defer(Arena *arena, void (*release)(void *));

void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *arena_array(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Like realloc(): the added bytes are not zeroed. `size` is what `memory` was asked for with. */
void *arena_grow(Arena *arena, void *memory, size_t size, size_t new_size) __attribute__((returns_nonnull));

/* Frees `memory`, which may be NULL, ahead of its arena if it is large. `size` is what it was asked for with. */
void arena_release(void *memory, size_t size);

/* Gives back the end of `memory` if nothing has been allocated since. Returns the size that it now has. */
size_t arena_shrink(Arena *arena, void *memory, size_t size, size_t new_size);

/* Appends to an array that starts as NULL and has only ever grown this way. */
#define ARENA_PUSH(arena, items, count, item)                                                                          \
    ((items) = arena_room(arena, (void *)(items), count, sizeof(__typeof__(*(items)))), (items)[(count)++] = (item))

/* The capacity needs no field: it is the least power of two that holds `count`. */
static inline void *arena_room(Arena *arena, void *items, size_t count, size_t size) {
    enum { FIRST_CAPACITY = 8 };
    if (!items)
        return arena_grow(arena, NULL, 0, FIRST_CAPACITY * size);
    const bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return full ? arena_grow(arena, items, count * size, 2 * count * size) : items;
}

char *arena_copy(Arena *arena, const char *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_string_or_null(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) __attribute__((returns_nonnull));
char *arena_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#endif
