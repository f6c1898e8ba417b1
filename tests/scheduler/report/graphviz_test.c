/* What Graphviz itself makes of the graph. */
#include "tests/scheduler/report/samples.h"

#include <jansson.h>
#include <string.h>

/* Lays out the file "report", which must draw no warning. */
static const char *lay_out(const char *format) {
    ASSERT_EQ(run_program(WORDS("dot", format, "report")), 0);
    ASSERT_TEXT(read_file("stderr"), "");
    return read_file("stdout");
}

/* How many lines of text, anywhere in a layout, are exactly this. */
static size_t times_drawn(json_t *part, const char *line) {
    const char *text = json_string_value(json_object_get(part, "text"));
    size_t count = text && strcmp(text, line) == 0;
    for (size_t i = 0; i < json_array_size(part); i++)
        count += times_drawn(json_array_get(part, i), line);
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at))
        count += times_drawn(json_object_iter_value(at), line);
    return count;
}

SCRATCH_TEST(graphviz, draws_every_part) {
    render(wf_write_dot, &sample);
    const char *picture = lay_out("-Tsvg");
    ASSERT_EQ(occurrences(picture, "class=\"cluster\""), 2);
    ASSERT_EQ(occurrences(picture, "class=\"node\""), 4 + 3 + 1);
    ASSERT_EQ(occurrences(picture, "stroke-dasharray"), 1);
}

SCRATCH_TEST(graphviz, draws_awkward_names_as_they_are) {
    record_awkward_names();
    report_as(WEFT_PROFILE_DOT);
    json_error_t error;
    json_t *layout = json_loads(lay_out("-Tjson"), 0, &error);
    cr_assert_not_null(layout, "line %d: %s", error.line, error.text);
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        const char *name = awkward_names[i].visible;
        char reason[WEFT_MAX_NAME];
        (void)snprintf(reason, sizeof reason, "%s of other entities", name);
        const size_t as_title = i == 0;
        cr_assert_eq(times_drawn(layout, name), 1 + as_title, "%s", name);
        cr_assert_eq(times_drawn(layout, reason), 1, "%s", reason);
    }
    json_decref(layout);
}

SCRATCH_TEST(graphviz, takes_a_schedule_with_no_systems) {
    report_as(WEFT_PROFILE_DOT);
    ASSERT_MENTIONS(lay_out("-Tsvg"), "start of the run");
}

SCRATCH_TEST(graphviz, takes_a_tangled_schedule) {
    record_many_systems(60, 1);
    report_as(WEFT_PROFILE_DOT);
    ASSERT_EQ(occurrences(lay_out("-Tsvg"), ">system "), 60);
}
