/*
 * Makes random changes in every way, and compares trackers with a simple model that rereads all
 * values.
 */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

enum { SEEDS = 3, STEPS = 150, MOST_IDS = 1500, FOLLOWERS = 4 };

typedef struct Pair {
    uint32_t identity; /* As in Owned if the type owns something. Otherwise it holds junk, as
                          padding does. */
    int32_t a, b;
} Pair;

typedef struct seen_value {
    bool present;
    bool despawned; /* Since it was seen. */
    int32_t a, b;
} seen_value;

typedef struct tracked {
    weft_tracker *tracker;
    bool only_b;
    seen_value seen[MOST_IDS];
    weft_entity checked; /* All lower ids have been checked in this poll. */
} tracked;

static uint64_t state;
static weft_type pair;
static weft_query *all_pairs;
static tracked all_tracked[FOLLOWERS]; /* The last is a watcher. */
static weft_entity last_id;
static unsigned seed, step;
static size_t kinds_seen[WEFT_CHANGE_REMOVED + 1];

/* Criterion's assertions are too slow to be made for each entity. */
#define EXPECT(condition) \
    if (!(condition)) cr_assert_fail("seed %u, step %u: %s", seed, step, #condition)

static size_t below(size_t limit) {
    state = wf_mix(state, 1);
    return (size_t)(state >> 16) % limit;
}

static bool copy_pair(void *to, const void *from, void *context) {
    ((Pair *)to)->b = ((const Pair *)from)->b;
    return owned_copy(to, from, context);
}

/* From so few values that many writes change nothing. */
static Pair new_pair(void) {
    Pair value = {.identity = pair.destroy ? owned_new(0).identity : (uint32_t)below(4)};
    value.a = (int32_t)below(2);
    value.b = (int32_t)below(2);
    return value;
}

static seen_value look_at(weft_entity entity) {
    Pair value = {0};
    const bool present = weft_get_copy(world, entity, &pair, &value) == WEFT_OK;
    return (seen_value){.present = present, .a = value.a, .b = value.b};
}

static bool shows(const void *value, seen_value expected) {
    const Pair *given = value;
    if (!expected.present) return !given;
    return given && given->a == expected.a && given->b == expected.b;
}

/* What must be reported next for the entity, or 0. */
static weft_change_kind kind_due(const tracked *self, seen_value was, seen_value is) {
    if (was.present && (was.despawned || !is.present)) return WEFT_CHANGE_REMOVED;
    if (!was.present) return is.present ? WEFT_CHANGE_ADDED : 0;
    return was.b != is.b || (was.a != is.a && !self->only_b) ? WEFT_CHANGE_CHANGED : 0;
}

static void expect_no_change_below(tracked *self, weft_entity end) {
    for (; self->checked < end; self->checked++) {
        const seen_value is = look_at(self->checked);
        EXPECT(!kind_due(self, self->seen[self->checked], is));
        self->seen[self->checked] = is;
    }
}

static void expect_change(weft_world *watched, const weft_change *change, void *context) {
    tracked *self = context;
    EXPECT(watched == world && change->entity >= self->checked && change->entity < MOST_IDS);
    expect_no_change_below(self, change->entity);
    seen_value *was = &self->seen[change->entity];
    const seen_value is =
        change->kind == WEFT_CHANGE_REMOVED ? (seen_value){0} : look_at(change->entity);
    EXPECT(change->kind == kind_due(self, *was, look_at(change->entity)));
    EXPECT(shows(change->before, *was) && shows(change->after, is));
    EXPECT(change->fields == (self->only_b && change->kind == WEFT_CHANGE_CHANGED));
    *was = is;
    kinds_seen[change->kind]++;
}

static void end_poll(tracked *self) {
    expect_no_change_below(self, MOST_IDS);
    self->checked = 0;
}

static void check_poll(tracked *self) {
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(self->tracker, &changes, &count));
    for (size_t i = 0; i < count; i++)
        expect_change(world, &changes[i], self);
    end_poll(self);
}

static void check_flush(void) {
    ASSERT_OK(weft_flush(world));
    end_poll(&all_tracked[FOLLOWERS - 1]);
}

static void spawn_some(size_t count, bool deferred) {
    for (; count && last_id < MOST_IDS - 1; count--) {
        const Pair value = new_pair();
        const weft_value values[] = {{&pair, &value}, WEFT_DEFAULT(Frozen)};
        const size_t types = below(4) ? 1 : 2;
        last_id =
            deferred ? weft_defer_spawn(commands, values, types) : weft_spawn(world, values, types);
    }
}

