#include "stress/tape.h"

#include <stdlib.h>
#include <string.h>

enum { PACKET_BYTES = 1400 };

static bool append(const void *bytes, size_t size, void *stream) {
    tape *saved = stream;
    char *grown = realloc(saved->bytes, saved->size + size);
    if (!grown) return false;
    memcpy(grown + saved->size, bytes, size);
    *saved = (tape){grown, saved->size + size};
    return true;
}

weft_status tape_save(tape *saved, weft_world *world) {
    return weft_world_save_with(world, &(weft_save_desc){.write = append, .stream = saved});
}

static size_t take_packet(void *bytes, size_t capacity, void *stream) {
    tape *rest = stream;
    size_t size = rest->size < PACKET_BYTES ? rest->size : PACKET_BYTES;
    if (size > capacity) size = capacity;
    memcpy(bytes, rest->bytes, size);
    *rest = (tape){rest->bytes + size, rest->size - size};
    return size;
}

weft_status tape_load(const tape *saved, weft_world *world) {
    tape rest = *saved;
    return weft_world_load_with(world, &(weft_load_desc){.read = take_packet, .stream = &rest});
}

void tape_release(tape *saved) {
    free(saved->bytes);
    *saved = (tape){0};
}
