/* A timer that counts up each frame, as whole structs: with a default value, a watcher and JSON. */
#include <stdio.h>
#include <weft/json.h>
#include <weft/weft.h>

typedef struct {
    float time, rate;
} Timer;

static void start_at_full_rate(void *value, void *context) {
    (void)context;
    ((Timer *)value)->rate = 1;
}

WEFT_COMPONENT(Timer,
               .fields = WEFT_FIELDS(WEFT_FIELD(Timer, time, WEFT_KIND_F32),
                                     WEFT_FIELD(Timer, rate, WEFT_KIND_F32)),
               .init = start_at_full_rate);

static void count_up(weft_view *view) {
    Timer *timers = WEFT_COLUMN_MUT(view, Timer);
    for (size_t i = 0; i < view->count; i++)
        timers[i].time += timers[i].rate * view->dt;
}

static void show(weft_world *world, const weft_change *change, void *context) {
    (void)world, (void)context;
    const Timer *before = change->before, *after = change->after;
    if (change->kind == WEFT_CHANGE_CHANGED) printf("%g -> %g\n", before->time, after->time);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, NULL);
    weft_system_add(update, &(weft_system_desc){
                                .name = "timer", .each = count_up, .terms = {WEFT_WRITE(Timer)}});
    weft_tracker_create(
        world,
        &(weft_tracker_desc){.type = WEFT_TYPE(Timer), .fields = {"time"}, .on_change = show});
    const weft_entity timer = WEFT_SPAWN(world, WEFT_DEFAULT(Timer));

    weft_status status = WEFT_OK;
    for (int frame = 0; frame < 6 && status == WEFT_OK; frame++) {
        /* `time` keeps its value, so the watcher reports nothing. */
        if (frame == 3) WEFT_JSON_SET(world, timer, Timer, "{\"rate\": 0}");
        status = weft_schedule_run(update, 0.25F, NULL);
    }

    char text[64];
    WEFT_JSON_GET(world, timer, Timer, text, sizeof text);
    puts(text);

    weft_world_destroy(world);
    return status != WEFT_OK;
}
