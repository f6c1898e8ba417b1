/* Which group gets which members in a load or a restore. */
#include "core/base/hash.h"
#include "core/features/groups/group.h"
#include "core/snapshot/image.h"
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

#define GROUP(...) weft_group_create(world, &(weft_group_desc){__VA_ARGS__})
#define UNNAMED() weft_group_create(world, NULL)

static memory_stream file;
static weft_snapshot *snapshot;

static weft_group *with_member(weft_group *group, weft_entity entity) {
    ASSERT_OK(weft_group_add(group, entity));
    return group;
}

static weft_entity only_member(const weft_group *group) {
    ASSERT_EQ(weft_group_count(group), 1);
    return weft_group_entities(group)[0];
}

static void switch_to_a_new_world(void) {
    ASSERT_OK(stream_save(&file, world));
    snapshot = weft_snapshot_create(world);
    weft_world_destroy(world);
    world = another_world();
    spawn_crowd(2);
}

static weft_status load_file(void) {
    return stream_load(&file, world);
}

static weft_status restore_snapshot(void) {
    return weft_snapshot_restore(world, snapshot);
}

static void run_body(void (*body)(weft_status (*bring)(void)), weft_status (*bring)(void)) {
    fixture_open((fixture_desc){0});
    spawn_crowd(4);
    body(bring);
    weft_snapshot_destroy(snapshot);
    stream_free(&file);
    fixture_close();
}

#define TRANSFER_TEST(name)                       \
    static void name(weft_status (*bring)(void)); \
    Test(saved_groups, name##_by_file) {          \
        run_body(name, load_file);                \
    }                                             \
    Test(saved_groups, name##_by_snapshot) {      \
        run_body(name, restore_snapshot);         \
    }                                             \
    static void name(weft_status (*bring)(void))

TRANSFER_TEST(names_match_in_any_order_and_come_back) {
    with_member(GROUP(.name = "selection"), 1);
    with_member(GROUP(.name = "enemies"), 2);
    with_member(GROUP(.name = "a squad that was formed in play", .guard = WEFT_TYPE(Health)), 3);
    GROUP(.name = "reserve");
    with_member(UNNAMED(), 4);
    switch_to_a_new_world();
    const weft_group *added = with_member(GROUP(.name = "added"), 1);
    const weft_group *unnamed = UNNAMED();
    const weft_group *enemies = GROUP(.name = "enemies");
    const weft_group *selection = GROUP(.name = "selection");
    ASSERT_OK(bring());
    ASSERT_EQ(only_member(selection), 1);
    ASSERT_EQ(only_member(enemies), 2);
    ASSERT_EQ(only_member(unnamed), 4);
    cr_assert(weft_group_find(world, "added") == added && weft_group_find(world, "reserve"));
    ASSERT_EQ(weft_group_count(added), 0);
    const weft_group *squad = weft_group_find(world, "a squad that was formed in play");
    ASSERT_EQ(only_member(squad), 3);
    ASSERT_OK(weft_despawn(world, 3));
    ASSERT_EQ(weft_group_count(squad), 0);
}

static void clear_squad(weft_view *view) {
    weft_group_clear(weft_group_find(view->context, "squad"));
}

TRANSFER_TEST(a_group_comes_back_with_its_guard) {
    with_member(GROUP(.name = "squad", .guard = WEFT_TYPE(Frozen)), 3);
    switch_to_a_new_world();
    ASSERT_FAILS(bring(), WEFT_ERR_INVALID, "\"squad\"", "\"Frozen\"", "register");
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Frozen)));
    ASSERT_OK(bring());
    weft_system_desc desc = {.name = "clear",
                             .run = clear_squad,
                             .context = world,
                             .terms = {WEFT_READ_RESOURCE(Frozen)}};
    ASSERT_FAILS(weft_system_run(world, NULL, &desc, 1, NULL), WEFT_ERR_ACCESS,
                 "WEFT_WRITE_RESOURCE(Frozen)");
    desc.terms[0] = (weft_term[]){WEFT_WRITE_RESOURCE(Frozen)}[0];
    ASSERT_OK(weft_system_run(world, NULL, &desc, 1, NULL));
    ASSERT_EQ(weft_group_count(weft_group_find(world, "squad")), 0);
}

