/* A timer that counts up each frame, with one array for each field. */
#include <stdio.h>
#include <weft/json.h>
#include <weft/weft.h>

typedef struct {
    float time;
    uint32_t frames;
} Timer;
WEFT_COMPONENT(Timer,
               .fields = WEFT_FIELDS(WEFT_FIELD(Timer, time, WEFT_KIND_F32),
                                     WEFT_FIELD(Timer, frames, WEFT_KIND_U32)),
               .split = true);

static void count_up(weft_view *view) {
    float *time = WEFT_COLUMN_FIELD_MUT(view, Timer, time);
    uint32_t *frames = WEFT_COLUMN_FIELD_MUT(view, Timer, frames);
    for (size_t i = 0; i < view->count; i++) {
        time[i] += view->dt;
        frames[i]++;
    }
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, NULL);
    weft_system_add(update, &(weft_system_desc){
                                .name = "timer", .each = count_up, .terms = {WEFT_WRITE(Timer)}});
    const weft_entity timer = WEFT_SPAWN(world, WEFT_DEFAULT(Timer));

    weft_status status = WEFT_OK;
    for (int frame = 0; frame < 6 && status == WEFT_OK; frame++)
        status = weft_schedule_run(update, 0.25F, NULL);
    printf("time %g\n", *WEFT_GET_FIELD(world, timer, Timer, time));

    char text[64];
    WEFT_JSON_SET(world, timer, Timer, "{\"time\": 0.5}"); /* `frames` keeps its value. */
    WEFT_JSON_GET(world, timer, Timer, text, sizeof text);
    puts(text);

    weft_world_destroy(world);
    return status != WEFT_OK;
}
