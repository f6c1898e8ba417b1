/*
 * weft_snapshot_diff: finds the first difference between two snapshots. It compares entities and
 * components, the modules' parts, row order, the next id, and then the saved state. Each `*_differ`
 * function returns whether it has found and described a difference.
 */
#include "core/snapshot/diff.h"

#include "core/base/sort.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Describing a difference. */

static const char *ordinal(bool first) {
    return first ? "first" : "second";
}

bool wf_diff_found(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                   const wf_type *type, const char *format, ...) {
    out->kind = kind;
    out->entity = entity;
    (void)snprintf(out->type, sizeof out->type, "%s", type ? wf_type_name(type) : "");
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message, sizeof out->message, format, arguments);
    va_end(arguments);
    return true;
}

bool wf_diff_values_equal(wf_diff_value a, wf_diff_value b) {
    return a.type && b.type && a.type->descriptor.key == b.type->descriptor.key &&
           !a.value == !b.value &&
           (!a.value || wf_values_equal(&a.type->descriptor.type, a.value, b.value));
}

bool wf_diff_describe_values(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                             const char *owner, wf_diff_value a, wf_diff_value b) {
    const wf_type *type = a.type ? a.type : b.type;
    const char *name = wf_type_name(type);
    if (!a.type || !b.type)
        return wf_diff_found(out, kind, entity, type, "%s has \"%s\" only in the %s", owner, name,
                             ordinal(a.type));
    if (a.type->descriptor.key != b.type->descriptor.key || !a.value != !b.value)
        return wf_diff_found(out, kind, entity, type, "%s: \"%s\" is declared in two ways", owner,
                             name);
    const wf_value_difference difference =
        wf_first_difference(&type->descriptor.type, a.value, b.value);
    memcpy(out->field, difference.path, sizeof out->field);
    return wf_diff_found(out, kind, entity, type, "%s: %s%s%s %s", owner, name,
                         difference.path[0] ? "." : "", difference.path, difference.how);
}

/* Either may be NULL, which comes last. */
static int compare_names(const wf_type *a, const wf_type *b) {
    return a && b ? strcmp(wf_type_name(a), wf_type_name(b)) : !a - !b;
}

const wf_type *wf_diff_first_type(const wf_image *const images[2], wf_type_differs_fn *differs) {
    const wf_type *first = NULL;
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < images[k]->types.count; i++) {
            const wf_type *type = images[k]->types.items[i];
            const bool seen = k == 1 && wf_image_find_type(images[0], type->descriptor.key);
            if (!seen && compare_names(type, first) < 0 && differs(images, type)) first = type;
        }
    }
    return first;
}

/* Entities and their components. */

typedef struct entity_row {
    weft_entity id;
    const wf_archetype *table;
    size_t row;

} entity_row;

typedef struct entity_list {
    const wf_image *image;
    WF_VECTOR(entity_row) entities; /* By id. */
} entity_list;

static int compare_ids(const void *a, const void *b) {
    const weft_entity left = ((const entity_row *)a)->id;
    const weft_entity right = ((const entity_row *)b)->id;
    return (left > right) - (left < right);
}

static bool list_entities(entity_list *list) {
    const wf_image *image = list->image;
    size_t count = 0;
    for (size_t i = 0; i < image->tables.count; i++)
        count += image->tables.items[i]->count;
    if (!count) return true;
    if (!wf_grow(&image->allocator, &list->entities.items, &list->entities.capacity, 0, 2 * count,
                 sizeof(entity_row)))
        return false;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t row = 0; row < table->count; row++)
            WF_PUT(
                &list->entities,
                (entity_row){.id = *wf_id_at(wf_place_of(table, row)), .table = table, .row = row});
    }
    wf_sort(list->entities.items, count, sizeof(entity_row), compare_ids);
    return true;
}

