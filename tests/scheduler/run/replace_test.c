/* Replacing a system, a hook or a watcher in place, as a plugin's reload does. */
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

#define TRY_REPLACE(...) weft_system_replace(schedule, &(weft_system_desc){__VA_ARGS__})
#define REPLACE(...) ASSERT_OK(TRY_REPLACE(__VA_ARGS__))

static int32_t digits[] = {0, 1, 2, 3, 4};
static int64_t call_order;
static _Atomic size_t rows_seen;

static void append_digit(weft_view *view) {
    call_order = 10 * call_order + *(const int32_t *)view->context;
}

static void count_rows(weft_view *view) {
    rows_seen += view->count;
}

#define DIGIT(number) \
    .run = append_digit, .context = &digits[number], .terms = {WEFT_WRITE_RESOURCE(Score)}

FRAME_TEST(replace, a_system_keeps_its_place_and_calls_no_init_or_dispose) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "a", DIGIT(1), .dispose = append_digit);
    SYSTEM(.name = "b", DIGIT(2));
    ASSERT_OK(run_frame());
    REPLACE(.name = "a", DIGIT(3), .init = append_digit);
    ASSERT_OK(run_frame());
    ASSERT_EQ(call_order, 1232);
    REPLACE(.name = "a", DIGIT(4), .after = {"b"});
    ASSERT_OK(run_frame());
    ASSERT_EQ(call_order, 123224);
}

FRAME_TEST(replace, it_stays_disabled_and_its_info_stays_current) {
    SYSTEM(.name = "a", DIGIT(1));
    const weft_system_info *info = weft_system_find(schedule, "a");
    const char *name = info->name;
    ASSERT_OK(weft_system_enable(schedule, "a", false));
    REPLACE(.name = "a", DIGIT(2));
    ASSERT_OK(run_frame());
    ASSERT_EQ(call_order, 0);
    cr_assert_eq(weft_system_find(schedule, "a"), info);
    cr_assert(!info->enabled && info->context == &digits[2]);
    ASSERT_TEXT(name, "a");
}

FRAME_TEST(replace, its_timer_goes_on) {
    SYSTEM(.name = "a", DIGIT(1), .step = 4);
    const weft_clock *clock = weft_system_find(schedule, "a")->clock;
    ASSERT_OK(weft_schedule_run(schedule, 7, NULL));
    REPLACE(.name = "a", DIGIT(2), .step = 4);
    ASSERT_OK(weft_schedule_run(schedule, 1, NULL));
    ASSERT_EQ(call_order, 12);
    REPLACE(.name = "a", DIGIT(3), .step = 1);
    ASSERT_OK(weft_schedule_run(schedule, 2, NULL));
    ASSERT_EQ(call_order, 1233);
    ASSERT_EQ(clock->tick, 4);
    cr_assert_eq(clock->elapsed, 10);
}

static void append_events(weft_view *view) {
    size_t count;
    const Owned *events = WEFT_EVENTS(view, Owned, &count);
    for (size_t i = 0; i < count; i++)
        call_order = 10 * call_order + events[i].payload;
}

static Owned send_owned(int32_t payload) {
    const Owned value = owned_new(payload);
    ASSERT_OK(WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Owned, &value));
    return value;
}

FRAME_TEST(replace, its_events_wait_for_it) {
    SYSTEM(.name = "a", .run = append_events, .terms = {WEFT_READ_EVENTS(Owned)});
    send_owned(1);
    ASSERT_OK(run_frame());
    send_owned(2);
    REPLACE(.name = "a", .run = append_events, .terms = {WEFT_READ_EVENTS(Owned)});
    send_owned(3);
    ASSERT_OK(run_frame());
    ASSERT_EQ(call_order, 123);
    const Owned unread = send_owned(4);
    REPLACE(.name = "a", .run = idle);
    ASSERT_EQ(times_destroyed(unread), 1);
}

