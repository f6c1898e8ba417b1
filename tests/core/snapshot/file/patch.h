/* Patches saved files into ones that Weft would not write, with valid checksums. */
#ifndef TESTS_PATCH_H
#define TESTS_PATCH_H

#include "tests/support/memory_stream.h"

/* Where the contents of a section begin. The file must have it. */
size_t section_at(const memory_stream *file, const char *name);

/* Each of these corrects the size and the checksums. */

void patch_number(memory_stream *file, size_t at, size_t width, uint64_t number);
void patch_section(memory_stream *file, const char *name, uint8_t flags, const char *contents);

#endif
