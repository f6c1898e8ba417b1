#include "core/file/checksum.h"

enum { STRIDE = 8, WORTH_TABLES = 512 };

/* Moves the register on by one byte of zeros. */
static uint32_t shift_byte(uint32_t crc) {
    for (unsigned bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (crc & 1 ? UINT32_C(0xedb88320) : 0);
    return crc;
}

/* Eight bytes a step. Making the tables takes microseconds, and spares the library a global. */
static uint32_t take_strides(uint32_t crc, const uint8_t *bytes, size_t strides) {
    uint32_t after[STRIDE][256]; /* What a byte comes to, after this many more. */
    for (uint32_t byte = 0; byte < 256; byte++)
        after[0][byte] = shift_byte(byte);
    for (size_t more = 1; more < STRIDE; more++)
        for (size_t byte = 0; byte < 256; byte++)
            after[more][byte] =
                (after[more - 1][byte] >> 8) ^ after[0][after[more - 1][byte] & 0xff];
    for (; strides; strides--, bytes += STRIDE)
        crc = after[7][bytes[0] ^ (crc & 0xff)] ^ after[6][bytes[1] ^ ((crc >> 8) & 0xff)] ^
              after[5][bytes[2] ^ ((crc >> 16) & 0xff)] ^ after[4][bytes[3] ^ (crc >> 24)] ^
              after[3][bytes[4]] ^ after[2][bytes[5]] ^ after[1][bytes[6]] ^ after[0][bytes[7]];
    return crc;
}

uint32_t wf_crc32(const uint8_t *bytes, size_t size) {
    const size_t strides = size < WORTH_TABLES ? 0 : size / STRIDE;
    uint32_t crc = strides ? take_strides(UINT32_MAX, bytes, strides) : UINT32_MAX;
    for (size_t i = strides * STRIDE; i < size; i++)
        crc = shift_byte(crc ^ bytes[i]);
    return ~crc;
}
