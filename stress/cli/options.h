/* The command line of weft-stress. */
#ifndef STRESS_TOOL_OPTIONS_H
#define STRESS_TOOL_OPTIONS_H

#include "stress/scenes/scene.h"

#include <stdio.h>

typedef enum command {
    COMMAND_SCENE,
    COMMAND_MODEL,
    COMMAND_SOAK,
    COMMAND_ROLLBACK,
    COMMAND_HELP
} command;

/** Each number is within its flag's range, or has its default. A switch is 0 or 1. */
typedef struct options {
    command command;
    const scene *scene; /**< For COMMAND_SCENE. */
    uint64_t entities, frames, threads, seed, shake, checked, json, programs, seconds;
    uint64_t profile, verify, sweep, compare, desync;
    uint64_t serial;                    /**< As in scene_params. */
    const char *trace, *graph, *report; /**< Paths in `argv`, or NULL. */
} options;

/** On false it has told stderr what is wrong. */
bool options_parse(options *parsed, int argc, char *const *argv);

scene_params options_params(const options *given);

void options_print_help(FILE *file);

#endif
