/* A saved world in memory, written and read as a stream. */
#ifndef STRESS_MEMORY_FILE_H
#define STRESS_MEMORY_FILE_H

#include <weft/weft.h>

/** Start it at zero. */
typedef struct memory_file {
    char *bytes;
    size_t size;
} memory_file;

/** For an empty memory_file, which must be released even after a failure. */
weft_status memory_file_save(memory_file *saved, weft_world *world);

/** Gives the bytes in pieces, as a connection would. */
weft_status memory_file_load(const memory_file *saved, weft_world *world);

void memory_file_release(memory_file *saved);

#endif
