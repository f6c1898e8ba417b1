/* The hash behind type keys and world hashes. It depends on no address, compiler or build. */
#ifndef WF_BASE_HASH_H
#define WF_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* One-to-one in each argument, so a single changed word always changes the result. */
static inline uint64_t wf_mix(uint64_t state, uint64_t word) {
    uint64_t bits = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return (bits ^ (bits >> 29)) + 1;
}

/* Reads `size` bytes, at most eight, as one word. */
static inline uint64_t wf_word_at(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    if (size == sizeof word ||
        (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __builtin_constant_p(size))) {
        memcpy(&word, bytes, size);
        return word;
    }
    for (size_t i = 0; i < size; i++)
        word |= (uint64_t)bytes[i] << (8 * i);
    return word;
}

static inline uint64_t wf_mix_bytes(uint64_t state, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    for (; size >= sizeof state; size -= sizeof state, next += sizeof state)
        state = wf_mix(state, wf_word_at(next, sizeof state));
    return size ? wf_mix(state, wf_word_at(next, size)) : state;
}

static inline uint64_t wf_mix_text(uint64_t state, const char *text) {
    const size_t length = strlen(text);
    return wf_mix_bytes(wf_mix(state, length), text, length);
}

#endif
