#include "stress/cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SCENES = 1 << COMMAND_SCENE,
    MODEL = 1 << COMMAND_MODEL,
    SOAK = 1 << COMMAND_SOAK,
    ROLLBACK = 1 << COMMAND_ROLLBACK
};
enum { HELP_COLUMNS = 80 };

typedef enum value_kind { SWITCH, NUMBER, PATH, SYSTEMS } value_kind;

typedef struct option_spec {
    const char *name;
    size_t offset;     /* The offset of its member in `options`. */
    unsigned commands; /* A bit for each command that accepts it. */
    const char *help;
    value_kind value;
    uint64_t min, max; /* The range of a NUMBER. */
} option_spec;

#define OPTION(member) "--" #member, offsetof(options, member)
static const option_spec specs[] = {
    {OPTION(entities), SCENES | ROLLBACK, "how many entities the scene starts with", NUMBER, 1,
     SCENE_MAX_ENTITIES},
    {OPTION(frames), SCENES | ROLLBACK, "how many frames to run", NUMBER, 0, 100000000},
    {OPTION(threads), SCENES | MODEL | ROLLBACK,
     "0, the default: one for each core; for model, each of 1, 2, 3 and 8; for rollback, 3", NUMBER,
     0, WEFT_MAX_THREADS},
    {OPTION(seed), SCENES | MODEL | SOAK | ROLLBACK,
     "the seed of all random choices (1; for soak, the clock)", NUMBER, 0, UINT64_MAX},
    {OPTION(shake), SCENES | ROLLBACK, "a seed that perturbs the threads' timing (0: none)", NUMBER,
     0, UINT64_MAX},
    {OPTION(checked), SCENES, "use a checked world, which runs systems on one thread",
     .value = SWITCH},
    {OPTION(json), SCENES, "print one JSON object", .value = SWITCH},
    {OPTION(profile), SCENES, "print the profiler's table and advice (with --json, to stderr)",
     .value = SWITCH},
    {OPTION(trace), SCENES, "write a Chrome trace, which Perfetto opens", .value = PATH},
    {OPTION(graph), SCENES, "write the schedule as Graphviz DOT", .value = PATH},
    {OPTION(report), SCENES, "write the profile as one HTML page", .value = PATH},
    {OPTION(verify), SCENES, "first look for a system whose result differs between runs",
     .value = SWITCH},
    {OPTION(sweep), SCENES, "run on 1, 2, 4 and so on up to --threads, and compare",
     .value = SWITCH},
    {OPTION(serial), SCENES, "use the serial form of these hot systems: all, or as in sort,hits",
     .value = SYSTEMS},
    {OPTION(compare), SCENES, "time each hot system in its serial and its parallel form",
     .value = SWITCH},
    {OPTION(programs), MODEL, "how many programs to run, one for each seed (100)", NUMBER, 1,
     UINT64_MAX},
    {OPTION(seconds), SOAK, "how long to soak (60)", NUMBER, 1, 100000000},
    {OPTION(desync), ROLLBACK, "make the second peer desync at this tick", NUMBER, 1, 100000000},
};
enum { OPTION_COUNT = sizeof specs / sizeof *specs };

static bool belongs_to(const option_spec *option, unsigned commands) {
    return (option->commands & commands) != 0;
}

/* Prints the message, and returns false. */
__attribute__((format(printf, 1, 2))) static bool usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft-stress: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'weft-stress --help'.\n", stderr);
    va_end(arguments);
    return false;
}

/* Help wins over any mistake, even where an option would take it as its value. */
static bool asks_for_help(int argc, char *const *argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) return true;
    return false;
}