static void change_one(weft_entity entity, bool deferred) {
    const size_t choice = below(6);
    if (choice < 2) {
        const Pair value = new_pair();
        ASSERT_OK(deferred ? weft_defer_set(commands, entity, &pair, &value)
                           : weft_set(world, entity, &pair, &value));
    } else if (choice < 4) {
        const weft_type *type = choice == 2 ? &pair : WEFT_TYPE(Frozen);
        ASSERT_OK(deferred ? weft_defer_remove(commands, entity, type)
                           : weft_remove(world, entity, type));
    } else if (choice == 4) {
        ASSERT_OK(deferred ? WEFT_DEFER_ADD(commands, entity, Frozen)
                           : WEFT_ADD(world, entity, Frozen));
    } else {
        ASSERT_OK(deferred ? weft_defer_despawn(commands, entity) : weft_despawn(world, entity));
    }
}

static void change_some(bool deferred) {
    for (size_t left = below(6); left; left--) {
        const weft_entity entity = 1 + below(last_id + 1);
        if (!weft_alive(world, entity)) continue;
        int32_t *b = below(3) ? NULL : weft_get_field_mut(world, entity, &pair, offsetof(Pair, b));
        if (b)
            *b = (int32_t)below(2);
        else
            change_one(entity, deferred);
    }
    spawn_some(below(3), deferred);
    if (deferred) check_flush();
}

static int32_t *b_in(weft_view *view, size_t row) {
    if (!pair.split) return &((Pair *)weft_column_mut(view, &pair))[row].b;
    return (int32_t *)weft_column_field_mut(view, &pair, offsetof(Pair, b)) + row;
}

static void flip_a_few(weft_view *view) {
    bool flipped = false;
    for (size_t i = 0; i < view->count; i++) {
        if (wf_mix(state, view->entities[i]) % 400) continue;
        *b_in(view, i) ^= 1;
        flipped = true;
    }
    if (!flipped) weft_unchanged(view, &pair);
}

static void start_again(void) {
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    for (size_t i = 0; i < FOLLOWERS; i++)
        for (size_t id = 0; id < MOST_IDS; id++)
            all_tracked[i].seen[id].despawned = true;
    last_id = 0;
    spawn_some(500, false);
}

static void take_step(void) {
    const size_t choice = below(50);
    if (choice < 24) {
        change_some(choice % 2);
    } else if (choice < 28) {
        ASSERT_OK(weft_query_each(all_pairs, flip_a_few, NULL));
    } else if (choice < 32) {
        check_flush(); /* So that the watcher has nothing to report when the run begins. */
        ASSERT_OK(run_frame());
        end_poll(&all_tracked[FOLLOWERS - 1]);
    } else if (choice < 47) {
        check_poll(&all_tracked[below(FOLLOWERS - 1)]);
    } else if (choice < 49) {
        ASSERT_OK(weft_world_trim(world));
    } else {
        start_again();
    }
}

static void run_program(void) {
    const weft_term write = {.type = &pair, .access = WEFT_ACCESS_WRITE};
    state = seed;
    last_id = 0;
    spawn_some(500, false);
    all_pairs = QUERY(write);
    SYSTEM(.name = "flip", .each = flip_a_few, .terms = {write}, .grain = 50);
    for (size_t i = 0; i < FOLLOWERS; i++) {
        tracked *self = memset(&all_tracked[i], 0, sizeof *self);
        self->only_b = (i + seed) % 2;
        const weft_tracker_desc desc = {.type = &pair,
                                        .fields = {self->only_b ? "b" : NULL},
                                        .on_change = i == FOLLOWERS - 1 ? expect_change : NULL,
                                        .context = self};
        self->tracker = weft_tracker_create(world, &desc);
    }
    for (step = 0; step < STEPS; step++)
        take_step();
}

static void run_programs(bool split, bool owning) {
    static const unsigned threads[] = {8, 1, 2, 3};
    static const weft_field fields[] = {
        WEFT_FIELD(Pair, a, WEFT_KIND_I32), WEFT_FIELD(Pair, b, WEFT_KIND_I32), {0}};
    pair = (weft_type){.name = "Pair",
                       .size = sizeof(Pair),
                       .fields = fields,
                       .split = split,
                       .destroy = owning ? owned_destroy : NULL,
                       .copy = owning ? copy_pair : NULL};
    const unsigned first = 1 + SEEDS * (split + 2U * owning);
    for (seed = first; seed < first + SEEDS; seed++) {
        fixture_open((fixture_desc){.threads = threads[seed % LENGTH(threads)], .shake = seed});
        run_program();
        fixture_close();
    }
    cr_assert(kinds_seen[WEFT_CHANGE_CHANGED] > 100 && kinds_seen[WEFT_CHANGE_REMOVED] > 100);
}

Test(tracker_property, whole_values) {
    run_programs(false, false);
}

Test(tracker_property, split_values) {
    run_programs(true, false);
}

Test(tracker_property, owning_values) {
    run_programs(false, true);
}
