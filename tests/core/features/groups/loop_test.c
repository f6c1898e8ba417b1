#include "tests/support/fixture.h"

WEFT_TAGS(Picked);

static weft_group *crowd_group(size_t count, const weft_type *guard) {
    weft_group *group = weft_group_create(world, &(weft_group_desc){.guard = guard});
    const weft_entity first = spawn_crowd(count);
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(weft_group_add(group, first + i));
    return group;
}

/* The visits, as decimal digits. */
static uint64_t visits;

static void note(weft_entity entity) {
    visits = 10 * visits + entity;
}

WORLD_TEST(group_loop, skips_children_that_were_despawned_with_a_member) {
    const weft_group *group = crowd_group(7, NULL);
    ASSERT_OK(weft_set_parent(world, 1, 3));
    ASSERT_OK(weft_set_parent(world, 5, 3));
    WEFT_FOR_GROUP(member, group) {
        note(member);
        if (member == 3) ASSERT_OK(weft_despawn(world, member));
    }
    ASSERT_EQ(visits, 123467);
}

WORLD_TEST(group_loop, visits_no_new_member_and_no_member_twice) {
    weft_group *group = crowd_group(5, NULL);
    WEFT_FOR_GROUP(member, group) {
        note(member);
        ASSERT_OK(weft_group_remove(group, 1));
        ASSERT_OK(weft_group_remove(group, 2));
        ASSERT_OK(weft_group_remove(group, 4));
        for (int i = 0; i < 50; i++)
            ASSERT_OK(weft_group_add(group, spawn_health(1)));
        ASSERT_OK(weft_group_add(group, 1));
        ASSERT_OK(weft_group_add(group, 4));
        ASSERT_OK(weft_world_trim(world));
    }
    ASSERT_EQ(visits, 1345);
}

static weft_entity first_above(const weft_group *group, weft_entity limit) {
    WEFT_FOR_GROUP(member, group) {
        if (member > limit) return member;
    }
    return WEFT_NO_ENTITY;
}

static void nest(const weft_group *group) {
    WEFT_FOR_GROUP(outer, group) {
        WEFT_FOR_GROUP(inner, group) {
            if (inner > outer) break;
            note(inner);
        }
        note(first_above(group, outer));
    }
}

WORLD_TEST(group_loop, loops_nest_and_end_early_without_allocating) {
    const weft_group *group = crowd_group(3, NULL);
    nest(group);
    ASSERT_EQ(visits, 121231230);
    const size_t calls = heap.calls;
    for (int i = 0; i < 100; i++)
        nest(group);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(group_loop, an_inner_loop_may_despawn_for_the_outer) {
    const weft_group *group = crowd_group(9, NULL);
    ASSERT_OK(weft_despawn(world, 1));
    WEFT_FOR_GROUP(outer, group) {
        note(outer);
        WEFT_FOR_GROUP(inner, group) {
            if (inner > outer && inner % outer == 0) ASSERT_OK(weft_despawn(world, inner));
        }
    }
    ASSERT_EQ(visits, 92357);
}

WORLD_TEST(group_loop, ends_with_its_group_whatever_is_made_next) {
    weft_group *group = crowd_group(3, NULL);
    WEFT_FOR_GROUP(member, group) {
        note(member);
        weft_group_destroy(group);
        ASSERT_OK(weft_group_add(weft_group_create(world, NULL), 2));
        ASSERT_OK(weft_world_trim(world));
        weft_world_destroy(world);
        ASSERT_REPORTED(WEFT_ERR_BUSY, "a loop over a group");
    }
    ASSERT_EQ(visits, 1);
}

WORLD_TEST(group_loop, iterators_end_in_any_order) {
    weft_group *group = crowd_group(3, NULL);
    weft_group_iter iters[3];
    ASSERT_OK(weft_group_iter_begin(&iters[0], group));
    ASSERT_OK(weft_group_iter_begin(&iters[1], group));
    weft_group_iter_end(&iters[0]);
    weft_group_iter_end(&iters[0]);
    ASSERT_EQ(weft_group_iter_next(&iters[0]), WEFT_NO_ENTITY);
    ASSERT_OK(weft_group_remove(group, 1));
    ASSERT_OK(weft_group_iter_begin(&iters[2], group));
    for (size_t i = 0; i < 6; i++)
        note(weft_group_iter_next(&iters[1 + i % 2]));
    ASSERT_EQ(visits, 233200);
    weft_group_iter_end(&iters[1]);
    weft_group_iter_end(&iters[2]);
}

static void drop_odd(weft_view *view) {
    WEFT_FOR_GROUP(member, view->context) {
        if (member % 2) weft_group_remove(view->context, member);
    }
}

static void sum_members(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        health[i].points = 0;
        WEFT_FOR_GROUP(member, view->context) {
            health[i].points += (int32_t)member;
        }
    }
}

FRAME_TEST(group_loop, systems_loop_as_the_guard_allows) {
    weft_group *group = crowd_group(200, WEFT_TYPE(Picked));
    SYSTEM(.name = "drop", .run = drop_odd, .context = group,
           .terms = {WEFT_WRITE_RESOURCE(Picked)});
    SYSTEM(.name = "sum", .each = sum_members, .context = group, .grain = 4,
           .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Picked)});
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= 200; entity++)
        ASSERT_EQ(health_of(entity), 10100);
    SYSTEM(.name = "undeclared", .run = drop_odd, .context = group);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "weft_group_iter_begin",
                 "WEFT_READ_RESOURCE(Picked)");
}
