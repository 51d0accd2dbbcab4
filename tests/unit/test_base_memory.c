/* The arena and the map. */
#include "base/map.h"
#include "support/support.h"

static void count_release(void *count) {
    ++*(int *)count;
}

static void fail_in_child(Arena *arena, void *data) {
    arena_fail(arena_child(arena), CVSCONF_BAD_INPUT, "no %s", (const char *)data);
}

static void catch_and_go_on(Arena *arena, void *status) {
    *(cvsconf_status *)status = arena_try(arena, fail_in_child, "luck");
}

static void ask_too_much(Arena *arena, void *data) {
    *(void **)data = arena_array(arena, SIZE_MAX / 2, 4);
}

TEST(a_failure_ends_the_nearest_try) {
    cvsconf_status inner = CVSCONF_OK;
    assert_int_equal(arena_try(arena, catch_and_go_on, &inner), CVSCONF_OK);
    assert_int_equal(inner, CVSCONF_BAD_INPUT);
    assert_int_equal(arena_try(arena, fail_in_child, "way"), CVSCONF_BAD_INPUT);
    assert_string_equal(arena_failure(arena), "no way");
}

TEST(a_size_that_overflows_is_lack_of_memory) {
    void *memory = NULL;
    assert_int_equal(arena_try(arena, ask_too_much, (void *)&memory), CVSCONF_NO_MEMORY);
}

TEST(resources_are_released_once) {
    int released = 0;
    Arena *parent = arena_new(), *child = arena_child(parent);
    *arena_defer(child, count_release) = &released;
    arena_clear(child);
    assert_int_equal(released, 1);
    *arena_defer(child, count_release) = &released;
    arena_defer(parent, count_release);
    arena_free(parent);
    assert_int_equal(released, 2);
}

TEST(a_growing_array_keeps_its_items) {
    size_t *items = NULL, count = 0;
    for (size_t i = 0; i < 20000; i++) {
        ARENA_PUSH(arena, items, count, i);
        assert_int_equal(*(char *)arena_alloc(arena, 1 + i % 7), 0);
    }
    for (size_t i = 0; i < count; i++)
        assert_int_equal(items[i], i);
}

TEST(a_map_agrees_with_an_array) {
    Random random = {1};
    Map map = {0};
    char *model[500] = {0};
    for (int i = 0; i < 5000; i++) {
        const size_t index = random_below(&random, COUNT_OF(model));
        char *key = arena_format(arena, "key%zu", index);
        assert_ptr_equal(map_get(&map, key), model[index]);
        *map_slot(arena, &map, key) = model[index] = key;
    }
    assert_null(map_get(&map, "KEY1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_failure_ends_the_nearest_try), BENCH_TEST(a_size_that_overflows_is_lack_of_memory),
        BENCH_TEST(resources_are_released_once),    BENCH_TEST(a_growing_array_keeps_its_items),
        BENCH_TEST(a_map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