static wf_diff_value component_value(const entity_row *entity, const wf_column *column,
                                     wf_value_buffer *buffer) {
    const weft_type *type = &column->type->descriptor.type;
    if (type->transient || !type->size) return (wf_diff_value){column->type, NULL};
    return (wf_diff_value){column->type,
                           wf_cell_value(wf_place_of(entity->table, entity->row), column, buffer)};
}

static bool components_differ(weft_difference *out, const entity_row *a, const entity_row *b) {
    wf_value_buffer buffers[2];
    const wf_column *right = b->table->columns;
    for (const wf_column *left = a->table->columns; left->key || right->key; left++, right++) {
        const int order = left->key == right->key ? 0 : compare_names(left->type, right->type);
        const wf_diff_value first =
            order <= 0 ? component_value(a, left, &buffers[0]) : (wf_diff_value){0};
        const wf_diff_value second =
            order >= 0 ? component_value(b, right, &buffers[1]) : (wf_diff_value){0};
        if (wf_diff_values_equal(first, second)) continue;
        char owner[WF_OWNER_TEXT_SIZE];
        (void)snprintf(owner, sizeof owner, "entity %" PRIu64, a->id);
        return wf_diff_describe_values(out, WEFT_DIFFERENCE_COMPONENT, a->id, owner, first, second);
    }
    return false;
}

static bool entities_differ(weft_difference *out, const entity_list *a, const entity_list *b) {
    for (size_t i = 0; i < wf_max(a->entities.count, b->entities.count); i++) {
        const bool in_first =
            i == b->entities.count ||
            (i < a->entities.count && a->entities.items[i].id < b->entities.items[i].id);
        if (in_first || i == a->entities.count ||
            a->entities.items[i].id != b->entities.items[i].id) {
            const weft_entity id = (in_first ? a : b)->entities.items[i].id;
            return wf_diff_found(out, WEFT_DIFFERENCE_ENTITY, id, NULL,
                                 "entity %" PRIu64 " lives only in the %s", id, ordinal(in_first));
        }
        if (components_differ(out, &a->entities.items[i], &b->entities.items[i])) return true;
    }
    return false;
}

/* Both images must have the same entities. */

static bool rows_differ(weft_difference *out, const entity_list *a, const entity_list *b) {
    for (size_t i = 0; i < a->entities.count; i++) {
        const entity_row *left = &a->entities.items[i];
        const entity_row *right = &b->entities.items[i];
        if (left->row != right->row)
            return wf_diff_found(out, WEFT_DIFFERENCE_ORDER, left->id, NULL,
                                 "entity %" PRIu64
                                 ": its row is %zu in the first and %zu in the second",
                                 left->id, left->row, right->row);
    }
    return false;
}

/* The saved state: groups, clocks, systems and change filters. */

/* One entry of the saved state in both images. `words` is empty for an image that lacks it. */
typedef struct entry_diff {
    weft_difference *out;
    const wf_image *images[2];
    wf_words words[2];
    const wf_schema *schema;
    const char *name;
} entry_diff;

__attribute__((format(printf, 2, 3))) static bool entry_found(const entry_diff *entry,
                                                              const char *format, ...) {
    weft_difference *out = entry->out;
    out->kind = entry->schema->kind;
    (void)snprintf(out->name, sizeof out->name, "%s", entry->name);
    const size_t length = (size_t)snprintf(
        out->message, sizeof out->message,
        entry->name[0] ? "the %s \"%s\": " : "a %s%s with no name: ", entry->schema->noun,
        entry->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message + length, sizeof out->message - length, format, arguments);
    va_end(arguments);
    return true;
}

static bool has_member(wf_words members, weft_entity entity) {
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i] == entity) return true;
    return false;
}

