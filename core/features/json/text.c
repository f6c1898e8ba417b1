/* UTF-8, JSON strings, and the buffer that they are written to. */

#include "core/features/json/internal.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t wf_utf8_length(wf_text text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    WF_ASSERT(text.length > 0);
    const unsigned char *bytes = (const unsigned char *)text.start;
    if (bytes[0] < 0x80) return 1;
    const size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8 || length > text.length) return 0;
    uint32_t character = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    return character < least[length] || character > 0x10FFFF || is_surrogate ? 0 : length;
}

void wf_sink_put(wf_sink *sink, wf_text text) {
    if (sink->length + text.length < sink->capacity)
        memcpy(sink->text + sink->length, text.start, text.length);
    sink->length += text.length;
}

static void put_escaped(wf_sink *sink, wf_text character) {
    static const char plain[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const unsigned char first = (unsigned char)character.start[0];
    const char *named = memchr(plain, first, sizeof plain - 1);
    char escape[sizeof "\\u0000"] = "";
    if (named)
        (void)snprintf(escape, sizeof escape, "\\%c", letters[named - plain]);
    else if (first < ' ')
        (void)snprintf(escape, sizeof escape, "\\u%04x", first);
    wf_sink_put(sink, escape[0] ? wf_text_of(escape) : character);
}

bool wf_sink_quote(wf_sink *sink, wf_text text) {
    wf_sink_put(sink, wf_text_of("\""));
    while (text.length) {
        const size_t length = wf_utf8_length(text);
        if (!length) return false;
        put_escaped(sink, (wf_text){text.start, length});
        text = (wf_text){text.start + length, text.length - length};
    }
    wf_sink_put(sink, wf_text_of("\""));
    return true;
}

void wf_sink_close(wf_sink *sink) {
    if (sink->capacity) sink->text[sink->length < sink->capacity ? sink->length : 0] = '\0';
}
