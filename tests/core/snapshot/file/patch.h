/* Files that Weft would not write, under checksums that are right. */
#ifndef TESTS_FORGERY_H
#define TESTS_FORGERY_H

#include "tests/support/memory_stream.h"

/* Where the contents of a section begin. The file must have it. */
size_t section_at(const spool *file, const char *name);

/* Each of these puts the size and the checksums right. */

void forge_number(spool *file, size_t at, size_t width, uint64_t number);
void forge_section(spool *file, const char *name, uint8_t flags, const char *contents);

#endif
