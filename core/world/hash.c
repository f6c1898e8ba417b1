/*
 * The hash of a world's game state, and that of one type's values.
 *
 * Both are sums of a hash for each row, so any thread may take any rows. The columns whose hashing
 * calls the user's code are summed apart from the others, on the calling thread.
 */
#include "core/base/hash.h"
#include "core/exec/executor.h"
#include "core/query/resources.h"
#include "core/state/module.h"
#include "core/storage/rows.h"

#include <weft/snapshot.h>

enum { BATCH_ROWS = 128 };

/* Returns 0, with the error reported, if some value could not be hashed. No valid hash is 0. */
static uint64_t finish_hash(const weft_world *world, const char *function, wf_hasher hasher,
                            uint64_t hash) {
    if (hasher.incomparable)
        (void)wf_check_comparable(world, function, hasher.incomparable);
    else if (hasher.unsaved)
        wf_report(world, WEFT_ERR_INVALID,
                  "%s: the type \"%s\" has a value that its .save failed on; fix the value or the "
                  "callback, or give the type a .hash",
                  function, hasher.unsaved->name);
    else
        return hash ? hash : 1;
    return 0;
}

/* Selects the columns of one sum. */
typedef struct row_sum {
    const wf_catalog *catalog;
    /* If set, this type's column alone. The sum then depends neither on an entity's row nor on its
     * other types. */
    const wf_type *only;
    bool calls_user;
    const weft_type **unsaved; /* Written only if `calls_user`. */
} row_sum;

static bool is_summed(const row_sum *sum, const wf_column *column) {
    const weft_type *type = &column->type->descriptor.type;
    return (!sum->only || sum->only == column->type) && !type->transient &&
           wf_hash_calls_user(type) == sum->calls_user;
}

static wf_hash_batch batch_at(wf_hash_batch batch, wf_place place, const wf_column *array) {
    batch.bytes = (const unsigned char *)wf_value_at(place, array);
    batch.stride = array->size;
    return batch;
}

static void hash_column(wf_hash_batch batch, wf_place place, const wf_column *column,
                        const weft_type **unsaved) {
    const weft_type *type = &column->type->descriptor.type;
    if (!column->split) {
        wf_hash_values(batch_at(batch, place, column), type, unsaved);
    } else if (wf_compare_mode_of(type) == WF_COMPARE_BY_FIELDS) {
        const wf_column *array = wf_field_columns(column);
        for (const weft_field *field = type->fields; field->name; field++, array++)
            wf_hash_members(batch_at(batch, place, array), type, field, unsaved);
    } else {
        wf_value_buffer buffer;
        for (size_t i = 0; i < batch.count; i++, place.index++)
            batch.hashes[i] = wf_hash_value_checked(batch.hashes[i], type,
                                                    wf_cell_value(place, column, &buffer), unsaved);
    }
}

/* The names alone decide an archetype's place in the order of visiting. */
static uint64_t hash_names(const wf_archetype *archetype) {
    uint64_t hash = 0;
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (!column->type->descriptor.type.transient)
            hash = wf_mix_text(hash, wf_type_name(column->type));
    return hash;
}

static uint64_t sum_rows(const row_sum *sum, const wf_archetype *archetype, size_t first,
                         size_t end) {
    const uint64_t seed = sum->only ? 0 : wf_mix(hash_names(archetype), sum->calls_user);
    uint64_t hashes[BATCH_ROWS];
    uint64_t total = 0;
    for (size_t row = first, count; row < end; row += count) {
        count = wf_min(BATCH_ROWS, wf_min(end, (row | archetype->row_mask) + 1) - row);
        const wf_place place = wf_place_of(archetype, row);
        for (size_t i = 0; i < count; i++)
            hashes[i] = wf_mix(sum->only ? 0 : wf_mix(seed, row + i), wf_id_at(place)[i]);
        for (const wf_column *column = archetype->columns; column->key; column++)
            if (is_summed(sum, column))
                hash_column((wf_hash_batch){.hashes = hashes, .count = count}, place, column,
                            sum->unsaved);
        for (size_t i = 0; i < count; i++)
            total += hashes[i];
    }
    return total;
}