WORLD_TEST(saved_groups, skipping_a_type_drops_the_groups_that_it_guards) {
    with_member(GROUP(.name = "squad", .guard = WEFT_TYPE(Frozen)), spawn_health(1));
    with_member(GROUP(.guard = WEFT_TYPE(Frozen)), spawn_health(2));
    with_member(GROUP(.name = "kept"), spawn_health(3));
    switch_to_a_new_world();
    ASSERT_OK(stream_load_with(&file, world, (weft_load_desc){.skip_unknown_types = true}));
    cr_assert_null(weft_group_find(world, "squad"));
    ASSERT_EQ(only_member(weft_group_find(world, "kept")), 3);
    weft_snapshot_destroy(snapshot);
    stream_free(&file);
}

static void start_up(weft_group *groups[2]) {
    groups[0] = UNNAMED();
    weft_group_destroy(UNNAMED());
    groups[1] = UNNAMED();
}

TRANSFER_TEST(the_same_start_up_needs_no_names) {
    weft_group *groups[2];
    start_up(groups);
    with_member(groups[0], 3);
    with_member(groups[1], 4);
    UNNAMED();
    switch_to_a_new_world();
    start_up(groups);
    ASSERT_OK(bring());
    ASSERT_EQ(only_member(groups[0]), 3);
    ASSERT_EQ(only_member(groups[1]), 4);
}

static void assert_refused(weft_status (*bring)(void)) {
    const uint64_t hash = weft_world_hash(world);
    ASSERT_FAILS(bring(), WEFT_ERR_INVALID, "group", ".name");
    ASSERT_EQ(weft_world_hash(world), hash);
}

TRANSFER_TEST(a_group_that_was_made_anew_is_refused) {
    UNNAMED();
    weft_group_destroy(UNNAMED());
    with_member(UNNAMED(), 3);
    with_member(GROUP(.name = "squad"), 3);
    switch_to_a_new_world();
    const weft_group *first = with_member(UNNAMED(), 1);
    UNNAMED();
    assert_refused(bring);
    ASSERT_EQ(only_member(first), 1);
    cr_assert_null(weft_group_find(world, "squad"));
}

TRANSFER_TEST(members_with_nowhere_to_go_are_refused) {
    with_member(UNNAMED(), 3);
    switch_to_a_new_world();
    assert_refused(bring);
    GROUP(.name = "other");
    GROUP(.guard = WEFT_TYPE(Frozen));
    assert_refused(bring);
    const weft_group *group = UNNAMED();
    ASSERT_OK(bring());
    ASSERT_EQ(only_member(group), 3);
}

TRANSFER_TEST(a_group_after_a_destroyed_one_is_refused) {
    weft_group_destroy(UNNAMED());
    with_member(UNNAMED(), 3);
    UNNAMED();
    switch_to_a_new_world();
    UNNAMED();
    UNNAMED();
    assert_refused(bring);
}

TRANSFER_TEST(naming_the_first_group_does_not_hand_its_members_to_the_second) {
    with_member(UNNAMED(), 3);
    UNNAMED();
    switch_to_a_new_world();
    GROUP(.name = "first");
    UNNAMED();
    assert_refused(bring);
}

TRANSFER_TEST(a_group_made_in_play_is_no_start_up_group) {
    world->run.has_begun = true;
    with_member(UNNAMED(), 3);
    switch_to_a_new_world();
    UNNAMED();
    assert_refused(bring);
}

TRANSFER_TEST(the_world_goes_back_to_its_earlier_groups) {
    world->run.has_begun = true;
    weft_group *unnamed = with_member(UNNAMED(), 4);
    with_member(GROUP(.name = "ended"), 1);
    with_member(GROUP(.name = "remade"), 2);
    ASSERT_OK(stream_save(&file, world));
    snapshot = weft_snapshot_create(world);
    weft_group_destroy(weft_group_find(world, "ended"));
    weft_group_destroy(weft_group_find(world, "remade"));
    const weft_group *later = with_member(GROUP(.name = "later"), 3);
    weft_group *held = with_member(GROUP(.name = "held"), 3);
    const weft_group *remade = with_member(GROUP(.name = "remade"), 3);
    ASSERT_OK(weft_group_clear(unnamed));
    ASSERT_OK(bring());
    ASSERT_EQ(only_member(weft_group_find(world, "ended")), 1);
    ASSERT_EQ(only_member(remade), 2);
    ASSERT_EQ(only_member(unnamed), 4);
    cr_assert(!weft_group_find(world, "later") && !weft_group_find(world, "held"));
    cr_assert_eq(GROUP(.name = "later"), later);
    ASSERT_EQ(weft_group_count(later), 0);
    ASSERT_EQ(only_member(with_member(held, 1)), 1);
    cr_assert_eq(weft_group_find(world, "held"), held);
}

