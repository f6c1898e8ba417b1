/* The first difference between two snapshots. Each step returns whether it has found it. */
#include "core/snapshot/diff.h"

#include "core/base/sort.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct resident {
    weft_entity id;
    const wf_archetype *table;
    size_t row;

} resident;

typedef struct side {
    const wf_image *image;
    WF_VECTOR(resident) residents; /* By id. */
} side;

static int compare_residents(const void *a, const void *b) {
    const weft_entity left = ((const resident *)a)->id;
    const weft_entity right = ((const resident *)b)->id;
    return (left > right) - (left < right);
}

static bool list_residents(side *own) {
    const wf_image *image = own->image;
    size_t count = 0;
    for (size_t i = 0; i < image->tables.count; i++)
        count += image->tables.items[i]->count;
    if (!count) return true;
    if (!wf_grow(&image->allocator, &own->residents.items, &own->residents.capacity, 0, 2 * count,
                 sizeof(resident)))
        return false;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t row = 0; row < table->count; row++)
            WF_PUT(
                &own->residents,
                (resident){.id = *wf_id_at(wf_place_of(table, row)), .table = table, .row = row});
    }
    wf_sort(own->residents.items, count, sizeof(resident), compare_residents);
    return true;
}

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
    return a.type && b.type && a.type->own.key == b.type->own.key && !a.value == !b.value &&
           (!a.value || wf_values_equal(&a.type->own.type, a.value, b.value));
}

bool wf_diff_describe_values(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                             const char *holder, wf_diff_value a, wf_diff_value b) {
    const wf_type *type = a.type ? a.type : b.type;
    const char *name = wf_type_name(type);
    if (!a.type || !b.type)
        return wf_diff_found(out, kind, entity, type, "%s has \"%s\" only in the %s", holder, name,
                             ordinal(a.type));
    if (a.type->own.key != b.type->own.key || !a.value != !b.value)
        return wf_diff_found(out, kind, entity, type, "%s: \"%s\" is declared in two ways", holder,
                             name);
    const wf_value_difference blame = wf_first_difference(&type->own.type, a.value, b.value);
    memcpy(out->field, blame.path, sizeof out->field);
    return wf_diff_found(out, kind, entity, type, "%s: %s%s%s %s", holder, name,
                         blame.path[0] ? "." : "", blame.path, blame.how);
}

/* Either may be NULL, which comes last. */
static int compare_names(const wf_type *a, const wf_type *b) {
    return a && b ? strcmp(wf_type_name(a), wf_type_name(b)) : !a - !b;
}

static wf_diff_value holding_in(const resident *entity, const wf_column *column,
                                wf_value_buffer *room) {
    const weft_type *type = &column->type->own.type;
    if (type->transient || !type->size) return (wf_diff_value){column->type, NULL};
    return (wf_diff_value){column->type,
                           wf_cell_value(wf_place_of(entity->table, entity->row), column, room)};
}

static bool components_differ(weft_difference *out, const resident *a, const resident *b) {
    wf_value_buffer rooms[2];
    const wf_column *right = b->table->columns;
    for (const wf_column *left = a->table->columns; left->key || right->key; left++, right++) {
        const int order = left->key == right->key ? 0 : compare_names(left->type, right->type);
        const wf_diff_value first =
            order <= 0 ? holding_in(a, left, &rooms[0]) : (wf_diff_value){0};
        const wf_diff_value second =
            order >= 0 ? holding_in(b, right, &rooms[1]) : (wf_diff_value){0};
        if (wf_diff_values_equal(first, second)) continue;
        char holder[WF_HOLDER_SIZE];
        (void)snprintf(holder, sizeof holder, "entity %" PRIu64, a->id);
        return wf_diff_describe_values(out, WEFT_DIFFERENCE_COMPONENT, a->id, holder, first,
                                       second);
    }
    return false;
}

static bool entities_differ(weft_difference *out, const side *a, const side *b) {
    for (size_t i = 0; i < wf_max(a->residents.count, b->residents.count); i++) {
        const bool in_first =
            i == b->residents.count ||
            (i < a->residents.count && a->residents.items[i].id < b->residents.items[i].id);
        if (in_first || i == a->residents.count ||
            a->residents.items[i].id != b->residents.items[i].id) {
            const weft_entity id = (in_first ? a : b)->residents.items[i].id;
            return wf_diff_found(out, WEFT_DIFFERENCE_ENTITY, id, NULL,
                                 "entity %" PRIu64 " lives only in the %s", id, ordinal(in_first));
        }
        if (components_differ(out, &a->residents.items[i], &b->residents.items[i])) return true;
    }
    return false;
}

const wf_type *wf_diff_next_type(const wf_image *const images[2], const wf_type *last,
                                 bool (*has)(const wf_image *, const wf_type *)) {
    const wf_type *next = NULL;
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < images[k]->types.count; i++) {
            const wf_type *type = images[k]->types.items[i];
            if (has(images[k], type) && (!last || compare_names(type, last) > 0) &&
                compare_names(type, next) < 0)
                next = type;
        }
    }
    return next;
}

/* From here on both have the same entities. */

static bool rows_differ(weft_difference *out, const side *a, const side *b) {
    for (size_t i = 0; i < a->residents.count; i++) {
        const resident *left = &a->residents.items[i];
        const resident *right = &b->residents.items[i];
        if (left->row != right->row)
            return wf_diff_found(out, WEFT_DIFFERENCE_ORDER, left->id, NULL,
                                 "entity %" PRIu64
                                 ": its row is %zu in the first and %zu in the second",
                                 left->id, left->row, right->row);
    }
    return false;
}

static bool parts_differ(wf_diff *diff) {
    WF_EACH_PART(each, diff->images[0]) {
        if (each->module->part.diff(diff)) return true;
    }
    return false;
}

static void compare(wf_diff *diff, const side *a, const side *b) {
    weft_difference *out = diff->out;
    if (entities_differ(out, a, b) || parts_differ(diff) || rows_differ(out, a, b)) return;
    if (a->image->next_id == b->image->next_id) {
        wf_diff_saved_states(out, a->image, b->image);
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
        if (!wf_is_comparable(&type->own.type) && !type->own.type.transient &&
            wf_image_has_values(image, type))
            return wf_check_comparable(world, function, &type->own.type);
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
    side first = {.image = &a->image};
    side second = {.image = &b->image};
    wf_diff diff = {.out = out, .images = {&a->image, &b->image}};
    diff.out_of_memory = !list_residents(&first) || !list_residents(&second);
    if (!diff.out_of_memory) {
        /* Against the `hash` callbacks. */
        const wf_phase outer = wf_seal(a->world);
        const wf_phase inner = wf_seal(b->world);
        compare(&diff, &first, &second);
        wf_unseal(b->world, inner);
        wf_unseal(a->world, outer);
    }
    WF_RELEASE(&a->image.allocator, &first.residents);
    WF_RELEASE(&b->image.allocator, &second.residents);
    return diff.out_of_memory ? WF_FAIL_MEMORY(world, __func__) : WEFT_OK;
}
