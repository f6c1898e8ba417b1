/* weft_profile_write: writes a profile to a file, in the format that the user asks for. */
#include "scheduler/tools/report/report.h"

#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/profiler.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static wf_format_fn *const formats[] = {[WEFT_PROFILE_TABLE] = wf_write_table,
                                        [WEFT_PROFILE_TRACE] = wf_write_trace,
                                        [WEFT_PROFILE_DOT] = wf_write_dot,
                                        [WEFT_PROFILE_HTML] = wf_write_html};

/* These return 0, or the errno of the failure. */

static int write_to_stream(wf_format_fn *write, const weft_profile *profile, FILE *file) {
    clearerr(file); /* An earlier failure on stdout must not count as this one's. */
    write(profile, file);
    if (fflush(file) == 0 && !ferror(file)) return 0;
    return errno ? errno : EIO;
}

static int write_to_path(wf_format_fn *write, const weft_profile *profile, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file) return errno;
    const int error = write_to_stream(write, profile, file);
    return fclose(file) != 0 && !error ? errno : error;
}

weft_status weft_profile_write(weft_schedule *schedule, weft_profile_format format,
                               const char *path) {
    if (!schedule) return WF_FAIL_NULL(NULL, __func__, "schedule");
    if ((size_t)format >= sizeof formats / sizeof formats[0])
        return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                       "%s: there is no format %d; pass a weft_profile_format", __func__,
                       (int)format);
    const weft_profile *profile;
    const weft_status status = wf_profile_read(schedule, __func__, &profile);
    if (status != WEFT_OK) return status;

    const int error = path ? write_to_path(formats[format], profile, path)
                           : write_to_stream(formats[format], profile, stdout);
    if (!error) return WEFT_OK;
    /* The bound keeps room in the message for the cause. */
    return WF_FAIL(schedule->world, WEFT_ERR_OS, "%s: cannot write \"%.1024s\": %s", __func__,
                   path ? path : "stdout", strerror(error));
}
