/*
 * Random calls, made from the top level and from every kind of callback, whether or not they are
 * allowed there. Whatever is refused, the world must stay valid, destroy each value once and free
 * each byte.
 */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

#include <string.h>

enum { SLOTS = 3, DEEPEST = 3, ENTITIES = 16, TYPES = 7 };
enum { PROGRAMS = 40, STEPS = 150, CALLS_PER_STEP = 40, CALLS_AT_THE_END = 1000 };

static struct {
    uint64_t seed, draws;
    unsigned depth, calls_left;
    weft_entity entities[ENTITIES];
    weft_query *queries[SLOTS];
    weft_group *groups[SLOTS];
    weft_tracker *trackers[SLOTS];
    weft_hook *hooks[SLOTS];
    weft_commands *buffers[SLOTS];
    weft_builder *builders[SLOTS];
    weft_schedule *schedules[SLOTS];
    Owned provided;
    bool corrupt;
} state;

static void act(void);

static unsigned below(unsigned bound) {
    return (unsigned)(wf_mix(wf_mix(1, state.seed), ++state.draws) >> 16) % bound;
}

static void make_random_calls(void) {
    if (state.depth == DEEPEST) return;
    state.depth++;
    for (unsigned calls = below(3); calls && state.calls_left; calls--) {
        state.calls_left--;
        act();
    }
    state.depth--;
}

/* Callbacks. */

static void calls_in_init(void *value, void *context) {
    (void)context;
    *(Owned *)value = owned_new(0);
    make_random_calls();
}

static void calls_in_destroy(void *value, void *context) {
    make_random_calls();
    owned_destroy(value, context);
}

static bool calls_in_copy(void *to, const void *from, void *context) {
    make_random_calls();
    return below(16) && owned_copy(to, from, context);
}

static void calls_in_view(weft_view *view) {
    (void)view;
    make_random_calls();
}

static void calls_in_change(weft_world *own, const weft_change *change, void *context) {
    (void)own, (void)context;
    make_random_calls();
    if (change->after) ASSERT_EQ(times_destroyed(*(const Owned *)change->after), 0);
}

static void calls_in_error(weft_status status, const char *message, void *context) {
    (void)status, (void)message, (void)context;
    make_random_calls();
}

static weft_entity calls_in_create(const weft_world *own, weft_entity suggested, void *context) {
    (void)own, (void)context;
    make_random_calls();
    return below(4) ? suggested + ENTITIES : below(ENTITIES);
}

static void calls_in_remove(const weft_world *own, weft_entity entity, void *context) {
    (void)own, (void)entity, (void)context;
    make_random_calls();
}

/* Arguments. Every type has the layout of Owned, and owns. */

#define OWNING_TYPE(text, ...)                                                           \
    {                                                                                    \
        .name = text, .size = sizeof(Owned), .align = _Alignof(Owned), .fields = FIELDS, \
        .destroy = calls_in_destroy, .copy = calls_in_copy, __VA_ARGS__                  \
    }

static const weft_field FIELDS[] = {
    WEFT_FIELD(Owned, identity, WEFT_KIND_U32), WEFT_FIELD(Owned, payload, WEFT_KIND_I32), {0}};

static const weft_type types[TYPES] = {
    OWNING_TYPE("A", .split = false),
    OWNING_TYPE("B", .split = true),
    OWNING_TYPE("C", .init = calls_in_init),
    OWNING_TYPE("D", .init = calls_in_init, .split = true),
    OWNING_TYPE("E", .init = calls_in_init, .lazy = true),
    OWNING_TYPE("F", .init = calls_in_init, .lazy = true),
    OWNING_TYPE("G", .split = false),
};

static const weft_type *any_type(void) {
    return &types[below(TYPES)];
}

static weft_value any_value(Owned *room) {
    if (!below(4)) return (weft_value){any_type(), NULL};
    *room = owned_new(1);
    return (weft_value){any_type(), room};
}

static weft_term any_term(void) {
    static const weft_access accesses[] = {WEFT_ACCESS_READ,           WEFT_ACCESS_WRITE,
                                           WEFT_ACCESS_CHANGED,        WEFT_ACCESS_WITHOUT,
                                           WEFT_ACCESS_WRITE_OPTIONAL, WEFT_ACCESS_READ_RESOURCE};
    const weft_access access = accesses[below(sizeof accesses / sizeof *accesses)];
    return (weft_term){.type = any_type(), .access = access};
}

