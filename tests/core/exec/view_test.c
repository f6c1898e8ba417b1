#include "tests/support/fixture.h"

#include <string.h>

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const Position *position = WEFT_COLUMN(view, Position);
    cr_assert_eq(WEFT_COLUMN(view, Health), health);
    for (size_t i = 0; i < view->count; i++) {
        cr_assert_eq(&position[i], WEFT_GET(world, view->entities[i], Position));
        health[i].points += position[i].x;
    }
}

WORLD_TEST(view, columns_line_up_with_entities_in_every_chunk) {
    spawn_crowd(1000);
    ASSERT_OK(EACH(heal, NULL, WEFT_WRITE(Health), WEFT_READ(Position)));
    for (weft_entity entity = 1; entity <= 1000; entity++)
        ASSERT_EQ(health_of(entity), 2 * (entity - 1));
}

static void keep_view(weft_view *view) {
    *(weft_view *)view->context = *view;
}

WORLD_TEST(view, of_a_loop_has_the_world_and_its_buffer) {
    spawn_crowd(3);
    weft_view seen = {0};
    ASSERT_OK(EACH(keep_view, &seen, WEFT_READ(Health)));
    cr_assert(seen.world == world && seen.commands == commands);
    cr_assert(seen.count == 3 && seen.dt == 0 && seen.args == NULL);
}

static void count_optional(weft_view *view) {
    const bool present = WEFT_HAS(world, view->entities[0], Position);
    ASSERT_EQ(WEFT_COLUMN(view, Position) != NULL, present);
    ASSERT_EQ(WEFT_COLUMN_MUT(view, Target) != NULL, false);
    ++*(int *)view->context;
}

WORLD_TEST(view, an_optional_column_is_null_where_absent) {
    spawn_crowd(1);
    spawn_health(1);
    int calls = 0;
    ASSERT_OK(
        EACH(count_optional, &calls, WEFT_READ_OPTIONAL(Position), WEFT_WRITE_OPTIONAL(Target)));
    ASSERT_EQ(calls, 2);
}

static void count_frozen(weft_view *view) {
    if (weft_column(view, WEFT_TYPE(Frozen))) *(size_t *)view->context += view->count;
}

WORLD_TEST(view, an_optional_tag_tells_whether_it_is_there) {
    ASSERT_OK(WEFT_ADD(world, spawn_crowd(3), Frozen));
    size_t frozen = 0;
    ASSERT_OK(EACH(count_frozen, &frozen, WEFT_READ_OPTIONAL(Frozen)));
    ASSERT_EQ(frozen, 1);
}

static void read_by_other_descriptors(weft_view *view) {
    const weft_type twin = {.name = "Health",
                            .size = sizeof(Health),
                            .align = _Alignof(Health),
                            .fields = WEFT_TYPE(Health)->fields};
    const void *column = WEFT_COLUMN(view, Health);
    *(bool *)view->context = weft_column(view, &twin) == column &&
                             weft_column(view, weft_type_find(world, "Health")) == column;
}

WORLD_TEST(view, any_descriptor_of_the_type_gives_its_column) {
    spawn_health(1);
    bool same = false;
    ASSERT_OK(EACH(read_by_other_descriptors, &same, WEFT_READ(Health)));
    cr_assert(same);
}

static void stamp_each_column(weft_view *view) {
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++)
        *(size_t *)weft_column_mut(view, ((const weft_term *)view->context)[i].type) = i;
}

WORLD_TEST(view, each_of_the_maximum_number_of_terms_gives_its_own_column) {
    weft_query_desc desc = {0};
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++) {
        const weft_type *type = numbered_type(i, sizeof(size_t));
        ASSERT_OK(weft_add(world, entity, type));
        desc.terms[i] =
            (weft_term){.type = weft_type_find(world, type->name), .access = WEFT_ACCESS_WRITE};
    }
    ASSERT_OK(weft_query_each(weft_query_create(world, &desc), stamp_each_column, desc.terms));
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++)
        ASSERT_EQ(*(const size_t *)weft_get(world, entity, desc.terms[i].type), i);
}

static void strike_targets(weft_view *view) {
    const Target *target = WEFT_COLUMN(view, Target);
    for (size_t i = 0; i < view->count; i++) {
        Health *health = WEFT_LOOKUP_MUT(view, target[i].entity, Health);
        cr_assert_eq(WEFT_LOOKUP(view, target[i].entity, Health), health);
        if (health) health->points--;
        WEFT_RESOURCE_MUT(view, Score)->total += weft_view_alive(view, target[i].entity);
    }
}

