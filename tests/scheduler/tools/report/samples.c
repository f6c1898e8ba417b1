#include "tests/scheduler/tools/report/samples.h"

#include <string.h>

static const weft_task first_tasks[] = {
    {WEFT_TASK_PLAN, "plan", 0, 0, 0, 1.0, 0.25, true},
    {WEFT_TASK_SYSTEM, "move", 0, 0, 1000, 1.25, 1.0, false},
    {WEFT_TASK_SYSTEM, "move", 0, 1, 24, 1.5, 1.500001, true},
    {WEFT_TASK_SYSTEM, "damage", 1, 0, 7, 3.25, 1.25, true},
    {WEFT_TASK_FLUSH, "flush", 1, 0, 0, 4.5, 0.25, true},
    {WEFT_TASK_FLUSH_JOB, "flush", 1, 1, 0, 4.75, 0.25, false},
};

/* Hours into the recording, and longer than 32 bits of nanoseconds. */
static const weft_task second_tasks[] = {{WEFT_TASK_SYSTEM, "save", 3, 0, 0, 36e6, 5000, true}};

static const weft_frame_profile frames[] = {
    {7, 1.0, 4.0, 4.5, 3.25, first_tasks, LENGTH(first_tasks), (const double[]){0.125}},
    {8, 36e6, 5000, 5000, 5000, second_tasks, LENGTH(second_tasks), (const double[]){0.75}},
};

static const weft_system_profile systems[] = {
    {"move", "basic", NULL, true, false, 0, {0.5, 2.5, 2.75, 1}, 1.5, 0.25, 1024, 2, 0, 0, NULL},
    {"damage",
     "basic",
     "writes Health of other entities",
     true,
     false,
     0,
     {1.25, 1.5, 1.75, 1},
     1.25,
     0.41,
     25e6,
     1,
     12,
     0.5,
     NULL},
    {"draw", "basic", NULL, true, false, 0, {0.5, 0.5, 0.5, 0.5}, 0.5, 0, 3, 1, 0, 0, NULL},
    {"save", "end", NULL, false, true, 1, {0.125, 5000, 5000, 2500}, 0.125, 0.3, 0, 0, 0, 0, NULL},
};

static const weft_sync_profile syncs[] = {
    {.reason = "start of the run"},
    {"end of the layer basic", {0.5, 0.625, 0.75, 0.5}, 0.04},
    {.reason = "after the exclusive system save"},
};

static const weft_edge edges[] = {
    {0, 2, true, "rows of Position"},
    {0, 4, false, "Health of other entities"},
    {4, 1, false, "Health of other entities"},
};

static const weft_worker_profile workers[] = {{2.75, 1.25, 0}, {1.75, 2.25, 1.5}};
static const weft_archetype_profile archetypes[] = {{"Health, Position", 1024, 20480, 32768},
                                                    {"", 1, 8, 1024}};
static const weft_prediction predictions[] = {{2, 3.5, 1.29}, {64, 3.25, 1.38}};
static const weft_advice advice[] = {
    {WEFT_ADVICE_SERIAL, 1,
     "`damage` is serial because it writes Health of other entities, and is 41% of the critical "
     "path: move its costly work into a system that writes only its own rows"},
};

#define LIST(items, count) .items = items, .count = LENGTH(items)

const weft_profile sample = {
    .name = "update",
    .frames_run = 9,
    .frames_dropped = 3,
    .work_ms = 4.5,
    .span_ms = 3.25,
    .frame_time = {4, 5000, 5000, 2502},
    .junction_count = 1,
    LIST(frames, frame_count),
    LIST(systems, system_count),
    LIST(syncs, sync_count),
    LIST(edges, edge_count),
    LIST(workers, worker_count),
    LIST(archetypes, archetype_count),
    LIST(predictions, prediction_count),
    LIST(advice, advice_count),
};

const weft_profile *annotated_sample(void) {
    static const weft_meta meta = {.name = "Move <units>",
                                   .color = 0x0080ffff,
                                   .group = "physics",
                                   .description = "Adds \"speed\".",
                                   .tags = {"hot", "simd"}};
    static const weft_hook_profile hooks[] = {{"index", {0.125, 0.75, 0.75, 0.4375}, 12}};
    static weft_system_profile annotated[LENGTH(systems)];
    static weft_profile profile;
    memcpy(annotated, systems, sizeof systems);
    annotated[0].meta = &meta;
    profile = sample;
    profile.systems = annotated;
    profile.hooks = hooks;
    profile.hook_count = LENGTH(hooks);
    return &profile;
}

