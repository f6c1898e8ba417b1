#include "harness/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTITIES = 100000000, MOST_THREADS = 256 };

static const heat_effort usual_effort = {.rounds = 11, .turn_seconds = 0.015};
static const heat_effort quick_effort = {.rounds = 3, .turn_seconds = 0.003};

static const char usage[] =
    "Usage: weft-bench [WORKLOAD...] [GROUP...] [OPTION...]\n"
    "Runs Weft, its peers and plain arrays in turns, and compares their times and checksums.\n"
    "With no names it runs everything. A workload named alone runs in the group `speed`.\n"
    "\n"
    "Options:\n"
    "  --entities N       in place of the usual numbers\n"
    "  --threads N[,N...] in place of the usual numbers; up to four, each with the caller\n"
    "  --only NAME[,...]  of weft, weft-counted, flecs, entt, arrays and limit\n"
    "  --rounds N         turns for each contestant (11)\n"
    "  --quick            3 short rounds: rough times, and the same checks\n"
    "  --json             print JSON in place of the tables\n"
    "  --svg FILE         also draw the ratios of `speed`\n"
    "  --help\n"
    "\n"
    "Status: 1 if checksums differ or a contestant fails, 2 for a bad command line.\n"
    "A missed target is reported, and is no failure.\n"
    "\n"
    "Groups:\n"
    "  speed              every contestant, at each workload's usual size\n"
    "  sizes              Weft, flecs and the limit, at 3,000, 30,000 and 300,000 entities\n"
    "  growth             ten times the entities, archetypes, systems and commands, from cold "
    "caches\n"
    "  memory             peak bytes for a million entities, and for 10,000 archetypes\n"
    "  idle               processor time of an empty 60 Hz loop with 8 workers, and of a pause\n"
    "\n"
    "Workloads:\n";

static void print_help(void) {
    fputs(usage, stdout);
    for (workload_id id = 0; id < WORKLOAD_COUNT; id++)
        printf("  %-18s %s\n", workloads[id].name, workloads[id].step);
    exit(0);
}

void options_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry weft-bench --help.\n", stderr);
    va_end(arguments);
    exit(2);
}

static size_t parse_number(const char *flag, const char *text, size_t most) {
    char *end = NULL;
    const unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < 1 || number > most) {
        options_refuse("%s takes a whole number from 1 to %zu, not '%s'", flag, most, text);
    }
    return (size_t)number;
}

static void parse_threads(unsigned threads[MAX_THREAD_COUNTS], char *list) {
    memset(threads, 0, MAX_THREAD_COUNTS * sizeof *threads);
    for (size_t i = 0; list; i++) {
        if (i == MAX_THREAD_COUNTS)
            options_refuse("--threads takes up to %d numbers", MAX_THREAD_COUNTS);
        threads[i] = (unsigned)parse_number("--threads", strsep(&list, ","), MOST_THREADS);
    }
}

static unsigned parse_contestants(char *list) {
    unsigned selected = 0;
    while (list) {
        const char *name = strsep(&list, ",");
        contestant_id id = 0;
        while (id < CONTESTANT_COUNT && strcmp(name, contestant_names[id]) != 0)
            id++;
        if (id == CONTESTANT_COUNT) options_refuse("there is no contestant '%s'", name);
        if (!contestants[id])
            options_refuse(
                "this build has no %s: install it, and add its prefix to CMAKE_PREFIX_PATH", name);
        selected |= 1U << id;
    }
    return selected;
}

static void parse_name(options *parsed, const char *name) {
    unsigned workload = 0;
    unsigned kind = 0;
    for (workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        if (strcmp(name, workloads[id].name) == 0) workload = 1U << id;
    }
    for (heat_kind id = 0; id < HEAT_KIND_COUNT; id++) {
        if (strcmp(name, heat_kind_names[id]) == 0) kind = 1U << id;
    }
    if (!workload && !kind)
        options_refuse("there is no %s '%s'", *name == '-' ? "option" : "workload or group", name);
    parsed->workloads |= workload;
    parsed->kinds |= kind;
}

/** If the argument at `*at` is `flag`, steps over it and returns its value. */
static char *value_of(const char *flag, char **arguments, int *at) {
    if (strcmp(arguments[*at], flag) != 0) return NULL;
    if (!arguments[++*at]) options_refuse("%s needs a value", flag);
    return arguments[*at];
}

options options_parse(int count, char **arguments) {
    options parsed = {.contestants = ~0U, .effort = usual_effort};
    unsigned rounds = 0;
    for (int at = 1; at < count; at++) {
        char *value = NULL;
        if (strcmp(arguments[at], "--help") == 0)
            print_help();
        else if (strcmp(arguments[at], "--quick") == 0)
            parsed.effort = quick_effort;
        else if (strcmp(arguments[at], "--json") == 0)
            parsed.json = true;
        else if ((value = value_of("--svg", arguments, &at)))
            parsed.svg_path = value;
        else if ((value = value_of("--only", arguments, &at)))
            parsed.contestants = parse_contestants(value);
        else if ((value = value_of("--threads", arguments, &at)))
            parse_threads(parsed.threads, value);
        else if ((value = value_of("--entities", arguments, &at)))
            parsed.entities = parse_number("--entities", value, MOST_ENTITIES);
        else if ((value = value_of("--rounds", arguments, &at)))
            rounds = (unsigned)parse_number("--rounds", value, MAX_ROUNDS);
        else
            parse_name(&parsed, arguments[at]);
    }
    if (rounds) parsed.effort.rounds = rounds;
    if (!parsed.kinds) parsed.kinds = parsed.workloads || parsed.entities ? 1U << HEAT_SPEED : ~0U;
    if (!parsed.workloads) parsed.workloads = ~0U;
    return parsed;
}
