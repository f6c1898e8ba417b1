#include "scheduler/tools/report/report.h"
#include "tests/support/checks.h"

#include <math.h>
#include <string.h>

static const char *exact(const char *text) {
    static char written[64];
    FILE *file = fmemopen(written, sizeof written, "w");
    wf_put_exact(file, text, wf_put_utf8);
    fclose(file);
    return written;
}

Test(text, the_first_and_last_character_of_each_length_survive) {
    const char *text =
        "\x01\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xef\xbf\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf";
    ASSERT_TEXT(exact(text), text);
}

Test(text, what_is_not_utf8_is_replaced) {
    ASSERT_TEXT(exact("\x80"), "\uFFFD");             /* A stray continuation. */
    ASSERT_TEXT(exact("\xf8"), "\uFFFD");             /* No lead byte is that large. */
    ASSERT_TEXT(exact("\xc0\xbc"), "\uFFFD");         /* A '<' in too many bytes. */
    ASSERT_TEXT(exact("\xe0\x9f\xbf"), "\uFFFD");     /* The last that fits in two. */
    ASSERT_TEXT(exact("\xed\xa0\x80"), "\uFFFD");     /* A surrogate. */
    ASSERT_TEXT(exact("\xf4\x90\x80\x80"), "\uFFFD"); /* Past the last character. */
}

Test(text, a_broken_sequence_does_not_swallow_what_follows) {
    ASSERT_TEXT(exact("\xf0\x9f\"x\xc3"), "\uFFFD\"x\uFFFD");
}

static size_t width(const char *text) {
    return wf_visible_width(text, strlen(text));
}

Test(text, width_counts_columns) {
    ASSERT_EQ(width("größe"), 5);
    ASSERT_EQ(width("e\u0301"), 1);
    ASSERT_EQ(width("世界🚀"), 6);
    ASSERT_EQ(width("\n\x1b"), strlen("\\n\\x1b"));
}

Test(text, numbers_are_rounded_and_padded) {
    ASSERT_TEXT(wf_fixed(1.0625, 2).text, "1.06");
    ASSERT_TEXT(wf_fixed(9.9996, 3).text, "10.000");
    ASSERT_TEXT(wf_fixed(0.000001, 6).text, "0.000001");
    ASSERT_TEXT(wf_fixed(1234.6, 0).text, "1235");
}

Test(text, every_double_gives_a_number) {
    ASSERT_TEXT(wf_fixed(NAN, 1).text, "0.0");
    ASSERT_TEXT(wf_fixed(-1, 1).text, "0.0");
    ASSERT_TEXT(wf_fixed(INFINITY, 6).text, "10000000000000.000000");
}
