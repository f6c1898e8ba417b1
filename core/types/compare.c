/* Hashes and compares values, and describes the first difference between two. */
/* NOLINTBEGIN(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */
#include "core/types/compare.h"

#include "core/base/hash.h"
#include "core/state/errors.h"
#include "core/types/field_path.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

wf_compare_mode wf_compare_mode_of(const weft_type *type) {
    if (type->hash) return WF_COMPARE_BY_HASH;
    if (type->save && type->destroy) return WF_COMPARE_BY_SAVE;
    if (wf_has_fields(type)) return WF_COMPARE_BY_FIELDS;
    if (type->kind) return WF_COMPARE_BY_KIND;
    if (type->plain_bytes || !type->size) return WF_COMPARE_BY_BYTES;
    /* The bytes of an owning value are addresses or handles, which differ from run to run. */
    if (type->destroy) return WF_INCOMPARABLE;
    if (type->traits.kind) return WF_COMPARE_BY_KIND;
    if (type->save) return WF_COMPARE_BY_SAVE;
    return type->traits.is_pointer || wf_padding_is_known(type) ? WF_COMPARE_BY_BYTES
                                                                : WF_INCOMPARABLE;
}

/* The type itself or a nested one, if it is incomparable. Otherwise NULL. */
static const weft_type *find_incomparable(const weft_type *type) {
    const wf_compare_mode mode = wf_compare_mode_of(type);
    if (mode != WF_COMPARE_BY_FIELDS) return mode == WF_INCOMPARABLE ? type : NULL;
    for (const weft_field *field = type->fields; field->name; field++) {
        /* The pointer differs in each deep copy. */
        if (field->is_pointer && type->destroy) return type;
        const weft_type *found = field->type ? find_incomparable(field->type) : NULL;
        if (found) return found;
    }
    return NULL;
}

bool wf_is_comparable(const weft_type *type) {
    return !find_incomparable(type);
}

weft_status wf_check_comparable(const weft_world *world, const char *function,
                                const weft_type *type) {
    const weft_type *found = find_incomparable(type);
    if (!found) return WEFT_OK;
    const char *within = found == type ? "" : "\" within \"";
    const char *outermost = found == type ? "" : type->name;
    if (found->destroy)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the type \"%s%s%s\" has .destroy, so its bytes may be addresses and "
                       "cannot be compared; give it a .hash, or .save and .load, or .fields with "
                       "no pointer among them",
                       function, found->name, within, outermost);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the type \"%s%s%s\" may have padding, which its compiler or descriptor "
                   "does not show; " WF_DECLARE_FIELDS,
                   function, found->name, within, outermost, wf_base_name_length(found),
                   found->name);
}

/* Hashes what `save` writes, however it divides the bytes into pieces. */
typedef struct stream_hash {
    uint64_t hash;
    uint64_t word;
    uint64_t size;
} stream_hash;

static bool hash_piece(const void *bytes, size_t size, void *stream) {
    stream_hash *state = stream;
    if (!bytes && size) return false;
    for (size_t i = 0; i < size; i++) {
        state->word = state->word << 8 | ((const uint8_t *)bytes)[i];
        if (++state->size % sizeof state->word == 0) state->hash = wf_mix(state->hash, state->word);
    }
    return true;
}

static uint64_t hash_saved(const weft_type *type, const void *value, const weft_type **failed) {
    stream_hash state = {0};
    if (!type->save(value, hash_piece, &state, type->context)) *failed = type;
    return wf_mix(wf_mix(state.hash, state.word), state.size);
}

bool wf_hash_calls_user(const weft_type *type) {
    const wf_compare_mode mode = wf_compare_mode_of(type);
    if (mode != WF_COMPARE_BY_FIELDS)
        return mode == WF_COMPARE_BY_HASH || mode == WF_COMPARE_BY_SAVE;
    for (const weft_field *field = type->fields; field->name; field++)
        if (field->type && wf_hash_calls_user(field->type)) return true;
    return false;
}

static wf_hash_batch advanced(wf_hash_batch batch, size_t offset) {
    batch.bytes += offset;
    return batch;
}

/* The values' hashes do not depend on each other, so the processor overlaps their multiplications.
 */
WF_ALWAYS_INLINE void mix_words(wf_hash_batch batch, uint64_t mask, size_t size) {
    for (size_t i = 0; i < batch.count; i++)
        batch.hashes[i] =
            wf_mix(batch.hashes[i], wf_word_at(batch.bytes + i * batch.stride, size) & mask);
}