WORLD_TEST(view, a_lookup_is_null_where_absent_or_dead) {
    const weft_entity targets[] = {spawn_health(5), weft_spawn(world, NULL, 0), 99, WEFT_NO_ENTITY};
    for (size_t i = 0; i < LENGTH(targets); i++)
        WEFT_SPAWN(world, WEFT_VALUE(Target, targets[i]));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(EACH(strike_targets, NULL, WEFT_READ(Target), WEFT_WRITE_OTHERS(Health),
                   WEFT_WRITE_RESOURCE(Score)));
    ASSERT_EQ(health_of(targets[0]), 4);
    ASSERT_EQ(score(), 2);
}

/* Each of these checks that it got a dummy buffer, and overwrites what it may write. */
static void use_scratch(void *scratch, size_t size) {
    cr_assert(is_zeroed(scratch, size));
    memset(scratch, 1, size);
}

static void read_column(weft_view *view) {
    cr_assert(is_zeroed(WEFT_COLUMN(view, Health), view->count * sizeof(Health)));
}

static void write_column(weft_view *view) {
    use_scratch(WEFT_COLUMN_MUT(view, Health), view->count * sizeof(Health));
}

static void read_other(weft_view *view) {
    cr_assert(is_zeroed(WEFT_LOOKUP(view, 2, Health), sizeof(Health)));
}

static void write_other(weft_view *view) {
    use_scratch(WEFT_LOOKUP_MUT(view, 2, Health), sizeof(Health));
}

static void read_resource(weft_view *view) {
    cr_assert(is_zeroed(WEFT_RESOURCE(view, Health), sizeof(Health)));
}

static void write_resource(weft_view *view) {
    use_scratch(WEFT_RESOURCE_MUT(view, Health), sizeof(Health));
}

/* Tries `ask` under every access to Health but those in the mask, over several chunks. */
static void assert_needs(weft_view_fn *ask, unsigned allowing, const char *fix) {
    spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 9));
    const uint64_t before = weft_world_hash(world);
    ASSERT_FAILS(EACH(ask, NULL, WEFT_READ(Position)), WEFT_ERR_ACCESS, "Health", fix);
    for (weft_access access = WEFT_ACCESS_READ; access <= WEFT_ACCESS_WRITE_RESOURCE; access++) {
        if ((allowing >> access) & 1 || access == WEFT_ACCESS_WITHOUT) continue;
        ASSERT_FAILS(EACH(ask, NULL, {.type = WEFT_TYPE(Health), .access = access}),
                     WEFT_ERR_ACCESS, "Health", fix);
    }
    ASSERT_EQ(weft_world_hash(world), before);
}

#define BY(access) (1U << WEFT_ACCESS_##access)

WORLD_TEST(view, an_undeclared_column_gives_a_dummy_buffer) {
    assert_needs(read_column, BY(READ) | BY(WRITE) | BY(READ_OPTIONAL) | BY(WRITE_OPTIONAL),
                 "WEFT_READ");
}

WORLD_TEST(view, an_undeclared_write_gives_a_dummy_buffer) {
    assert_needs(write_column, BY(WRITE) | BY(WRITE_OPTIONAL), "WEFT_WRITE");
}

WORLD_TEST(view, an_undeclared_lookup_gives_a_dummy_buffer) {
    assert_needs(read_other, BY(READ_OTHERS) | BY(WRITE_OTHERS), "WEFT_READ_OTHERS");
}

WORLD_TEST(view, an_undeclared_write_to_another_gives_a_dummy_buffer) {
    assert_needs(write_other, BY(WRITE_OTHERS), "WEFT_WRITE_OTHERS");
}

WORLD_TEST(view, an_undeclared_resource_gives_a_dummy_buffer) {
    assert_needs(read_resource, BY(READ_RESOURCE) | BY(WRITE_RESOURCE), "WEFT_READ_RESOURCE");
}

WORLD_TEST(view, an_undeclared_write_to_a_resource_gives_a_dummy_buffer) {
    assert_needs(write_resource, BY(WRITE_RESOURCE), "WEFT_WRITE_RESOURCE");
}

WORLD_TEST(view, a_resource_that_was_never_set_gives_a_dummy_buffer) {
    spawn_health(1);
    ASSERT_FAILS(EACH(write_resource, NULL, WEFT_WRITE_RESOURCE(Health)), WEFT_ERR_ABSENT, "Health",
                 "set");
    cr_assert_null(WEFT_RESOURCE_GET(world, Health));
}