static uint64_t fresh_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Sets the command and its defaults. */
static bool parse_command(options *parsed, const char *name) {
    const scene *named = scene_find(name);
    if (named) {
        *parsed = (options){COMMAND_SCENE, named, .frames = named->default_frames, .seed = 1};
    } else if (strcmp(name, "model") == 0) {
        *parsed = (options){COMMAND_MODEL, .seed = 1, .programs = 100};
    } else if (strcmp(name, "soak") == 0) {
        *parsed = (options){COMMAND_SOAK, .seed = fresh_seed(), .seconds = 60};
    } else if (strcmp(name, "rollback") == 0) {
        *parsed = (options){COMMAND_ROLLBACK, .entities = 20000, .frames = 300, .seed = 1};
    } else {
        return usage_error("there is no scene or command '%s'", name);
    }
    return true;
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strlen(word) == length && memcmp(word, text, length) == 0;
}

static bool parse_number(const option_spec *option, const char *text, uint64_t *number) {
    /* strtoull alone would take a sign or spaces. */
    const bool digits = text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (digits && errno == 0 && *number >= option->min && *number <= option->max) return true;
    return usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       option->name, option->min, option->max, text);
}

static bool parse_path(const option_spec *option, const char *text, const char **path) {
    *path = text;
    /* With the path forgotten, the next option would otherwise become a file name. */
    if (text[0] != '\0' && text[0] != '-') return true;
    return usage_error("%s takes a path, not '%s'", option->name, text);
}

/* Returns 0 if the scene has no such hot system. */
static uint64_t bits_of_system(const scene *named, const char *name, size_t length) {
    for (size_t i = 0; named->hot_systems[i]; i++)
        if (is_word(named->hot_systems[i], name, length)) return UINT64_C(1) << i;
    return named->hot_systems[0] && is_word("all", name, length) ? SCENE_ALL_SERIAL : 0;
}

static bool parse_systems(const scene *named, const char *text, uint64_t *set) {
    for (;; text++) {
        const size_t length = strcspn(text, ",");
        const uint64_t bits = bits_of_system(named, text, length);
        if (!bits) {
            return usage_error("%s has no serial form of '%.*s'", named->name, (int)length, text);
        }
        *set |= bits;
        text += length;
        if (*text == '\0') return true;
    }
}

static bool parse_value(options *parsed, const option_spec *option, const char *text) {
    void *member = (char *)parsed + option->offset;
    if (option->value == NUMBER) return parse_number(option, text, member);
    if (option->value == PATH) return parse_path(option, text, member);
    if (option->value == SYSTEMS) return parse_systems(parsed->scene, text, member);
    *(bool *)member = true;
    return true;
}

/* getopt_long's codes for a positional argument, and for the first of `specs`. */
enum { POSITIONAL = 1, FIRST_OPTION = 256 };

