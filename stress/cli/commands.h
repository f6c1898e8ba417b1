/*
 * The commands of weft-stress. Each prints its result to stdout, or prints the cause of a failure
 * to stderr and returns false.
 */
#ifndef STRESS_CLI_COMMANDS_H
#define STRESS_CLI_COMMANDS_H

#include "stress/cli/options.h"

bool run_scene(const options *opts);
bool run_model(const options *opts);
bool run_soak(const options *opts);
bool run_rollback(const options *opts);

/** Runs one random program. If it fails, prints the command that replays it. */
bool check_program(uint64_t seed, unsigned threads);

#endif
