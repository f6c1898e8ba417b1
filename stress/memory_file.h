/* A saved world in memory, written and read as a stream. */
#ifndef STRESS_MEMORY_FILE_H
#define STRESS_MEMORY_FILE_H

#include <weft/weft.h>

/** Zero-initialize it. */
typedef struct memory_file {
    char *bytes;
    size_t size;
} memory_file;

/** Saves into an empty file. Release the file even if this fails. */
weft_status memory_file_save(memory_file *file, weft_world *world);

/** Loads the file in packet-sized pieces, as from a network connection. */
weft_status memory_file_load(const memory_file *file, weft_world *world);

void memory_file_release(memory_file *file);

#endif
