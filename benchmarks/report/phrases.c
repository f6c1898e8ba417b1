#include "report/report.h"

#include "harness/machine.h"

#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(phrase *to, const char *format, ...) {
    const size_t length = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + length, sizeof to->text - length, format, arguments);
    va_end(arguments);
}

phrase phrase_count(size_t count) {
    size_t scale = 1;
    while (count / scale >= 1000)
        scale *= 1000;
    phrase made = {""};
    append(&made, "%zu", count / scale);
    while (scale /= 1000)
        append(&made, ",%03zu", count / scale % 1000);
    return made;
}

phrase phrase_time(double seconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = seconds * 1e9;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    phrase made = {""};
    append(&made, "%.*f %s", (value < 99.95) + (value < 9.995), value, units[unit]);
    return made;
}

phrase phrase_setting(void) {
    phrase made = {""};
    for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
        const char *version = contestants[id] ? contestants[id]->version : "not installed";
        if (version) append(&made, "%s%s %s", id ? ", " : "", contestant_names[id], version);
    }
    append(&made, "; %s, %u processors; %s", machine_cpu(), machine_processors(),
           machine_compiler());
    return made;
}
