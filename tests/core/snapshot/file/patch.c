#include "tests/core/snapshot/file/patch.h"

#include "core/snapshot/file/wire.h"
#include "tests/support/checks.h"

size_t section_at(const memory_stream *file, const char *name) {
    for (size_t at = WF_HEADER_SIZE;;) {
        cr_assert_lt(at, file->size - WF_CHECKSUM_SIZE, "there is no section %s", name);
        const size_t length = file->bytes[at];
        const size_t contents = at + 1 + length + 1 + 8;
        if (length == strlen(name) && memcmp(file->bytes + at + 1, name, length) == 0)
            return contents;
        at = contents + (size_t)wf_number_at(file->bytes + contents - 8, 8);
    }
}

void patch_number(memory_stream *file, size_t at, size_t width, uint64_t number) {
    wf_set_number_at(file->bytes + at, width, number);
    wf_envelope_seal(file->bytes, file->size);
}

void patch_section(memory_stream *file, const char *name, uint8_t flags, const char *contents) {
    uint8_t size[8];
    wf_set_number_at(size, sizeof size, strlen(contents));
    file->size -= WF_CHECKSUM_SIZE;
    stream_write(&(uint8_t){(uint8_t)strlen(name)}, 1, file);
    stream_write(name, strlen(name), file);
    stream_write(&flags, 1, file);
    stream_write(size, sizeof size, file);
    stream_write(contents, strlen(contents), file);
    stream_write(size, WF_CHECKSUM_SIZE, file);
    wf_envelope_seal(file->bytes, file->size);
}
