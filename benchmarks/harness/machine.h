/* What the figures were measured on. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <stddef.h>

/** The processor's model, in static storage. It needs no escaping in JSON or XML. */
const char *machine_cpu(void);

/** How many processors this process may use. */
unsigned machine_processors(void);

/** Binds the calling thread to one of the processors that the parent process may use, in turn. */
void machine_move_to(unsigned turn);

/** Reading this many bytes pushes everything else out of the caches. */
size_t machine_eviction_bytes(void);

/** The compiler, its version and the build type. */
const char *machine_compiler(void);

#endif