static bool members_differ(const entry_diff *group) {
    const wf_words *members = group->words;
    for (size_t i = 0; i < wf_max(members[0].count, members[1].count); i++) {
        const weft_entity here[2] = {wf_word(members[0], i), wf_word(members[1], i)};
        if (here[0] == here[1]) continue;
        for (size_t k = 0; k < 2; k++) {
            group->out->entity = here[k];
            if (here[k] && !has_member(members[!k], here[k]))
                return entry_found(group, "entity %" PRIu64 " is a member only in the %s", here[k],
                                   ordinal(k == 0));
        }
        group->out->entity = here[0];
        return entry_found(
            group, "member %zu is entity %" PRIu64 " in the first and %" PRIu64 " in the second", i,
            here[0], here[1]);
    }
    /* weft_group_find tells an empty group from none. */
    return group->name[0] && !members[0].items != !members[1].items &&
           entry_found(group, "it exists only in the %s", ordinal(members[0].items));
}

static bool words_differ(const entry_diff *entry) {
    for (size_t i = 0; i < entry->schema->word_count; i++) {
        const wf_word_name *word = &entry->schema->words[i];
        uint64_t bits[2];
        for (size_t k = 0; k < 2; k++)
            bits[k] = entry->words[k].items ? wf_word(entry->words[k], i) : word->default_value;
        if (!word->name || bits[0] == bits[1]) continue;
        (void)snprintf(entry->out->field, sizeof entry->out->field, "%s", word->name);
        double numbers[2];
        memcpy(numbers, bits, sizeof numbers);
        return word->is_double
                   ? entry_found(entry, "%s is %.17g in the first and %.17g in the second",
                                 word->name, numbers[0], numbers[1])
                   : entry_found(entry,
                                 "%s is %" PRIu64 " in the first and %" PRIu64 " in the second",
                                 word->name, bits[0], bits[1]);
    }
    return false;
}

/* The first of the filter's types that is changed in these rows, or NULL. */
static const wf_type *first_changed(const wf_archetype *table, wf_words filter, size_t first,
                                    size_t count) {
    for (size_t i = 1; i < filter.count; i++) {
        const wf_column *column = wf_column_of(table, filter.items[i]);
        if (column && wf_written_since(table, column, first, count, filter.items[0]))
            return column->type;
    }
    return NULL;
}

static bool blocks_differ(const entry_diff *filter, const wf_archetype *const tables[2]) {
    const size_t rows = tables[0]->count;
    const size_t block = wf_block_rows(tables[0], rows);
    for (size_t first = 0; first < rows; first += block) {
        const size_t count = wf_min(block, rows - first);
        const wf_type *a = first_changed(tables[0], filter->words[0], first, count);
        const wf_type *b = first_changed(tables[1], filter->words[1], first, count);
        if (!a == !b) continue;
        weft_difference *out = filter->out;
        out->entity = *wf_id_at(wf_place_of(tables[0], first));
        (void)snprintf(out->type, sizeof out->type, "%s", wf_type_name(a ? a : b));
        return entry_found(filter,
                           "\"%s\" is changed in the block of entity %" PRIu64 " only in the %s",
                           out->type, out->entity, ordinal(a));
    }
    return false;
}

/* Stamps depend on a world's own history, so this compares only which blocks the filter would
 * visit. */
static bool changes_differ(const entry_diff *filter) {
    const wf_image *image = filter->images[0];
    if (!filter->words[0].items || !filter->words[1].items) return false;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        const wf_archetype *const tables[2] = {table,
                                               wf_image_find_table(filter->images[1], table)};
        if (table->count && blocks_differ(filter, tables)) return true;
    }
    return false;
}

static bool entries_differ(entry_diff *entry, const wf_saved_state *saved_state,
                           const wf_saved_entry *saved) {
    entry->schema = saved->schema;
    entry->name = saved_state->names.items + saved->name;
    for (size_t k = 0; k < 2; k++)
        entry->words[k] = wf_saved_state_find(&entry->images[k]->saved_state, saved->key);
    if (saved->schema->kind == WEFT_DIFFERENCE_GROUP) return members_differ(entry);
    return saved->schema->words ? words_differ(entry) : changes_differ(entry);
}

