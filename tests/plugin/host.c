/* host FOLDER: the rules of docs/systems.md, with the plugins in FOLDER and a real dlclose. */
#include "loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

WEFT_TAG(Tired);

static const char *folder;
static bool fenced;
static plugin_host host;
static loaded_plugin current;
static bool expects_error;

static void on_error(weft_status status, const char *message, void *context) {
    (void)status;
    (void)context;
    if (!expects_error) fprintf(stderr, "%s\n", message);
    CHECK(expects_error);
}

static void attach(const char *name) {
    current = load_plugin(folder, name);
    CHECK(current.api->attach(&host) == WEFT_OK);
}

static void detach(void) {
    current.api->detach(&host);
    unload_plugin(&current, fenced);
}

static void reload(void) {
    unload_plugin(&current, fenced);
    attach("second");
}

static void run_frame(void) {
    CHECK(weft_schedule_run(host.schedule, 1, NULL) == WEFT_OK);
    CHECK(weft_world_validate(host.world) == WEFT_OK);
}

static const weft_type *type_named(const char *name) {
    return weft_type_find(host.world, name);
}

static int32_t mana_of(weft_entity entity) {
    return *(const int32_t *)weft_get(host.world, entity, type_named("Mana"));
}

static int32_t power_of(weft_entity entity) {
    return **(int32_t *const *)weft_get(host.world, entity, type_named("Spell"));
}

static size_t count_changes(void) {
    const weft_change *changes;
    size_t count;
    CHECK(weft_tracker_poll(host.tracker, &changes, &count) == WEFT_OK);
    return count;
}

static void count_events(weft_view *view) {
    size_t count;
    weft_events(view, view->args, &count);
    *(size_t *)view->context += count;
}

static void keeps_its_data_and_takes_the_new_callbacks(void) {
    const uint64_t hash = weft_type_hash(host.world, type_named("Spell"));
    reload();
    CHECK(weft_type_hash(host.world, type_named("Spell")) == hash);
    CHECK(host.calls[SECOND] == WIZARDS);
    CHECK(weft_type_hash(host.world, type_named("Staff")));
    CHECK(host.calls[SECOND] == 2 * WIZARDS);
    run_frame();
    for (weft_entity wizard = 1; wizard <= WIZARDS; wizard++)
        CHECK(mana_of(wizard) == FIRST + SECOND && power_of(wizard) == FIRST);
    CHECK(*(const int32_t *)weft_resource_get(host.world, type_named("Mana<total>")) ==
          (FIRST + SECOND) * WIZARDS);
    CHECK(weft_set(host.world, 1, type_named("Spell"), NULL) == WEFT_OK && power_of(1) == SECOND);
}

static void keeps_a_system_disabled(void) {
    CHECK(weft_system_enable(host.schedule, "charge", false) == WEFT_OK);
    const uint64_t hash = weft_world_hash(host.world);
    reload();
    run_frame();
    CHECK(weft_world_hash(host.world) == hash);
}

static void refuses_a_changed_layout(void) {
    const uint64_t hash = weft_world_hash(host.world);
    detach();
    const char *const changed[] = {"wider", "retyped"};
    for (size_t i = 0; i < 2; i++) {
        const loaded_plugin refused = load_plugin(folder, changed[i]);
        expects_error = true;
        CHECK(refused.api->attach(&host) == WEFT_ERR_INVALID);
        expects_error = false;
        unload_plugin(&refused, fenced);
        CHECK(strstr(weft_last_error(host.world), "\"Mana\""));
    }
    attach("second");
    CHECK(weft_resource_set(host.world, type_named("Mana<total>"), &(int32_t){WIZARDS}) == WEFT_OK);
    CHECK(weft_world_hash(host.world) == hash);
}

static void write_profiles(void) {
    for (int format = WEFT_PROFILE_TABLE; format <= WEFT_PROFILE_HTML; format++)
        CHECK(weft_profile_write(host.schedule, (weft_profile_format)format, "/dev/null") ==
              WEFT_OK);
}

