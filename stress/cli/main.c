#include "stress/cli/commands.h"

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE };

static bool run(const options *opts) {
    switch (opts->command) {
    case COMMAND_SCENE:
        return run_scene(opts);
    case COMMAND_MODEL:
        return run_model(opts);
    case COMMAND_SOAK:
        return run_soak(opts);
    case COMMAND_ROLLBACK:
        return run_rollback(opts);
    case COMMAND_HELP:
        options_print_help(stdout);
        break;
    }
    return true;
}

int main(int argc, char **argv) {
    options opts;
    if (!options_parse(&opts, argc, argv)) return STATUS_USAGE;
    if (!run(&opts)) return STATUS_FAILED;
    if (fflush(stdout) == 0) return STATUS_OK;
    perror("weft-stress: cannot write the result");
    return STATUS_FAILED;
}
