#include "core/storage/archetype.h"

#include <string.h>

/* These four decide where chunks are cut, and so which ids systems spawn. Small archetypes get
 * small blocks, so that a few thousand costly rows can still be shared among threads. */
enum {
    BLOCKS_WANTED = 16,
    MIN_BLOCK_ROWS = 128,
    MAX_BLOCK_ROWS = 1024,
    MAX_BLOCK_BYTES = 256 * 1024,
};

enum {
    /* Below this a segment doubles; above, it grows by a quarter, to waste less. */
    DOUBLING_BYTES = 64 * 1024,
    FIRST_SEGMENT_BYTES = 256,
    /* Arrays that start a multiple of 4 KiB apart would compete for the same cache sets. */
    ALIASING_PERIOD = 4096,
    STAGGER = 5 * WF_CACHE_LINE,
};

size_t wf_block_rows(const wf_archetype *archetype, size_t count) {
    size_t rows = MAX_BLOCK_ROWS;
    while (rows > MIN_BLOCK_ROWS && rows * BLOCKS_WANTED > count)
        rows /= 2;
    while (rows > 1 && archetype->row_size > MAX_BLOCK_BYTES / rows)
        rows /= 2;
    return rows;
}

static size_t lookup_size(size_t column_count) {
    size_t size = 4;
    while (size < column_count * 4)
        size *= 2;
    return size;
}

static size_t allocation_size(size_t column_count, size_t array_count) {
    return sizeof(wf_archetype) + array_count * sizeof(wf_column) +
           lookup_size(column_count) * sizeof(uint16_t);
}

static void index_columns(wf_archetype *archetype) {
    const uint16_t none = (uint16_t)archetype->column_count;
    archetype->lookup_mask = (uint32_t)lookup_size(none) - 1;
    for (size_t slot = 0; slot <= archetype->lookup_mask; slot++)
        archetype->lookup[slot] = none;
    for (uint16_t i = 0; i < none; i++) {
        size_t slot = archetype->columns[i].key;
        while (archetype->lookup[slot & archetype->lookup_mask] != none)
            slot++;
        archetype->lookup[slot & archetype->lookup_mask] = i;
    }
}

static size_t split_count(const weft_type *type) {
    size_t count = 0;
    while (type->split && type->fields[count].name)
        count++;
    return count;
}

static void describe_columns(wf_archetype *archetype, wf_type *const *types) {
    size_t next_array = archetype->column_count + 1;
    for (size_t i = 0; i < archetype->column_count; i++) {
        const weft_type *type = &types[i]->descriptor.type;
        const wf_key key = types[i]->descriptor.key;
        archetype->columns[i] = (wf_column){key, 0, (uint32_t)type->size, 0, types[i]};
        archetype->signature += key;
        archetype->bloom |= wf_bloom_bit(key);
        if (!type->split) continue;
        archetype->columns[i] = (wf_column){key, 0, 0, (uint32_t)(next_array - i), types[i]};
        for (const weft_field *field = type->fields; field->name; field++)
            archetype->columns[next_array++] =
                (wf_column){key, 0, (uint32_t)field->size, 0, types[i]};
        next_array++;
    }
}

wf_archetype *wf_archetype_create(const weft_allocator *allocator, wf_type *const *types,
                                  size_t count, bool has_margins) {
    uint64_t row_size = sizeof(weft_entity);
    size_t array_count = count + 1;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = &types[i]->descriptor.type;
        WF_ASSERT(i == 0 || strcmp(wf_type_name(types[i - 1]), type->name) < 0);
        row_size += type->size;
        if (type->split) array_count += split_count(type) + 1;
    }
    /* Where size_t is narrow, keeps the sums in lay_out from wrapping. */
    if (row_size > SIZE_MAX / 8) return NULL;
    wf_archetype *archetype = wf_alloc_zeroed(allocator, allocation_size(count, array_count));
    if (!archetype) return NULL;

    archetype->segments = &archetype->only_segment;
    archetype->columns = (wf_column *)(void *)&archetype->lookup[lookup_size(count)];
    archetype->column_count = (uint32_t)count;
    archetype->row_size = (size_t)row_size;
    archetype->has_margins = has_margins;
    archetype->array_count = (uint32_t)array_count;
    archetype->granule_shift = (uint32_t)__builtin_ctzll(wf_block_rows(archetype, 0));
    describe_columns(archetype, types);
    index_columns(archetype);
    while (archetype->row_size << archetype->row_shift < WF_HUGE_PAGE)
        archetype->row_shift++;
    archetype->row_mask = (1U << archetype->row_shift) - 1;
    return archetype;
}