static void runs_without_it_while_no_callback_is_needed(void) {
    const uint64_t hash = weft_type_hash(host.world, type_named("Mana"));
    detach();
    write_profiles();
    CHECK(WEFT_ADD(host.world, 1, Tired) == WEFT_OK);
    CHECK(WEFT_DEFER_ADD(weft_world_commands(host.world), 2, Tired) == WEFT_OK);
    run_frame();
    write_profiles();
    CHECK(weft_world_trim(host.world) == WEFT_OK);
    CHECK(weft_type_hash(host.world, type_named("Mana")) == hash);
    CHECK(weft_query_count(host.query) == WIZARDS);
    CHECK(strcmp(weft_query_terms(host.query)[1].children[0].type->name, "Wizard") == 0);
    CHECK(strcmp(weft_type_meta(host.world, type_named("Mana"))->tags[0], "arcane") == 0);
    weft_field field;
    CHECK(weft_field_find(type_named("Staff"), "rune", &field));
    CHECK(strcmp(field.type->name, "Rune") == 0);
    attach("second");
}

static void destroy_power(void *value, void *context) {
    (void)context;
    host.calls[HOST]++;
    host.spells -= *(int32_t **)value != NULL;
    free(*(int32_t **)value);
}

static bool copy_power(void *to, const void *from, void *context) {
    (void)context;
    int32_t *power = malloc(sizeof *power);
    if (!power) return false;
    *power = **(int32_t *const *)from;
    *(int32_t **)to = power;
    host.spells++;
    return true;
}

static uint64_t hash_power(const void *value, void *context) {
    (void)context;
    return (uint64_t)(*(int32_t *const *)value)[0];
}

static void register_stand_ins(void) {
    weft_type spell = *type_named("Spell");
    spell.destroy = destroy_power;
    spell.copy = copy_power;
    spell.hash = hash_power;
    spell.init = NULL;
    spell.context = NULL;
    CHECK(weft_type_register(host.world, &spell) == WEFT_OK);

    weft_type staff = *type_named("Staff");
    weft_field fields[2] = {staff.fields[0], {0}};
    weft_type rune = *staff.fields[0].type;
    rune.hash = NULL;
    rune.plain_bytes = true;
    fields[0].type = &rune;
    staff.fields = fields;
    CHECK(weft_type_register(host.world, &staff) == WEFT_OK);
}

/* The world ends with no plugin there. */
static void does_anything_with_stand_ins(void) {
    weft_snapshot *snapshot = weft_snapshot_create(host.world);
    detach();
    register_stand_ins();
    const uint64_t hash = weft_world_hash(host.world);
    weft_snapshot *later = weft_snapshot_create(host.world);
    CHECK(weft_despawn(host.world, 1) == WEFT_OK && host.calls[HOST] == 1);
    run_frame();
    CHECK(count_changes() == 1 && weft_world_hash(host.world) != hash);
    CHECK(weft_snapshot_restore(host.world, snapshot) == WEFT_OK);
    CHECK(weft_world_hash(host.world) == hash);
    CHECK(weft_snapshot_update(later, host.world) == WEFT_OK);
    weft_snapshot_destroy(later);
    weft_snapshot_destroy(snapshot);
    current.handle = NULL;
}

