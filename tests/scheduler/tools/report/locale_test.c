#include "tests/scheduler/tools/report/samples.h"
#include "tests/support/comma.h"

#include <stdlib.h>
#include <string.h>

TEMP_FOLDER_TEST(locale, changes_no_format) {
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