static weft_entity any_entity(void) {
    return state.entities[below(ENTITIES)];
}

static void keep(weft_entity entity) {
    if (entity) state.entities[below(ENTITIES)] = entity;
}

static weft_commands *any_buffer(void) {
    weft_commands *standalone = state.buffers[below(SLOTS)];
    return standalone && below(2) ? standalone : commands;
}

/*
 * Calls. A handle is forgotten before it is destroyed, since that may be refused without an error.
 */

#define REPLACE(type, slots, destroy, create) \
    do {                                      \
        type **slot = &(slots)[below(SLOTS)]; \
        type *old = *slot;                    \
        *slot = NULL;                         \
        destroy(old);                         \
        type *made = create;                  \
        if (made) *slot = made;               \
    } while (0)

static void replace_object(void) {
    const weft_term term = any_term();
    const weft_tracker_desc tracker = {.type = term.type,
                                       .on_change = below(2) ? calls_in_change : NULL};
    const weft_hook_desc hook = {
        .name = "hook", .terms = {term}, .on_add = calls_in_view, .on_remove = calls_in_view};
    switch (below(7)) {
    case 0:
        REPLACE(weft_query, state.queries, weft_query_destroy, QUERY(term));
        break;
    case 1:
        REPLACE(weft_group, state.groups, weft_group_destroy, weft_group_create(world, NULL));
        break;
    case 2:
        REPLACE(weft_tracker, state.trackers, weft_tracker_destroy,
                weft_tracker_create(world, &tracker));
        break;
    case 3:
        REPLACE(weft_hook, state.hooks, weft_hook_destroy, weft_hook_create(world, &hook));
        break;
    case 4:
        REPLACE(weft_commands, state.buffers, weft_commands_destroy, weft_commands_create(world));
        break;
    case 5:
        REPLACE(weft_builder, state.builders, weft_builder_destroy, weft_builder_create(world));
        break;
    default:
        REPLACE(weft_schedule, state.schedules, weft_schedule_destroy,
                weft_schedule_create(world, NULL));
    }
}

static void give_values(void) {
    Owned rooms[2];
    weft_value values[2];
    for (size_t i = 0; i < 2; i++)
        values[i] = any_value(&rooms[i]);
    const weft_array arrays[2] = {{values[0].type, values[0].data},
                                  {values[1].type, values[1].data}};
    const weft_lot lot = {1, arrays, 2};
    const weft_entity entity = any_entity();
    weft_commands *buffer = any_buffer();
    const unsigned call = below(11);
    if (call < 2) keep(weft_spawn(world, values, 2));
    if (call == 2) keep(weft_defer_spawn(buffer, values, 2));
    if (call == 3) weft_spawn_many(world, NULL, &lot, 1);
    if (call == 4) weft_defer_spawn_many(buffer, NULL, &lot, 1);
    if (call == 5) weft_set_many(world, entity, values, 2);
    if (call == 6) weft_defer_set_many(buffer, entity, values, 2);
    for (const weft_value *value = values; call > 6 && value < values + 2; value++) {
        weft_builder *builder = state.builders[below(SLOTS)];
        if (call == 7)
            weft_defer_set(any_buffer(), entity, value->type, value->data);
        else if (call == 8)
            weft_resource_set(world, value->type, value->data);
        else if (call == 9 && builder)
            weft_builder_set(builder, value->type, value->data);
        else
            weft_set(world, entity, value->type, value->data);
    }
}

static void change_entity(void) {
    const weft_entity entity = any_entity();
    switch (below(7)) {
    case 0:
        weft_despawn(world, entity);
        break;
    case 1:
        weft_defer_despawn(any_buffer(), entity);
        break;
    case 2:
        weft_add(world, entity, any_type());
        break;
    case 3:
        weft_remove(world, entity, any_type());
        break;
    case 4:
        weft_defer_remove(commands, entity, any_type());
        break;
    case 5:
        weft_despawn_many(world, state.entities, 3);
        break;
    default:
        keep(weft_clone(world, entity));
    }
}

static void use_builder(void) {
    weft_builder *builder = state.builders[below(SLOTS)];
    switch (builder ? below(5) : 5) {
    case 0:
        keep(weft_builder_spawn(builder));
        break;
    case 1:
        keep(weft_builder_defer_spawn(builder, any_buffer()));
        break;
    case 2:
        weft_builder_spawn_copies(builder, NULL, 2);
        break;
    case 3:
        weft_builder_defer_spawn_copies(builder, any_buffer(), NULL, 2);
        break;
    case 4:
        weft_builder_remove(builder, any_type());
        break;
    default:
        break;
    }
}

