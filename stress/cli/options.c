#include "stress/cli/options.h"

#include <errno.h>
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

typedef struct flag {
    const char *name;
    size_t offset;     /* Of its member of `options`. */
    unsigned commands; /* Those that take it. */
    const char *help;
    value_kind value;
    uint64_t least, most; /* Of a number. */
} flag;

#define FLAG(member) "--" #member, offsetof(options, member)
static const flag flags[] = {
    {FLAG(entities), SCENES | ROLLBACK, "how many entities the scene starts with", NUMBER, 1,
     SCENE_MAX_ENTITIES},
    {FLAG(frames), SCENES | ROLLBACK, "how many frames to run", NUMBER, 0, 100000000},
    {FLAG(threads), SCENES | MODEL | ROLLBACK,
     "0, the default: one for each core; for model, each of 1, 2, 3 and 8; for rollback, 3", NUMBER,
     0, WEFT_MAX_THREADS},
    {FLAG(seed), SCENES | MODEL | SOAK | ROLLBACK,
     "what the random choices follow from (1; for soak, the clock)", NUMBER, 0, UINT64_MAX},
    {FLAG(shake), SCENES | ROLLBACK, "a seed that perturbs the threads' timing (0: none)", NUMBER,
     0, UINT64_MAX},
    {FLAG(checked), SCENES, "use a checked world, which runs systems on one thread",
     .value = SWITCH},
    {FLAG(json), SCENES, "print one JSON object", .value = SWITCH},
    {FLAG(profile), SCENES, "print the profiler's table and advice (with --json, to stderr)",
     .value = SWITCH},
    {FLAG(trace), SCENES, "write a Chrome trace, which Perfetto opens", .value = PATH},
    {FLAG(graph), SCENES, "write the schedule as Graphviz DOT", .value = PATH},
    {FLAG(report), SCENES, "write the profile as one HTML page", .value = PATH},
    {FLAG(verify), SCENES, "first look for a system whose result differs between runs",
     .value = SWITCH},
    {FLAG(sweep), SCENES, "run on 1, 2, 4 and so on up to --threads, and compare", .value = SWITCH},
    {FLAG(serial), SCENES, "use the serial form of these hot systems: all, or as in sort,hits",
     .value = SYSTEMS},
    {FLAG(compare), SCENES, "time each hot system in its serial and its parallel form",
     .value = SWITCH},
    {FLAG(programs), MODEL, "how many programs to run, one for each seed (100)", NUMBER, 1,
     UINT64_MAX},
    {FLAG(seconds), SOAK, "how long to soak (60)", NUMBER, 1, 100000000},
    {FLAG(desync), ROLLBACK, "plant a fault in the second peer at this tick", NUMBER, 1, 100000000},
};
static const flag *const flags_end = flags + sizeof flags / sizeof *flags;

static bool belongs_to(const flag *option, unsigned commands) {
    return (option->commands & commands) != 0;
}

__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft-stress: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'weft-stress --help'.\n", stderr);
    va_end(arguments);
}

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
        complain("there is no scene or command '%s'", name);
        return false;
    }
    return true;
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strlen(word) == length && memcmp(word, text, length) == 0;
}

static const flag *find_flag(const char *name, size_t length) {
    for (const flag *option = flags; option < flags_end; option++)
        if (is_word(option->name, name, length)) return option;
    return NULL;
}

static bool parse_number(const flag *option, const char *text, uint64_t *number) {
    /* strtoull alone would take a sign or spaces. */
    const bool digits = text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (digits && errno == 0 && *number >= option->least && *number <= option->most) return true;
    complain("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option->name,
             option->least, option->most, text);
    return false;
}

static bool parse_path(const flag *option, const char *text, const char **path) {
    *path = text;
    /* A forgotten path would otherwise make a file of the next flag. */
    if (text[0] != '\0' && text[0] != '-') return true;
    complain("%s takes a path, not '%s'", option->name, text);
    return false;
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
            complain("%s has no serial form of '%.*s'", named->name, (int)length, text);
            return false;
        }
        *set |= bits;
        text += length;
        if (*text == '\0') return true;
    }
}

static bool parse_value(const options *parsed, const flag *option, const char *text, void *member) {
    if (option->value == SYSTEMS) return parse_systems(parsed->scene, text, member);
    return option->value == PATH ? parse_path(option, text, member)
                                 : parse_number(option, text, member);
}

/* Reads `--flag`, `--flag X` or `--flag=X`. Returns how many words that took, or 0. */
static int parse_flag(options *parsed, const char *command_name, const char *word,
                      const char *next_word) {
    const size_t length = strcspn(word, "=");
    const char *attached = word[length] == '=' ? word + length + 1 : NULL;
    const flag *option = find_flag(word, length);
    if (!option || !belongs_to(option, 1U << parsed->command)) {
        complain("%s has no flag '%s'", command_name, word);
        return 0;
    }

    void *member = (char *)parsed + option->offset;
    if (option->value == SWITCH) {
        *(uint64_t *)member = 1;
        if (attached) complain("%s takes no value", option->name);
        return attached ? 0 : 1;
    }
    const char *text = attached ? attached : next_word;
    if (!text) {
        static const char *const nouns[] = {
            [NUMBER] = "number", [PATH] = "path", [SYSTEMS] = "list"};
        complain("%s needs a %s after it", option->name, nouns[option->value]);
        return 0;
    }
    if (!parse_value(parsed, option, text, member)) return 0;
    return attached ? 1 : 2;
}

bool options_parse(options *parsed, int argc, char *const *argv) {
    *parsed = (options){.command = COMMAND_HELP};
    if (asks_for_help(argc, argv)) return true;
    if (argc < 2 || argv[1][0] == '-') {
        complain("name a scene or a command first, as in 'weft-stress battle'");
        return false;
    }
    if (!parse_command(parsed, argv[1])) return false;
    for (int i = 2, words = 0; i < argc; i += words) {
        words = parse_flag(parsed, argv[1], argv[i], argv[i + 1]);
        if (words == 0) return false;
    }
    if (!parsed->compare || parsed->scene->hot_systems[0]) return true;
    complain("%s has no serial forms to compare", argv[1]);
    return false;
}

scene_params options_params(const options *given) {
    return (scene_params){(size_t)given->entities, given->seed, (unsigned)given->serial};
}

static void print_usage(FILE *file, const char *name, unsigned commands) {
    static const char *const placeholders[] = {
        [SWITCH] = "", [NUMBER] = " N", [PATH] = " FILE", [SYSTEMS] = " LIST"};
    const int indent = fprintf(file, "  weft-stress %s", name);
    int column = indent;
    for (const flag *option = flags; option < flags_end; option++) {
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
          "  rollback    Has two peers play the battle with late orders, and compares them\n"
          "\nFlags:\n",
          file);
    for (const flag *option = flags; option < flags_end; option++)
        fprintf(file, "  %-12s%s\n", option->name, option->help);
    fputs("\nThe status is 0 on success, 1 if a run or a check fails, and 2 for a bad command "
          "line.\n",
          file);
}
