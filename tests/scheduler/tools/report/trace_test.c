#include "tests/scheduler/tools/report/samples.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static json_t *trace;

static json_t *parse(const char *text) {
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(value, "line %d: %s", error.line, error.text);
    return value;
}

static void free_trace(void) {
    json_decref(trace);
}

TestSuite(trace, .fini = free_trace);

static json_t *events(void) {
    return json_object_get(trace, "traceEvents");
}

/* How many events have these members, and perhaps others. It takes `members`. */
static size_t count_with_members(json_t *members) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events()); i++) {
        json_t *event = json_array_get(events(), i), *merged = json_copy(event);
        json_object_update(merged, members);
        count += (size_t)json_equal(merged, event);
        json_decref(merged);
    }
    json_decref(members);
    return count;
}

#define COUNT_EVENTS(...) count_with_members(parse("{" #__VA_ARGS__ "}"))

/* clang-format off */
TEMP_FOLDER_TEST(trace, shows_metadata_and_hooks) {
    trace = parse(render(wf_write_trace, annotated_sample()));
    ASSERT_EQ(COUNT_EVENTS("name": "Move <units>",
                           "args": {"rows": 24, "critical": true, "group": "physics"}), 1);
    ASSERT_EQ(COUNT_EVENTS("ph": "C", "name": "index", "args": {"ms": 0.125}), 1);
    ASSERT_EQ(COUNT_EVENTS("ph": "C", "name": "index", "args": {"ms": 0.75}), 1);
}

TEMP_FOLDER_TEST(trace, names_its_tracks) {
    trace = parse(render(wf_write_trace, &sample));
    ASSERT_EQ(COUNT_EVENTS("ph": "M", "name": "process_name", "args": {"name": "update"}), 1);
    ASSERT_EQ(COUNT_EVENTS("ph": "M", "name": "thread_name", "pid": 1), 3);
    ASSERT_EQ(COUNT_EVENTS("tid": 1, "args": {"name": "frames"}), 1);
    ASSERT_EQ(COUNT_EVENTS("tid": 2, "args": {"name": "worker 0 (caller)"}), 1);
    ASSERT_EQ(COUNT_EVENTS("tid": 3, "args": {"name": "worker 1"}), 1);
}

TEMP_FOLDER_TEST(trace, gives_frames_and_tasks_in_microseconds) {
    trace = parse(render(wf_write_trace, &sample));
    ASSERT_EQ(COUNT_EVENTS("ph": "X", "pid": 1), 2 + 7);
    ASSERT_EQ(COUNT_EVENTS("name": "frame", "tid": 1, "ts": 1000.0, "dur": 4000.0,
                           "args": {"number": 7, "work_ms": 4.5, "span_ms": 3.25}), 1);
    ASSERT_EQ(COUNT_EVENTS("name": "move", "cat": "system", "tid": 3, "ts": 1500.0,
                           "dur": 1500.001, "args": {"rows": 24, "critical": true}), 1);
    ASSERT_EQ(COUNT_EVENTS("cat": "flush job", "args": {"rows": 0, "critical": false,
                           "sync_point": "end of the layer basic"}), 1);
    ASSERT_EQ(COUNT_EVENTS("name": "save", "ts": 36e9, "dur": 5e6), 1);
}

TEMP_FOLDER_TEST(trace, states_its_drops) {
    trace = parse(render(wf_write_trace, &sample));
    json_t *metadata = json_object_get(trace, "metadata");
    ASSERT_EQ(json_integer_value(json_object_get(metadata, "frames_dropped")), 3);
    ASSERT_EQ(COUNT_EVENTS("args": {"labels": "3 of 9 frames were dropped for lack of memory"}), 1);
}

TEMP_FOLDER_TEST(trace, with_no_frames_has_only_tracks) {
    trace = parse(report_as(WEFT_PROFILE_TRACE));
    ASSERT_EQ(COUNT_EVENTS("name": "thread_name"), 3);
    ASSERT_EQ(COUNT_EVENTS("name": "process_labels"), 0);
    ASSERT_EQ(COUNT_EVENTS("ph": "X"), 0);
}
/* clang-format on */

TEMP_FOLDER_TEST(trace, keeps_awkward_names) {
    record_awkward_names();
    trace = parse(report_as(WEFT_PROFILE_TRACE));
    for (size_t i = 0; i < AWKWARD_COUNT; i++)
        ASSERT_EQ(count_with_members(json_pack("{ss}", "name", awkward_names[i].exact)), 2);
    ASSERT_EQ(count_with_members(json_pack("{s{ss}}", "args", "name", awkward_names[0].exact)), 1);
}

static long long member_ns(const json_t *event, const char *key) {
    return llround(1000 * json_number_value(json_object_get(event, key)));
}

static bool overlap(const json_t *a, const json_t *b) {
    return json_equal(json_object_get(a, "tid"), json_object_get(b, "tid")) &&
           member_ns(a, "ts") < member_ns(b, "ts") + member_ns(b, "dur") &&
           member_ns(b, "ts") < member_ns(a, "ts") + member_ns(a, "dur");
}

/* Perfetto moves slices that overlap off their track. */
TEMP_FOLDER_TEST(trace, has_no_slices_that_overlap_on_a_track) {
    record_many_systems(20, 3);
    trace = parse(report_as(WEFT_PROFILE_TRACE));
    cr_assert_gt(json_array_size(events()), 20 * 3);
    size_t overlaps = 0;
    for (size_t a = 0; a < json_array_size(events()); a++)
        for (size_t b = 0; b < a; b++)
            overlaps += overlap(json_array_get(events(), a), json_array_get(events(), b));
    ASSERT_EQ(overlaps, 0);
}
