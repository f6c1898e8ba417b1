/* Where weft_profile_write writes, and how it fails. */
#include "tests/scheduler/tools/report/samples.h"

#include <errno.h>
#include <string.h>

static const weft_profile_format formats[] = {WEFT_PROFILE_TABLE, WEFT_PROFILE_TRACE,
                                              WEFT_PROFILE_DOT, WEFT_PROFILE_HTML};

static void assert_unwritable(const char *path, int cause) {
    for (size_t i = 0; i < LENGTH(formats); i++)
        ASSERT_FAILS(weft_profile_write(schedule, formats[i], path), WEFT_ERR_OS,
                     "weft_profile_write", path ? path : "stdout", strerror(cause));
}

TEMP_FOLDER_TEST(write, fails_for_a_path_that_cannot_be_opened) {
    assert_unwritable("no such folder/report", ENOENT);
    assert_unwritable("", ENOENT);
    assert_unwritable(".", EISDIR);
}

TEMP_FOLDER_TEST(write, names_the_cause_after_a_very_long_path) {
    char path[5000] = {0};
    memset(path, 'x', sizeof path - 1);
    ASSERT_FAILS(weft_profile_write(schedule, WEFT_PROFILE_DOT, path), WEFT_ERR_OS,
                 strerror(ENAMETOOLONG));
}

TEMP_FOLDER_TEST(write, fails_on_a_full_disk) {
    assert_unwritable("/dev/full", ENOSPC); /* Most of these fit the stream's buffer. */
    record_many_systems(100, 2);
    assert_unwritable("/dev/full", ENOSPC);
}

TEMP_FOLDER_TEST(write, goes_to_stdout_for_no_path) {
    cr_assert_not_null(freopen("captured", "w", stdout));
    ASSERT_OK(weft_profile_write(schedule, WEFT_PROFILE_TABLE, NULL));
    ASSERT_MENTIONS(read_file("captured"), "Profile of update", "Advice");
    cr_assert(puts("still open") >= 0 && fflush(stdout) == 0);
}

TEMP_FOLDER_TEST(write, fails_each_time_on_a_full_stdout) {
    cr_assert_not_null(freopen("/dev/full", "w", stdout));
    assert_unwritable(NULL, ENOSPC);
}

TEMP_FOLDER_TEST(write, replaces_a_longer_file) {
    report_as(WEFT_PROFILE_HTML);
    ASSERT_EQ(occurrences(report_as(WEFT_PROFILE_DOT), "</html>"), 0);
}

static void write_no_schedule(void) {
    ASSERT_EQ(weft_profile_write(NULL, WEFT_PROFILE_TABLE, NULL), WEFT_ERR_INVALID);
}

Test(write, refuses_no_schedule) {
    ASSERT_MENTIONS(stderr_of(write_no_schedule), "weft_profile_write", "schedule is NULL");
}

TEMP_FOLDER_TEST(write, refuses_an_unknown_format_and_leaves_the_file) {
    write_file("old", "w", "precious");
    ASSERT_FAILS(weft_profile_write(schedule, (weft_profile_format)4, "old"), WEFT_ERR_INVALID,
                 "format 4");
    ASSERT_FAILS(weft_profile_write(schedule, (weft_profile_format)-1, "old"), WEFT_ERR_INVALID,
                 "format -1");
    ASSERT_TEXT(read_file("old"), "precious");
}

TEMP_FOLDER_TEST(write, leaves_the_file_if_the_systems_have_no_order) {
    write_file("old", "w", "precious");
    SYSTEM(.name = "late", .run = idle, .after = {"nobody"});
    ASSERT_FAILS(weft_profile_write(schedule, WEFT_PROFILE_DOT, "old"), WEFT_ERR_ORDER, "nobody");
    ASSERT_TEXT(read_file("old"), "precious");
}

TEMP_FOLDER_TEST(write, leaves_the_file_if_memory_runs_out) {
    write_file("old", "w", "precious");
    record_many_systems(10, 1);
    heap_fail_permanently(&heap, 0);
    ASSERT_FAILS(weft_profile_write(schedule, WEFT_PROFILE_HTML, "old"), WEFT_ERR_NO_MEMORY,
                 "weft_profile_write");
    heap_recover(&heap);
    ASSERT_TEXT(read_file("old"), "precious");
}
