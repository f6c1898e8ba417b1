#ifndef WF_CHECKSUM_H
#define WF_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* The CRC-32 of zlib, PNG and Ethernet. */
uint32_t wf_crc32(const uint8_t *bytes, size_t size);

#endif
