/* The first difference between two snapshots. Each step returns whether it has found it. */
#include "core/base/sort.h"
#include "core/snapshot/snapshot.h"
#include "core/storage/cells.h"
#include "core/types/blame.h"
#include "core/types/fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { HOLDER_BYTES = 48 };

typedef struct resident {
    weft_entity id;
    const wf_archetype *table;
    size_t row;
    weft_entity parent;
    weft_entity next;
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

static resident *resident_with(const side *own, weft_entity id) {
    resident *low = own->residents.items;
    for (size_t count = own->residents.count; count > 1; count -= count / 2)
        if (low[count / 2].id <= id) low += count / 2;
    return low;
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
    for (size_t i = 0; i < image->links.count; i++) {
        resident *child = resident_with(own, image->links.items[i].entity);
        child->parent = image->links.items[i].parent;
        child->next = image->links.items[i].next;
    }
    return true;
}

static const char *ordinal(bool first) {
    return first ? "first" : "second";
}

__attribute__((format(printf, 5, 6))) static bool found(weft_difference *out,
                                                        weft_difference_kind kind,
                                                        weft_entity entity, const wf_type *type,
                                                        const char *format, ...) {
    out->kind = kind;
    out->entity = entity;
    (void)snprintf(out->type, sizeof out->type, "%s", type ? wf_type_name(type) : "");
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message, sizeof out->message, format, arguments);
    va_end(arguments);
    return true;
}

/* A value in one of the two. `type` is NULL where there is none. */
typedef struct holding {
    const wf_type *type;
    const void *value;
} holding;

/* `holder` is what has the values, as in "entity 7". The two are not equal. */
static bool tell_values(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                        const char *holder, holding a, holding b) {
    const wf_type *type = a.type ? a.type : b.type;
    const char *name = wf_type_name(type);
    if (!a.type || !b.type)
        return found(out, kind, entity, type, "%s has \"%s\" only in the %s", holder, name,
                     ordinal(a.type));
    if (a.type->own.key != b.type->own.key || !a.value != !b.value)
        return found(out, kind, entity, type, "%s: \"%s\" is declared in two ways", holder, name);
    const wf_blame blame = wf_blame_values(&type->own.type, a.value, b.value);
    memcpy(out->field, blame.path, sizeof out->field);
    return found(out, kind, entity, type, "%s: %s%s%s %s", holder, name, blame.path[0] ? "." : "",
                 blame.path, blame.how);
}

/* Either may be NULL, which comes last. */
static int compare_names(const wf_type *a, const wf_type *b) {
    return a && b ? strcmp(wf_type_name(a), wf_type_name(b)) : !a - !b;
}

static holding holding_in(const resident *entity, const wf_column *column, wf_whole *room) {
    const weft_type *type = &column->type->own.type;
    if (type->transient || !type->size) return (holding){column->type, NULL};
    return (holding){column->type,
                     wf_cell_value(wf_place_of(entity->table, entity->row), column, room)};
}

static bool are_equal(holding a, holding b) {
    return a.type && b.type && a.type->own.key == b.type->own.key && !a.value == !b.value &&
           (!a.value || wf_values_equal(&a.type->own.type, a.value, b.value));
}

static bool components_differ(weft_difference *out, const resident *a, const resident *b) {
    wf_whole rooms[2];
    const wf_column *right = b->table->columns;
    for (const wf_column *left = a->table->columns; left->key || right->key; left++, right++) {
        const int order = left->key == right->key ? 0 : compare_names(left->type, right->type);
        const holding first = order <= 0 ? holding_in(a, left, &rooms[0]) : (holding){0};
        const holding second = order >= 0 ? holding_in(b, right, &rooms[1]) : (holding){0};
        if (are_equal(first, second)) continue;
        char holder[HOLDER_BYTES];
        (void)snprintf(holder, sizeof holder, "entity %" PRIu64, a->id);
        return tell_values(out, WEFT_DIFFERENCE_COMPONENT, a->id, holder, first, second);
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
            return found(out, WEFT_DIFFERENCE_ENTITY, id, NULL,
                         "entity %" PRIu64 " lives only in the %s", id, ordinal(in_first));
        }
        if (components_differ(out, &a->residents.items[i], &b->residents.items[i])) return true;
    }
    return false;
}