static void rebinds_snapshots(void) {
    enum { RESTORED, UPDATED, COMPARED, UNTOUCHED, COUNT };
    weft_snapshot *snapshots[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        snapshots[i] = weft_snapshot_create(host.world);
    const uint64_t hash = weft_world_hash(host.world);
    reload();
    run_frame();
    CHECK(weft_despawn(host.world, 1) == WEFT_OK);
    CHECK(weft_snapshot_update(snapshots[UPDATED], host.world) == WEFT_OK);
    weft_difference difference;
    CHECK(weft_snapshot_diff(snapshots[COMPARED], snapshots[RESTORED], &difference) == WEFT_OK);
    CHECK(difference.kind == WEFT_DIFFERENCE_NONE);
    CHECK(weft_snapshot_restore(host.world, snapshots[RESTORED]) == WEFT_OK);
    CHECK(weft_world_hash(host.world) == hash);
    for (size_t i = 0; i < COUNT; i++)
        weft_snapshot_destroy(snapshots[i]);
}

static void restores_an_older_snapshot(void) {
    weft_snapshot *snapshot = weft_snapshot_create(host.world);
    const uint64_t hash = weft_world_hash(host.world);
    reload();
    CHECK(weft_world_clear(host.world, WEFT_CLEAR_ENTITIES) == WEFT_OK);
    CHECK(weft_snapshot_restore(host.world, snapshot) == WEFT_OK);
    CHECK(weft_world_hash(host.world) == hash);
    weft_snapshot_destroy(snapshot);
}

/* That world meets the types through the snapshot. */
static void restores_an_older_snapshot_into_another_world(void) {
    weft_snapshot *snapshot = weft_snapshot_create(host.world);
    const uint64_t hash = weft_world_hash(host.world);
    reload();
    weft_world *other = weft_world_create(&(weft_world_desc){.on_error = on_error});
    CHECK(weft_snapshot_restore(other, snapshot) == WEFT_OK);
    CHECK(weft_world_hash(other) == hash);
    weft_world_destroy(other);
    weft_snapshot_destroy(snapshot);
}

static void rebinds_commands_events_trackers_and_builders(void) {
    size_t events = 0;
    const weft_type *spell = type_named("Spell");
    const weft_system_desc reader = {.name = "listen",
                                     .run = count_events,
                                     .terms = {{.type = spell, .access = WEFT_ACCESS_READ_EVENTS}},
                                     .context = &events};
    CHECK(weft_system_add(host.schedule, &reader) == WEFT_OK);
    current.api->queue(&host);
    reload();
    CHECK(weft_commands_flush(host.buffer) == WEFT_OK);
    CHECK(weft_schedule_run(host.schedule, 1, (void *)spell) == WEFT_OK && events == 1);
    CHECK(weft_builder_spawn_copies(host.prefab, NULL, 1) == WEFT_OK);
    CHECK(weft_despawn(host.world, 2) == WEFT_OK);
    CHECK(weft_entity_count(host.world) == WIZARDS + 1 && count_changes() == 3);
}

static void play(void (*scene)(void), weft_pool *pool, bool checked) {
    host = (plugin_host){0};
    host.world = weft_world_create(&(weft_world_desc){.on_error = on_error, .checked = checked});
    host.schedule = weft_schedule_create(host.world, &(weft_schedule_desc){.pool = pool});
    CHECK(weft_profile_start(host.schedule, NULL) == WEFT_OK);
    attach("first");
    current.api->populate(&host);
    run_frame();
    CHECK(count_changes() == WIZARDS && host.calls[FIRST] > 0);
    scene();
    CHECK(weft_world_validate(host.world) == WEFT_OK);
    weft_world_destroy(host.world);
    CHECK(host.spells == 0);
    if (current.handle) unload_plugin(&current, fenced);
}

#define SCENE(function) \
    { #function, function }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        SCENE(keeps_its_data_and_takes_the_new_callbacks),
        SCENE(keeps_a_system_disabled),
        SCENE(refuses_a_changed_layout),
        SCENE(runs_without_it_while_no_callback_is_needed),
        SCENE(does_anything_with_stand_ins),
        SCENE(rebinds_snapshots),
        SCENE(restores_an_older_snapshot),
        SCENE(rebinds_commands_events_trackers_and_builders),
        SCENE(restores_an_older_snapshot_into_another_world),
    };
    CHECK(argc == 2 && weft_version() == WEFT_VERSION);
    folder = argv[1];
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        fprintf(stderr, "%s\n", scenes[i].name);
        fenced = true;
        play(scenes[i].run, pool, false);
        play(scenes[i].run, pool, true);
        fenced = false;
        play(scenes[i].run, pool, false);
    }
    weft_pool_destroy(pool);
    return EXIT_SUCCESS;
}
