/* Runs the program itself, whose path the build gives as WEFT_STRESS_PATH. */
#include "tests/support/checks.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* What the last run printed. */
static char output[8192];

#define ERRORS_ONLY " 2>&1 >/dev/null"

/* Returns the exit status. `arguments` may end in redirections. */
static int stress(const char *arguments) {
    char line[4096];
    snprintf(line, sizeof line, "'%s' %s", WEFT_STRESS_PATH, arguments);
    FILE *pipe = popen(line, "r"); /* NOLINT(cert-env33-c): the shell does the redirections. */
    cr_assert_not_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int status = pclose(pipe);
    cr_assert(WIFEXITED(status), "'%s' crashed: %s", arguments, output);
    return WEXITSTATUS(status);
}

static const char *json_member(const char *name) {
    char key[64];
    snprintf(key, sizeof key, "\"%s\": ", name);
    const char *found = strstr(output, key);
    cr_assert_not_null(found, "no %s in %s", name, output);
    return found + strlen(key);
}

static double json_number(const char *name) {
    return strtod(json_member(name), NULL);
}

static uint64_t hash_of(const char *options) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, "battle --entities 500 --frames 20 --json %s", options);
    ASSERT_EQ(stress(arguments), 0);
    return strtoull(json_member("hash") + 1, NULL, 16);
}

Test(commands, help_names_every_scene_command_and_option) {
    static const char *const ways[] = {"--help", "-h", "battle --frames 3 --help"};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        ASSERT_EQ(stress(ways[i]), 0);
        ASSERT_MENTIONS(output, "life", "battle", "nbody", "model", "soak", "--entities",
                        "--frames", "--threads", "--seed", "--shake", "--checked", "--json",
                        "--programs", "--seconds", "--profile", "--trace FILE", "--graph FILE",
                        "--report FILE", "--verify", "--sweep", "--serial LIST", "--compare",
                        "gather, sort", "rollback", "--desync");
    }
}

Test(commands, rollback_prints_agreement_or_the_first_difference) {
    ASSERT_EQ(stress("rollback --entities 300 --frames 12 --threads 2"), 0);
    ASSERT_MENTIONS(output, "on 1 and 2 threads agree on all 12 ticks", "rollbacks", "late join");
    ASSERT_EQ(stress("rollback --entities 300 --frames 12 --desync 9" ERRORS_ONLY), 1);
    ASSERT_MENTIONS(output, "differ after tick 9: entity 1: Camp.sent is");
}

