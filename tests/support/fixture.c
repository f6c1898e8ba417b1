#include "tests/support/fixture.h"

#include <stdio.h>

enum { NAME_BYTES = 32, COMBINATION_BITS = 32 };

weft_world *world;
weft_commands *commands;
weft_schedule *schedule;
weft_pool *pool;
test_heap heap;
error_log errors;

static weft_world *create_world(fixture_desc desc) {
    weft_world *created = weft_world_create(&(weft_world_desc){.allocator = heap_allocator(&heap),
                                                               .on_error = record_error,
                                                               .error_context = &errors,
                                                               .checked = desc.checked,
                                                               .id_provider = desc.id_provider});
    cr_assert_not_null(created);
    return created;
}

weft_world *another_world(void) {
    return create_world((fixture_desc){0});
}

void fixture_open(fixture_desc desc) {
    world = create_world(desc);
    commands = weft_world_commands(world);
    if (desc.threads == 0) return;
    if (desc.threads > 1) {
        pool = weft_pool_create(&(weft_pool_desc){.threads = desc.threads, .shake = desc.shake});
        cr_assert_not_null(pool);
    }
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.name = "update", .pool = pool});
    cr_assert_not_null(schedule);
}

void destroy_world(void) {
    ASSERT_OK(weft_world_validate(world));
    weft_world_destroy(world);
    world = NULL;
    commands = NULL;
    schedule = NULL;
}

static void assert_no_errors_left(void) {
    const recorded_error *error = errors_take(&errors);
    if (error) cr_assert_fail("an error was not expected: %s", error->message);
}

void fixture_close(void) {
    assert_no_errors_left();
    if (world) destroy_world();
    weft_pool_destroy(pool);
    pool = NULL;
    assert_no_errors_left();
    ASSERT_EQ(heap.misuses, 0);
    ASSERT_EQ(heap.bytes, 0);
    ASSERT_EQ(owned_check_and_reset(), 0);
}

void fixture_reopen(fixture_desc desc) {
    fixture_close();
    fixture_open(desc);
}

weft_status run_frame(void) {
    return weft_schedule_run(schedule, 1, NULL);
}

void idle(weft_view *view) {
    (void)view;
}

weft_status each_once(weft_query *query, weft_view_fn *each, void *context) {
    cr_assert_not_null(query, "%s", weft_last_error(world));
    const weft_status status = weft_query_each(query, each, context);
    weft_query_destroy(query);
    return status;
}

weft_entity spawn_health(int32_t points) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, points));
    ASSERT_EQ(entity != WEFT_NO_ENTITY, true);
    return entity;
}

weft_entity spawn_crowd(size_t count) {
    weft_entity first = WEFT_NO_ENTITY;
    for (int32_t i = 0; (size_t)i < count; i++) {
        const weft_entity entity =
            WEFT_SPAWN(world, WEFT_VALUE(Position, i, 0), WEFT_VALUE(Health, i));
        ASSERT_EQ(entity != WEFT_NO_ENTITY, true);
        if (i == 0) first = entity;
    }
    return first;
}

int32_t health_of(weft_entity entity) {
    const Health *health = WEFT_GET(world, entity, Health);
    if (health) return health->points;
    cr_assert_fail("entity %llu has no Health", (unsigned long long)entity);
    return 0;
}

int64_t score(void) {
    const Score *resource = WEFT_RESOURCE_GET(world, Score);
    cr_assert_not_null(resource);
    return resource->total;
}

typedef struct row_check {
    const check_site *site;
    const weft_entity *next;
} row_check;

static void compare_rows(weft_view *view) {
    row_check *check = view->context;
    for (size_t i = 0; i < view->count; i++)
        check_equal(check->site, (int64_t)view->entities[i], (int64_t)*check->next++);
}

void check_rows(const check_site *site, weft_term term, const weft_entity *expected) {
    row_check check = {site, expected};
    check_ok(site, &errors, EACH(compare_rows, &check, term));
    check_equal(site, WEFT_NO_ENTITY, (int64_t)*check.next);
}

void check_world_as_in(const check_site *site, const weft_snapshot *expected) {
    weft_snapshot *now = weft_snapshot_create(world);
    weft_difference difference;
    check_ok(site, &errors, weft_snapshot_diff(expected, now, &difference));
    check_text(site, difference.message, "");
    weft_snapshot_destroy(now);
}

size_t count_with(const weft_type *type) {
    weft_query *query = QUERY({.type = type, .access = WEFT_ACCESS_WITH});
    const size_t count = weft_query_count(query);
    weft_query_destroy(query);
    return count;
}

static weft_type name_type(char name[NAME_BYTES], size_t number, size_t size) {
    (void)snprintf(name, NAME_BYTES, "Type%05zu", number);
    return (weft_type){.name = name, .size = size, .plain_bytes = true};
}

const weft_type *numbered_type(size_t number, size_t size) {
    static _Thread_local char name[NAME_BYTES];
    static _Thread_local weft_type type;
    type = name_type(name, number, size);
    return &type;
}

weft_entity spawn_combination(uint32_t bits) {
    static char names[COMBINATION_BITS][NAME_BYTES];
    static weft_type tags[COMBINATION_BITS];
    weft_value values[COMBINATION_BITS];
    size_t count = 0;
    for (size_t bit = 0; bit < COMBINATION_BITS; bit++) {
        if (!tags[bit].name) tags[bit] = name_type(names[bit], bit, 0);
        if ((bits >> bit) & 1) values[count++] = (weft_value){.type = &tags[bit]};
    }
    return weft_spawn(world, values, count);
}

bool is_aligned(const void *pointer, size_t align) {
    return pointer && (uintptr_t)pointer % align == 0;
}

bool is_zeroed(const void *memory, size_t size) {
    const unsigned char *bytes = memory;
    if (!bytes) return false;
    for (size_t i = 0; i < size; i++)
        if (bytes[i]) return false;
    return true;
}
