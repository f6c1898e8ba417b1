#include "tests/core/features/events/readers.h"

void note_events(weft_view *view) {
    received *log = view->context;
    size_t count;
    const Health *events = WEFT_EVENTS(view, Health, &count);
    for (size_t i = 0; i < count; i++, log->count++)
        if (log->count < MAX_RECEIVED) log->points[log->count] = events[i].points;
}

void add_reader(weft_schedule *to, const char *name, received *log) {
    ASSERT_OK(weft_system_add(to, &(weft_system_desc){.name = name,
                                                      .run = note_events,
                                                      .context = log,
                                                      .terms = {WEFT_READ_EVENTS(Health)}}));
}

weft_schedule *new_presentation(void) {
    return weft_schedule_create(
        world, &(weft_schedule_desc){.name = "display", .pool = pool, .presentation = true});
}

void check_received(const check_site *site, received *log, const int32_t *expected, size_t count) {
    check_equal(site, (int64_t)log->count, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        check_equal(site, log->points[i], expected[i]);
    log->count = 0;
}