Test(commands, a_bad_command_line_gets_status_2_and_its_cause) {
    static const struct {
        const char *arguments, *cause;
    } cases[] = {
        {"", "name a scene"},
        {"--json", "name a scene"},
        {"--fast 3 life", "no option '--fast'"},
        {"life -x", "no option '-x'"},
        {"life --s 3", "no option '--s'"},
        {"life --frame", "no option '--frame'"},
        {"life -- --json", "unexpected argument '--json'"},
        {"--seconds 3 life", "life has no option '--seconds'"},
        {"--serial steer battle", "battle has no serial form of 'steer'"},
        {"chess", "no scene or command 'chess'"},
        {"life --fast", "no option '--fast'"},
        {"life --frame 3", "no option '--frame'"},
        {"life battle", "unexpected argument 'battle'"},
        {"life --seconds 3", "life has no option '--seconds'"},
        {"soak --json", "soak has no option '--json'"},
        {"life --frames", "--frames needs a number"},
        {"life --frames --json", "--frames takes a whole number"},
        {"life --frames=", "not ''"},
        {"life --frames ten", "not 'ten'"},
        {"life --frames 10x", "not '10x'"},
        {"life --frames 1.5", "not '1.5'"},
        {"life --seed -1", "not '-1'"},
        {"life --seed 18446744073709551616", "to 18446744073709551615"},
        {"life --threads 257", "from 0 to 256"},
        {"life --json=1", "--json takes no value"},
        {"life --trace", "--trace needs a path"},
        {"life --report --json", "--report takes a path, not '--json'"},
        {"life --graph=", "--graph takes a path"},
        {"life --sweep=4", "--sweep takes no value"},
        {"battle --serial", "--serial needs a list"},
        {"battle --serial sort,steer", "battle has no serial form of 'steer'"},
        {"battle --serial=sort,", "no serial form of ''"},
        {"life --serial all", "life has no serial form of 'all'"},
        {"life --compare", "life has no serial forms to compare"},
        {"model --verify", "model has no option '--verify'"},
        {"battle --entities 0", "from 1 to"},
        {"battle --entities 99999999999", "from 1 to"},
        {"model --programs 0", "from 1 to"},
        {"soak --seconds 0", "from 1 to"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char arguments[256];
        snprintf(arguments, sizeof arguments, "%s" ERRORS_ONLY, cases[i].arguments);
        cr_assert_eq(stress(arguments), 2, "%s", cases[i].arguments);
        ASSERT_MENTIONS(output, cases[i].cause, "--help");
    }
}

#define MS "[0-9]+\\.[0-9]+"
#define HASH "\"hash\": \"[0-9a-f]{16}\""
#define RUN_MEMBERS                                                                           \
    "(\"[a-z_]+\": [0-9]+, )+\"frame_ms\": \\{\"p50\": " MS ", \"p99\": " MS ", \"max\": " MS \
    ", \"mean\": " MS "\\}, \"work_ms\": " MS ", \"span_ms\": " MS ", " HASH
#define SWEEP_ROW(threads, predicted)                                                       \
    "\\{\"threads\": " threads ", \"p50_ms\": " MS ", \"p99_ms\": " MS ", \"speedup\": " MS \
    ", \"predicted_speedup\": " predicted ", " HASH "\\}"

static void assert_output_matches(const char *pattern) {
    regex_t shape;
    ASSERT_EQ(regcomp(&shape, pattern, REG_EXTENDED | REG_NOSUB), 0);
    cr_assert_eq(regexec(&shape, output, 0, NULL, 0), 0, "%s", output);
    regfree(&shape);
}

Test(commands, json_is_one_object_and_nothing_else_is_printed) {
    ASSERT_EQ(stress("battle --entities=300 --frames=7 --threads=3 --seed=18446744073709551615 "
                     "--json 2>&1"),
              0);
    assert_output_matches("^\\{\"scene\": \"battle\", \"seed\": \"18446744073709551615\", "
                          "\"threads\": 3, \"frames\": 7, " RUN_MEMBERS "\\}\n$");
    cr_assert_leq(json_number("p50"), json_number("p99"));
    cr_assert_leq(json_number("p99"), json_number("max"));
}

Test(commands, nbody_is_the_outer_planets_by_default) {
    ASSERT_EQ(stress("nbody"), 0);
    assert_output_matches("\nenergy +-0\\.169087605\n");
    ASSERT_EQ(stress("nbody --frames 0 --json"), 0);
    ASSERT_MENTIONS(output, "\"entities\": 5, \"energy\": -0.169075164, ");
}

Test(commands, life_is_the_r_pentomino_by_default) {
    ASSERT_EQ(stress("life"), 0);
    ASSERT_MENTIONS(output, "frames          1103\n", "entities        116\n",
                    "population      116\n", "p99", "hash");
}

Test(commands, no_frames_gives_the_first_state) {
    ASSERT_EQ(stress("life --entities 77 --frames 0 --json"), 0);
    ASSERT_EQ(json_number("population"), 77);
}

Test(commands, the_seed_changes_the_hash_and_the_way_of_running_does_not) {
    const uint64_t hash = hash_of("--threads 1");
    cr_assert_eq(hash_of(""), hash);
    cr_assert_eq(hash_of("--threads 8 --shake 5"), hash);
    cr_assert_eq(hash_of("--checked"), hash);
    cr_assert_eq(hash_of("--serial all"), hash);
    cr_assert_neq(hash_of("--seed 2"), hash);
}

Test(commands, options_may_come_before_or_after_the_command) {
    const uint64_t hash = hash_of("--seed 2");
    ASSERT_EQ(stress("--entities 500 --serial sort --json battle --frames=20 --seed 2"), 0);
    ASSERT_EQ(strtoull(json_member("hash") + 1, NULL, 16), hash);
}

Test(commands, a_result_that_cannot_be_written_gets_status_1) {
    ASSERT_EQ(stress("life --frames 1 2>&1 >&-"), 1);
    ASSERT_MENTIONS(output, "cannot write");
}

Test(commands, json_has_work_and_span_on_one_thread_too) {
    static const char *const ways[] = {"--threads 1", "--threads 3", "--checked"};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        hash_of(ways[i]);
        cr_assert_gt(json_number("span_ms"), 0);
        cr_assert_lt(json_number("span_ms"), json_number("work_ms"));
    }
}

Test(commands, json_stays_one_object_with_every_other_option) {
    const uint64_t hash = hash_of("");
    cr_assert_eq(hash_of("--threads 3 --shake 4 --verify --sweep --profile --trace /dev/null "
                         "--graph /dev/null --report /dev/null 2>/dev/null"),
                 hash);
    assert_output_matches(
        "^\\{\"scene\": \"battle\", \"seed\": \"1\", " RUN_MEMBERS
        ", \"verified\": true, \"sweep\": \\[" SWEEP_ROW("1", "null") ", " SWEEP_ROW(
            "2", MS) ", " SWEEP_ROW("3", "null") "\\]\\}\n$");
    ASSERT_EQ(json_number("threads"), 3);
}