static void use_two_scratches(weft_view *view) {
    const weft_type wide = {.name = "Wide", .size = 4096, .align = 4096};
    Health *small = WEFT_COLUMN_MUT(view, Health);
    void *large = weft_column_mut(view, &wide);
    cr_assert(is_aligned(large, wide.align));
    use_scratch(small, view->count * sizeof *small);
    use_scratch(large, view->count * wide.size);
}

WORLD_TEST(view, the_dummy_buffer_is_aligned_and_outlasts_a_later_mistake) {
    spawn_crowd(100);
    ASSERT_FAILS(EACH(use_two_scratches, NULL, WEFT_READ(Position)), WEFT_ERR_ACCESS, "Health");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "Wide");
}

static void repeat_mistake(weft_view *view) {
    for (int i = 0; i < 10000; i++)
        read_column(view);
}

WORLD_TEST(view, a_mistake_in_a_loop_does_not_pile_up_dummy_buffers) {
    spawn_crowd(100);
    heap.cap = heap.bytes + (1U << 20);
    ASSERT_FAILS(EACH(repeat_mistake, NULL, WEFT_READ(Position)), WEFT_ERR_ACCESS, "Health");
}

static void read_without_memory(weft_view *view) {
    heap_fail_permanently(&heap, 0);
    cr_assert_null(weft_column(view, numbered_type(0, 1U << 20)));
    heap_recover(&heap);
}

WORLD_TEST(view, a_dummy_buffer_that_cannot_be_allocated_is_null) {
    spawn_crowd(1);
    cr_assert_neq(EACH(read_without_memory, NULL, WEFT_READ(Position)), WEFT_OK);
    cr_assert_gt(errors_unread(&errors), 0);
    errors_clear(&errors);
}

static void read_clashing_column(weft_view *view) {
    cr_assert(is_zeroed(weft_column(view, CLASHING_POSITION), view->count * 32));
}

WORLD_TEST(view, a_column_asked_for_with_another_layout_gives_a_dummy_buffer) {
    spawn_crowd(100);
    ASSERT_FAILS(EACH(read_clashing_column, NULL, WEFT_READ(Position)), WEFT_ERR_INVALID,
                 "Position");
}

static void count_and_err(weft_view *view) {
    *(size_t *)view->context += view->count;
    read_resource(view);
}

WORLD_TEST(view, an_error_does_not_end_the_loop) {
    spawn_crowd(1000);
    size_t rows = 0;
    ASSERT_FAILS(EACH(count_and_err, &rows, WEFT_READ(Position)), WEFT_ERR_ACCESS, "Health");
    ASSERT_EQ(rows, 1000);
}

static void despawn_rows(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        ASSERT_OK(weft_defer_despawn(view->commands, view->entities[i]));
        cr_assert(weft_view_alive(view, view->entities[i]));
    }
}

static void run_inner_query(weft_view *view) {
    ASSERT_OK(weft_view_each(view, view->context, despawn_rows, NULL));
}

WORLD_TEST(view, each_runs_another_query_with_the_same_commands) {
    spawn_crowd(300);
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    ASSERT_OK(EACH(run_inner_query, QUERY(WEFT_READ(Health)), WEFT_WITH(Frozen)));
    ASSERT_EQ(weft_entity_count(world), 301);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 1);
}

static void run_foreign_query(weft_view *view) {
    ASSERT_EQ(weft_view_each(view, view->context, idle, NULL), WEFT_ERR_INVALID);
}

WORLD_TEST(view, each_refuses_a_query_of_another_world) {
    weft_world *other = another_world();
    spawn_health(1);
    ASSERT_FAILS(EACH(run_foreign_query, weft_query_create(other, NULL), WEFT_READ(Health)),
                 WEFT_ERR_INVALID, "world");
    weft_world_destroy(other);
}

static void add_score(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total++;
}

static void loop_and_add_score(weft_view *view) {
    weft_view_each(view, view->context, add_score, NULL);
}

WORLD_TEST(view, of_an_inner_loop_has_the_access_of_its_own_query) {
    spawn_health(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(EACH(loop_and_add_score, QUERY(WEFT_WRITE_RESOURCE(Score)), WEFT_READ(Health)));
    ASSERT_EQ(score(), 1);
}
