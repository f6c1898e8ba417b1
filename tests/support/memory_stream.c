#include "tests/support/memory_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool spool_write(const void *bytes, size_t size, void *stream) {
    spool *file = stream;
    if (!size) return true;
    uint8_t *grown = realloc(file->bytes, file->size + size);
    if (!grown) return false;
    memcpy(grown + file->size, bytes, size);
    file->bytes = grown;
    file->size += size;
    return true;
}

size_t spool_read(void *bytes, size_t capacity, void *stream) {
    spool *file = stream;
    size_t count = file->size - file->position;
    if (count > capacity) count = capacity;
    if (file->sip && count > file->sip) count = file->sip;
    if (count) memcpy(bytes, file->bytes + file->position, count);
    file->position += count;
    return count;
}

void spool_free(spool *file) {
    free(file->bytes);
    *file = (spool){0};
}

spool spool_from_path(const char *path) {
    spool file = {0};
    FILE *source = fopen(path, "rb");
    if (!source) return file;
    char piece[4096];
    for (size_t count; (count = fread(piece, 1, sizeof piece, source));)
        spool_write(piece, count, &file);
    fclose(source);
    return file;
}

weft_status spool_save(spool *file, weft_world *world) {
    spool_free(file);
    return weft_world_save_with(world, &(weft_save_desc){.write = spool_write, .stream = file});
}

weft_status spool_load_with(spool *file, weft_world *world, weft_load_desc desc) {
    file->position = 0;
    desc.read = spool_read;
    desc.stream = file;
    return weft_world_load_with(world, &desc);
}

weft_status spool_load(spool *file, weft_world *world) {
    return spool_load_with(file, world, (weft_load_desc){0});
}