/* The first by name after `last`, which may be NULL, of those for which `has` holds in either. */
static const wf_type *next_type(const wf_image *const images[2], const wf_type *last,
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

static bool has_resource(const wf_image *image, const wf_type *type) {
    (void)image;
    return type->resource;
}

static holding resource_like(const wf_image *image, const wf_type *like) {
    for (size_t i = 0; i < image->resources.count; i++) {
        const wf_type *type = image->resources.items[i];
        if (compare_names(type, like) == 0) return (holding){type, type->resource};
    }
    return (holding){0};
}

static bool resources_differ(weft_difference *out, const wf_image *const images[2]) {
    for (const wf_type *type = NULL; (type = next_type(images, type, has_resource));) {
        const holding a = resource_like(images[0], type);
        const holding b = resource_like(images[1], type);
        if (!are_equal(a, b))
            return tell_values(out, WEFT_DIFFERENCE_RESOURCE, WEFT_NO_ENTITY, "the world", a, b);
    }
    return false;
}

static bool has_events(const wf_image *image, const wf_type *type) {
    const wf_event_backlog *backlog = wf_image_find_backlog(image, type->own.key);
    return backlog && backlog->log.held.count;
}

static bool backlogs_differ(weft_difference *out, const wf_type *type, const wf_event_backlog *a,
                            const wf_event_backlog *b) {
    const weft_difference_kind kind = WEFT_DIFFERENCE_EVENTS;
    const char *name = wf_type_name(type);
    const size_t size = type->own.type.size;
    const wf_event_span left = a ? a->log.held : (wf_event_span){0};
    const wf_event_span right = b ? b->log.held : (wf_event_span){0};
    for (size_t i = 0; i < wf_min(left.count, right.count); i++) {
        if (left.to[i] != right.to[i])
            return found(out, kind, left.to[i], type,
                         "waiting event %zu of \"%s\" is for entity %" PRIu64
                         " in the first and %" PRIu64 " in the second",
                         i, name, left.to[i], right.to[i]);
        const holding first = {type, left.values + i * size};
        const holding second = {type, right.values + i * size};
        if (are_equal(first, second)) continue;
        char holder[HOLDER_BYTES];
        (void)snprintf(holder, sizeof holder, "waiting event %zu", i);
        return tell_values(out, kind, left.to[i], holder, first, second);
    }
    if (!a || !b || left.count != right.count)
        return found(out, kind, WEFT_NO_ENTITY, type,
                     "%zu events \"%s\" wait in the first and %zu in the second", left.count, name,
                     right.count);
    return a->readers != b->readers &&
           found(out, kind, WEFT_NO_ENTITY, type, "the events \"%s\" wait for other readers", name);
}

static bool events_differ(weft_difference *out, const wf_image *const images[2]) {
    for (const wf_type *type = NULL; (type = next_type(images, type, has_events));)
        if (backlogs_differ(out, type, wf_image_find_backlog(images[0], type->own.key),
                            wf_image_find_backlog(images[1], type->own.key)))
            return true;
    return false;
}

/* From here on both have the same entities. */

static bool links_differ(weft_difference *out, const side *a, const side *b) {
    for (size_t i = 0; i < a->residents.count; i++) {
        const resident *left = &a->residents.items[i];
        const resident *right = &b->residents.items[i];
        const bool parents = left->parent != right->parent;
        if (parents || left->next != right->next)
            return found(out, WEFT_DIFFERENCE_HIERARCHY, left->id, NULL,
                         "entity %" PRIu64 ": its %s is %" PRIu64 " in the first and %" PRIu64
                         " in the second",
                         left->id, parents ? "parent" : "next sibling",
                         parents ? left->parent : left->next,
                         parents ? right->parent : right->next);
    }
    return false;
}

static bool rows_differ(weft_difference *out, const side *a, const side *b) {
    for (size_t i = 0; i < a->residents.count; i++) {
        const resident *left = &a->residents.items[i];
        const resident *right = &b->residents.items[i];
        if (left->row != right->row)
            return found(out, WEFT_DIFFERENCE_ORDER, left->id, NULL,
                         "entity %" PRIu64 ": its row is %zu in the first and %zu in the second",
                         left->id, left->row, right->row);
    }
    return false;
}

static void compare(weft_difference *out, const side *a, const side *b) {
    const wf_image *const images[2] = {a->image, b->image};
    if (entities_differ(out, a, b) || resources_differ(out, images) || events_differ(out, images) ||
        links_differ(out, a, b) || rows_differ(out, a, b))
        return;
    if (a->image->next_id == b->image->next_id) {
        wf_diff_ledgers(out, a->image, b->image);
        return;
    }
    found(out, WEFT_DIFFERENCE_NEXT_ID, WEFT_NO_ENTITY, NULL,
          "the next id is %" PRIu64 " in the first and %" PRIu64 " in the second",
          a->image->next_id, b->image->next_id);
}

static bool has_values(const wf_image *image, const wf_type *type) {
    bool has = has_resource(image, type) || has_events(image, type);
    for (size_t i = 0; !has && i < image->tables.count; i++)
        has = image->tables.items[i]->count && wf_column_of(image->tables.items[i], type->own.key);
    return has && !type->own.type.transient;
}

static weft_status check_comparable(const weft_world *world, const char *call,
                                    const wf_image *image) {
    for (size_t i = 0; i < image->types.count; i++) {
        const wf_type *type = image->types.items[i];
        if (!wf_is_comparable(&type->own.type) && has_values(image, type))
            return wf_check_comparable(world, call, &type->own.type);
    }
    return WEFT_OK;
}

static weft_status enter(const weft_snapshot *snapshot, const char *call) {
    const weft_status status =
        snapshot->world ? wf_enter(snapshot->world, WF_ITERATING, call) : WEFT_OK;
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
    const bool listed = list_residents(&first) && list_residents(&second);
    if (listed) {
        /* Against the `hash` callbacks. */
        const wf_phase outer = wf_seal(a->world);
        const wf_phase inner = wf_seal(b->world);
        compare(out, &first, &second);
        wf_unseal(b->world, inner);
        wf_unseal(a->world, outer);
    }
    WF_RELEASE(&a->image.allocator, &first.residents);
    WF_RELEASE(&b->image.allocator, &second.residents);
    return listed ? WEFT_OK : WF_FAIL_MEMORY(world, __func__);
}