void wf_archetype_omit_transient(wf_archetype *archetype) {
    WF_ASSERT(!archetype->capacity);
    for (size_t i = 0; i < archetype->array_count; i++) {
        wf_column *column = &archetype->columns[i];
        if (column->key && column->type->descriptor.type.transient) column->size = 0;
    }
}

static size_t full_rows(const wf_archetype *archetype) {
    return (size_t)archetype->row_mask + 1;
}

static size_t column_align(const wf_column *column) {
    return wf_max(column->type->descriptor.type.align, WF_CACHE_LINE);
}

static size_t segment_align(const wf_archetype *archetype) {
    size_t align = WF_CACHE_LINE;
    for (size_t i = 0; i < archetype->column_count; i++)
        align = wf_max(align, column_align(&archetype->columns[i]));
    return align;
}

/* Places a column's array of `rows` after `*end`, which it advances, and returns its offset. */
static size_t lay_out(const wf_archetype *archetype, const wf_column *column, size_t rows,
                      size_t *end) {
    if (!column->size) return 0;
    const size_t size = rows * column->size;
    const size_t padding = size % ALIASING_PERIOD == 0 ? STAGGER : 0;
    const size_t offset = wf_round_up(*end + padding, column_align(column));
    *end = offset + size + (archetype->has_margins ? wf_margin_size(column) : 0);
    return offset;
}

static size_t segment_size_for(const wf_archetype *archetype, size_t rows) {
    size_t size = rows * sizeof(weft_entity);
    for (size_t i = 0; i < archetype->array_count; i++)
        lay_out(archetype, &archetype->columns[i], rows, &size);
    return size;
}

void wf_retired_free(wf_retired retired, const weft_allocator *allocator) {
    if (!retired.slab)
        wf_free(allocator, retired.memory, retired.size);
    else if (--retired.slab->ref_count == 0)
        wf_free(allocator, retired.slab, retired.slab->size);
}

/* Moves the rows of an archetype with at most one segment into `fresh`, and returns the old one. */
static wf_retired relocate(wf_archetype *archetype, char *fresh, size_t rows, wf_slab *slab) {
    WF_ASSERT(archetype->capacity <= full_rows(archetype) && archetype->count <= rows);
    char *old = archetype->segments[0].memory;
    const wf_retired retired = {old, archetype->segment_size, archetype->slab};
    const size_t count = archetype->count;
    if (count) memcpy(fresh, old, count * sizeof(weft_entity));
    size_t end = rows * sizeof(weft_entity);
    for (size_t i = 0; i < archetype->array_count; i++) {
        wf_column *column = &archetype->columns[i];
        const size_t offset = lay_out(archetype, column, rows, &end);
        if (count) memcpy(fresh + offset, old + column->offset, count * column->size);
        column->offset = offset;
    }
    archetype->segments[0].memory = fresh;
    archetype->segment_size = end;
    archetype->capacity = rows;
    archetype->peak = (uint32_t)wf_min(archetype->peak, rows);
    archetype->slab = slab;
    return retired;
}

static bool resize_first(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                         wf_retired *retired) {
    char *fresh = wf_alloc(allocator, segment_size_for(archetype, rows), segment_align(archetype));
    if (!fresh) return false;
    const wf_retired old = relocate(archetype, fresh, rows, NULL);
    if (retired)
        *retired = old;
    else
        wf_retired_free(old, allocator);
    return true;
}

size_t wf_archetype_packed_size(const wf_archetype *archetype, size_t rows) {
    return segment_size_for(archetype, rows) + segment_align(archetype) - 1;
}

void wf_archetype_pack(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                       wf_slab *slab) {
    char *fresh = wf_align_pointer((char *)slab + slab->used, segment_align(archetype));
    slab->ref_count++;
    wf_retired_free(relocate(archetype, fresh, rows, slab), allocator);
    slab->used = (size_t)(fresh - (char *)slab) + archetype->segment_size;
    WF_ASSERT(slab->used <= slab->size);
    archetype->was_packed = true;
}

static bool add_segment(wf_archetype *archetype, const weft_allocator *allocator) {
    const size_t count = wf_segments_for(archetype, archetype->capacity);
    if (count >= archetype->segment_capacity) {
        const bool inline_array = !archetype->segment_capacity;
        wf_segment *array = inline_array ? NULL : archetype->segments;
        if (!wf_grow(allocator, &array, &archetype->segment_capacity, inline_array ? 0 : count,
                     count + 1, sizeof(wf_segment)))
            return false;
        if (inline_array) array[0] = archetype->only_segment;
        archetype->segments = array;
    }
    char *memory = wf_alloc(allocator, archetype->segment_size, segment_align(archetype));
    if (!memory) return false;
    archetype->segments[count] = (wf_segment){memory, 0};
    archetype->capacity += full_rows(archetype);
    return true;
}

