/* Despawns among many groups, where an index takes over from searching each. */
#include "core/base/hash.h"
#include "core/features/groups/group.h"
#include "tests/support/fixture.h"

enum { SQUADS = 200, SQUAD = 5 };

static weft_group *squads[SQUADS];

static size_t groups_searched(void) {
    size_t count = 0;
    for (const weft_group *group = wf_groups_of(world)->index.unindexed; group;
         group = group->next_unindexed)
        count++;
    return count;
}

/* Entity 1 is in squad 0, and so on. */
static void form_squads(void) {
    for (size_t i = 0; i < SQUADS; i++) {
        squads[i] = weft_group_create(world, NULL);
        for (size_t k = 0; k < SQUAD; k++)
            ASSERT_OK(weft_group_add(squads[i], spawn_health(0)));
    }
}

static void despawn_outsiders(size_t count) {
    while (count--)
        ASSERT_OK(weft_despawn(world, spawn_health(0)));
}

WORLD_TEST(group_despawns, search_only_the_groups_that_have_changed) {
    form_squads();
    despawn_outsiders(SQUAD + 1);
    ASSERT_EQ(groups_searched(), 0);
    ASSERT_OK(weft_group_add(squads[7], 1));
    ASSERT_EQ(groups_searched(), 1);
    ASSERT_OK(weft_despawn(world, 1));
    ASSERT_EQ(weft_group_count(squads[0]), SQUAD - 1);
    ASSERT_EQ(weft_group_count(squads[7]), SQUAD);
}

WORLD_TEST(group_despawns, need_no_memory) {
    form_squads();
    heap_fail_permanently(&heap, 0);
    for (size_t i = 0; i < SQUADS; i++) {
        ASSERT_OK(weft_despawn(world, 1 + i * SQUAD));
        ASSERT_EQ(weft_group_count(squads[i]), SQUAD - 1);
    }
    heap_recover(&heap);
}

static void replace_a_member_of_each(size_t rounds) {
    while (rounds--)
        for (size_t i = 0; i < SQUADS; i++) {
            ASSERT_OK(weft_despawn(world, weft_group_entities(squads[i])[rounds % SQUAD]));
            ASSERT_OK(weft_group_add(squads[i], spawn_health(0)));
        }
}

WORLD_TEST(group_despawns, allocate_nothing_in_steady_turnover) {
    form_squads();
    replace_a_member_of_each(60);
    const size_t calls = heap.calls;
    replace_a_member_of_each(120);
    ASSERT_EQ(heap.calls, calls);
}

/* Validation finds any dead member, and the counts any living one that was dropped. */
WORLD_TEST(group_despawns, miss_no_group_under_random_changes) {
    enum { GROUPS = 40, SLOTS = 64, STEPS = 20000 };
    weft_entity entities[SLOTS];
    uint64_t members[GROUPS] = {0}; /* A bit for each slot. */
    for (size_t i = 0; i < SLOTS; i++)
        entities[i] = spawn_health(0);
    for (size_t i = 0; i < GROUPS; i++)
        squads[i] = weft_group_create(world, NULL);
    for (uint64_t step = 0; step < STEPS; step++) {
        const uint64_t random = wf_mix(7, step);
        const size_t group = random % GROUPS;
        const size_t other = (random >> 8) % GROUPS;
        const size_t slot = (random >> 16) % SLOTS;
        const size_t kind = (random >> 32) % 1000;
        const uint64_t bit = UINT64_C(1) << slot;
        if (kind < 550) {
            ASSERT_OK(weft_group_add(squads[group], entities[slot]));
            members[group] |= bit;
        } else if (kind < 700) {
            ASSERT_OK(weft_group_remove(squads[group], entities[slot]));
            members[group] &= ~bit;
        } else if (kind < 720) {
            ASSERT_OK(
                weft_group_combine(squads[group], squads[other], WEFT_GROUP_EXCEPT, squads[group]));
            members[group] = members[other] & ~members[group];
        } else if (kind < 740) {
            weft_group_destroy(squads[group]);
            if (kind == 720) ASSERT_OK(weft_world_trim(world));
            squads[group] = weft_group_create(world, NULL);
            members[group] = 0;
        } else {
            ASSERT_OK(weft_despawn(world, entities[slot]));
            entities[slot] = spawn_health(0);
            for (size_t i = 0; i < GROUPS; i++)
                members[i] &= ~bit;
        }
        if (weft_group_count(squads[other]) != (size_t)__builtin_popcountll(members[other]))
            cr_assert_fail("step %d", (int)step);
    }
}

WORLD_TEST(group_despawns, find_the_members_that_a_restore_brought_back) {
    form_squads();
    weft_snapshot *snapshot = weft_snapshot_create(world);
    despawn_outsiders(SQUAD + 1);
    for (int again = 0; again < 2; again++) {
        ASSERT_OK(weft_despawn(world, 1));
        ASSERT_EQ(weft_group_count(squads[0]), SQUAD - 1);
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
    }
    weft_snapshot_destroy(snapshot);
}

static void enlist(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        weft_group_add(view->context, view->entities[i]);
}

FRAME_TEST(group_despawns, find_what_parallel_systems_have_added) {
    enum { SYSTEMS = 12 };
    for (size_t i = 0; i < SYSTEMS; i++) {
        const weft_type *guard = numbered_type(i, 0);
        squads[i] = weft_group_create(world, &(weft_group_desc){.guard = guard});
        SYSTEM(.name = guard->name, .each = enlist, .context = squads[i],
               .terms = {WEFT_READ(Health), {.type = guard, .access = WEFT_ACCESS_WRITE_RESOURCE}});
    }
    for (int frame = 0; frame < 5; frame++) {
        const weft_entity entity = spawn_health(0);
        ASSERT_OK(run_frame());
        ASSERT_EQ(groups_searched(), SYSTEMS);
        despawn_outsiders(2);
        ASSERT_OK(weft_despawn(world, entity));
        for (size_t i = 0; i < SYSTEMS; i++)
            ASSERT_EQ(weft_group_count(squads[i]), 0);
    }
}
