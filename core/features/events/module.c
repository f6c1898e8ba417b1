/* The events' module: how waiting events take part in snapshots, diffs and files. */
#include "core/base/hash.h"
#include "core/features/events/events.h"
#include "core/snapshot/diff.h"
#include "core/snapshot/file/sections.h"
#include "core/snapshot/transfer.h"
#include "core/types/compare.h"
#include "core/types/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The saved events of one type that wait for a reader. How far each reader lags is in the saved
 * state (saved.c). */
typedef struct event_backlog {
    wf_type *type;
    wf_event_buffer log;
    uint64_t readers; /* Their wf_readers_hash, which only a diff uses. */
} event_backlog;

/* The image's part, sorted by type name. A backlog may be empty. None is of a transient type. */
typedef WF_VECTOR(event_backlog) backlog_list;

static backlog_list *part_of(const wf_image *image) {
    return wf_image_part_of(image, &wf_events_module);
}

/* `type` may belong to any world or image. */
static const event_backlog *find_backlog(const wf_image *image, const wf_type *type) {
    for (size_t low = 0, high = part_of(image)->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const event_backlog *backlog = &part_of(image)->items[middle];
        if (backlog->type->descriptor.key == type->descriptor.key) return backlog;
        if (strcmp(wf_type_name(backlog->type), wf_type_name(type)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Finds or adds the type's backlog. NULL if there is no memory. The pointer is valid until the next
 * is added. */
static event_backlog *backlog_for(wf_image *image, wf_type *type) {
    const event_backlog *found = find_backlog(image, type);
    if (found) return (event_backlog *)found;
    if (!WF_RESERVE(&image->allocator, part_of(image), part_of(image)->count + 1)) return NULL;
    event_backlog *place = part_of(image)->items + part_of(image)->count++;
    for (; place > part_of(image)->items &&
           strcmp(wf_type_name(place[-1].type), wf_type_name(type)) > 0;
         place--)
        *place = place[-1];
    *place = (event_backlog){.type = type};
    return place;
}

static void clear_backlog(event_backlog *backlog, weft_world *world) {
    const weft_type *type = &backlog->type->descriptor.type;
    const wf_event_span events = backlog->log.events;
    wf_values_destroy(world, type, events.values, events.count);
    wf_event_buffer_drop(&backlog->log, type, events.count);
}

static void release(wf_image *image, weft_world *world) {
    backlog_list *list = part_of(image);
    for (event_backlog *each = list->items; each && each < list->items + list->count; each++) {
        if (!image->borrows) clear_backlog(each, world);
        wf_event_buffer_release(&each->log, &image->allocator, &each->type->descriptor.type);
    }
    WF_RELEASE(&image->allocator, list);
}

/* Capture and restore. */

static weft_status check_save(const wf_module *module, const wf_save_context *saving) {
    return saving->for_file ? WEFT_OK : wf_replay_check(module->world, saving->function);
}

static weft_status prepare_capture(wf_transfer *transfer, wf_image *image) {
    for (const wf_event_queue *queue = wf_first_event_queue(transfer->world); queue;
         queue = queue->next) {
        const weft_type *type = wf_event_type(queue);
        const wf_event_span events = wf_saved_events(transfer->world, queue, image->borrows);
        if (!events.count) continue;
        wf_type *saved = wf_image_type(image, type);
        event_backlog *backlog = saved ? backlog_for(image, saved) : NULL;
        if (!backlog ||
            !wf_event_buffer_reserve(&backlog->log, &image->allocator, type, events.count))
            return wf_transfer_no_memory(transfer);
        const weft_status status = wf_transfer_stage(transfer, type, events.values, events.count);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static void capture(wf_transfer *transfer, wf_image *image) {
    for (size_t i = 0; i < part_of(image)->count; i++)
        clear_backlog(&part_of(image)->items[i], transfer->world);
    for (const wf_event_queue *queue = wf_first_event_queue(transfer->world); queue;
         queue = queue->next) {
        const weft_type *type = wf_event_type(queue);
        wf_event_span events = wf_saved_events(transfer->world, queue, image->borrows);
        if (!events.count) continue;
        events.values = (char *)wf_transfer_staged(transfer, type, events.values, events.count);
        wf_type *saved = wf_image_find_type(image, queue->type->descriptor.key);
        event_backlog *backlog = backlog_for(image, saved);
        wf_event_buffer_append(&backlog->log, type, events);
        backlog->readers = wf_readers_hash(queue);
    }
}

/* Whether the backlog is needed, by a system of the world or by one that is yet to be added. */
static bool is_wanted(const wf_load_context *loading, const event_backlog *backlog) {
    const wf_type *type = wf_type_by_key(&loading->world->types, backlog->type->descriptor.key);
    return backlog->log.events.count &&
           ((type && wf_event_queue_find(loading->world, type)) ||
            (wf_events_go_back_to_start(loading) &&
             wf_has_unclaimed_events(loading->saved_state, &backlog->type->descriptor.type)));
}

static weft_status prepare_restore(wf_transfer *transfer, const wf_image *image,
                                   const wf_load_context *loading) {
    weft_world *world = transfer->world;
    for (size_t i = 0; i < part_of(image)->count; i++) {
        const event_backlog *backlog = &part_of(image)->items[i];
        const wf_event_span events = backlog->log.events;
        if (!is_wanted(loading, backlog)) continue;
        wf_type *live = NULL;
        weft_status status = wf_restore_type(transfer, backlog->type, &live);
        if (status != WEFT_OK) return status;
        wf_event_queue *queue = wf_event_queue_of(world, live);
        if (!queue || !wf_event_queue_reserve_restore(world, queue, events.count))
            return wf_transfer_no_memory(transfer);
        status = wf_transfer_stage(transfer, &live->descriptor.type, events.values, events.count);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

/* Leaves the game's readers at the end of the log. wf_ports_load then moves back those
 * that lagged. */
static void restore(wf_transfer *transfer, const wf_image *image, const wf_load_context *loading) {
    weft_world *world = transfer->world;
    wf_events_load_time(loading);
    /* Queues and backlogs are both in the order of their names, as the staged values are. */
    for (wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        const event_backlog *backlog = find_backlog(image, queue->type);
        wf_event_span events = backlog ? backlog->log.events : (wf_event_span){0};
        events.values =
            (char *)wf_transfer_staged(transfer, wf_event_type(queue), events.values, events.count);
        wf_event_queue_restore(loading, queue, events);
    }
    for (size_t i = 0; !transfer->deep && i < part_of(image)->count; i++)
        if (!is_wanted(loading, &part_of(image)->items[i]))
            clear_backlog(&part_of(image)->items[i], world);
}

/* Diff and inspection. */

static bool has_events(const wf_image *image, const wf_type *type) {
    const event_backlog *backlog = find_backlog(image, type);
    return backlog && backlog->log.events.count;
}

static bool backlogs_differ(weft_difference *out, const wf_type *type, const event_backlog *a,
                            const event_backlog *b) {
    const weft_difference_kind kind = WEFT_DIFFERENCE_EVENTS;
    const char *name = wf_type_name(type);
    const size_t size = type->descriptor.type.size;
    const wf_event_span left = a ? a->log.events : (wf_event_span){0};
    const wf_event_span right = b ? b->log.events : (wf_event_span){0};
    for (size_t i = 0; i < wf_min(left.count, right.count); i++) {
        if (left.to[i] != right.to[i])
            return wf_diff_found(out, kind, left.to[i], type,
                                 "waiting event %zu of \"%s\" is for entity %" PRIu64
                                 " in the first and %" PRIu64 " in the second",
                                 i, name, left.to[i], right.to[i]);
        const wf_diff_value first = {type, left.values + i * size};
        const wf_diff_value second = {type, right.values + i * size};
        if (wf_diff_values_equal(first, second)) continue;
        char owner[WF_OWNER_TEXT_SIZE];
        (void)snprintf(owner, sizeof owner, "waiting event %zu", i);
        return wf_diff_describe_values(out, kind, left.to[i], owner, first, second);
    }
    if (!a || !b || left.count != right.count)
        return wf_diff_found(out, kind, WEFT_NO_ENTITY, type,
                             "%zu events \"%s\" wait in the first and %zu in the second",
                             left.count, name, right.count);
    return a->readers != b->readers &&
           wf_diff_found(out, kind, WEFT_NO_ENTITY, type,
                         "the events \"%s\" wait for other readers", name);
}

static bool events_differ(const wf_image *const images[2], const wf_type *type) {
    return (has_events(images[0], type) || has_events(images[1], type)) &&
           backlogs_differ(&(weft_difference){0}, type, find_backlog(images[0], type),
                           find_backlog(images[1], type));
}

static bool diff_backlogs(wf_diff *diff) {
    const wf_image *const *images = diff->images;
    const wf_type *type = wf_diff_first_type(images, events_differ);
    return type && backlogs_differ(diff->out, type, find_backlog(images[0], type),
                                   find_backlog(images[1], type));
}

/* Hashes the events that wait for the game, and which readers they wait for. */
static uint64_t hash_waiting(const weft_world *world, const wf_event_queue *queue) {
    const weft_type *type = wf_event_type(queue);
    const wf_event_span log = wf_saved_events(world, queue, true);
    if (!log.count) return 0;
    uint64_t hash = wf_mix_text(0, type->name);
    for (size_t i = 0; i < log.count; i++)
        hash = wf_hash_value(wf_mix(hash, log.to[i]), type, log.values + i * type->size);
    return wf_mix(hash, wf_readers_hash(queue));
}

static void inspect(const wf_module *module, wf_inspect_fn *visit, void *context) {
    for (const wf_event_queue *queue = wf_first_event_queue(module->world); queue;
         queue = queue->next) {
        const wf_event_span log = queue->log.events;
        visit(context,
              &(wf_module_values){WEFT_DIFFERENCE_EVENTS, wf_event_type(queue), log.to, log.values,
                                  log.count, hash_waiting(module->world, queue)});
    }
}

/* The file section. */

enum { MIN_BACKLOG_BYTES = 20 };

static void write_backlog(const wf_file_writer *writer, const event_backlog *backlog) {
    wf_output *out = writer->out;
    const weft_type *type = &backlog->type->descriptor.type;
    const wf_event_span events = backlog->log.events;
    wf_write_type_number(writer, backlog->type);
    wf_write_number(out, 8, events.count);
    for (size_t i = 0; i < events.count; i++)
        wf_write_number(out, 8, events.to[i]);
    const size_t start = wf_open_span(out, 8);
    for (size_t i = 0; i < events.count; i++)
        wf_write_value(out, type, events.values + i * type->size);
    wf_close_span(out, 8, start);
}

static void write_section(wf_file_writer *writer) {
    const wf_image *image = writer->image;
    size_t count = 0;
    for (size_t i = 0; i < part_of(image)->count; i++)
        count += part_of(image)->items[i].log.events.count != 0;
    wf_write_number(writer->out, 4, count);
    for (size_t i = 0; i < part_of(image)->count; i++)
        if (part_of(image)->items[i].log.events.count)
            write_backlog(writer, &part_of(image)->items[i]);
}

static bool read_backlog(wf_file_reader *reader, wf_input *in, const wf_stored_type *stored) {
    const size_t count = wf_read_count(in, 8, sizeof(weft_entity));
    const uint8_t *addressees = wf_read_bytes(in, count * sizeof(weft_entity));
    wf_input values = wf_read_span(in, 8);
    if (!wf_input_ok(in) || !wf_is_loaded(stored) || !count) return wf_input_ok(in);
    const weft_type *type = &stored->type->descriptor.type;
    if (!wf_count_memory(reader, count, type->size + sizeof(weft_entity))) return false;
    event_backlog *backlog = backlog_for(reader->image, stored->type);
    if (!backlog || !wf_event_buffer_reserve(&backlog->log, &reader->image->allocator, type, count))
        return wf_reject_for_memory(in->failure);
    wf_event_span *events = &backlog->log.events;
    wf_copy_numbers(events->to, addressees, sizeof(weft_entity), count);
    while (events->count < count) {
        void *value = memset(events->values + events->count++ * type->size, 0, type->size);
        if (!wf_load_value(reader, &values, stored, value)) return false;
    }
    return wf_read_end(&values);
}

static bool read_section(wf_file_reader *reader, wf_input *in) {
    const wf_stored_type *stored = NULL;
    for (size_t left = wf_read_count(in, 4, MIN_BACKLOG_BYTES); left; left--)
        if (!wf_read_type_number(reader, in, &stored) || !read_backlog(reader, in, stored))
            return false;
    return true;
}

/* The module. */

static void clear(wf_module *module, unsigned what) {
    if (what & (WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING)) wf_events_clear(module);
}

const wf_module_type wf_events_module = {.size = sizeof(wf_events),
                                         .trim = wf_events_trim,
                                         .reclaim = wf_events_reclaim,
                                         .clear = clear,
                                         .destroy_values = wf_events_clear,
                                         .destroy = wf_events_destroy,
                                         .validate = wf_events_validate,
                                         .inspect = inspect,
                                         .check_save = check_save,
                                         .save = wf_events_save,
                                         .part = {.size = sizeof(backlog_list),
                                                  .prepare_capture = prepare_capture,
                                                  .capture = capture,
                                                  .prepare_restore = prepare_restore,
                                                  .restore = restore,
                                                  .end_restore = wf_events_sweep,
                                                  .has_values = has_events,
                                                  .diff = diff_backlogs,
                                                  .release = release,
                                                  .section = "events",
                                                  .section_order = 2,
                                                  .write = write_section,
                                                  .read = read_section}};
