#include "tests/scheduler/tools/report/samples.h"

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
