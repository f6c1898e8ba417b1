/* What every version of the format has: a header, named sections, and a checksum. */
#ifndef WF_ENVELOPE_H
#define WF_ENVELOPE_H

#include "core/file/wire.h"

#include <weft/file.h>

enum { WF_HEADER_SIZE = 24, WF_CHECKSUM_SIZE = 4 };

void wf_envelope_begin(wf_output *out);
void wf_envelope_end(wf_output *out);
/* Puts the size and both checksums in place, in at least a header and a checksum's bytes. */
void wf_envelope_seal(uint8_t *file, size_t size);

/* Around a section that a reader must understand. The first returns what the second takes. */
size_t wf_section_begin(wf_output *out, const char *name);
void wf_section_end(wf_output *out, size_t start);

/* Fills `file` from a stream, and checks it. The memory follows the bytes that have come, and not
 * those that the header promises. `limit` may be 0, for none. */
bool wf_envelope_receive(wf_output *file, weft_read_fn *read, void *stream, size_t limit);

/* Sets `sections[i]` to the contents of the one called `names[i]`, or leaves its `next` NULL. */
bool wf_sections_find(const wf_output *file, const char *const *names, wf_input *sections,
                      size_t count);

#endif
