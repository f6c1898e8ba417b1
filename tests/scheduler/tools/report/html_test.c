/* What can be told of the page without a browser. */
#include "tests/scheduler/tools/report/samples.h"

#include <jansson.h>
#include <string.h>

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