size_t wf_archetype_grown_capacity(const wf_archetype *archetype, size_t rows) {
    if (rows >= full_rows(archetype)) return wf_round_up(rows, full_rows(archetype));
    const size_t capacity = archetype->capacity;
    const size_t step = archetype->segment_size < DOUBLING_BYTES ? capacity : capacity / 4;
    /* The extra eighth stops a count that fluctuates between frames from reallocating again. */
    const size_t wanted =
        wf_max(wf_max(rows + rows / 8, capacity + step), FIRST_SEGMENT_BYTES / archetype->row_size);
    return wf_min(wanted, full_rows(archetype));
}

bool wf_archetype_grow(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                       wf_retired *retired) {
    const size_t first = wf_min(wf_archetype_grown_capacity(archetype, rows), full_rows(archetype));
    if (archetype->capacity < first && !resize_first(archetype, allocator, first, retired))
        return false;
    while (archetype->capacity < rows)
        if (!add_segment(archetype, allocator)) return false;
    return true;
}

static void keep_segments(wf_archetype *archetype, const weft_allocator *allocator, size_t kept) {
    for (size_t i = wf_segments_for(archetype, archetype->capacity); i > kept; i--)
        wf_retired_free((wf_retired){archetype->segments[i - 1].memory, archetype->segment_size,
                                     archetype->slab},
                        allocator);
    archetype->capacity = wf_min(archetype->capacity, kept << archetype->row_shift);
    if (kept > 1 || !archetype->segment_capacity) return;
    archetype->only_segment = archetype->segments[0];
    wf_free(allocator, archetype->segments, archetype->segment_capacity * sizeof(wf_segment));
    archetype->segments = &archetype->only_segment;
    archetype->segment_capacity = 0;
}

bool wf_archetype_shrink(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                         bool may_move) {
    WF_ASSERT(rows && rows >= archetype->count);
    keep_segments(archetype, allocator, wf_segments_for(archetype, rows));
    archetype->peak = (uint32_t)wf_min(archetype->peak, archetype->capacity);
    /* An archetype that stayed in a slab would keep the whole slab allocated. */
    const bool fits = archetype->capacity <= rows + rows / 8 && !archetype->slab;
    if (fits || !may_move || rows > full_rows(archetype)) return true;
    return resize_first(archetype, allocator, rows, NULL);
}

bool wf_archetype_trim(wf_archetype *archetype, const weft_allocator *allocator) {
    archetype->was_packed = false;
    archetype->kept = 0;
    return wf_archetype_shrink(archetype, allocator, archetype->count, true);
}

void wf_archetype_destroy(wf_archetype *archetype, const weft_allocator *allocator) {
    keep_segments(archetype, allocator, 0);
    wf_free(allocator, (void *)archetype->stamps, archetype->stamps_size);
    wf_free(allocator, archetype, allocation_size(archetype->column_count, archetype->array_count));
}

static bool has_same_keys(const wf_archetype *a, const wf_archetype *b) {
    size_t i = 0;
    while (a->columns[i].key && a->columns[i].key == b->columns[i].key)
        i++;
    return a->columns[i].key == b->columns[i].key;
}

wf_archetype *wf_archetype_find_like(const wf_hash_table *by_signature, const wf_archetype *like) {
    size_t probe = 0;
    wf_archetype *found;
    do
        found = wf_hash_table_next(by_signature, like->signature, &probe);
    while (found && !has_same_keys(found, like));
    return found;
}

int wf_archetype_compare(const wf_archetype *a, const wf_archetype *b) {
    const size_t shared = wf_min(a->column_count, b->column_count);
    for (size_t i = 0; i < shared; i++)
        if (a->columns[i].type != b->columns[i].type)
            return strcmp(wf_type_name(a->columns[i].type), wf_type_name(b->columns[i].type));
    return (a->column_count > shared) - (b->column_count > shared);
}

int wf_compare_archetypes(const void *a, const void *b) {
    return wf_archetype_compare(*(const wf_archetype *const *)a, *(const wf_archetype *const *)b);
}

bool wf_archetype_owns_values(const wf_archetype *archetype) {
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (column->type->descriptor.type.destroy) return true;
    return false;
}

size_t wf_archetype_reserved_bytes(const wf_archetype *archetype) {
    return wf_segments_for(archetype, archetype->capacity) * archetype->segment_size;
}