FRAME_TEST(replace, its_filter_sees_all_again_only_if_it_matches_other_rows) {
    spawn_crowd(10);
    spawn_health(1);
    SYSTEM(.name = "a", .each = count_rows, .terms = {WEFT_CHANGED(Health), WEFT_WITH(Position)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(rows_seen, 10);
    REPLACE(.name = "a", .each = count_rows,
            .terms = {WEFT_CHANGED(Health), WEFT_SEND_EVENTS(Score), WEFT_WITH(Position)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(rows_seen, 10);
    REPLACE(.name = "a", .each = count_rows, .terms = {WEFT_CHANGED(Health)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(rows_seen, 21);
}

static void replace_self(weft_view *view) {
    (void)view;
    TRY_REPLACE(.name = "b", .run = idle);
}

FIXTURE_TEST(replace, a_refusal_leaves_the_system_as_it_was, .threads = 1) {
    SYSTEM(.name = "a", DIGIT(1));
    ASSERT_FAILS(TRY_REPLACE(.name = "typo", DIGIT(2)), WEFT_ERR_INVALID, "\"typo\"");
    ASSERT_FAILS(TRY_REPLACE(.name = "a"), WEFT_ERR_INVALID, "no callback");
    ASSERT_FAILS(weft_system_replace(schedule, NULL), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(TRY_SYSTEM(.name = "b", .run = idle, .init = replace_self), WEFT_ERR_BUSY,
                 ".init");
    SYSTEM(.name = "b", .run = replace_self, .exclusive = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "running");
    ASSERT_EQ(call_order, 1);
}

#define HOOK(number)                                 \
    (&(weft_hook_desc){.name = "hook",               \
                       .terms = {WEFT_READ(Health)}, \
                       .on_add = append_digit,       \
                       .context = &digits[number]})

WORLD_TEST(replace, a_hook_keeps_its_place_in_the_order) {
    weft_hook *hook = weft_hook_create(world, HOOK(1));
    weft_hook_create(world, HOOK(2));
    ASSERT_OK(weft_hook_replace(hook, HOOK(3)));
    ASSERT_FAILS(weft_hook_replace(hook, &(weft_hook_desc){.name = "hook"}), WEFT_ERR_INVALID,
                 "hook");
    ASSERT_FAILS(weft_hook_replace(hook, NULL), WEFT_ERR_INVALID, "weft_hook_replace");
    spawn_health(1);
    ASSERT_EQ(call_order, 32);
}

static void append_change(weft_world *changed, const weft_change *change, void *context) {
    (void)changed;
    call_order = 100 * call_order + 10 * (int64_t) * (const int32_t *)context + change->kind;
}

#define WATCHER(T, number) \
    (&(weft_tracker_desc){ \
        .type = WEFT_TYPE(T), .on_change = append_change, .context = &digits[number]})

WORLD_TEST(replace, a_watcher_keeps_its_copies) {
    const weft_entity entity = spawn_health(1);
    weft_tracker *watcher = weft_tracker_create(world, WATCHER(Health, 3));
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(WEFT_SET(world, entity, Health, 2));
    ASSERT_OK(weft_tracker_replace(watcher, WATCHER(Health, 4)));
    ASSERT_FAILS(weft_tracker_replace(watcher, WATCHER(Score, 1)), WEFT_ERR_INVALID, ".type");
    ASSERT_FAILS(weft_tracker_replace(watcher, NULL), WEFT_ERR_INVALID, "weft_tracker_replace");
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(call_order, 100 * (30 + WEFT_CHANGE_ADDED) + 40 + WEFT_CHANGE_CHANGED);
}

/* A plugin is loaded, unloaded and loaded again. Its descriptors and state are freed with it. */

typedef struct plugin {
    char type_name[8], system_name[8];
    uint64_t key;
    weft_type type;
    int32_t step;
    int *destroyed;
} plugin;

static void count_destruction(void *value, void *context) {
    (void)value;
    ++*((const plugin *)context)->destroyed;
}

static void charge(weft_view *view) {
    const plugin *self = view->context;
    int32_t *mana = weft_column_mut(view, &self->type);
    for (size_t i = 0; i < view->count; i++)
        mana[i] += self->step;
}

/* The descriptor has a cache, as one from WEFT_COMPONENT does. */
static plugin *load(size_t size, int32_t step, int *destroyed) {
    plugin *self = malloc(sizeof *self);
    if (!self) abort();
    *self = (plugin){"Mana", "charge", .step = step};
    self->destroyed = destroyed;
    self->type = (weft_type){.name = self->type_name,
                             .size = size,
                             .cache = {&self->type, &self->key},
                             .destroy = count_destruction,
                             .context = self};
    return self;
}

static weft_status add_its_system(plugin *self) {
    return TRY_SYSTEM(.name = self->system_name, .each = charge, .context = self,
                      .terms = {{.type = &self->type, .access = WEFT_ACCESS_WRITE}});
}

static void attach(plugin *self) {
    ASSERT_OK(weft_type_register(world, &self->type));
    ASSERT_OK(add_its_system(self));
}

static void unload(plugin *self) {
    explicit_bzero(self, sizeof *self);
    free(self);
}

FRAME_TEST(plugin, takes_its_data_back_with_new_callbacks_but_not_with_a_new_layout) {
    int destroyed[3] = {0};
    plugin *old = load(sizeof(int32_t), 1, &destroyed[0]);
    attach(old);
    for (int i = 0; i < 300; i++)
        weft_spawn(world, &(weft_value){&old->type, NULL}, 1);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_system_remove(schedule, old->system_name));
    unload(old);

    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_OK(run_frame());

    plugin *changed = load(sizeof(int64_t), 100, &destroyed[1]);
    ASSERT_FAILS(weft_type_register(world, &changed->type), WEFT_ERR_INVALID, "Mana");
    ASSERT_FAILS(add_its_system(changed), WEFT_ERR_INVALID, "Mana");
    unload(changed);

    plugin *fresh = load(sizeof(int32_t), 10, &destroyed[2]);
    attach(fresh);
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= 300; entity++)
        ASSERT_EQ(*(const int32_t *)weft_get(world, entity, &fresh->type), 11);
    destroy_world();
    unload(fresh);
    cr_assert(destroyed[0] == 0 && destroyed[1] == 0 && destroyed[2] == 300);
}
