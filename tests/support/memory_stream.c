#include "tests/support/memory_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool stream_write(const void *bytes, size_t size, void *stream) {
    memory_stream *file = stream;
    if (!size) return true;
    uint8_t *grown = realloc(file->bytes, file->size + size);
    if (!grown) return false;
    memcpy(grown + file->size, bytes, size);
    file->bytes = grown;
    file->size += size;
    return true;
}

size_t stream_read(void *bytes, size_t capacity, void *stream) {
    memory_stream *file = stream;
    size_t count = file->size - file->position;
    if (count > capacity) count = capacity;
    if (file->max_read && count > file->max_read) count = file->max_read;
    if (count) memcpy(bytes, file->bytes + file->position, count);
    file->position += count;
    return count;
}

void stream_free(memory_stream *file) {
    free(file->bytes);
    *file = (memory_stream){0};
}

memory_stream stream_from_path(const char *path) {
    memory_stream file = {0};
    FILE *source = fopen(path, "rb");
    if (!source) return file;
    char piece[4096];
    for (size_t count; (count = fread(piece, 1, sizeof piece, source));)
        stream_write(piece, count, &file);
    fclose(source);
    return file;
}

weft_status stream_save(memory_stream *file, weft_world *world) {
    stream_free(file);
    return weft_world_save_with(world, &(weft_save_desc){.write = stream_write, .stream = file});
}

weft_status stream_load_with(memory_stream *file, weft_world *world, weft_load_desc desc) {
    file->position = 0;
    desc.read = stream_read;
    desc.stream = file;
    return weft_world_load_with(world, &desc);
}

weft_status stream_load(memory_stream *file, weft_world *world) {
    return stream_load_with(file, world, (weft_load_desc){0});
}
