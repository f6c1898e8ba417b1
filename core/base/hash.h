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

static inline uint64_t wf_mix_bytes(uint64_t state, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        state = wf_mix(state, word);
    }
    if (!size) return state;
    word = 0;
    for (size_t i = 0; i < size; i++)
        word |= (uint64_t)next[i] << (8 * i);
    return wf_mix(state, word);
}

static inline uint64_t wf_mix_text(uint64_t state, const char *text) {
    const size_t length = strlen(text);
    return wf_mix_bytes(wf_mix(state, length), text, length);
}

#endif
