#include "tests/scheduler/report/samples.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Few machines have such a locale installed, so this compiles the least that makes one. */
static void use_decimal_comma(void) {
    write_file("characters", "w",
               "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\n"
               "CHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
    write_file(
        "numbers", "w",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    /* The status is 1 for its warnings about the categories that are missing. */
    cr_assert_leq(
        run_program(WORDS("localedef", "-c", "-f", "./characters", "-i", "./numbers", "./comma")),
        1);
    setenv("LOCPATH", ".", 1);
    cr_assert_not_null(setlocale(LC_NUMERIC, "comma"));
    char half[8];
    (void)snprintf(half, sizeof half, "%.1f", 0.5);
    ASSERT_TEXT(half, "0,5");
}

SCRATCH_TEST(locale, changes_no_format) {
    wf_format_fn *const formats[] = {wf_write_table, wf_write_trace, wf_write_dot, wf_write_html};
    char *plain[LENGTH(formats)];
    for (size_t i = 0; i < LENGTH(formats); i++)
        plain[i] = strdup(render(formats[i], &sample));
    use_decimal_comma();
    for (size_t i = 0; i < LENGTH(formats); i++) {
        cr_expect(strcmp(render(formats[i], &sample), plain[i]) == 0, "format %zu differs", i);
        free(plain[i]);
    }
}
