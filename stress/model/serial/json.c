/* The model's JSON. It handles only unsigned fields, and the texts of operations/json.c. */
#include "stress/model/serial/serial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef union element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} element;

static size_t width_of(const weft_field *field) {
    if (field->kind == WEFT_KIND_U32) return 4;
    return field->kind == WEFT_KIND_U8 ? 1 : field->kind == WEFT_KIND_U16 ? 2 : 8;
}

static uint64_t load(const char *place, size_t width) {
    element value = {.u64 = 0};
    memcpy(&value, place, width);
    return width == 1 ? value.u8 : width == 2 ? value.u16 : width == 4 ? value.u32 : value.u64;
}

/** False if the number does not fit. */
static bool store(char *place, size_t width, uint64_t number) {
    element value = {.u64 = number};
    if (width == 1) value.u8 = (uint8_t)number;
    if (width == 2) value.u16 = (uint16_t)number;
    if (width == 4) value.u32 = (uint32_t)number;
    memcpy(place, &value, width);
    return load(place, width) == number;
}

/**
 * Describes a whole value as one field. Its kind is 0 unless the type states one or is a number.
 */
static weft_field whole_of(const weft_type *type) {
    return (weft_field){.size = type->size, .kind = type->kind ? type->kind : type->traits.kind};
}

static void write_field(FILE *out, const weft_field *field, const char *value) {
    const size_t width = width_of(field);
    const bool is_entity = field->kind == WEFT_KIND_ENTITY;
    for (size_t at = 0; at < field->size; at += width) {
        const uint64_t number = load(value + field->offset + at, width);
        const char *quote = is_entity || number >> 53 ? "\"" : "";
        if (field->size > width) fputc(at ? ',' : '[', out);
        if (is_entity && !number)
            fputs("null", out);
        else
            fprintf(out, "%s%" PRIu64 "%s", quote, number, quote);
    }
    if (field->size > width) fputc(']', out);
}

static void write_fields(FILE *out, const weft_type *type, const char *value) {
    fputc('{', out);
    for (const weft_field *field = type->fields; field && field->name; field++) {
        fprintf(out, "%s\"%s\":", field == type->fields ? "" : ",", field->name);
        write_field(out, field, value);
    }
    fputc('}', out);
}

size_t serial_json_get(const weft_world *world, weft_entity entity, const weft_type *type,
                       char *text, size_t capacity) {
    const void *value = serial_get(world, entity, type);
    const weft_field sole = whole_of(type);
    char whole[256] = "";
    if (value && type->to_json) {
        type->to_json(value, whole, sizeof whole, type->context);
    } else if (value && (type->fields || sole.kind || type->size == 0)) {
        FILE *out = fmemopen(whole, sizeof whole, "w");
        if (!out) abort();
        if (sole.kind)
            write_field(out, &sole, value);
        else
            write_fields(out, type, value);
        fclose(out);
    } else if (value) {
        serial_fail((weft_world *)world, WEFT_ERR_INVALID);
    }
    snprintf(text, capacity, "%s", strlen(whole) < capacity ? whole : "");
    return strlen(whole);
}

/** Moves `*text` past the field's value. False if that does not fit. */
static bool read_field(const weft_field *field, char *value, const char **text) {
    const size_t width = width_of(field);
    for (size_t at = 0; at < field->size; at += width) {
        char *end;
        const uint64_t number = strtoull(*text + strspn(*text, "[,\""), &end, 10);
        if (!store(value + field->offset + at, width, number)) return false;
        *text = end + strspn(end, "\"]");
    }
    return true;
}

static bool read_fields(const weft_type *type, char *value, const char *text) {
    if (*text != '{') return false;
    while (text[0] != '}' && text[1] == '"') {
        const char *key = text + 2;
        const size_t length = strcspn(key, "\"");
        const weft_field *field = type->fields;
        while (field && field->name &&
               (strlen(field->name) != length || strncmp(field->name, key, length) != 0))
            field++;
        text = key + length + strlen("\":");
        if (!field || !field->name || !read_field(field, value, &text)) return false;
    }
    return true;
}

static weft_status parse_into(const weft_type *type, void *value, const char *text) {
    if (!text[0]) return WEFT_ERR_FORMAT;
    if (type->from_json)
        return type->from_json(value, text, type->context) ? WEFT_ERR_FORMAT : WEFT_OK;
    const weft_field sole = whole_of(type);
    if (sole.kind) {
        const bool has_its_shape = *text != '{' && (*text == '[') == (sole.size > width_of(&sole));
        return has_its_shape && read_field(&sole, value, &text) ? WEFT_OK : WEFT_ERR_FORMAT;
    }
    if (!type->fields && type->size != 0) return WEFT_ERR_INVALID;
    return read_fields(type, value, text) ? WEFT_OK : WEFT_ERR_FORMAT;
}

weft_status serial_json_set(weft_world *world, weft_entity entity, const weft_type *type,
                            const char *text) {
    if (!serial_alive(world, entity)) return serial_fail(world, WEFT_ERR_DEAD_ENTITY);
    const void *old = serial_get(world, entity, type);
    if (old && type->destroy && !type->copy) return serial_fail(world, WEFT_ERR_INVALID);
    void *copy = old ? serial_copy_value(type, old) : serial_value(type, NULL);
    if (!copy) return serial_fail(world, WEFT_ERR_NO_MEMORY);
    const weft_status status = parse_into(type, copy, text);
    if (status == WEFT_OK)
        serial_set(world, entity, type, copy);
    else if (type->destroy)
        type->destroy(copy, type->context);
    free(copy);
    return status == WEFT_OK ? WEFT_OK : serial_fail(world, status);
}
