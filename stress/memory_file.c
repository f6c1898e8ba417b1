#include "stress/memory_file.h"

#include <stdlib.h>
#include <string.h>

enum { PACKET_BYTES = 1400 };

static bool append(const void *bytes, size_t size, void *stream) {
    memory_file *file = stream;
    char *grown = realloc(file->bytes, file->size + size);
    if (!grown) return false;
    memcpy(grown + file->size, bytes, size);
    *file = (memory_file){grown, file->size + size};
    return true;
}

weft_status memory_file_save(memory_file *file, weft_world *world) {
    return weft_world_save_with(world, &(weft_save_desc){.write = append, .stream = file});
}

static size_t take_packet(void *bytes, size_t capacity, void *stream) {
    memory_file *rest = stream;
    size_t size = rest->size < PACKET_BYTES ? rest->size : PACKET_BYTES;
    if (size > capacity) size = capacity;
    memcpy(bytes, rest->bytes, size);
    *rest = (memory_file){rest->bytes + size, rest->size - size};
    return size;
}

weft_status memory_file_load(const memory_file *file, weft_world *world) {
    memory_file rest = *file;
    return weft_world_load_with(world, &(weft_load_desc){.read = take_packet, .stream = &rest});
}

void memory_file_release(memory_file *file) {
    free(file->bytes);
    *file = (memory_file){0};
}
