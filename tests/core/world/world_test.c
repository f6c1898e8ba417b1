/* Creating a world, its errors and allocator, its counts and capacity hint, and the version. */
#include "tests/support/fixture.h"

#include <criterion/criterion.h>
#include <stdalign.h>
#include <string.h>
#include <weft/base.h>

Test(world, works_with_no_descriptor) {
    weft_world *plain = weft_world_create(NULL);
    const weft_type page = {.name = "Page", .size = 4096, .align = 4096};
    const weft_entity entity = WEFT_SPAWN(plain, WEFT_VALUE(Health, 5), {&page, NULL});
    ASSERT_EQ(WEFT_GET(plain, entity, Health)->points, 5);
    cr_assert(is_aligned(weft_get(plain, entity, &page), page.align));
    weft_world_destroy(plain);
}

static void fail_without_handler(void) {
    weft_world *plain = weft_world_create(NULL);
    WEFT_SET(plain, 4321, Health, 1);
    weft_world_destroy(plain);
}

Test(world, prints_errors_by_default) {
    ASSERT_MENTIONS(stderr_of(fail_without_handler), "weft_set", "dead", "\n");
}

static void spawn_at_once(weft_view *view) {
    ASSERT_EQ(weft_spawn(view->world, NULL, 0), WEFT_NO_ENTITY);
}

static void use_the_world_of_a_plain_system(void) {
    weft_world *plain = weft_world_create(NULL);
    weft_system_run(plain, NULL, &(weft_system_desc){.name = "s", .run = spawn_at_once}, 0, NULL);
    weft_world_destroy(plain);
}

Test(world, says_why_a_system_has_no_world) {
    ASSERT_MENTIONS(stderr_of(use_the_world_of_a_plain_system), "weft_spawn", "view->world",
                    ".exclusive");
}

Test(world, every_status_has_its_text) {
#define ASSERT_STATUS_TEXT(status, text) ASSERT_TEXT(weft_status_text(status), text);
    WEFT_STATUSES(ASSERT_STATUS_TEXT)
    ASSERT_MENTIONS(weft_status_text((weft_status)1000), "unknown");
}

WORLD_TEST(world, the_last_error_is_empty_at_first_and_lasts_until_the_next) {
    ASSERT_TEXT(weft_last_error(world), "");
    WEFT_SET(world, 4321, Health, 1);
    spawn_health(1);
    ASSERT_TEXT(weft_last_error(world), errors_take(&errors)->message);
    ASSERT_FAILS(WEFT_ADD(world, 4321, Frozen), WEFT_ERR_DEAD_ENTITY, "weft_add");
    ASSERT_MENTIONS(weft_last_error(world), "weft_add");
}

WORLD_TEST(world, an_allocator_needs_both_functions) {
    weft_world_desc desc = {
        .allocator = heap_allocator(&heap), .on_error = record_error, .error_context = &errors};
    desc.allocator.free = NULL;
    ASSERT_REFUSED(weft_world_create(&desc), WEFT_ERR_INVALID, "alloc", "free");
    desc.allocator = (weft_allocator){.free = heap_allocator(&heap).free};
    ASSERT_REFUSED(weft_world_create(&desc), WEFT_ERR_INVALID, "alloc", "free");
}

WORLD_TEST(world, its_allocator_serves_its_rows_queries_and_schedules) {
    size_t before = heap.bytes;
    spawn_crowd(1000);
    cr_assert_geq(heap.bytes, before + 1000 * (sizeof(Position) + sizeof(Health)));
    before = heap.bytes;
    QUERY(WEFT_READ(Health));
    cr_assert_gt(heap.bytes, before);
    before = heap.bytes;
    weft_schedule_create(world, NULL);
    cr_assert_gt(heap.bytes, before);
}

static void destroy_own_world(weft_view *view) {
    weft_world_destroy(view->world);
}

