/* Text output for the reports: UTF-8, numbers and JSON. None of it depends on the locale. */
#include "scheduler/tools/report/report.h"

#include "core/base/memory.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Characters. */

enum { REPLACEMENT = 0xFFFD, LAST_CHARACTER = 0x10FFFF };

/* Lists of these end at one that is all zero. */
typedef struct range {
    uint32_t first, last;
} range;

static const range surrogates[] = {{0xD800, 0xDFFF}, {0}};

/* Controls, line separators, overrides of direction, and the two characters that XML forbids. */
static const range unprintable[] = {{0x01, 0x1F},     {0x7F, 0x9F},     {0x2028, 0x202E},
                                    {0x2066, 0x2069}, {0xFFFE, 0xFFFF}, {0}};

/* wcwidth depends on the locale. These cover the common cases: accents, East Asia and emoji. */
static const range zero_width[] = {{0x0300, 0x036F}, {0x200B, 0x200F}, {0xFE00, 0xFE0F}, {0}};
static const range double_width[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},
    {0xFF01, 0xFF60}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}, {0}};

static bool is_among(uint32_t character, const range *ranges) {
    for (; ranges->last; ranges++)
        if (character >= ranges->first && character <= ranges->last) return true;
    return false;
}

/* The smallest character that needs as many continuation bytes as the index. */
static const uint32_t min_character[] = {0, 0x80, 0x800, 0x10000};

/* Steps over one character. A broken sequence ends before the byte that breaks it. */
static uint32_t take_character(const char **cursor) {
    const unsigned char lead = (unsigned char)*(*cursor)++;
    if (lead < 0x80) return lead;
    if (lead < 0xC0 || lead >= 0xF8) return REPLACEMENT;
    const unsigned following = 1U + (lead >= 0xE0) + (lead >= 0xF0);
    uint32_t character = lead & (0x3FU >> following);
    for (unsigned i = 0; i < following; i++) {
        const unsigned char next = (unsigned char)**cursor;
        if ((next & 0xC0) != 0x80) return REPLACEMENT;
        character = character << 6 | (next & 0x3FU);
        ++*cursor;
    }
    const bool valid = character >= min_character[following] && character <= LAST_CHARACTER &&
                       !is_among(character, surrogates);
    return valid ? character : REPLACEMENT;
}

void wf_put_utf8(FILE *file, uint32_t character) {
    static const uint32_t lead_bits[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned following = 0;
    while (following < 3 && character >= min_character[following + 1])
        following++;
    putc((int)(lead_bits[following] | character >> 6 * following), file);
    while (following-- > 0)
        putc((int)(0x80 | (character >> 6 * following & 0x3F)), file);
}

void wf_put_exact(FILE *file, const char *text, wf_put_fn *put) {
    while (*text)
        put(file, take_character(&text));
}

typedef struct spelling {
    char text[12];
} spelling;

static spelling spell_out(uint32_t character) {
    if (character == '\n') return (spelling){"\\n"};
    if (character == '\r') return (spelling){"\\r"};
    if (character == '\t') return (spelling){"\\t"};
    spelling spelled;
    (void)snprintf(spelled.text, sizeof spelled.text,
                   character < 0x80 ? "\\x%02" PRIx32 : "\\u%04" PRIx32, character);
    return spelled;
}

const char *wf_put_visible_part(FILE *file, const char *text, size_t size, wf_put_fn *put) {
    for (const char *end = text + size; text < end;) {
        const uint32_t character = take_character(&text);
        if (is_among(character, unprintable))
            wf_put_exact(file, spell_out(character).text, put);
        else
            put(file, character);
    }
    return text;
}

void wf_put_visible(FILE *file, const char *text, wf_put_fn *put) {
    wf_put_visible_part(file, text, strlen(text), put);
}

static size_t width_of(uint32_t character) {
    if (is_among(character, unprintable)) return strlen(spell_out(character).text);
    if (is_among(character, zero_width)) return 0;
    return is_among(character, double_width) ? 2 : 1;
}

size_t wf_visible_width(const char *text, size_t size) {
    size_t width = 0;
    for (const char *end = text + size; text < end;)
        width += width_of(take_character(&text));
    return width;
}

/* Numbers. */

wf_decimal wf_fixed(double value, int decimals) {
    static const double max_units = 1e19; /* Fits in 64 bits. */
    WF_ASSERT(decimals <= 6);
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    const double scaled = value > 0 ? value * (double)scale + 0.5 : 0;
    const uint64_t units = (uint64_t)(scaled < max_units ? scaled : max_units);

    wf_decimal number = {0};
    char *end = number.text + snprintf(number.text, sizeof number.text, "%" PRIu64, units / scale);
    if (decimals > 0) *end++ = '.';
    while (scale /= 10)
        *end++ = (char)('0' + units / scale % 10);
    return number;
}

/* JSON. */

void wf_json_begin(wf_json *json, const char *key) {
    if (json->needs_comma) putc(',', json->file);
    json->needs_comma = true;
    if (key) fprintf(json->file, "\"%s\":", key);
}

void wf_json_open(wf_json *json, const char *key, char bracket) {
    wf_json_begin(json, key);
    putc(bracket, json->file);
    json->needs_comma = false;
}

void wf_json_close(wf_json *json, char bracket) {
    putc(bracket, json->file);
    json->needs_comma = true;
}

/* Without a '<', no text can end a script element or begin a comment in it. */
static void put_in_string(FILE *file, uint32_t character) {
    if (character == '"' || character == '\\')
        fprintf(file, "\\%c", (int)character);
    else if (character < ' ' || character == '<')
        fprintf(file, "\\u%04" PRIx32, character);
    else
        wf_put_utf8(file, character);
}

void wf_json_text(wf_json *json, const char *key, const char *text) {
    wf_json_begin(json, key);
    if (!text) {
        fputs("null", json->file);
        return;
    }
    putc('"', json->file);
    (json->for_display ? wf_put_visible : wf_put_exact)(json->file, text, put_in_string);
    putc('"', json->file);
}

void wf_json_number(wf_json *json, const char *key, double value, int decimals) {
    wf_json_begin(json, key);
    fputs(wf_fixed(value, decimals).text, json->file);
}

void wf_json_count(wf_json *json, const char *key, uint64_t count) {
    wf_json_begin(json, key);
    fprintf(json->file, "%" PRIu64, count);
}

void wf_json_bool(wf_json *json, const char *key, bool value) {
    wf_json_begin(json, key);
    fputs(value ? "true" : "false", json->file);
}
