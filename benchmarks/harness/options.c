#include "harness/options.h"
#include "harness/benchmark.h"
#include "workloads/workloads.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTITIES = 100000000, MAX_THREADS = 256 };

static const sampling_plan usual_sampling = {.rounds = 11, .sample_seconds = 0.015};
static const sampling_plan quick_sampling = {.rounds = 3, .sample_seconds = 0.003};

static const char usage[] =
    "Usage: weft-bench [WORKLOAD...] [GROUP...] [OPTION...]\n"
    "Runs Weft, its peers and plain arrays alternately, and compares their times and checksums.\n"
    "With no names it runs everything. A workload named alone runs in the group `speed`.\n"
    "\n"
    "Options:\n"
    "  --entities N       in place of the usual numbers\n"
    "  --threads N[,N...] in place of the usual numbers; up to four, each with the caller\n"
    "  --only NAME[,...]  of weft, weft-counted, flecs, entt, arrays and limit\n"
    "  --rounds N         samples for each adapter (11)\n"
    "  --quick            3 short rounds: rough times, and the same checks\n"
    "  --json             print JSON in place of the tables\n"
    "  --svg FILE         also draw the ratios of `speed`\n"
    "  --help\n"
    "\n"
    "Status: 1 if checksums differ or an adapter fails, 2 for a bad command line.\n"
    "A missed target is reported, and is no failure.\n"
    "\n"
    "Groups:\n"
    "  speed              every adapter, at each workload's usual size\n"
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

void usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry weft-bench --help.\n", stderr);
    va_end(arguments);
    exit(2);
}

static size_t parse_number(const char *option, const char *text, size_t max) {
    char *end = NULL;
    const unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < 1 || number > max) {
        usage_error("%s takes a whole number from 1 to %zu, not '%s'", option, max, text);
    }
    return (size_t)number;
}

static void parse_threads(unsigned threads[MAX_THREAD_COUNTS], char *list) {
    memset(threads, 0, MAX_THREAD_COUNTS * sizeof *threads);
    for (size_t i = 0; list; i++) {
        if (i == MAX_THREAD_COUNTS)
            usage_error("--threads takes up to %d numbers", MAX_THREAD_COUNTS);
        threads[i] = (unsigned)parse_number("--threads", strsep(&list, ","), MAX_THREADS);
    }
}

static unsigned parse_adapters(char *list) {
    unsigned selected = 0;
    while (list) {
        const char *name = strsep(&list, ",");
        adapter_id id = 0;
        while (id < ADAPTER_COUNT && strcmp(name, adapter_names[id]) != 0)
            id++;
        if (id == ADAPTER_COUNT) usage_error("there is no adapter '%s'", name);
        if (!adapters[id])
            usage_error("this build has no %s: install it, and add its prefix to CMAKE_PREFIX_PATH",
                        name);
        selected |= 1U << id;
    }
    return selected;
}

static void parse_name(options *parsed, const char *name) {
    unsigned workload = 0;
    unsigned group = 0;
    for (workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        if (strcmp(name, workloads[id].name) == 0) workload = 1U << id;
    }
    for (benchmark_group id = 0; id < GROUP_COUNT; id++) {
        if (strcmp(name, group_names[id]) == 0) group = 1U << id;
    }
    if (!workload && !group) usage_error("there is no workload or group '%s'", name);
    parsed->workloads |= workload;
    parsed->groups |= group;
}

/* getopt_long's codes. */
enum {
    POSITIONAL = 1,
    FIRST_OPTION = 256,
    OPTION_ENTITIES = FIRST_OPTION,
    OPTION_THREADS,
    OPTION_ONLY,
    OPTION_ROUNDS,
    OPTION_QUICK,
    OPTION_JSON,
    OPTION_SVG,
    OPTION_HELP
};

/* In the order of their codes. */
static const struct option long_options[] = {
    {"entities", required_argument, NULL, OPTION_ENTITIES},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"only", required_argument, NULL, OPTION_ONLY},
    {"rounds", required_argument, NULL, OPTION_ROUNDS},
    {"quick", no_argument, NULL, OPTION_QUICK},
    {"json", no_argument, NULL, OPTION_JSON},
    {"svg", required_argument, NULL, OPTION_SVG},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