static bool kind_differs(entry_diff *entry, weft_difference_kind kind) {
    for (size_t k = 0; k < 2; k++) {
        const wf_saved_state *saved_state = &entry->images[k]->saved_state;
        for (size_t i = 0; i < saved_state->entries.count; i++) {
            const wf_saved_entry *saved = &saved_state->entries.items[i];
            if (!saved->schema || saved->schema->kind != kind) continue;
            const bool compared =
                k == 1 && wf_saved_state_find(&entry->images[0]->saved_state, saved->key).items;
            if (!compared && entries_differ(entry, saved_state, saved)) return true;
        }
    }
    return false;
}

/* For two images with the same rows. Leaves `out` alone if they do not differ. */
static void diff_saved_states(weft_difference *out, const wf_image *a, const wf_image *b) {
    entry_diff entry = {.out = out, .images = {a, b}};
    for (int kind = WEFT_DIFFERENCE_GROUP; kind <= WEFT_DIFFERENCE_CHANGES; kind++)
        if (kind_differs(&entry, (weft_difference_kind)kind)) return;
}

/* The whole diff. */

static bool parts_differ(wf_diff *diff) {
    WF_EACH_PART(each, diff->images[0]) {
        if (each->module->part.diff(diff)) return true;
    }
    return false;
}

static void compare(wf_diff *diff, const entity_list *a, const entity_list *b) {
    weft_difference *out = diff->out;
    if (entities_differ(out, a, b) || parts_differ(diff) || rows_differ(out, a, b)) return;
    if (a->image->next_id == b->image->next_id) {
        diff_saved_states(out, a->image, b->image);
        return;
    }
    wf_diff_found(out, WEFT_DIFFERENCE_NEXT_ID, WEFT_NO_ENTITY, NULL,
                  "the next id is %" PRIu64 " in the first and %" PRIu64 " in the second",
                  a->image->next_id, b->image->next_id);
}

static weft_status check_comparable(const weft_world *world, const char *function,
                                    const wf_image *image) {
    for (size_t i = 0; i < image->types.count; i++) {
        const wf_type *type = image->types.items[i];
        if (!wf_is_comparable(&type->descriptor.type) && !type->descriptor.type.transient &&
            wf_image_has_values(image, type))
            return wf_check_comparable(world, function, &type->descriptor.type);
    }
    return WEFT_OK;
}

static weft_status enter(const weft_snapshot *snapshot, const char *function) {
    const weft_status status =
        snapshot->world ? wf_enter(snapshot->world, WF_ITERATING, function) : WEFT_OK;
    if (status == WEFT_OK) wf_snapshot_rebind(snapshot);
    return status;
}

weft_status weft_snapshot_diff(const weft_snapshot *a, const weft_snapshot *b,
                               weft_difference *out) {
    const weft_world *world = a && a->world ? a->world : b ? b->world : NULL;
    if (out) *out = (weft_difference){0};
    if (!a || !b) return WF_FAIL_NULL(world, __func__, "snapshot");
    if (!out) return WF_FAIL_NULL(world, __func__, "place for the difference");
    weft_status status = enter(a, __func__);
    if (status == WEFT_OK) status = enter(b, __func__);
    if (status == WEFT_OK) status = check_comparable(world, __func__, &a->image);
    if (status == WEFT_OK) status = check_comparable(world, __func__, &b->image);
    if (status != WEFT_OK) return status;
    entity_list first = {.image = &a->image};
    entity_list second = {.image = &b->image};
    wf_diff diff = {.out = out, .images = {&a->image, &b->image}};
    diff.out_of_memory = !list_entities(&first) || !list_entities(&second);
    if (!diff.out_of_memory) {
        /* The comparisons call `hash` callbacks. */
        const wf_phase outer = wf_seal(a->world);
        const wf_phase inner = wf_seal(b->world);
        compare(&diff, &first, &second);
        wf_unseal(b->world, inner);
        wf_unseal(a->world, outer);
    }
    WF_RELEASE(&a->image.allocator, &first.entities);
    WF_RELEASE(&b->image.allocator, &second.entities);
    return diff.out_of_memory ? WF_FAIL_MEMORY(world, __func__) : WEFT_OK;
}
