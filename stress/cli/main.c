#include "stress/cli/commands.h"

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE };

static bool run(const options *given) {
    switch (given->command) {
    case COMMAND_SCENE:
        return run_scene(given);
    case COMMAND_MODEL:
        return run_model(given);
    case COMMAND_SOAK:
        return run_soak(given);
    case COMMAND_ROLLBACK:
        return run_rollback(given);
    case COMMAND_HELP:
        options_print_help(stdout);
        break;
    }
    return true;
}

int main(int argc, char **argv) {
    options given;
    if (!options_parse(&given, argc, argv)) return STATUS_USAGE;
    if (!run(&given)) return STATUS_FAILED;
    if (fflush(stdout) == 0) return STATUS_OK;
    perror("weft-stress: cannot write the result");
    return STATUS_FAILED;
}
