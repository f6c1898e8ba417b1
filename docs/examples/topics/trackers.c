/* A tracker reports how values differ from its last poll, and a watcher acts on one field. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Health;
typedef struct Ship {
    int32_t fuel, cargo;
} Ship;
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_FIELD(Ship, fuel, WEFT_KIND_I32),
                                           WEFT_FIELD(Ship, cargo, WEFT_KIND_I32)));
WEFT_TAGS(Stranded, Replication);

static void print_changes(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    weft_tracker_poll(tracker, &changes, &count);
    for (size_t i = 0; i < count; i++) {
        const Health *before = changes[i].before, *after = changes[i].after;
        if (changes[i].kind == WEFT_CHANGE_ADDED) printf("added %d\n", *after);
        if (changes[i].kind == WEFT_CHANGE_CHANGED) printf("changed %d to %d\n", *before, *after);
        if (changes[i].kind == WEFT_CHANGE_REMOVED) printf("removed %d\n", *before);
    }
}

static void track_health(weft_world *world) {
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    const weft_entity orc = WEFT_SPAWN(world, WEFT_VALUE(Health, 30));
    print_changes(tracker); /* added 30 */
    WEFT_SET(world, orc, Health, 20);
    WEFT_SET(world, orc, Health, 10);
    print_changes(tracker); /* changed 30 to 10 */
    weft_despawn(world, orc);
    print_changes(tracker); /* removed 10 */
    weft_tracker_destroy(tracker);
}

static void check_fuel(weft_world *world, const weft_change *change, void *context) {
    (void)context;
    const Ship *after = change->after;
    if (change->kind == WEFT_CHANGE_CHANGED && after->fuel == 0)
        WEFT_DEFER_ADD(weft_world_commands(world), change->entity, Stranded);
}

static void watch_fuel(weft_world *world) {
    const weft_tracker_desc gauge = {
        .type = WEFT_TYPE(Ship), .fields = {"fuel"}, .on_change = check_fuel};
    weft_tracker_create(world, &gauge);
}

static void replicate(weft_view *view) {
    print_changes(view->context);
}

static void add_replication(weft_world *world, weft_schedule *update) {
    const weft_tracker_desc guarded = {.type = WEFT_TYPE(Health), .guard = WEFT_TYPE(Replication)};
    const weft_system_desc replicate_system = {
        .name = "replicate",
        .run = replicate,
        .context = weft_tracker_create(world, &guarded),
        .terms = {WEFT_READ_OTHERS(Health), WEFT_WRITE_RESOURCE(Replication)}};
    weft_system_add(update, &replicate_system);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    track_health(world);

    watch_fuel(world);
    const weft_entity ship = WEFT_SPAWN(world, WEFT_VALUE(Ship, .fuel = 1));
    weft_flush(world);
    WEFT_GET_MUT(world, ship, Ship)->fuel--;
    weft_flush(world);
    printf("the ship is %s\n", WEFT_HAS(world, ship, Stranded) ? "stranded" : "under way");

    weft_schedule *update = weft_schedule_create(world, NULL);
    add_replication(world, update);
    WEFT_SET(world, ship, Health, 500);
    weft_schedule_run(update, 1.0F / 60, NULL);
    weft_world_destroy(world);
    return 0;
}
