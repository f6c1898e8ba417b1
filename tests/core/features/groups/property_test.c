/* Random calls on groups, and on plain lists that are searched from end to end. */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

enum { SEEDS = 30, STEPS = 500, GROUPS = 4, MOST_ALIVE = 150 };

typedef struct list {
    weft_entity ids[MOST_ALIVE];
    size_t count;
} list;

static uint64_t state;
static list alive; /* In the order of ids. */
static list lists[GROUPS];
static weft_group *groups[GROUPS];

static size_t below(size_t limit) {
    state = wf_mix(state, 1);
    return (size_t)(state >> 16) % limit;
}

static size_t position_in(const list *set, weft_entity id) {
    size_t i = 0;
    while (i < set->count && set->ids[i] != id)
        i++;
    return i;
}

static bool holds(const list *set, weft_entity id) {
    return position_in(set, id) < set->count;
}

static void append(list *set, weft_entity id) {
    if (!holds(set, id)) set->ids[set->count++] = id;
}

static void drop(list *set, weft_entity id) {
    const size_t position = position_in(set, id);
    if (position < set->count) set->ids[position] = set->ids[--set->count];
}

static bool belongs(weft_group_operation operation, bool in_a, bool in_b) {
    switch (operation) {
    case WEFT_GROUP_UNION:
        return in_a || in_b;
    case WEFT_GROUP_INTERSECT:
        return in_a && in_b;
    case WEFT_GROUP_EXCEPT:
        return in_a && !in_b;
    case WEFT_GROUP_SYMMETRIC_EXCEPT:
        return in_a != in_b;
    default:
        return !in_a;
    }
}

static list combined(const list *a, weft_group_operation operation, const list *b) {
    const list *const sources[] = {a, operation == WEFT_GROUP_INVERSE ? &alive : b};
    list result = {0};
    for (size_t s = 0; s < LENGTH(sources); s++) {
        for (size_t i = 0; i < sources[s]->count; i++) {
            const weft_entity id = sources[s]->ids[i];
            if (belongs(operation, holds(a, id), holds(b, id))) append(&result, id);
        }
    }
    return result;
}

static void spawn_some(void) {
    for (size_t left = below(20); left && alive.count < MOST_ALIVE; left--)
        append(&alive, below(2) ? spawn_health(0) : spawn_combination((uint32_t)below(4)));
}

static void despawn_some(void) {
    const bool deferred = below(2);
    for (size_t left = below(12); left && alive.count; left--) {
        const size_t position = below(alive.count);
        const weft_entity id = alive.ids[position];
        ASSERT_OK(deferred ? weft_defer_despawn(commands, id) : weft_despawn(world, id));
        memmove(&alive.ids[position], &alive.ids[position + 1],
                (--alive.count - position) * sizeof id);
        for (size_t i = 0; i < GROUPS; i++)
            drop(&lists[i], id);
    }
    ASSERT_OK(weft_flush(world));
}

static void add_or_remove_some(size_t target, bool adds) {
    for (size_t left = below(40); left && alive.count; left--) {
        const weft_entity id = alive.ids[below(alive.count)];
        ASSERT_OK((adds ? weft_group_add : weft_group_remove)(groups[target], id));
        (adds ? append : drop)(&lists[target], id);
    }
}

static void combine_some(size_t target) {
    const size_t a = below(GROUPS);
    const size_t b = below(GROUPS);
    const weft_group_operation operation = (weft_group_operation)(1 + below(WEFT_GROUP_INVERSE));
    ASSERT_OK(weft_group_combine(groups[target], groups[a], operation,
                                 operation == WEFT_GROUP_INVERSE ? NULL : groups[b]));
    lists[target] = combined(&lists[a], operation, &lists[b]);
}

static void append_rows(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        append(view->context, view->entities[i]);
}

static void reset(size_t target, weft_query *query) {
    lists[target].count = 0;
    const size_t how = below(3);
    if (how == 0) {
        ASSERT_OK(weft_group_clear(groups[target]));
    } else if (how == 1) {
        weft_group_destroy(groups[target]);
        groups[target] = weft_group_create(world, NULL);
    } else {
        ASSERT_OK(weft_group_fill(groups[target], query));
        ASSERT_OK(weft_query_each(query, append_rows, &lists[target]));
    }
}

static bool agrees(size_t a) {
    const list *set = &lists[a];
    bool same = weft_group_count(groups[a]) == set->count;
    for (size_t i = 0; same && i < set->count; i++)
        same = weft_group_entities(groups[a])[i] == set->ids[i] &&
               weft_group_has(groups[a], set->ids[i]);
    const weft_entity probe = below(alive.count ? alive.ids[alive.count - 1] + 2 : 2);
    return same && weft_group_has(groups[a], probe) == holds(set, probe);
}

static bool relations_agree(size_t a, size_t b) {
    const size_t shared = combined(&lists[a], WEFT_GROUP_INTERSECT, &lists[b]).count;
    const bool subset = shared == lists[a].count;
    return weft_group_compare(groups[a], WEFT_GROUP_SUBSET, groups[b]) == subset &&
           weft_group_compare(groups[a], WEFT_GROUP_OVERLAPS, groups[b]) == (shared > 0) &&
           weft_group_compare(groups[a], WEFT_GROUP_EQUAL, groups[b]) ==
               (subset && shared == lists[b].count);
}

static void take_step(weft_query *query) {
    const size_t target = below(GROUPS);
    const size_t choice = below(20);
    if (choice < 3)
        spawn_some();
    else if (choice < 7)
        despawn_some();
    else if (choice < 13)
        add_or_remove_some(target, choice < 11);
    else if (choice < 18)
        combine_some(target);
    else if (choice < 19)
        reset(target, query);
    else
        ASSERT_OK(weft_world_trim(world));
}

WORLD_TEST(group_property, groups_agree_with_plain_lists) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        fixture_reopen((fixture_desc){0});
        state = seed;
        alive.count = 0;
        for (size_t i = 0; i < GROUPS; i++) {
            lists[i].count = 0;
            groups[i] = weft_group_create(world, NULL);
        }
        weft_query *query = QUERY(WEFT_WITHOUT(Health));
        for (unsigned step = 0; step < STEPS; step++) {
            take_step(query);
            bool same = relations_agree(step % GROUPS, below(GROUPS));
            for (size_t i = 0; i < GROUPS; i++)
                same = same && agrees(i);
            if (!same) cr_assert_fail("seed %u differs at step %u", seed, step);
        }
    }
}