/** Returns the next argument's code, or -1. It refuses bad syntax, and abbreviated options. */
static int next_option(int argc, char **argv) {
    const char *word = argv[optind];
    /* The "-" keeps the arguments in order, and the ":" leaves the error messages to this file. */
    const int code = getopt_long(argc, argv, "-:", long_options, NULL);
    if (code == -1 || code == POSITIONAL) return code;
    const int index = (code < FIRST_OPTION ? optopt : code) - FIRST_OPTION;
    if (index < 0 || strcspn(word, "=") != strlen("--") + strlen(long_options[index].name))
        usage_error("there is no option '%s'", word);
    if (code == ':') usage_error("--%s needs a value", long_options[index].name);
    if (code == '?') usage_error("--%s takes no value", long_options[index].name);
    return code;
}

options options_parse(int argc, char **argv) {
    options parsed = {.adapters = ~0U, .sampling = usual_sampling};
    unsigned rounds = 0;
    for (int code; (code = next_option(argc, argv)) != -1;) {
        switch (code) {
        case OPTION_ENTITIES:
            parsed.entities = parse_number("--entities", optarg, MAX_ENTITIES);
            break;
        case OPTION_THREADS:
            parse_threads(parsed.threads, optarg);
            break;
        case OPTION_ONLY:
            parsed.adapters = parse_adapters(optarg);
            break;
        case OPTION_ROUNDS:
            rounds = (unsigned)parse_number("--rounds", optarg, MAX_ROUNDS);
            break;
        case OPTION_QUICK:
            parsed.sampling = quick_sampling;
            break;
        case OPTION_JSON:
            parsed.json = true;
            break;
        case OPTION_SVG:
            parsed.svg_path = optarg;
            break;
        case OPTION_HELP:
            print_help();
            break;
        default:
            parse_name(&parsed, optarg);
        }
    }
    /* These follow a "--". */
    for (; optind < argc; optind++)
        parse_name(&parsed, argv[optind]);
    if (rounds) parsed.sampling.rounds = rounds;
    if (!parsed.groups)
        parsed.groups = parsed.workloads || parsed.entities ? 1U << GROUP_SPEED : ~0U;
    if (!parsed.workloads) parsed.workloads = ~0U;
    return parsed;
}

/* The benchmarks that a command line can select. */

#define ONLY(name) (1U << ADAPTER_##name)

enum {
    UNCOUNTED = ONLY(WEFT) | ONLY(FLECS) | ONLY(ENTT) | ONLY(ARRAYS) | ONLY(LIMIT),
    SCHEDULERS = ONLY(WEFT) | ONLY(FLECS),
    /* Hand-written code confirms the checksum, and shows how the machine itself scales. */
    WITH_ARRAYS = ONLY(WEFT) | ONLY(ARRAYS),
    WITH_LIMIT = ONLY(WEFT) | ONLY(LIMIT),
};

/** A zero member selects the workload's usual value. */
typedef struct benchmark_desc {
    benchmark_group group;
    workload_id workload;
    unsigned adapters;
    size_t entities, kinds;
    unsigned threads[MAX_THREAD_COUNTS];
} benchmark_desc;

static const benchmark_desc frame_benchmarks[] = {
    {GROUP_SPEED, WORKLOAD_FRAME, UNCOUNTED, 0, 0, {1, 2, 8}},
    {GROUP_SPEED, WORKLOAD_FRAME, UNCOUNTED, 10000, 0, {1, 2, 8}},
};

static const size_t other_sizes[] = {3000, 30000, 300000};

