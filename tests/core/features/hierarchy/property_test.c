/* Random changes to a forest, and to plain arrays that are searched from end to end. After each
 * few, a system sums a value down the forest, and the arrays say what it must have found. */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

enum { SEEDS = 4, ROUNDS = 60, MOST_STEPS = 24, SLOTS = 120, NONE = -1 };

typedef struct member {
    weft_entity id; /* WEFT_NO_ENTITY in a free slot. */
    int parent;
    uint64_t joined; /* Orders siblings. */
    bool doomed;     /* A despawn is queued. */
} member;

static uint64_t state, joinings;
static member members[SLOTS];

static size_t below(size_t limit) {
    state = wf_mix(state, 1);
    return (size_t)(state >> 16) % limit;
}

static weft_entity id_of(int slot) {
    return slot == NONE ? WEFT_NO_ENTITY : members[slot].id;
}

static bool is_within(int slot, int root) {
    while (slot != NONE && slot != root)
        slot = members[slot].parent;
    return slot == root;
}

/* Returns false for a cycle. */
static bool adopt(int child, int parent) {
    if (is_within(parent, child)) return false;
    if (members[child].parent != parent) members[child].joined = ++joinings;
    members[child].parent = parent;
    return true;
}

static void drop_despawned(void) {
    for (int i = 0; i < SLOTS; i++)
        for (int up = i; members[i].id && up != NONE; up = members[up].parent)
            if (members[up].doomed) members[i].id = WEFT_NO_ENTITY;
}

static void spawn(int slot, bool deferred) {
    const weft_value values[] = {WEFT_DEFAULT(Position), WEFT_VALUE(Health, slot + 1),
                                 NEW_OWNED(0)};
    members[slot] = (member){.parent = NONE};
    members[slot].id = deferred ? weft_defer_spawn(commands, values, LENGTH(values))
                                : weft_spawn(world, values, LENGTH(values));
}

/* Returns whether it has queued a cycle. */
static bool relink(int child, bool deferred) {
    int parent = (int)below(SLOTS);
    if (!members[parent].id || !below(10)) parent = NONE;
    const bool valid = adopt(child, parent);
    if (deferred)
        ASSERT_OK(weft_defer_set_parent(commands, id_of(child), id_of(parent)));
    else if (valid)
        ASSERT_OK(weft_set_parent(world, id_of(child), id_of(parent)));
    else
        ASSERT_FAILS(weft_set_parent(world, id_of(child), id_of(parent)), WEFT_ERR_INVALID,
                     "cycle");
    return deferred && !valid;
}

static void despawn(int slot, bool deferred) {
    members[slot].doomed = true;
    ASSERT_OK(deferred ? weft_defer_despawn(commands, id_of(slot))
                       : weft_despawn(world, id_of(slot)));
    if (!deferred) drop_despawned();
}

/* Moves the row. With Burning the system does not match it, and its Position stays 0. */
static void retag(int slot, bool deferred) {
    const weft_type *tag = below(2) ? WEFT_TYPE(Frozen) : WEFT_TYPE(Burning);
    if (below(2))
        ASSERT_OK(deferred ? weft_defer_add(commands, id_of(slot), tag)
                           : weft_add(world, id_of(slot), tag));
    else
        ASSERT_OK(deferred ? weft_defer_remove(commands, id_of(slot), tag)
                           : weft_remove(world, id_of(slot), tag));
}

static uint64_t hash_before_flush; /* 0 unless a flush has yet to call the hook. */

static void expect_old_world(weft_view *view) {
    if (hash_before_flush) ASSERT_EQ(weft_world_hash(view->world), hash_before_flush);
    hash_before_flush = 0;
}

static void change(void) {
    const bool deferred = below(2);
    bool cycle = false;
    for (size_t steps = 1 + below(MOST_STEPS); steps; steps--) {
        const int slot = (int)below(SLOTS);
        const size_t kind = below(20);
        if (!members[slot].id)
            spawn(slot, deferred);
        else if (kind < 1)
            despawn(slot, deferred);
        else if (kind < 6)
            retag(slot, deferred);
        else
            cycle |= relink(slot, deferred);
    }
    hash_before_flush = weft_world_hash(world);
    if (cycle)
        ASSERT_FAILS(weft_flush(world), WEFT_ERR_INVALID, "cycle");
    else
        ASSERT_OK(weft_flush(world));
    hash_before_flush = 0;
    drop_despawned();
}

