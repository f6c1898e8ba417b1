/* Draws the simulation's profile: each system's time, and what each thread did in one frame. */
#include "render.h"

enum { LEFT = 32, TOP = 32, SPAN = 300, LINE = 19, LANES_HEIGHT = 64 };

static Color system_color(size_t index) {
    static const Color colors[] = {0xB8E986FF, 0xF78FB3FF, 0x4DA3FFFF, 0xE0C3FCFF, 0x3DDC97FF,
                                   0xFFE66DFF, 0xFF6B6BFF, 0x48DBFBFF, 0xC8A27AFF, 0xFFA94DFF};
    return colors[index % (sizeof colors / sizeof *colors)];
}

/* Other tasks, such as flushes, hold a sync point's index instead of a system's. */
static bool is_of_system(const weft_task *task) {
    return task->kind == WEFT_TASK_SYSTEM || task->kind == WEFT_TASK_OPENING ||
           task->kind == WEFT_TASK_CLOSING;
}

/* On a fast display, some frames have no tick. */
static const weft_frame_profile *latest_with_tick(const weft_profile *profile) {
    for (size_t i = profile->frame_count; i-- > 0;)
        for (size_t k = 0; k < profile->frames[i].task_count; k++)
            if (is_of_system(&profile->frames[i].tasks[k])) return &profile->frames[i];
    return NULL;
}

static void draw_systems(Canvas *canvas, float top, const weft_profile *profile) {
    for (size_t i = 0; i < profile->system_count; i++) {
        const weft_system_profile *system = &profile->systems[i];
        const float y = top + LINE * (float)i;
        const float share = clamp((float)(system->time.mean_ms / profile->work_ms), 0, 1);
        draw_text(canvas, (Vec){LEFT, y}, 2, system_color(i), "%s", system->name);
        draw_box(canvas, (Vec){LEFT + 84, y + 2}, (Vec){2 + 140 * share, 10}, system_color(i));
        draw_text(canvas, (Vec){LEFT, y}, 2, WHITE, "%25.3f", system->time.mean_ms);
    }
}

static void draw_timeline(Canvas *canvas, float top, const weft_frame_profile *frame,
                          size_t workers) {
    const float lane = LANES_HEIGHT / (float)workers;
    const double per_ms = SPAN / frame->duration_ms;
    for (size_t i = 0; i < workers; i++)
        draw_box(canvas, (Vec){LEFT, top + lane * (float)i}, (Vec){SPAN, lane * 0.85F},
                 faded(WHITE, 0.08F));
    for (size_t i = 0; i < frame->task_count; i++) {
        const weft_task *task = &frame->tasks[i];
        const Vec corner = {LEFT + (float)((task->start_ms - frame->start_ms) * per_ms),
                            top + lane * (float)task->worker};
        const float width = (float)(task->duration_ms * per_ms);
        const Vec size = {width > 3 ? width - 1 : width, lane * 0.85F}; /* A gap, if it fits. */
        draw_box(canvas, corner, size, is_of_system(task) ? system_color(task->index) : GREY);
    }
}

void draw_overlay(weft_view *view) {
    Canvas *canvas = view->context;
    const weft_profile *profile = ((const Scene *)view->args)->profile;
    const weft_frame_profile *frame = profile ? latest_with_tick(profile) : NULL;
    if (!frame) return;

    size_t entities = 0;
    for (size_t i = 0; i < profile->archetype_count; i++)
        entities += profile->archetypes[i].rows;
    const float table = TOP + 54, timeline = table + LINE * (float)profile->system_count + 34;
    draw_box(canvas, (Vec){LEFT - 16, TOP - 16}, (Vec){SPAN + 32, timeline + LANES_HEIGHT - 4},
             0x070914F0);
    draw_text(canvas, (Vec){LEFT, TOP}, 2, WHITE, "%zu entities  %zu thread%s", entities,
              profile->worker_count, profile->worker_count > 1 ? "s" : "");
    draw_text(canvas, (Vec){LEFT, table - 22}, 2, GREY, "system%19s", "mean ms");
    draw_systems(canvas, table, profile);
    draw_text(canvas, (Vec){LEFT, timeline - 22}, 2, GREY, "latest frame%10.2f ms",
              frame->duration_ms);
    draw_timeline(canvas, timeline, frame, profile->worker_count);
}
