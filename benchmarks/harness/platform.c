#include "harness/platform.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(1);
}

double bench_seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

enum { LINE_SIZE = 256 };

const char *machine_cpu(void) {
    static char model[LINE_SIZE] = "an unknown processor";
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file) return model;
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %255[^\n\"\\<&]", model) == 1) break;
    }
    fclose(file);
    return model;
}

unsigned machine_processors(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return 1;
    return (unsigned)CPU_COUNT(&allowed);
}

size_t machine_eviction_bytes(void) {
    long cache = 32L << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
    const long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (reported > cache) cache = reported;
#endif
    return 2 * (size_t)cache;
}

const char *machine_compiler(void) {
    return BENCH_COMPILER;
}

void machine_move_to(unsigned round) {
    cpu_set_t set;
    if (sched_getaffinity(getppid(), sizeof set, &set)) return;
    unsigned skipped = round % (unsigned)CPU_COUNT(&set);
    size_t processor = 0;
    while (!CPU_ISSET(processor, &set) || skipped--)
        processor++;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    sched_setaffinity(0, sizeof set, &set);
}