/* `mask` is NULL, or has a 0 for each bit of padding. */
static void mix_unpadded(wf_hash_batch batch, const uint8_t *mask, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const size_t length = wf_min(sizeof(uint64_t), size - at);
        const uint64_t bits = mask ? wf_word_at(mask + at, length) : UINT64_MAX;
        if (length == sizeof(uint64_t))
            mix_words(advanced(batch, at), bits, sizeof(uint64_t));
        else if (length == sizeof(uint32_t))
            mix_words(advanced(batch, at), bits, sizeof(uint32_t));
        else
            mix_words(advanced(batch, at), bits, length);
    }
}

void wf_hash_members(wf_hash_batch batch, const weft_type *type, const weft_field *field,
                     const weft_type **failed) {
    if (field->kind == WEFT_KIND_STRING) {
        for (size_t i = 0; i < batch.count; i++) {
            const char *text = (const char *)batch.bytes + i * batch.stride;
            const size_t length = strnlen(text, field->size);
            batch.hashes[i] = wf_mix_bytes(wf_mix(batch.hashes[i], length), text, length);
        }
    } else if (field->type) {
        for (size_t at = 0; at < field->size; at += field->type->size)
            wf_hash_values(advanced(batch, at), field->type, failed);
    } else {
        const uint8_t *mask = wf_padding_mask(type);
        mix_unpadded(batch, mask ? mask + field->offset : NULL, field->size);
    }
}

void wf_hash_values(wf_hash_batch batch, const weft_type *type, const weft_type **failed) {
    if (!type->size) return;
    const wf_compare_mode mode = wf_compare_mode_of(type);
    if (mode == WF_COMPARE_BY_HASH || mode == WF_COMPARE_BY_SAVE) {
        for (size_t i = 0; i < batch.count; i++) {
            const void *value = batch.bytes + i * batch.stride;
            batch.hashes[i] = wf_mix(batch.hashes[i], mode == WF_COMPARE_BY_HASH
                                                          ? type->hash(value, type->context)
                                                          : hash_saved(type, value, failed));
        }
    } else if (mode == WF_COMPARE_BY_FIELDS) {
        for (const weft_field *field = type->fields; field->name; field++)
            wf_hash_members(advanced(batch, field->offset), type, field, failed);
    } else if (mode != WF_INCOMPARABLE || !type->destroy) {
        const weft_field whole = wf_whole_field(type);
        wf_hash_members(batch, type, &whole, failed);
    }
}

uint64_t wf_hash_value_checked(uint64_t hash, const weft_type *type, const void *value,
                               const weft_type **failed) {
    wf_hash_values((wf_hash_batch){&hash, 1, value, 0}, type, failed);
    return hash;
}

uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value) {
    const weft_type *failed;
    return wf_hash_value_checked(hash, type, value, &failed);
}

uint64_t wf_hash_field(uint64_t hash, const weft_type *type, const weft_field *field,
                       const void *value) {
    const weft_type *failed;
    wf_hash_members(advanced((wf_hash_batch){&hash, 1, value, 0}, field->offset), type, field,
                    &failed);
    return hash;
}

bool wf_field_equal(const weft_type *type, const weft_field *field, const void *a, const void *b) {
    const char *left = (const char *)a + field->offset;
    const char *right = (const char *)b + field->offset;
    if (field->kind == WEFT_KIND_STRING) return strncmp(left, right, field->size) == 0;
    if (!field->type) return wf_unpadded_equal(type, a, b, field->offset, field->size);
    for (size_t at = 0; at < field->size; at += field->type->size)
        if (!wf_values_equal(field->type, left + at, right + at)) return false;
    return true;
}

bool wf_values_equal(const weft_type *type, const void *a, const void *b) {
    if (!type->size) return true;
    const wf_compare_mode mode = wf_compare_mode_of(type);
    if (mode == WF_COMPARE_BY_HASH)
        return type->hash(a, type->context) == type->hash(b, type->context);
    if (mode == WF_COMPARE_BY_SAVE) {
        const weft_type *failed = NULL;
        const uint64_t first = hash_saved(type, a, &failed);
        return first == hash_saved(type, b, &failed) && !failed;
    }
    if (mode == WF_INCOMPARABLE && type->destroy) return true;
    if (mode != WF_COMPARE_BY_FIELDS) {
        const weft_field whole = wf_whole_field(type);
        return wf_field_equal(type, &whole, a, b);
    }
    for (const weft_field *field = type->fields; field->name; field++)
        if (!wf_field_equal(type, field, a, b)) return false;
    return true;
}

enum { NUMBER_BYTES = 44 };

typedef union number {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} number;

