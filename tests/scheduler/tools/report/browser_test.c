/* Opens reports in headless Chromium, where the functions of checks.js use them. */
#include "tests/scheduler/tools/report/samples.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Runs a call of a check in the file "report", and returns the resulting DOM. */
static const char *page_after(const char *call) {
    /* The listener comes first, to hear of errors while the page draws itself. */
    write_file("page.html", "w",
               "<!DOCTYPE html><meta charset=utf-8><script>const pageErrors = [];"
               "addEventListener('error', event => pageErrors.push(event.message))</script>");
    write_file("page.html", "a", read_file("report"));
    write_file("page.html", "a", "<script>");
    write_file("page.html", "a", read_file(WEFT_CHECKS_PATH));
    write_file("page.html", "a", "judge(() => ");
    write_file("page.html", "a", call);
    write_file("page.html", "a", ")</script>");

    /* Chromium might take a relative path for the name of a host. */
    char page[PATH_MAX];
    cr_assert_not_null(realpath("page.html", page));
    /* As root, Chromium starts only without its sandbox. */
    const int status = run_program(WORDS(
        WEFT_CHROMIUM_PATH, page, "--headless", "--dump-dom", "--window-size=1280,900",
        "--user-data-dir=browser", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage",
        "--no-first-run", "--disable-background-networking", "--disable-component-update",
        "--disable-sync", geteuid() == 0 ? "--no-sandbox" : NULL));
    cr_assert_eq(status, 0, "%s", read_file("stderr"));
    return read_file("stdout");
}

/* The check runs to its end. */
static void assert_passes(const char *call) {
    const char *verdict = strstr(page_after(call), "<pre>");
    cr_assert_not_null(verdict, "%s gave no verdict", call);
    cr_assert(strstr(verdict, "<pre>passed</pre>") == verdict, "%s", verdict);
}

TEMP_FOLDER_TEST(browser, shows_the_figures) {
    render(wf_write_html, &sample);
    assert_passes("checkFigures()");
}

TEMP_FOLDER_TEST(browser, answers_to_pointer_and_keys) {
    render(wf_write_html, &sample);
    assert_passes(
        "[checkTasks(), checkZoom(), checkPan(), checkPick(), checkFrames(), checkSort()]");
}

TEMP_FOLDER_TEST(browser, shows_awkward_names_as_text) {
    record_awkward_names();
    report_as(WEFT_PROFILE_HTML);
    /* The expected names travel as hex, and so not by the code under test. */
    char call[2048] = "checkNames('";
    char *end = call + strlen(call);
    for (size_t i = 0; i < AWKWARD_COUNT; i++) {
        for (const char *at = awkward_names[i].visible; *at; at++)
            end += sprintf(end, "%%%02x", (unsigned char)*at);
        *end++ = ',';
    }
    sprintf(end - 1, "')");
    assert_passes(call);
}

TEMP_FOLDER_TEST(browser, shows_500_systems) {
    record_many_systems(500, 16);
    report_as(WEFT_PROFILE_HTML);
    assert_passes("checkMany(500)");
}

TEMP_FOLDER_TEST(browser, shows_a_schedule_that_never_ran) {
    SYSTEM(.name = "waiting", .run = idle);
    report_as(WEFT_PROFILE_HTML);
    assert_passes("checkNoFrames()");
}

TEMP_FOLDER_TEST(browser, shows_metadata_and_hooks) {
    render(wf_write_html, annotated_sample());
    assert_passes("checkAnnotations()");
}