static const benchmark_desc special_benchmarks[] = {
    {GROUP_GROWTH, WORKLOAD_FRAME, WITH_LIMIT, 400000, 0, {2}},
    {GROUP_GROWTH, WORKLOAD_ARCHETYPES, WITH_ARRAYS, 0, 0, {1}},
    {GROUP_GROWTH, WORKLOAD_SMALL, WITH_LIMIT, 100000, 1000, {1}},
    {GROUP_GROWTH, WORKLOAD_CHURN, WITH_ARRAYS, 300000, 0, {2}},
    {GROUP_GROWTH, WORKLOAD_RESPAWN, WITH_ARRAYS, 300000, 0, {2}},
    {GROUP_MEMORY, WORKLOAD_FRAME, UNCOUNTED | ONLY(COUNTED), 0, 0, {2}},
    {GROUP_MEMORY, WORKLOAD_ARCHETYPES, UNCOUNTED | ONLY(COUNTED), 0, 0, {1}},
    /* Eight workers and the caller. */
    {GROUP_IDLE, WORKLOAD_FRAME, SCHEDULERS, 0, 0, {9}},
};

enum {
    MAX_BENCHMARKS = COUNT_OF(frame_benchmarks) + WORKLOAD_COUNT * (1 + COUNT_OF(other_sizes)) +
                     COUNT_OF(special_benchmarks)
};

static workload_size size_of(const benchmark_desc *desc, const options *chosen) {
    workload_size size = workloads[desc->workload].usual;
    if (desc->entities) size.entities = desc->entities;
    if (desc->kinds) size.kinds = desc->kinds;
    if (chosen->entities) size.entities = chosen->entities;
    if (desc->group == GROUP_IDLE) size.entities = 0;
    return size;
}

static void add_rows(benchmark *to, workload_size size) {
    to->rows[to->row_count++] = size;
    if (to->group != GROUP_GROWTH) return;
    size.entities *= GROWTH_FACTOR;
    if (workloads[to->workload].kinds_label) size.kinds *= GROWTH_FACTOR;
    to->rows[to->row_count++] = size;
}

static unsigned adapters_of(const benchmark_desc *desc, const options *chosen) {
    unsigned selected = 0;
    for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
        if (adapter_impl(id, desc->workload)) selected |= 1U << id;
    }
    return selected & desc->adapters & chosen->adapters;
}

static void add_benchmark(benchmark_list *to, const options *chosen, const benchmark_desc *desc) {
    if (!(chosen->groups >> desc->group & 1) || !(chosen->workloads >> desc->workload & 1)) return;
    const unsigned selected = adapters_of(desc, chosen);
    if (!selected) return;
    benchmark *added = &to->benchmarks[to->count++];
    added->group = desc->group;
    added->workload = desc->workload;
    added->adapters = selected;

    workload_size size = size_of(desc, chosen);
    const unsigned usual[MAX_THREAD_COUNTS] = {1, size.threads > 1 ? size.threads : 0};
    const unsigned *threads = desc->threads[0] ? desc->threads : usual;
    if (chosen->threads[0] && size.threads > 1) threads = chosen->threads;
    for (size_t i = 0; i < MAX_THREAD_COUNTS && threads[i]; i++) {
        size.threads = threads[i];
        add_rows(added, size);
    }
}

benchmark_list options_select_benchmarks(const options *chosen) {
    benchmark_list made = {bench_array(MAX_BENCHMARKS, sizeof(benchmark)), 0};
    /* With --entities, benchmarks that differ only in size collapse into one. */
    const size_t frame_count = chosen->entities ? 1 : COUNT_OF(frame_benchmarks);
    const size_t size_count = chosen->entities ? 1 : COUNT_OF(other_sizes);

    for (size_t i = 0; i < frame_count; i++)
        add_benchmark(&made, chosen, &frame_benchmarks[i]);
    for (workload_id id = WORKLOAD_FRAME + 1; id < WORKLOAD_COUNT; id++) {
        add_benchmark(&made, chosen, &(benchmark_desc){GROUP_SPEED, id, UNCOUNTED, 0, 0, {0}});
    }
    for (workload_id id = WORKLOAD_FRAME; id <= WORKLOAD_LAST_WITH_TARGETS; id++) {
        for (size_t i = 0; i < size_count; i++)
            add_benchmark(&made, chosen,
                          &(benchmark_desc){
                              GROUP_SIZES, id, SCHEDULERS | ONLY(LIMIT), other_sizes[i], 0, {0}});
    }
    for (size_t i = 0; i < COUNT_OF(special_benchmarks); i++)
        add_benchmark(&made, chosen, &special_benchmarks[i]);
    return made;
}