/* What one row adds to the work of a shared sum. 0 if the archetype has no part in it. */
static size_t row_bytes(const row_sum *sum, const wf_archetype *archetype) {
    if (!sum->only) return archetype->row_size;
    const wf_column *column = wf_column_of(archetype, sum->only->descriptor.key);
    return column && is_summed(sum, column) ? sizeof(weft_entity) + sum->only->descriptor.type.size
                                            : 0;
}

/* With all archetypes' rows laid end to end, sums those that begin in this range of bytes. */
static uint64_t sum_range(const void *data, size_t first, size_t count) {
    const row_sum *sum = data;
    const size_t end = first + count;
    uint64_t total = 0;
    for (size_t i = 0, start = 0; start < end; i++) {
        const wf_archetype *archetype = sum->catalog->all.items[i];
        const size_t size = archetype->count ? row_bytes(sum, archetype) : 0;
        const size_t stop = start + archetype->count * size;
        if (size && stop > first)
            total += sum_rows(sum, archetype, wf_divide_up(wf_max(first, start) - start, size),
                              wf_divide_up(wf_min(end, stop) - start, size));
        start = stop;
    }
    return total;
}

/* Whether any of the archetype's values belong to the sum. It notes a type that cannot be hashed.
 */
static bool has_part(const row_sum *sum, wf_hasher *hasher, const wf_archetype *archetype) {
    bool found = false;
    for (const wf_column *column = archetype->columns; archetype->count && column->key; column++)
        if ((!sum->only || sum->only == column->type) &&
            wf_hasher_counts(hasher, &column->type->descriptor.type))
            found = found || is_summed(sum, column);
    return found;
}

/* `only` may be NULL. */
static uint64_t hash_rows(wf_hasher *hasher, const weft_world *world, const wf_type *only) {
    wf_catalog *catalog = (wf_catalog *)&world->catalog;
    const row_sum own = {catalog, only, true, &hasher->unsaved};
    const row_sum shared = {catalog, only, false, NULL};
    wf_hasher trial = {0};
    bool calls_user = false;
    size_t bytes = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        calls_user = has_part(&own, &trial, archetype) || calls_user;
        if (archetype->count) bytes += archetype->count * row_bytes(&shared, archetype);
    }
    /* Callbacks and errors come in query order: that of `all` depends on what was reclaimed. */
    wf_archetype *const *sorted =
        calls_user || trial.incomparable ? wf_catalog_in_order(catalog) : NULL;
    uint64_t total = 0;
    for (size_t i = 0; sorted && i < catalog->all.count; i++)
        if (has_part(&own, hasher, sorted[i]))
            total += sum_rows(&own, sorted[i], 0, sorted[i]->count);
    return total + wf_parallel_sum(world, bytes, 1, sum_range, &shared);
}

uint64_t weft_world_hash(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    wf_hasher hasher = {0};
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    hasher.entities = hash_rows(&hasher, world, NULL);
    WF_EACH_MODULE(module, world, hash) {
        module->type->hash(module, &hasher);
    }
    wf_unseal(world, phase);
    const uint64_t hash =
        wf_mix(wf_mix(wf_mix(0, world->entities.next_id), hasher.entities), hasher.resources);
    return finish_hash(world, __func__, hasher, hash);
}

static uint64_t hash_values_of(wf_hasher *hasher, const weft_world *world, const wf_type *type) {
    if (!type) return 0;
    const uint64_t rows = hash_rows(hasher, world, type);
    return rows + wf_hash_resource(hasher, type);
}

uint64_t weft_type_hash(const weft_world *world, const weft_type *type) {
    wf_type *known = NULL;
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK ||
        wf_type_look_up(world, __func__, type, &known) != WEFT_OK)
        return 0;
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    wf_hasher hasher = {0};
    const uint64_t hash = wf_mix(wf_mix_text(0, type->name), hash_values_of(&hasher, world, known));
    wf_unseal(world, phase);
    return finish_hash(world, __func__, hasher, hash);
}
