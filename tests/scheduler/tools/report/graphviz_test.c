/* What Graphviz itself makes of the graph. */
#include "tests/scheduler/tools/report/samples.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Lays out the file "report", which must give no warning. */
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

TEMP_FOLDER_TEST(graphviz, draws_every_part) {
    render(wf_write_dot, &sample);
    const char *picture = lay_out("-Tsvg");
    ASSERT_EQ(occurrences(picture, "class=\"cluster\""), 2);
    ASSERT_EQ(occurrences(picture, "class=\"node\""), 4 + 3 + 1);
    ASSERT_EQ(occurrences(picture, "stroke-dasharray"), 1);
}

TEMP_FOLDER_TEST(graphviz, draws_awkward_names_as_they_are) {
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

/* The first tooltip in a picture, as an XML parser gives it. The caller frees it. */
static char *tooltip_in(const char *picture) {
    static const char attribute[] = "xlink:title=\"";
    static const struct {
        const char *entity;
        char character;
    } entities[] = {{"&amp;", '&'},  {"&lt;", '<'},   {"&gt;", '>'},
                    {"&quot;", '"'}, {"&#39;", '\''}, {"&#45;", '-'}};
    const char *at = strstr(picture, attribute);
    cr_assert_not_null(at);
    char *text = calloc(1, strlen(at));
    at += strlen(attribute);
    for (char *end = text; *at != '"'; end++) {
        size_t i = 0;
        while (i < LENGTH(entities) &&
               strncmp(at, entities[i].entity, strlen(entities[i].entity)) != 0)
            i++;
        if (i == LENGTH(entities)) {
            *end = *at++;
        } else {
            *end = entities[i].character;
            at += strlen(entities[i].entity);
        }
    }
    return text;
}

TEMP_FOLDER_TEST(graphviz, shows_a_description_of_any_length_as_it_is) {
    const char *visible = record_long_description();
    report_as(WEFT_PROFILE_DOT);
    char *tooltip = tooltip_in(lay_out("-Tsvg"));
    cr_assert(strcmp(tooltip, visible) == 0);
    free(tooltip);
}

TEMP_FOLDER_TEST(graphviz, draws_a_label_of_any_length) {
    static char reason[30000];
    memset(reason, '@', sizeof reason - 1);
    weft_profile profile = sample;
    profile.edges = &(weft_edge){0, 2, true, reason};
    profile.edge_count = 1;
    render(wf_write_dot, &profile);
    ASSERT_EQ(occurrences(lay_out("-Tsvg"), "@"), strlen(reason));
}

TEMP_FOLDER_TEST(graphviz, draws_awkward_metadata_as_it_is) {
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        const char *text = awkward_names[i].given;
        SYSTEM(.name = (char[]){(char)('a' + i), 0}, .run = idle,
               .meta = {.name = text, .group = text, .description = text, .tags = {text}});
    }
    report_as(WEFT_PROFILE_DOT);
    json_t *layout = json_loads(lay_out("-Tjson"), 0, NULL);
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        char group[WEFT_MAX_NAME];
        (void)snprintf(group, sizeof group, "group: %s", awkward_names[i].visible);
        cr_assert(times_drawn(layout, awkward_names[i].visible) == 1 &&
                      times_drawn(layout, group) == 1,
                  "%s", group);
    }
    json_decref(layout);
}

TEMP_FOLDER_TEST(graphviz, takes_a_schedule_with_no_systems) {
    report_as(WEFT_PROFILE_DOT);
    ASSERT_MENTIONS(lay_out("-Tsvg"), "start of the run");
}

TEMP_FOLDER_TEST(graphviz, lays_out_a_schedule_with_many_edges) {
    record_many_systems(60, 1);
    report_as(WEFT_PROFILE_DOT);
    ASSERT_EQ(occurrences(lay_out("-Tsvg"), ">system "), 60);
}
