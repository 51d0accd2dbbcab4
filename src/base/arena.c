#include "base/arena.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A checked build gives each allocation a block of its own, so that sanitizers see its bounds and tests can fail it. */
#ifdef CVSCONF_CHECKED_ARENA
enum { CHUNK_SIZE = 0, OWN_BLOCK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 60 * 1024, OWN_BLOCK_SIZE = 16 * 1024 };
#endif

/* Enough for pointers, 64-bit integers and doubles. Nothing wider is kept in an arena. */
enum { ALIGNMENT = 8 };

typedef struct HeapBlock {
    struct HeapBlock *next;
    struct HeapBlock **link; /* what points at this block */
    max_align_t bytes[];
} HeapBlock;

typedef struct Cleanup {
    struct Cleanup *next;
    void (*release)(void *);
    void *resource;
} Cleanup;

struct Arena {
    Arena *parent, *root;
    void **slot; /* by which its parent frees it */
    Secrets *secrets;
    HeapBlock *blocks;
    Cleanup *cleanups;
    char *cursor;
    size_t left;
    jmp_buf *trap;
    cvsconf_status status;
    const char *failure;
    max_align_t first_chunk[];
};

static void reset(Arena *arena) {
    arena->secrets = NULL;
    arena->blocks = NULL;
    arena->cleanups = NULL;
    arena->cursor = (char *)arena->first_chunk;
    arena->left = CHUNK_SIZE;
    arena->failure = "";
}

Arena *arena_new(void) {
    Arena *arena = malloc(sizeof *arena + CHUNK_SIZE);
    if (arena) {
        *arena = (Arena){.root = arena};
        reset(arena);
    }
    return arena;
}

void arena_clear(Arena *arena) {
    for (const Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next) {
        if (cleanup->resource)
            cleanup->release(cleanup->resource);
    }
    for (HeapBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    reset(arena);
}

void arena_free(Arena *arena) {
    if (arena)
        arena_clear(arena);
    free(arena);
}

static void release_child(void *child) {
    arena_free(child);
}

Arena *arena_child(Arena *parent) {
    void **slot = arena_defer(parent, release_child);
    Arena *child = arena_new();
    if (!child)
        arena_exhausted(parent);
    child->parent = parent;
    child->root = parent->root;
    child->slot = slot;
    *slot = child;
    return child;
}

void arena_drop(Arena *child) {
    *child->slot = NULL;
    arena_free(child);
}

Arena *arena_root(Arena *arena) {
    return arena->root;
}

Secrets *arena_secrets(const Arena *arena) {
    return arena->root->secrets;
}

void arena_set_secrets(Arena *root, Secrets *secrets) {
    root->secrets = secrets;
}

cvsconf_status arena_try(Arena *arena, ArenaWork *work, void *data) {
    jmp_buf trap;
    jmp_buf *outer = arena->trap;
    arena->trap = &trap;
    if (setjmp(trap) == 0) {
        work(arena, data);
        arena->status = CVSCONF_OK;
    }
    arena->trap = outer;
    return arena->status;
}

static _Noreturn void unwind(Arena *arena, cvsconf_status status, const char *message) {
    while (!arena->trap)
        arena = arena->parent;
    arena->status = status;
    arena->failure = message;
    longjmp(*arena->trap, 1);
}

void arena_exhausted(Arena *arena) {
    unwind(arena, CVSCONF_NO_MEMORY, "out of memory");
}

void arena_fail(Arena *arena, cvsconf_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(arena, format, arguments);
    va_end(arguments);
    unwind(arena, status, message);
}

const char *arena_failure(const Arena *arena) {
    return arena->failure;
}

void **arena_defer(Arena *arena, void (*release)(void *)) {
    Cleanup *cleanup = arena_alloc(arena, sizeof *cleanup);
    *cleanup = (Cleanup){arena->cleanups, release, NULL};
    arena->cleanups = cleanup;
    return &cleanup->resource;
}

/* Resizes `block`, or with NULL makes a new one. */
static void *resize_block(Arena *arena, HeapBlock *block, size_t size) {
    const bool is_new = !block;
    block = size < SIZE_MAX / 2 ? realloc(block, sizeof *block + size) : NULL;
    if (!block)
        arena_exhausted(arena);
    if (is_new)
        *block = (HeapBlock){arena->blocks, &arena->blocks};
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

static bool has_own_block(size_t size) {
    return size + 1 > OWN_BLOCK_SIZE || size == SIZE_MAX;
}

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void *take(Arena *arena, size_t size) {
    if (has_own_block(size))
        return resize_block(arena, NULL, size);
    size = aligned(size);
    if (size > arena->left) {
        arena->cursor = resize_block(arena, NULL, CHUNK_SIZE);
        arena->left = CHUNK_SIZE;
    }
    void *memory = arena->cursor;
    arena->cursor += size;
    arena->left -= size;
    return memory;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(take(arena, size), 0, size);
}

void *arena_array(Arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        arena_exhausted(arena);
    return arena_alloc(arena, total);
}

void *arena_grow(Arena *arena, void *memory, size_t size, size_t new_size) {
    if (!memory)
        return take(arena, new_size);
    if (has_own_block(size))
        return resize_block(arena, (HeapBlock *)((char *)memory - offsetof(HeapBlock, bytes)), new_size);
    return memcpy(take(arena, new_size), memory, size);
}

void arena_release(void *memory, size_t size) {
    if (!memory || !has_own_block(size))
        return;
    HeapBlock *block = (HeapBlock *)((char *)memory - offsetof(HeapBlock, bytes));
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free(block);
}

size_t arena_shrink(Arena *arena, void *memory, size_t size, size_t new_size) {
    if (has_own_block(size) || (char *)memory + aligned(size) != arena->cursor)
        return size;
    const size_t spare = aligned(size) - aligned(new_size);
    arena->cursor -= spare;
    arena->left += spare;
    return new_size;
}

char *arena_copy(Arena *arena, const char *bytes, size_t size) {
    char *copy = memcpy(take(arena, size + 1), bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_string(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_string_or_null(Arena *arena, const char *text) {
    return text ? arena_string(arena, text) : NULL;
}

/* Formatting a short text only once saves 6% of the instructions for configs with findings. */
char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < 0)
        arena_exhausted(arena);
    if ((size_t)length < sizeof small)
        return arena_copy(arena, small, (size_t)length);
    char *text = take(arena, (size_t)length + 1);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
