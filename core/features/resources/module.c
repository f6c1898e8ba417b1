/*
 * The resources' module: how resources take part in snapshots, diffs, the hash and files. The
 * resources themselves are in query/resources.h and exec/resources.h.
 */
#include "core/base/hash.h"
#include "core/exec/resources.h"
#include "core/query/resources.h"
#include "core/snapshot/diff.h"
#include "core/snapshot/file/sections.h"
#include "core/snapshot/transfer.h"
#include "core/types/values.h"

#include <string.h>

extern const wf_module_type wf_resources_module;

/* The image's part: its types that have a resource, in the order of setting. Each value is in its
 * type's `resource`. None is transient. */
typedef WF_VECTOR(wf_type *) resource_list;

static resource_list *part_of(const wf_image *image) {
    return wf_image_part_of(image, &wf_resources_module);
}

static void release(wf_image *image, weft_world *world) {
    resource_list *list = part_of(image);
    while (list->count) {
        wf_type *type = list->items[--list->count];
        if (!image->borrows) wf_value_destroy(world, &type->descriptor.type, type->resource);
        wf_resource_free(&image->allocator, type, type->resource);
    }
    WF_RELEASE(&image->allocator, list);
}

/* The types that a file's writer knew. A load needs them to tell a resource that the game had
 * removed from one that it did not have yet. */

static uint64_t type_key(const char *name) {
    return wf_mix_text(wf_mix_text(0, "type"), name);
}

static bool save_known_types(wf_module *module, const wf_save_context *saving) {
    const weft_world *world = module->world;
    for (size_t i = 0; saving->for_file && i < world->types.all.count; i++)
        if (!wf_saved_state_add(saving->saved_state, &world->allocator,
                                type_key(wf_type_name(world->types.all.items[i])), 0))
            return false;
    return true;
}

/* Whether the world that wrote a file knew the type. False for any type in format 1. */
static bool file_knows_type(const wf_saved_state *saved_state, const char *name) {
    return wf_saved_state_find(saved_state, type_key(name)).items;
}

/* Whether a later version of the game has set the resource at start-up. A load keeps such a
 * resource. */
static bool is_newer_than_file(const wf_image *image, const wf_load_context *loading,
                               const wf_type *live) {
    return loading->from_file && live->set_at_start_up &&
           !wf_image_find_type(image, live->descriptor.key) &&
           !file_knows_type(loading->saved_state, wf_type_name(live));
}

/* Capture. */

static weft_status prepare_capture(wf_transfer *transfer, wf_image *image) {
    const weft_world *world = transfer->world;
    if (!WF_RESERVE(&image->allocator, part_of(image), world->resources.count))
        return wf_transfer_no_memory(transfer);
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *live = world->resources.items[i];
        if (!wf_has_saved_resource(live)) continue;
        wf_type *saved = wf_image_type(image, &live->descriptor.type);
        if (!saved || (!saved->resource && !wf_transfer_alloc_resource(transfer, saved)))
            return wf_transfer_no_memory(transfer);
        const weft_status status =
            wf_transfer_stage(transfer, &live->descriptor.type, live->resource, 1);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static void capture(wf_transfer *transfer, wf_image *image) {
    weft_world *world = transfer->world;
    while (part_of(image)->count) {
        wf_type *saved = part_of(image)->items[--part_of(image)->count];
        const wf_type *live = wf_type_by_key(&world->types, saved->descriptor.key);
        wf_value_destroy(world, &saved->descriptor.type, saved->resource);
        if (wf_has_saved_resource(live)) continue;
        wf_resource_free(&image->allocator, saved, saved->resource);
        saved->resource = NULL;
    }
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *live = world->resources.items[i];
        if (!wf_has_saved_resource(live)) continue;
        const weft_type *type = &live->descriptor.type;
        wf_type *saved = wf_image_find_type(image, live->descriptor.key);
        if (!saved->resource) saved->resource = wf_transfer_take_resource(transfer);
        wf_copy(saved->resource, wf_transfer_staged(transfer, type, live->resource, 1), type->size);
        WF_PUT(part_of(image), saved);
    }
}

/* Restore. */