static void destroy_squad(void *value, void *context) {
    (void)value, (void)context;
    weft_group_destroy(weft_group_find(world, "squad"));
}

typedef int Leader;
WEFT_COMPONENT(Leader, .destroy = destroy_squad, .transient = true);

TRANSFER_TEST(a_saved_group_outlasts_the_old_value_that_owned_its_name) {
    with_member(GROUP(.name = "squad"), 3);
    switch_to_a_new_world();
    with_member(GROUP(.name = "squad"), 1);
    spawn_crowd(5);
    WEFT_SPAWN(world, WEFT_VALUE(Leader, 0));
    ASSERT_OK(bring());
    ASSERT_EQ(only_member(weft_group_find(world, "squad")), 3);
}

WORLD_TEST(saved_groups, a_name_is_unique) {
    weft_group *first = GROUP(.name = "squad");
    ASSERT_REFUSED(GROUP(.name = "squad"), WEFT_ERR_INVALID, "\"squad\"", "weft_group_find");
    char name[WEFT_MAX_NAME + 2] = {0};
    memset(name, 'x', WEFT_MAX_NAME + 1);
    ASSERT_REFUSED(GROUP(.name = name), WEFT_ERR_LIMIT, "shorten");
    ASSERT_REFUSED(weft_group_find(world, NULL), WEFT_ERR_INVALID, "name");
    cr_assert(GROUP(.name = "") && GROUP(.name = "") && !weft_group_find(world, ""));
    weft_group_destroy(first);
    cr_assert(!weft_group_find(world, "squad") && GROUP(.name = "squad"));
}

static wf_saved_entry *entry_of(uint64_t key) {
    wf_saved_entry *entry = snapshot->image.saved_state.entries.items;
    while (entry->key != key)
        entry++;
    return entry;
}

WORLD_TEST(saved_groups, saved_state_with_no_origins_matches_named_groups_by_order) {
    spawn_crowd(4);
    weft_group_destroy(UNNAMED());
    with_member(UNNAMED(), 3);
    with_member(UNNAMED(), 4);
    switch_to_a_new_world();
    entry_of(wf_group_origins_key())->key++;
    const weft_group *first = GROUP(.name = "first");
    const weft_group *second = UNNAMED();
    ASSERT_OK(restore_snapshot());
    ASSERT_EQ(only_member(first), 3);
    ASSERT_EQ(only_member(second), 4);
    weft_snapshot_destroy(snapshot);
    stream_free(&file);
}

static void restore_or_refuse(void) {
    const weft_status status = restore_snapshot();
    if (status != WEFT_OK) ASSERT_REPORTED(status, "group");
    ASSERT_OK(weft_world_validate(world));
}

WORLD_TEST(saved_groups, any_damage_to_a_label_or_an_origin_leaves_the_world_valid) {
    spawn_crowd(4);
    with_member(UNNAMED(), 3);
    with_member(UNNAMED(), 4);
    with_member(GROUP(.name = "squad", .guard = WEFT_TYPE(Health)), 1);
    switch_to_a_new_world();
    UNNAMED();
    UNNAMED();
    const uint64_t named = wf_mix_text(wf_mix_text(0, "named group"), "squad");
    const uint64_t keys[] = {wf_group_origins_key(), wf_group_label_key(named),
                             wf_group_label_key(wf_mix(wf_mix_text(0, "group"), 0))};
    const uint64_t values[] = {0, 1, 9, WEFT_MAX_NAME, WEFT_MAX_NAME + 1, named, UINT64_MAX};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        for (wf_saved_entry *entry = entry_of(keys[k]), whole = *entry; whole.count--;) {
            uint64_t *word = &snapshot->image.saved_state.words.items[entry->first + whole.count];
            const uint64_t right = *word;
            for (size_t v = 0; v < sizeof values / sizeof *values; v++) {
                *word = values[v];
                restore_or_refuse();
            }
            *word = right;
            const size_t count = entry->count;
            entry->count = whole.count;
            restore_or_refuse();
            entry->count = count;
        }
    }
    weft_snapshot_destroy(snapshot);
    stream_free(&file);
}