static uint64_t bits_of(number value, size_t size) {
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static int64_t signed_of(number value, size_t size) {
    return size == 1 ? value.i8 : size == 2 ? value.i16 : size == 4 ? value.i32 : value.i64;
}

/* Floats show their bits too, since zeros and NaNs can differ in those alone. */
static void write_number(char text[NUMBER_BYTES], const weft_field *field, const char *bytes) {
    number value = {0};
    memcpy(&value, bytes, field->size);
    const weft_kind kind = field->kind;
    const uint64_t bits = bits_of(value, field->size);
    if (kind == WEFT_KIND_F32)
        (void)snprintf(text, NUMBER_BYTES, "%.9g (0x%08" PRIx64 ")", (double)value.f32, bits);
    else if (kind == WEFT_KIND_F64)
        (void)snprintf(text, NUMBER_BYTES, "%.17g (0x%" PRIx64 ")", value.f64, bits);
    else if (kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
             kind == WEFT_KIND_I64)
        (void)snprintf(text, NUMBER_BYTES, "%" PRId64, signed_of(value, field->size));
    else
        (void)snprintf(text, NUMBER_BYTES, "%" PRIu64, bits);
}

static void describe_element(wf_value_difference *difference, const weft_field *element,
                             const char *a, const char *b) {
    if (element->kind == WEFT_KIND_STRING) {
        const int shown = element->size < 40 ? (int)element->size : 40;
        (void)snprintf(difference->how, sizeof difference->how,
                       "is \"%.*s\" in the first and \"%.*s\" in the second", shown, a, shown, b);
        return;
    }
    char texts[2][NUMBER_BYTES];
    write_number(texts[0], element, a);
    write_number(texts[1], element, b);
    (void)snprintf(difference->how, sizeof difference->how,
                   "is %s in the first and %s in the second", texts[0], texts[1]);
}

static void describe_whole(wf_value_difference *difference, const weft_type *type, const char *a,
                           const char *b) {
    const wf_compare_mode mode = wf_compare_mode_of(type);
    if (mode == WF_COMPARE_BY_HASH || mode == WF_COMPARE_BY_SAVE) {
        (void)snprintf(difference->how, sizeof difference->how, "differs by its .%s",
                       mode == WF_COMPARE_BY_HASH ? "hash" : "save");
        return;
    }
    const weft_field whole = wf_whole_field(type);
    if (whole.kind && wf_element_size(&whole) == whole.size) {
        describe_element(difference, &whole, a, b);
        return;
    }
    size_t byte = 0;
    while (byte < type->size && wf_unpadded_equal(type, a, b, byte, 1))
        byte++;
    (void)snprintf(difference->how, sizeof difference->how, "differs at byte %zu", byte);
}

/* Returns the first element that differs, in the first field that does. Sets `*index` to its index,
 * or to SIZE_MAX if the field is no array. */
static weft_field find_differing_element(const weft_type *type, const char *a, const char *b,
                                         size_t *index) {
    const weft_field *field = type->fields;
    while (field[1].name && wf_field_equal(type, field, a, b))
        field++;
    weft_field element = *field;
    element.size = wf_element_size(field);
    size_t equal = 0;
    for (; (equal + 1) * element.size < field->size && wf_field_equal(type, &element, a, b);
         equal++)
        element.offset += element.size;
    *index = element.size == field->size ? SIZE_MAX : equal;
    return element;
}

static void set_path(wf_value_difference *difference, const wf_field_path *path) {
    wf_path_format(difference->path, sizeof difference->path, path, WF_PATH_KEEP_START,
                   wf_copy_name);
}

/* `path` leads to the two values. */
static void describe_value(wf_value_difference *difference, const wf_field_path *path,
                           const weft_type *type, const char *a, const char *b) {
    if (wf_compare_mode_of(type) != WF_COMPARE_BY_FIELDS) {
        set_path(difference, path);
        describe_whole(difference, type, a, b);
        return;
    }
    size_t index;
    const weft_field element = find_differing_element(type, a, b, &index);
    const wf_field_path to_field = wf_path_field(path, element.name);
    const wf_field_path to_element = wf_path_element(&to_field, index);
    const wf_field_path *inner = index == SIZE_MAX ? &to_field : &to_element;
    if (element.kind == WEFT_KIND_STRUCT) {
        describe_value(difference, inner, element.type, a + element.offset, b + element.offset);
    } else {
        set_path(difference, inner);
        describe_element(difference, &element, a + element.offset, b + element.offset);
    }
}

wf_value_difference wf_first_difference(const weft_type *type, const void *a, const void *b) {
    wf_value_difference difference = {0};
    const wf_field_path root = wf_path_root(type->name);
    describe_value(&difference, &root, type, a, b);
    return difference;
}
/* NOLINTEND(misc-no-recursion) */