Test(commands, the_profile_follows_the_result_or_with_json_goes_to_stderr) {
    ASSERT_EQ(stress("battle --entities 500 --frames 5 --profile"), 0);
    ASSERT_MENTIONS(output, "hash");
    ASSERT_MENTIONS(strstr(output, "hash"), "collide", "reinforce");
    ASSERT_EQ(stress("battle --entities 500 --frames 5 --profile --json" ERRORS_ONLY), 0);
    ASSERT_MENTIONS(output, "collide");
    cr_assert_null(strstr(output, "frame_ms"));
}

Test(commands, each_file_gets_its_own_format) {
    static const struct {
        const char *option, *mark;
    } files[] = {{"trace", "\"traceEvents\""}, {"graph", "digraph"}, {"report", "<html"}};
    for (size_t i = 0; i < LENGTH(files); i++) {
        char path[] = "/tmp/weft-stress-XXXXXX";
        FILE *file = fdopen(mkstemp(path), "r");
        cr_assert_not_null(file);
        char arguments[256];
        snprintf(arguments, sizeof arguments, "life --frames 3 --%s %s", files[i].option, path);
        const int status = stress(arguments);
        output[fread(output, 1, sizeof output - 1, file)] = '\0';
        fclose(file);
        remove(path);
        ASSERT_EQ(status, 0);
        ASSERT_MENTIONS(output, files[i].mark);
    }
}

Test(commands, each_path_that_cannot_be_written_is_named_and_gets_status_1) {
#define BAD_PATHS "life --frames 3 --trace /dev/null/t --graph=/dev/null/g --report /dev/null/r"
    ASSERT_EQ(stress(BAD_PATHS ERRORS_ONLY), 1);
    ASSERT_MENTIONS(output, "cannot write", "/dev/null/t", "/dev/null/g", "/dev/null/r");
    ASSERT_EQ(stress(BAD_PATHS " --json 2>/dev/null"), 1);
    assert_output_matches("^\\{\"scene\": \"life\", \"seed\": \"1\", " RUN_MEMBERS "\\}\n$");
}

Test(commands, a_sweep_doubles_the_threads_and_shows_the_prediction) {
    ASSERT_EQ(stress("life --entities 500 --frames 10 --sweep --threads 4"), 0);
#define TIMES " +" MS " +" MS " +"
    assert_output_matches("speed-up +predicted +hash\n"
                          " +1" TIMES "1\\.00x +- +[0-9a-f]{16}\n"
                          " +2" TIMES MS "x +" MS "x +[0-9a-f]{16}\n"
                          " +4" TIMES MS "x +" MS "x +[0-9a-f]{16}\n$");
}

Test(commands, serial_picks_the_systems_that_it_names) {
    ASSERT_EQ(stress("battle --entities 500 --frames 2 --profile --serial hits,deaths"), 0);
    ASSERT_MENTIONS(output, "serial: writes Health", "serial: writes the resource Score");
    cr_assert_null(strstr(output, "serial: writes the resource Grid"));
}

Test(commands, compare_has_both_forms_of_each_hot_system) {
    ASSERT_EQ(stress("battle --entities 2000 --frames 5 --compare"), 0);
#define FORMS "( +" MS "){4}\n"
    assert_output_matches("\ngather" FORMS "sort" FORMS "transforms" FORMS "hits" FORMS
                          "deaths" FORMS "whole frame" FORMS "p50 ms( +" MS
                          "){2}\nhash( +[0-9a-f]{16}){2}\n$");
    ASSERT_EQ(stress("battle --entities 2000 --frames 5 --compare --json"), 0);
#define FORM_RUN                                                                          \
    "\\{(\"[a-z]+\": \\{\"work_ms\": " MS ", \"span_ms\": " MS "\\}, ){6}\"p50_ms\": " MS \
    ", " HASH "\\}"
    assert_output_matches("\"compare\": \\{\"serial\": " FORM_RUN ", \"parallel\": " FORM_RUN
                          "\\}\\}\n$");
    cr_assert_null(strstr(output, "\"work_ms\": 0.000000"), "a system was not found: %s", output);
    ASSERT_EQ(stress("battle --entities 100 --frames 0 --compare"), 0);
}

Test(commands, verify_and_sweep_need_no_frames) {
    ASSERT_EQ(stress("life --frames 0 --verify --sweep"), 0);
    ASSERT_MENTIONS(output, "verified        yes\n");
    assert_output_matches("\n +2" TIMES "- +- ");
}

Test(commands, model_runs_the_programs_asked_for) {
    ASSERT_EQ(stress("model --seed 40 --programs 2 --threads 2"), 0);
    ASSERT_MENTIONS(output, "agree on 2 programs from seed 40");
}

Test(commands, soak_reports_its_seed_its_rounds_and_its_memory) {
    ASSERT_EQ(stress("soak --seconds 1 --seed 9"), 0);
    ASSERT_MENTIONS(output, "--seed 9", "rounds agree", "a long battle is level", "the process");
}
