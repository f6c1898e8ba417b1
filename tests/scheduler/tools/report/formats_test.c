/* The text of the table, DOT and HTML formats. */
#include "tests/scheduler/tools/report/samples.h"

#include <jansson.h>
#include <string.h>

TEMP_FOLDER_TEST(table, shows_frames_and_labels_its_predictions) {
    ASSERT_MENTIONS(
        render(wf_write_table, &sample), "Profile of update\n", "9 run, 2 kept",
        "   p50 ms   p99 ms   max ms  mean ms  work ms  span ms\n"
        "frame                         4.000     5000     5000     2502    4.500    3.250\n",
        "\nPrediction (",
        "    cores frame ms speed-up\n"
        "        2    3.500    1.29x\n"
        "       64    3.250    1.38x\n");
}

TEMP_FOLDER_TEST(table, lists_the_slowest_system_first_and_ties_in_serial_order) {
    ASSERT_MENTIONS(render(wf_write_table, &sample),
                    "system                       p50 ms   p99 ms   max ms critical"
                    "     rows   chunks   queued  dropped\n"
                    "damage                        1.250    1.500    1.750    41.0%"
                    "    25.0M        1       12     0.50\n"
                    "  serial: writes Health of other entities\n"
                    "move                          0.500    2.500    2.750    25.0%"
                    "     1024        2        0        0\n"
                    "draw                          0.500    0.500    0.500     0.0%"
                    "        3        1        0        0\n"
                    "save                          0.125     5000     5000    30.0%"
                    "        -        -        0        0\n"
                    "  exclusive\n");
}

TEMP_FOLDER_TEST(table, shows_sync_points_workers_and_memory) {
    ASSERT_MENTIONS(render(wf_write_table, &sample),
                    "        1    0.500    0.625    0.750     4.0%  end of the layer basic\n",
                    "        1    1.750    2.250     1.50\n",
                    "     1024       20       32  Health, Position\n",
                    "        1        1        1  (no components)\n");
}

TEMP_FOLDER_TEST(table, wraps_advice_at_a_space) {
    ASSERT_MENTIONS(render(wf_write_table, &sample), "  1.  `damage` is serial",
                    "41% of the critical\n      path: move");
}

TEMP_FOLDER_TEST(table, speaks_of_dropped_frames_only_if_there_are_some) {
    ASSERT_MENTIONS(render(wf_write_table, &sample), "3 of 9 frames were dropped");
    weft_profile complete = sample;
    complete.frames_dropped = 0;
    ASSERT_EQ(occurrences(render(wf_write_table, &complete), "were dropped"), 0);
}

TEMP_FOLDER_TEST(table, sums_up_the_smaller_archetypes) {
    weft_archetype_profile archetypes[13];
    for (size_t i = 0; i < LENGTH(archetypes); i++)
        archetypes[i] = (weft_archetype_profile){"Health", 5, 1024, 2048};
    weft_profile profile = sample;
    profile.archetypes = archetypes;
    profile.archetype_count = LENGTH(archetypes);
    const char *table = render(wf_write_table, &profile);
    ASSERT_EQ(occurrences(table, "2  Health\n"), 10);
    ASSERT_MENTIONS(table, "       15        3        6  (3 more)\n");
}

TEMP_FOLDER_TEST(table, stays_within_100_columns) {
    SYSTEM(.name = "a_name_that_is_far_too_long_for_the_column_of_names", .run = idle);
    for (uint32_t bits = UINT32_MAX; bits; bits >>= 1)
        spawn_combination(bits);
    record_many_systems(40, 3);
    const char *line = report_as(WEFT_PROFILE_TABLE);
    ASSERT_EQ(occurrences(line, "\nsystem "), 1 + 40);
    for (size_t length; *line; line += length + 1) {
        length = strcspn(line, "\n");
        cr_assert_leq(length, 100, "%.*s", (int)length, line);
    }
}

TEMP_FOLDER_TEST(table, makes_awkward_names_visible) {
    record_awkward_names();
    const char *table = report_as(WEFT_PROFILE_TABLE);
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        char row[WEFT_MAX_NAME], archetype[WEFT_MAX_NAME];
        (void)snprintf(row, sizeof row, "\n%s ", awkward_names[i].visible);
        (void)snprintf(archetype, sizeof archetype, "  %s\n", awkward_names[i].visible);
        ASSERT_MENTIONS(table, row, archetype);
    }
    ASSERT_MENTIONS(table, "Profile of </title>\"\\n<b>\n");
    cr_assert_null(strpbrk(table, "\x1b\r\t\x7f\xff"));
}

TEMP_FOLDER_TEST(table, makes_a_description_of_any_length_visible) {
    const char *visible = record_long_description();
    const char *at =
        strstr(report_as(WEFT_PROFILE_TABLE), "description: ") + strlen("description: ");
    for (; *visible; visible++) {
        if (*visible == ' ') /* A line may be broken there. */
            at += strspn(at, " \n");
        else if (*at++ != *visible)
            break;
    }
    ASSERT_EQ(strlen(visible), 0);
}

