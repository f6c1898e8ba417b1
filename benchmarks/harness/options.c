#include "harness/options.h"
#include "harness/benchmark.h"
#include "workloads/workloads.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTITIES = 100000000, MAX_THREADS = 256, MAX_STEPS = 1000000 };

static const sampling_plan usual_sampling = {.rounds = 11, .sample_seconds = 0.015, .min_steps = 4};
static const sampling_plan quick_sampling = {.rounds = 3, .sample_seconds = 0.003, .min_steps = 2};

static const char usage[] =
    "Usage: weft-bench [WORKLOAD...] [GROUP...] [OPTION...]\n"
    "Runs Weft, its peers and plain arrays alternately, and compares their times and checksums.\n"
    "With no names it runs everything. A workload named alone runs in the group `speed`.\n"
    "\n"
    "Options:\n"
    "  --entities N[,N...] in place of the usual numbers; up to four\n"
    "  --threads N[,N...]  in place of the usual numbers; up to four, each with the caller\n"
    "  --only NAME[,...]   of weft, weft-counted, flecs, entt, arrays and limit; or one form of\n"
    "                      one of them, as in weft/plain\n"
    "  --rounds N          turns for each contestant (11)\n"
    "  --steps N           timed steps in a round, rounded up to even (4 or more, to fill 15 ms)\n"
    "  --quick             3 short rounds: rough times, and the same checks\n"
    "  --json              print JSON in place of the tables\n"
    "  --svg FILE          also draw Weft against the best peer, in `speed`\n"
    "  --help\n"
    "\n"
    "Status: 1 if checksums differ or an adapter fails, 2 for a bad command line.\n"
    "\n"
    "Groups:\n"
    "  speed              every form of every adapter, at each workload's usual size\n"
    "  sizes              frame to status, at 3,000, 30,000 and 300,000 entities\n"
    "  growth             ten times the entities, archetypes, systems and commands, from cold "
    "caches\n"
    "  memory             peak bytes for a million entities, and for 10,000 archetypes\n"
    "  idle               processor time of an empty 60 Hz loop with 8 workers, and of a pause\n"
    "\n"
    "Workloads, with the forms of each library that has several:\n";

static void print_forms(adapter_id adapter, workload_id workload) {
    if (!adapter_impl(adapter, workload, 1)) return;
    printf("%23s%s:", "", adapter_names[adapter]);
    const bench_impl *impl = NULL;
    for (size_t i = 0; (impl = adapter_impl(adapter, workload, i)); i++)
        printf("%s %s", i ? "," : "", impl->form.name);
    putchar('\n');
}

static void print_help(void) {
    fputs(usage, stdout);
    for (workload_id id = 0; id < WORKLOAD_COUNT; id++) {
        printf("  %-18s %s\n", workloads[id].name, workloads[id].step);
        for (adapter_id adapter = 0; adapter < ADAPTER_COUNT; adapter++) {
            if (adapter != ADAPTER_COUNTED) print_forms(adapter, id);
        }
    }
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

static unsigned parse_number(const char *option, const char *text, unsigned max) {
    char *end = NULL;
    const unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < 1 || number > max) {
        usage_error("%s takes a whole number from 1 to %u, not '%s'", option, max, text);
    }
    return (unsigned)number;
}

static void parse_numbers(const char *option, char *list, unsigned max, unsigned *numbers,
                          size_t capacity) {
    memset(numbers, 0, capacity * sizeof *numbers);
    for (size_t i = 0; list; i++) {
        if (i == capacity) usage_error("%s takes up to %zu numbers", option, capacity);
        numbers[i] = parse_number(option, strsep(&list, ","), max);
    }
}

static bool has_form(adapter_id adapter, const char *form) {
    for (workload_id workload = 0; workload < WORKLOAD_COUNT; workload++) {
        const bench_impl *impl = NULL;
        for (size_t i = 0; (impl = adapter_impl(adapter, workload, i)); i++) {
            if (strcmp(impl->form.name, form) == 0) return true;
        }
    }
    return false;
}

/** Parses ADAPTER or ADAPTER/FORM. */
static form_choice parse_choice(char *text) {
    const char *name = strsep(&text, "/");
    adapter_id id = 0;
    while (id < ADAPTER_COUNT && strcmp(name, adapter_names[id]) != 0)
        id++;
    if (id == ADAPTER_COUNT) usage_error("there is no adapter '%s'", name);
    if (!adapters[id])
        usage_error("this build has no %s: install it, and add its prefix to CMAKE_PREFIX_PATH",
                    name);
    if (text && !has_form(id, text)) usage_error("%s has no form '%s'", name, text);
    return (form_choice){id, text};
}

static void parse_only(options *parsed, char *list) {
    for (parsed->only_count = 0; list; parsed->only_count++) {
        if (parsed->only_count == MAX_CHOICES)
            usage_error("--only takes up to %d names", MAX_CHOICES);
        parsed->only[parsed->only_count] = parse_choice(strsep(&list, ","));
    }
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
    OPTION_STEPS,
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
    {"steps", required_argument, NULL, OPTION_STEPS},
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
    options parsed = {.sampling = usual_sampling};
    unsigned rounds = 0;
    unsigned steps = 0;
    for (int code; (code = next_option(argc, argv)) != -1;) {
        switch (code) {
        case OPTION_ENTITIES:
            parse_numbers("--entities", optarg, MAX_ENTITIES, parsed.entities, MAX_SIZES);
            break;
        case OPTION_THREADS:
            parse_numbers("--threads", optarg, MAX_THREADS, parsed.threads, MAX_THREAD_COUNTS);
            break;
        case OPTION_ONLY:
            parse_only(&parsed, optarg);
            break;
        case OPTION_ROUNDS:
            rounds = parse_number("--rounds", optarg, MAX_ROUNDS);
            break;
        case OPTION_STEPS:
            steps = parse_number("--steps", optarg, MAX_STEPS);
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
    parsed.sampling.steps = steps;
    if (!parsed.groups)
        parsed.groups = parsed.workloads || parsed.entities[0] ? 1U << GROUP_SPEED : ~0U;
    if (!parsed.workloads) parsed.workloads = ~0U;
    return parsed;
}