/* The "-" keeps the arguments in order, and the ":" leaves the error messages to this file. */
static int next_option(int argc, char *const *argv) {
    struct option table[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        table[i] =
            (struct option){.name = specs[i].name + strlen("--"),
                            .has_arg = specs[i].value == SWITCH ? no_argument : required_argument,
                            .val = FIRST_OPTION + i};
    return getopt_long(argc, argv, "-:", table, NULL);
}

/* Checks `word`, for which getopt_long returned `code`. Abbreviations are refused. */
static bool check_syntax(int code, const char *word) {
    static const char *const nouns[] = {[NUMBER] = "number", [PATH] = "path", [SYSTEMS] = "list"};
    const int index = (code < FIRST_OPTION ? optopt : code) - FIRST_OPTION;
    if (index < 0 || !is_word(specs[index].name, word, strcspn(word, "=")))
        return usage_error("there is no option '%s'", word);
    const option_spec *option = &specs[index];
    if (code == ':')
        return usage_error("%s needs a %s after it", option->name, nouns[option->value]);
    return code != '?' || usage_error("%s takes no value", option->name);
}

static bool take_positional(const char **command_name, const char *word) {
    if (*command_name) return usage_error("unexpected argument '%s'", word);
    *command_name = word;
    return true;
}

/* The first pass: checks the syntax, and finds the one positional argument, if any. */
static bool find_command(int argc, char *const *argv, const char **command_name) {
    optind = 1;
    while (optind < argc) {
        const char *word = argv[optind];
        const int code = next_option(argc, argv);
        if (code == -1) break;
        if (!(code == POSITIONAL ? take_positional(command_name, word) : check_syntax(code, word)))
            return false;
    }
    /* These follow a "--". */
    for (; optind < argc; optind++)
        if (!take_positional(command_name, argv[optind])) return false;
    return true;
}

/* The second pass: the command decides which options are valid, and what --serial may name. */
static bool apply_options(options *parsed, const char *command_name, int argc, char *const *argv) {
    optind = 0; /* Resets getopt_long. */
    for (int code; (code = next_option(argc, argv)) != -1;) {
        if (code == POSITIONAL) continue;
        const option_spec *option = &specs[code - FIRST_OPTION];
        if (!belongs_to(option, 1U << parsed->command))
            return usage_error("%s has no option '%s'", command_name, option->name);
        if (!parse_value(parsed, option, optarg)) return false;
    }
    return true;
}

bool options_parse(options *parsed, int argc, char *const *argv) {
    *parsed = (options){.command = COMMAND_HELP};
    if (asks_for_help(argc, argv)) return true;
    const char *name = NULL;
    if (!find_command(argc, argv, &name)) return false;
    if (!name) return usage_error("name a scene or a command, as in 'weft-stress battle'");
    if (!parse_command(parsed, name) || !apply_options(parsed, name, argc, argv)) return false;
    return !parsed->compare || parsed->scene->hot_systems[0] ||
           usage_error("%s has no serial forms to compare", name);
}

scene_params options_params(const options *opts) {
    return (scene_params){(size_t)opts->entities, opts->seed, (unsigned)opts->serial};
}

static void print_usage(FILE *file, const char *name, unsigned commands) {
    static const char *const placeholders[] = {
        [SWITCH] = "", [NUMBER] = " N", [PATH] = " FILE", [SYSTEMS] = " LIST"};
    const int indent = fprintf(file, "  weft-stress %s", name);
    int column = indent;
    for (const option_spec *option = specs; option < specs + OPTION_COUNT; option++) {
        if (!belongs_to(option, commands)) continue;
        char word[32];
        const int length =
            snprintf(word, sizeof word, " [%s%s]", option->name, placeholders[option->value]);
        if (column + length > HELP_COLUMNS) column = fprintf(file, "\n%*s", indent, "") - 1;
        column += fprintf(file, "%s", word);
    }
    fputc('\n', file);
}

static void print_scene(FILE *file, const scene *listed) {
    fprintf(file, "  %-12s%s (%" PRIu64 " frames)\n", listed->name, listed->summary,
            listed->default_frames);
    if (!listed->hot_systems[0]) return;
    fprintf(file, "  %-12sIts hot systems: %s", "", listed->hot_systems[0]);
    for (size_t i = 1; listed->hot_systems[i]; i++)
        fprintf(file, ", %s", listed->hot_systems[i]);
    fputc('\n', file);
}

void options_print_help(FILE *file) {
    fputs("Usage:\n", file);
    print_usage(file, "SCENE", SCENES);
    print_usage(file, "model", MODEL);
    print_usage(file, "soak", SOAK);
    print_usage(file, "rollback", ROLLBACK);

    fputs("\nA scene is run, timed and hashed:\n", file);
    for (const scene *const *each = all_scenes; *each; each++)
        print_scene(file, *each);

    fputs("\nOther commands:\n"
          "  model       Compares Weft with a simple serial ECS on random programs\n"
          "  soak        Runs programs and scenes under shaken timing, and watches memory\n"
          "  rollback    Runs the battle on two peers with delayed orders, and compares them\n"
          "\nOptions:\n",
          file);
    for (const option_spec *option = specs; option < specs + OPTION_COUNT; option++)
        fprintf(file, "  %-12s%s\n", option->name, option->help);
    fputs("\nThe status is 0 on success, 1 if a run or a check fails, and 2 for a bad command "
          "line.\n",
          file);
}
