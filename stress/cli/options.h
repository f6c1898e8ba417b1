/* The command line of weft-stress. */
#ifndef STRESS_CLI_OPTIONS_H
#define STRESS_CLI_OPTIONS_H

#include "stress/scenes/scene.h"

#include <stdio.h>

typedef enum command {
    COMMAND_SCENE,
    COMMAND_MODEL,
    COMMAND_SOAK,
    COMMAND_ROLLBACK,
    COMMAND_HELP
} command;

/** Each number is within its option's range, or has its default. */
typedef struct options {
    command command;
    const scene *scene; /**< For COMMAND_SCENE. */
    uint64_t entities, frames, threads, seed, shake, programs, seconds, desync;
    bool checked, json, profile, verify, sweep, compare;
    uint64_t serial;                    /**< As in scene_params. */
    const char *trace, *graph, *report; /**< Paths in `argv`, or NULL. */
} options;

/** Prints the cause to stderr, and returns false, if the command line is invalid. */
bool options_parse(options *parsed, int argc, char *const *argv);

scene_params options_params(const options *opts);

void options_print_help(FILE *file);

#endif