/* The child of `parent` that joined first after `time`. */
static weft_entity child_after(int parent, uint64_t time) {
    int best = NONE;
    for (int i = 0; parent != NONE && i < SLOTS; i++)
        if (members[i].id && members[i].parent == parent && members[i].joined > time &&
            (best == NONE || members[i].joined < members[best].joined))
            best = i;
    return id_of(best);
}

static void compare_links(void) {
    size_t alive = 0;
    for (int i = 0; i < SLOTS; i++) {
        if (!members[i].id) continue;
        alive++;
        ASSERT_EQ(weft_parent(world, id_of(i)), id_of(members[i].parent));
        ASSERT_EQ(weft_first_child(world, id_of(i)), child_after(i, 0));
        ASSERT_EQ(weft_next_sibling(world, id_of(i)),
                  child_after(members[i].parent, members[i].joined));
    }
    ASSERT_EQ(weft_entity_count(world), alive);
    ASSERT_OK(weft_world_validate(world));
}

static void reset(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_COLUMN_MUT(view, Position)[i].x = 0;
}

/*
 * Adds to the value, so that a row that is visited twice shows. The id that it spawns identifies
 * its lane.
 */
static void accumulate(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++) {
        const Position *above = WEFT_PARENT_VALUE(view, i, Position);
        position[i].x += WEFT_COLUMN(view, Health)[i].points + (above ? above->x : 0);
    }
    const weft_entity marker = weft_defer_spawn(view->commands, NULL, 0);
    weft_defer_despawn(view->commands, marker);
    position->y = (int32_t)marker;
}

static void compare_sums(void) {
    for (int i = 0; i < SLOTS; i++) {
        if (!members[i].id) continue;
        int32_t sum = 0;
        for (int up = i; up != NONE && !WEFT_HAS(world, id_of(up), Burning);
             up = members[up].parent)
            sum += up + 1;
        ASSERT_EQ(WEFT_GET(world, id_of(i), Position)->x, sum);
    }
}

/* Returns a hash of all the frames. `forgetful` trims before each, which drops every cache. */
static uint64_t play(uint64_t seed, fixture_desc desc, bool forgetful) {
    fixture_open(desc);
    state = seed;
    for (int i = 0; i < SLOTS; i++)
        members[i] = (member){.parent = NONE};
    /*
     * With an `on_remove` hook, each flush that has a despawn must undo its new links to call the
     * hook.
     */
    if (seed % 2)
        cr_assert(
            weft_hook_create(world, &(weft_hook_desc){.name = "h", .on_remove = expect_old_world}));
    SYSTEM(.name = "reset", .each = reset, .terms = {WEFT_WRITE(Position)});
    SYSTEM(.name = "sum", .each = accumulate, .defers = true, .grain = seed / 2 * 7,
           .terms = {WEFT_WRITE(Position), WEFT_READ(Health), WEFT_WITHOUT(Burning),
                     WEFT_READ_PARENT(Position)});
    uint64_t hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t changes = below(8) ? 1 : 12; changes; changes--)
            change();
        compare_links();
        if (forgetful) ASSERT_OK(weft_world_trim(world));
        ASSERT_OK(run_frame());
        compare_sums();
        hash = wf_mix(hash, weft_world_hash(world));
    }
    fixture_close();
    return hash;
}

Test(hierarchy_property, links_and_waves_agree_with_plain_arrays_on_any_threads) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const uint64_t hash = play(seed, (fixture_desc){.threads = 1}, true);
        ASSERT_EQ(play(seed, (fixture_desc){.threads = 1, .checked = true}, false), hash);
        ASSERT_EQ(play(seed, (fixture_desc){.threads = 2}, false), hash);
        ASSERT_EQ(play(seed, (fixture_desc){.threads = seed % 2 ? 8 : 3, .shake = seed + 1}, false),
                  hash);
    }
}
