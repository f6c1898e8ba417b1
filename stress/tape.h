/* A saved world in memory, written and read as a stream. */
#ifndef STRESS_TAPE_H
#define STRESS_TAPE_H

#include <weft/weft.h>

/** Start it at zero. */
typedef struct tape {
    char *bytes;
    size_t size;
} tape;

/** For an empty tape, which must be released even after a failure. */
weft_status tape_save(tape *saved, weft_world *world);

/** Gives the bytes in pieces, as a connection would. */
weft_status tape_load(const tape *saved, weft_world *world);

void tape_release(tape *saved);

#endif