static weft_status prepare_restore(wf_transfer *transfer, const wf_image *image,
                                   const wf_load_context *loading) {
    (void)loading;
    weft_world *world = transfer->world;
    const size_t capacity = world->resources.count + part_of(image)->count;
    if (!WF_RESERVE(&world->allocator, &world->resources, capacity))
        return wf_transfer_no_memory(transfer);
    world->resources_reserved = part_of(image)->count;
    for (size_t i = 0; i < part_of(image)->count; i++) {
        const wf_type *saved = part_of(image)->items[i];
        wf_type *live = NULL;
        weft_status status = wf_restore_type(transfer, saved, &live);
        if (status != WEFT_OK) return status;
        if (!wf_has_saved_resource(live) && !wf_transfer_alloc_resource(transfer, live))
            return wf_transfer_no_memory(transfer);
        status = wf_transfer_stage(transfer, &live->descriptor.type, saved->resource, 1);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static bool is_in_image(const wf_image *image, const wf_type *live) {
    const wf_type *saved = wf_image_find_type(image, live->descriptor.key);
    return saved && saved->resource;
}

static wf_type *live_resource(const weft_world *world, const wf_image *image, size_t index) {
    return wf_type_by_key(&world->types, part_of(image)->items[index]->descriptor.key);
}

static bool resources_are_in_order(const weft_world *world, const wf_image *image) {
    for (size_t i = 0, next = 0; i < world->resources.count; i++)
        if (is_in_image(image, world->resources.items[i]) &&
            world->resources.items[i] != live_resource(world, image, next++))
            return false;
    return true;
}

/* Gives the restored resources the image's order. Resources are destroyed in reverse, so provided
 * ones go last: each may point into a value that the world owns. */
static void order_resources(weft_world *world, const wf_image *image) {
    if (resources_are_in_order(world, image)) return;
    wf_type **all = world->resources.items;
    size_t owned = 0;
    size_t provided = 0;
    for (size_t i = 0; i < world->resources.count; i++) {
        wf_type *type = all[i];
        if (is_in_image(image, type)) continue;
        if (type->borrowed) {
            all[owned + provided++] = type;
        } else {
            memmove(all + owned + 1, all + owned, provided * sizeof(wf_type *));
            all[owned++] = type;
        }
    }
    memmove(all + owned + part_of(image)->count, all + owned, provided * sizeof(wf_type *));
    for (size_t i = 0; i < part_of(image)->count; i++)
        all[owned + i] = live_resource(world, image, i);
}

static void restore(wf_transfer *transfer, const wf_image *image, const wf_load_context *loading) {
    weft_world *world = transfer->world;
    world->resources_reserved = 0;
    /* Destroying one resource may also remove provided ones from the list. */
    for (size_t i = world->resources.count; i > 0; i = wf_min(i - 1, world->resources.count)) {
        wf_type *live = world->resources.items[i - 1];
        if (is_in_image(image, live)
                ? live->borrowed
                : wf_has_saved_resource(live) && !is_newer_than_file(image, loading, live))
            wf_resource_remove(world, live);
    }
    for (size_t i = 0; i < part_of(image)->count; i++) {
        wf_type *live = live_resource(world, image, i);
        const weft_type *type = &live->descriptor.type;
        const void *value =
            wf_transfer_staged(transfer, type, part_of(image)->items[i]->resource, 1);
        if (live->resource) {
            wf_value_replace(world, live, live->resource, value);
            continue;
        }
        live->resource = wf_transfer_take_resource(transfer);
        wf_copy(live->resource, value, type->size);
        WF_PUT(&world->resources, live);
    }
    order_resources(world, image);
}

static bool undo_writes(wf_transfer *transfer, const wf_image *image, const wf_image *second) {
    for (size_t i = 0; i < part_of(image)->count; i++) {
        const wf_type *live = live_resource(transfer->world, image, i);
        const wf_value_versions value = {live->resource, part_of(image)->items[i]->resource,
                                         second ? part_of(second)->items[i]->resource : NULL};
        if (!wf_undo_write(transfer, &live->descriptor.type, value)) return false;
    }
    return true;
}

static void end_restore(weft_world *world) {
    world->resources_reserved = 0;
}

/* Diff, hash and inspection. */

static bool has_resource(const wf_image *image, const wf_type *type) {
    (void)image;
    return type->resource;
}

static wf_diff_value find_resource(const wf_image *image, const wf_type *like) {
    for (size_t i = 0; i < part_of(image)->count; i++) {
        const wf_type *type = part_of(image)->items[i];
        if (strcmp(wf_type_name(type), wf_type_name(like)) == 0)
            return (wf_diff_value){type, type->resource};
    }
    return (wf_diff_value){0};
}

static bool resource_differs(const wf_image *const images[2], const wf_type *type) {
    wf_diff_value values[2] = {{0}};
    for (size_t k = 0; k < 2; k++) {
        const wf_type *own = wf_image_find_type(images[k], type->descriptor.key);
        if (own && own->resource) values[k] = (wf_diff_value){own, own->resource};
    }
    return (values[0].type || values[1].type) && !wf_diff_values_equal(values[0], values[1]);
}

static bool diff_resources(wf_diff *diff) {
    const wf_type *type = wf_diff_first_type(diff->images, resource_differs);
    return type && wf_diff_describe_values(diff->out, WEFT_DIFFERENCE_RESOURCE, WEFT_NO_ENTITY,
                                           "the world", find_resource(diff->images[0], type),
                                           find_resource(diff->images[1], type));
}

static void hash(const wf_module *module, wf_hasher *hasher) {
    const weft_world *world = module->world;
    for (size_t i = 0; i < world->resources.count; i++)
        hasher->resources += wf_hash_resource(hasher, world->resources.items[i]);
}

static void inspect(const wf_module *module, wf_inspect_fn *visit, void *context) {
    const weft_world *world = module->world;
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *type = world->resources.items[i];
        if (wf_has_saved_resource(type))
            visit(context, &(wf_module_values){.kind = WEFT_DIFFERENCE_RESOURCE,
                                               .type = &type->descriptor.type,
                                               .values = type->resource,
                                               .count = 1});
    }
}

/* The file section. */

enum { MIN_RESOURCE_BYTES = 12 };

/* Adds a zeroed resource of one of the image's types that has none. NULL if there is no memory. */
static void *add_resource(wf_image *image, wf_type *type) {
    WF_ASSERT(!type->resource);
    if (!WF_RESERVE(&image->allocator, part_of(image), part_of(image)->count + 1)) return NULL;
    type->resource = wf_resource_alloc(&image->allocator, type);
    if (!type->resource) return NULL;
    WF_PUT(part_of(image), type);
    return memset(type->resource, 0, type->descriptor.type.size);
}

static void write_section(wf_file_writer *writer) {
    wf_output *out = writer->out;
    wf_write_number(out, 4, part_of(writer->image)->count);
    for (size_t i = 0; i < part_of(writer->image)->count; i++) {
        const wf_type *type = part_of(writer->image)->items[i];
        wf_write_type_number(writer, type);
        const size_t start = wf_open_span(out, 8);
        wf_write_value(out, &type->descriptor.type, type->resource);
        wf_close_span(out, 8, start);
    }
}

/* Resources do not count towards the load's size limit: the world's types bound their memory, not a
 * count in the file. */
static bool read_section(wf_file_reader *reader, wf_input *in) {
    for (size_t left = wf_read_count(in, 4, MIN_RESOURCE_BYTES); left; left--) {
        wf_stored_type *stored = wf_read_type_number(reader, in, NULL);
        wf_input bytes = wf_read_span(in, 8);
        if (!stored || !wf_input_ok(in)) return false;
        if (stored->has_resource) return wf_reject_malformed(in->failure, "a resource comes twice");
        stored->has_resource = true;
        if (!wf_is_loaded(stored)) continue;
        void *value = add_resource(reader->image, stored->type);
        if (!value) return wf_reject_for_memory(in->failure);
        if (!wf_load_value(reader, &bytes, stored, value) || !wf_read_end(&bytes)) return false;
    }
    return true;
}

const wf_module_type wf_resources_module = {.hash = hash,
                                            .inspect = inspect,
                                            .save = save_known_types,
                                            .part = {.size = sizeof(resource_list),
                                                     .prepare_capture = prepare_capture,
                                                     .capture = capture,
                                                     .prepare_restore = prepare_restore,
                                                     .restore = restore,
                                                     .undo_writes = undo_writes,
                                                     .end_restore = end_restore,
                                                     .has_values = has_resource,
                                                     .diff = diff_resources,
                                                     .release = release,
                                                     .section = "resources",
                                                     .section_order = 1,
                                                     .write = write_section,
                                                     .read = read_section}};