static void loop(void) {
    weft_query *query = state.queries[below(SLOTS)];
    weft_group *group = state.groups[below(SLOTS)];
    switch (query ? below(5) : 5) {
    case 0:
        weft_query_each(query, calls_in_view, NULL);
        break;
    case 1:
        weft_query_each_on(query, NULL, 2, calls_in_view, NULL);
        break;
    case 2:
        weft_query_each_pair(query, NULL, (weft_pairing){.self = true}, calls_in_view, NULL);
        break;
    case 3:
        WEFT_FOR(view, query, .grain = 2) {
            make_random_calls();
        }
        break;
    case 4:
        if (group) weft_group_fill(group, query);
        break;
    default:
        break;
    }
}

static void use_schedule(void) {
    static const char *const names[SLOTS] = {"a", "b", "c"};
    weft_schedule *used = state.schedules[below(SLOTS)];
    weft_system_desc desc = {
        .name = names[below(SLOTS)], .init = calls_in_view, .dispose = calls_in_view};
    desc.terms[0] = any_term();
    desc.exclusive = below(2);
    *(desc.exclusive ? &desc.run : &desc.each) = calls_in_view;
    desc.queries[0] = state.queries[below(SLOTS)];
    switch (used ? below(6) : 0) {
    case 0:
        weft_system_run(world, NULL, &desc, 1, NULL);
        break;
    case 1:
        desc.step = 0.5F;
        weft_system_add(used, &desc);
        break;
    case 2:
        weft_system_add(used, &desc);
        break;
    case 3:
        weft_system_remove(used, desc.name);
        break;
    default:
        weft_schedule_run(used, 1, NULL);
    }
}

static void use_world(void) {
    weft_tracker *tracker = state.trackers[below(SLOTS)];
    const weft_change *changes;
    size_t count;
    switch (below(12)) {
    case 0:
        weft_flush(world);
        break;
    case 1:
        weft_commands_flush(any_buffer());
        break;
    case 2:
        weft_commands_clear(any_buffer());
        break;
    case 3:
        weft_world_trim(world);
        break;
    case 4:
        if (!below(4)) weft_world_clear(world, below(16));
        break;
    case 5:
        weft_resource_get(world, any_type());
        break;
    case 6:
        weft_resource_take(world, any_type(), NULL);
        break;
    case 7:
        weft_resource_provide(world, any_type(), &state.provided);
        break;
    case 8:
        state.corrupt |= weft_world_validate(world) == WEFT_ERR_CORRUPT;
        break;
    case 9:
        heap_fail_once(&heap, below(6));
        break;
    default:
        if (tracker) weft_tracker_poll(tracker, &changes, &count);
    }
}

static void act(void) {
    static void (*const kinds[])(void) = {replace_object, replace_object, give_values, give_values,
                                          give_values,    change_entity,  use_builder, loop,
                                          use_schedule,   use_world,      use_world};
    kinds[below(sizeof kinds / sizeof *kinds)]();
}

static void run_program(uint64_t seed) {
    memset(&state, 0, sizeof state);
    state.seed = seed;
    weft_world_desc desc = {
        .allocator = heap_allocator(&heap), .on_error = calls_in_error, .checked = seed & 1};
    if (seed & 2)
        desc.id_provider = (weft_id_provider){.create = calls_in_create, .remove = calls_in_remove};
    world = weft_world_create(&desc);
    commands = weft_world_commands(world);
    for (unsigned step = 0; step < STEPS; step++) {
        state.calls_left = CALLS_PER_STEP;
        act();
        state.calls_left = 0;
        cr_assert(!state.corrupt && weft_world_validate(world) == WEFT_OK, "seed %u: %s",
                  (unsigned)seed, weft_last_error(world));
    }
    state.calls_left = CALLS_AT_THE_END;
    weft_world_destroy(world);
    heap_recover(&heap);
    cr_assert(!heap.misuses && !heap.bytes, "seed %u: memory is lost", (unsigned)seed);
    cr_assert_eq(owned_check_and_reset(), 0, "seed %u: a value was not destroyed once",
                 (unsigned)seed);
}

Test(random_calls, random_calls_from_every_callback_leave_the_world_valid) {
    for (uint64_t seed = 0; seed < PROGRAMS; seed++)
        run_program(seed);
}