TEMP_FOLDER_TEST(table, says_that_it_has_no_frames) {
    SYSTEM(.name = "waiting", .run = idle);
    const char *table = report_as(WEFT_PROFILE_TABLE);
    ASSERT_MENTIONS(table, "No frame was kept", "\nwaiting ", "Advice: none");
    ASSERT_EQ(occurrences(table, "Prediction"), 0);
}

TEMP_FOLDER_TEST(table, shows_metadata_and_hooks_where_there_are_some) {
    ASSERT_MENTIONS(render(wf_write_table, annotated_sample()),
                    "  name: Move <units>\n  group: physics\n  description: Adds \"speed\".\n"
                    "  tag: hot\n  tag: simd\ndraw ",
                    "index                         0.125    0.750    0.750       12\n");
    ASSERT_EQ(occurrences(render(wf_write_table, &sample), "Hooks"), 0);
}

TEMP_FOLDER_TEST(dot, marks_systems_that_run_alone) {
    const char *graph = render(wf_write_dot, &sample);
    ASSERT_MENTIONS(graph, "n0 [label=\"move\\n0.500 ms\"];",
                    "\\nserial: writes Health of other entities\", fillcolor",
                    "\\nexclusive\", fillcolor");
}

TEMP_FOLDER_TEST(dot, gives_the_reason_and_the_kind_of_each_edge) {
    ASSERT_MENTIONS(
        render(wf_write_dot, &sample), "n0 -> n2 [label=\"rows of Position\", style=dashed",
        "n4 -> n1 [label=\"Health of other entities\"];", "subgraph cluster_0 { n4 [shape=point");
}

TEMP_FOLDER_TEST(dot, puts_stages_between_sync_points) {
    const char *graph = render(wf_write_dot, &sample);
    ASSERT_MENTIONS(graph, "sync point 1\\nend of the layer basic", "label=\"stage 1\"",
                    "sync0 -> n0;", "n1 -> sync1;", "n2 -> sync1;", "sync1 -> n3;", "n3 -> sync2;");
    ASSERT_EQ(occurrences(graph, "sync0 ->"), 1);
    ASSERT_EQ(occurrences(graph, "-> sync1"), 2);
}

TEMP_FOLDER_TEST(dot, needs_no_frames) {
    SYSTEM(.name = "waiting", .run = idle);
    ASSERT_MENTIONS(report_as(WEFT_PROFILE_DOT), "n0 [label=\"waiting\"];");
}

TEMP_FOLDER_TEST(dot, labels_and_colours_a_system_by_its_metadata) {
    ASSERT_MENTIONS(render(wf_write_dot, annotated_sample()),
                    "n0 [label=\"Move <units>\\ngroup: physics\\n0.500 ms\", color=\"#0080ffff\"",
                    "tooltip=\"Adds \\\"speed\\\".\"];");
}

/* What can be told of the page without a browser. */

static const char data_tag[] = "<script id=\"profile\" type=\"application/json\">";

TEMP_FOLDER_TEST(html, refers_to_nothing_outside_itself) {
    const char *page = render(wf_write_html, &sample);
    ASSERT_MENTIONS(page, "<!DOCTYPE html>", "default-src 'none'", "<style>", "</html>\n");
    ASSERT_EQ(occurrences(page, "src="), 0);
    ASSERT_EQ(occurrences(page, "url("), 0);
    ASSERT_EQ(occurrences(page, "href="), occurrences(page, "href=\"#"));
}

TEMP_FOLDER_TEST(html, holds_awkward_names_with_no_markup) {
    record_awkward_names();
    const char *data = strstr(report_as(WEFT_PROFILE_HTML), data_tag);
    cr_assert_not_null(data);
    data += strlen(data_tag);
    json_t *profile = json_loadb(data, strcspn(data, "<"), JSON_REJECT_DUPLICATES, NULL);
    cr_assert_not_null(profile);
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        const json_t *system = json_array_get(json_object_get(profile, "systems"), 2 * i);
        ASSERT_TEXT(json_string_value(json_object_get(system, "name")), awkward_names[i].visible);
    }
    json_decref(profile);
}

TEMP_FOLDER_TEST(html, holds_a_description_of_any_length_with_no_markup) {
    const char *visible = record_long_description();
    const char *data = strstr(report_as(WEFT_PROFILE_HTML), data_tag) + strlen(data_tag);
    json_t *profile = json_loadb(data, strcspn(data, "<"), 0, NULL);
    const char *description = "";
    json_unpack(profile, "{s[{s{ss}}]}", "systems", "meta", "description", &description);
    cr_assert(strcmp(description, visible) == 0);
    json_decref(profile);
}

TEMP_FOLDER_TEST(html, takes_few_bytes_for_a_task) {
    static weft_task tasks[10000];
    for (size_t i = 0; i < LENGTH(tasks); i++)
        tasks[i] = (weft_task){
            .worker = i % 2, .rows = 1000, .start_ms = 0.01 * (double)i, .duration_ms = 0.02};
    weft_profile profile = sample;
    profile.frame_count = 0;
    const size_t without = strlen(render(wf_write_html, &profile));
    profile.frames = &(weft_frame_profile){.tasks = tasks, .task_count = LENGTH(tasks)};
    profile.frame_count = 1;
    cr_assert_lt(strlen(render(wf_write_html, &profile)) - without, 12 * LENGTH(tasks));
}
