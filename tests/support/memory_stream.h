/* A stream in memory. It needs no test framework, so the fuzz targets use it too. */
#ifndef TESTS_MEMORY_STREAM_H
#define TESTS_MEMORY_STREAM_H

#include <weft/file.h>

/* All zero is empty. */
typedef struct memory_stream {
    uint8_t *bytes;
    size_t size;
    size_t position; /* Of the next read. */
    size_t max_read; /* The most that one read gives; 0 for no limit. */
} memory_stream;

bool stream_write(const void *bytes, size_t size, void *stream);
size_t stream_read(void *bytes, size_t capacity, void *stream);
void stream_free(memory_stream *file);

/* Empty if the file cannot be read. */
memory_stream stream_from_path(const char *path);

/* Replaces what `file` holds. */
weft_status stream_save(memory_stream *file, weft_world *world);
/* Loads from the start of `file`, with the options in `desc`. */
weft_status stream_load_with(memory_stream *file, weft_world *world, weft_load_desc desc);
weft_status stream_load(memory_stream *file, weft_world *world);

#endif
