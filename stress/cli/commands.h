/* What weft-stress does. Results go to stdout; on false, stderr has been told why. */
#ifndef STRESS_TOOL_COMMANDS_H
#define STRESS_TOOL_COMMANDS_H

#include "stress/cli/options.h"

bool run_scene(const options *given);
bool run_model(const options *given);
bool run_soak(const options *given);
bool run_rollback(const options *given);

/** Looks for a divergence in the scene, with weft_verify. */
bool verify_scene(const options *given);

/** Runs one random program. If it fails, prints the command that replays it. */
bool check_program(uint64_t seed, unsigned threads);

#endif