const char *render(wf_format_fn *format, const weft_profile *profile) {
    FILE *file = fopen("report", "w");
    cr_assert_not_null(file);
    format(profile, file);
    ASSERT_EQ(fclose(file), 0);
    return read_file("report");
}

#define PRINTABLE(text) \
    { text, text, text }
#define CONTROLS(text, visible) \
    { text, text, visible }

const awkward_name awkward_names[AWKWARD_COUNT] = {
    CONTROLS("</title>\"\n<b>", "</title>\"\\n<b>"),
    PRINTABLE("</script><script>ran=1"),
    PRINTABLE("<img src onerror=ran=1>"),
    PRINTABLE("<!--<script>"),
    PRINTABLE("&amp;&#65;%s%n`x`"),
    PRINTABLE("\"];a->b;'\\N\\l\\"),
    PRINTABLE("größe世界🚀"),
    CONTROLS("\x1b[2J\r\t\x7f", "\\x1b[2J\\r\\t\\x7f"),
    CONTROLS("\xc2\x9b\xe2\x80\xa8\xef\xbf\xbf", "\\u009b\\u2028\\uffff"),
    {"bad\xff\xe2\x82", "bad\uFFFD\uFFFD", "bad\uFFFD\uFFFD"},
};

static void record_frames(size_t count) {
    ASSERT_OK(weft_profile_start(schedule, &(weft_profile_desc){.frames = count}));
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(run_frame());
}

void record_awkward_names(void) {
    static weft_type types[AWKWARD_COUNT];
    schedule = weft_schedule_create(
        world, &(weft_schedule_desc){.name = awkward_names[0].given, .pool = pool});
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        const char *name = awkward_names[i].given;
        char follower[WEFT_MAX_NAME];
        (void)snprintf(follower, sizeof follower, "2%s", name);
        types[i] = (weft_type){.name = name, .size = 4, .align = 4};
        cr_assert(weft_spawn(world, &(weft_value){&types[i], NULL}, 1));
        const weft_term reads = {.type = &types[i], .access = WEFT_ACCESS_READ};
        const weft_term writes_others = {.type = &types[i], .access = WEFT_ACCESS_WRITE_OTHERS};
        SYSTEM(.name = name, .each = idle, .terms = {reads, writes_others});
        SYSTEM(.name = follower, .each = idle, .terms = {reads});
    }
    record_frames(2);
}

const char *record_long_description(void) {
    enum { ROUNDS = 600, PLAIN_SIZE = 20000, SIZE = ROUNDS * 256 + PLAIN_SIZE };
    static char given[SIZE], visible[SIZE];
    char *given_end = (char *)memset(given, 'W', PLAIN_SIZE) + PLAIN_SIZE;
    char *visible_end = (char *)memset(visible, 'W', PLAIN_SIZE) + PLAIN_SIZE;
    for (size_t i = 0; i < (size_t)ROUNDS * AWKWARD_COUNT + 6; i++) { /* It ends in a backslash. */
        given_end = stpcpy(given_end, awkward_names[i % AWKWARD_COUNT].given);
        visible_end = stpcpy(visible_end, awkward_names[i % AWKWARD_COUNT].visible);
    }
    SYSTEM(.name = "wordy", .run = idle, .meta = {.description = given});
    record_frames(1);
    return visible;
}

void record_many_systems(size_t count, size_t frames_to_run) {
    static const char *const layers[] = {"begin", "basic", "end"};
    const weft_term terms[] = {WEFT_READ(Position), WEFT_READ(Position),      WEFT_WRITE(Health),
                               WEFT_READ(Health),   WEFT_READ_OTHERS(Health), WEFT_WITHOUT(Frozen),
                               WEFT_WRITE(Position)};
    spawn_crowd(3000);
    for (size_t i = 0; i < count; i++) {
        char name[WEFT_MAX_NAME];
        (void)snprintf(name, sizeof name, "system %zu", i);
        SYSTEM(.name = name, .each = idle, .terms = {terms[i % LENGTH(terms)]}, .defers = true,
               .layer = layers[i * LENGTH(layers) / count]);
    }
    record_frames(frames_to_run);
}