WORLD_TEST(world, cannot_be_destroyed_from_a_loop) {
    spawn_health(5);
    ASSERT_FAILS(EACH(destroy_own_world, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY,
                 "weft_world_destroy");
    ASSERT_EQ(health_of(1), 5);
}

static void inspect(weft_view *view) {
    ASSERT_OK(weft_world_validate(view->world));
    *(uint64_t *)view->context = weft_world_hash(view->world);
}

WORLD_TEST(world, may_be_validated_and_hashed_from_a_loop) {
    spawn_health(5);
    uint64_t hash = 0;
    ASSERT_OK(EACH(inspect, &hash, WEFT_READ(Health)));
    ASSERT_EQ(hash, weft_world_hash(world));
}

static void find_ids(weft_view *view) {
    memcpy(view->context, &view->entities, sizeof view->entities);
}

static void assert_stray_id_is_found(weft_entity stray) {
    weft_entity *ids = NULL;
    ASSERT_OK(EACH(find_ids, (void *)&ids, WEFT_READ(Position)));
    cr_assert_not_null(ids);
    const weft_entity original = ids[1];
    ids[1] = stray;
    ASSERT_FAILS(weft_world_validate(world), WEFT_ERR_CORRUPT, "entity");
    ids[1] = original;
}

WORLD_TEST(world, validate_finds_an_overwritten_id) {
    spawn_crowd(3);
    const weft_entity strays[] = {WEFT_NO_ENTITY, 1, spawn_health(1), 99, UINT64_MAX};
    for (size_t i = 0; i < LENGTH(strays); i++)
        assert_stray_id_is_found(strays[i]);
}

static void require_alignment(void *value, void *context) {
    cr_assert(is_aligned(value, *(const size_t *)context));
}

static void assert_aligned_everywhere(size_t size, size_t align) {
    const weft_type byte = {.name = "Byte", .size = 1};
    const weft_type wide = {.name = "Wide",
                            .size = size,
                            .align = align,
                            .destroy = require_alignment,
                            .context = &align};
    static alignas(WEFT_MAX_ALIGN) unsigned char data[1U << 20];
    data[size - 1] = 7;
    const weft_value values[] = {{&byte, data}, {&wide, data}};
    for (int i = 0; i < 3; i++) {
        const weft_entity entity = weft_spawn(world, values, 2);
        ASSERT_OK(weft_defer_set(commands, entity, &byte, data));
        ASSERT_OK(weft_defer_set(commands, entity, &wide, data));
        ASSERT_OK(weft_set(world, entity, &wide, data));
        ASSERT_OK(weft_defer_set(commands, 999, &wide, data));
        ASSERT_OK(weft_defer_despawn(commands, weft_defer_spawn(commands, values, 2)));
        ASSERT_OK(weft_resource_set(world, &wide, data));
    }
    ASSERT_OK(weft_flush(world));
    cr_assert(is_aligned(weft_get(world, 1, &byte), 64));
    cr_assert(is_aligned(weft_get(world, 1, &wide), align < 64 ? 64 : align));
    cr_assert(is_aligned(weft_resource_get(world, &wide), align));
    ASSERT_EQ(((const unsigned char *)weft_get(world, 1, &wide))[size - 1], 7);
    fixture_reopen((fixture_desc){0});
}

WORLD_TEST(world, values_are_aligned_in_columns_commands_callbacks_and_resources) {
    for (size_t align = 16; align <= WEFT_MAX_ALIGN; align *= 2)
        assert_aligned_everywhere(align, align);
    assert_aligned_everywhere(1U << 20, 256);
}

Test(world, the_default_allocator_serves_values_of_many_megabytes) {
    weft_world *plain = weft_world_create(NULL);
    const weft_type vast = {.name = "Vast", .size = (5U << 20) + 1};
    ASSERT_EQ(weft_resource_set(plain, &vast, NULL), WEFT_OK);
    cr_assert(is_zeroed(weft_resource_get(plain, &vast), vast.size));
    weft_world_destroy(plain);
}

/* A world's counts, its capacity hint, and what a one-off query costs. */

enum { HINT = 20000 };

static weft_world *world_with_capacity(size_t capacity) {
    return weft_world_create(&(weft_world_desc){.allocator = heap_allocator(&heap),
                                                .on_error = record_error,
                                                .error_context = &errors,
                                                .capacity = capacity});
}

typedef struct growth {
    size_t allocations;
    uint64_t hash;
} growth;

static growth grow_from(size_t capacity) {
    weft_world *grown = world_with_capacity(capacity);
    const size_t calls = heap.calls;
    for (weft_entity id = 1; id <= HINT; id++)
        ASSERT_EQ(weft_spawn(grown, NULL, 0), id);
    const growth result = {heap.calls - calls, weft_world_hash(grown)};
    ASSERT_OK(weft_world_validate(grown));
    weft_world_destroy(grown);
    return result;
}

WORLD_TEST(world_counts, a_capacity_saves_growth_and_is_no_limit) {
    const growth plain = grow_from(0);
    const growth hinted = grow_from(HINT);
    cr_assert_lt(hinted.allocations, plain.allocations);
    ASSERT_EQ(hinted.hash, plain.hash);
    ASSERT_EQ(grow_from(10).hash, plain.hash);
}

WORLD_TEST(world_counts, a_capacity_beyond_the_limit_is_refused) {
    ASSERT_REFUSED(world_with_capacity((size_t)WEFT_MAX_ENTITIES + 1), WEFT_ERR_LIMIT,
                   "weft_world_create", ".capacity");
}

#define ASSERT_COUNTS(entities, archetypes)         \
    (ASSERT_EQ(weft_entity_count(world), entities), \
     ASSERT_EQ(weft_archetype_count(world), archetypes))

WORLD_TEST(world_counts, counts_follow_live_entities_and_do_not_change_the_version) {
    const weft_entity bare = weft_spawn(world, NULL, 0);
    ASSERT_COUNTS(1, 1);
    const weft_entity first = spawn_health(1);
    const weft_entity second = spawn_health(2);
    ASSERT_COUNTS(3, 2);
    ASSERT_OK(WEFT_ADD(world, first, Frozen));
    ASSERT_COUNTS(3, 3);
    ASSERT_OK(WEFT_DEFER_ADD(commands, second, Frozen));
    ASSERT_OK(weft_defer_despawn(commands, bare));
    ASSERT_COUNTS(3, 3);
    ASSERT_OK(weft_flush(world));
    ASSERT_COUNTS(2, 1);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_COUNTS(2, 1);
    ASSERT_EQ(weft_world_clear_count(world), 0);
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

WORLD_TEST(world_counts, a_callback_loop_and_a_count_allocate_nothing) {
    spawn_crowd(1000);
    spawn_health(1);
    weft_query *query = QUERY(WEFT_WRITE(Health));
    size_t rows = 0;
    const size_t calls = heap.calls;
    ASSERT_OK(weft_query_each(query, count_rows, &rows));
    ASSERT_EQ(weft_query_count(query), 1001);
    ASSERT_EQ(rows, 1001);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(world_counts, one_off_queries_leave_nothing_behind) {
    spawn_crowd(10);
    size_t rows = 0;
    ASSERT_OK(EACH(count_rows, &rows, WEFT_READ(Health)));
    const size_t bytes = heap.bytes;
    for (int i = 1; i < 100; i++)
        ASSERT_OK(EACH(count_rows, &rows, WEFT_READ(Health)));
    ASSERT_EQ(rows, 1000);
    ASSERT_EQ(heap.bytes, bytes);
}

#if WEFT_VERSION < 10000
#error "the preprocessor must be able to compare versions"
#endif

Test(version, holds_the_three_numbers_of_the_headers) {
    cr_assert_eq(weft_version() / 10000, WEFT_VERSION_MAJOR);
    cr_assert_eq(weft_version() / 100 % 100, WEFT_VERSION_MINOR);
    cr_assert_eq(weft_version() % 100, WEFT_VERSION_PATCH);
}
