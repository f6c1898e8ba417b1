/* A stream in memory. It needs no test framework, so the fuzz targets use it too. */
#ifndef TESTS_SPOOL_H
#define TESTS_SPOOL_H

#include <weft/file.h>

/* All zero is empty. */
typedef struct spool {
    uint8_t *bytes;
    size_t size;
    size_t position; /* Of the next read. */
    size_t sip;      /* The most that one read gives; 0 for no limit. */
} spool;

bool spool_write(const void *bytes, size_t size, void *stream);
size_t spool_read(void *bytes, size_t capacity, void *stream);
void spool_free(spool *file);

/* Empty if the file cannot be read. */
spool spool_from_path(const char *path);

/* Replaces what `file` holds. */
weft_status spool_save(spool *file, weft_world *world);
/* From the start. `desc` gives the options. */
weft_status spool_load_with(spool *file, weft_world *world, weft_load_desc desc);
weft_status spool_load(spool *file, weft_world *world);

#endif
