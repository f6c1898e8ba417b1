/*
 * Saving and loading a world. A save takes an image of the world, and encodes all of it in memory
 * before it writes anything. A load checks the whole file, builds an image beside the world, and
 * only then moves that in.
 */
#include "core/commands/commands.h"
#include "core/exec/resources.h"
#include "core/snapshot/file/sections.h"

#include <string.h>

enum { STREAM_LIMIT_FACTOR = 64, STREAM_LIMIT_EXTRA = 32 << 20 };

/* Seals the world for the user's callbacks. The commands that they queue belong neither to the old
 * state nor to the new one, and are dropped. */
static wf_discard_scope seal(weft_world *world) {
    wf_raise_phase(world, WF_SEALED);
    return wf_discard_scope_begin(world);
}

static void unseal(weft_world *world, wf_discard_scope discard_scope) {
    wf_discard_scope_end(world, discard_scope);
    wf_restore_phase(world, WF_IDLE);
}

static weft_status report(const weft_world *world, const char *function, const char *path,
                          wf_failure *failure) {
    if (failure->status == WEFT_OK) return WEFT_OK;
    /* Names come from the file, and must not send control codes to a terminal. */
    for (char *at = failure->text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f') *at = '?';
    if (!path) return WF_FAIL(world, failure->status, "%s: %s", function, failure->text);
    const size_t cut = strlen(path) - wf_min(strlen(path), WEFT_MAX_NAME);
    return WF_FAIL(world, failure->status, "%s: \"%s%s\": %s", function, cut ? "..." : "",
                   path + cut, failure->text);
}

static weft_status save(weft_world *world, const char *function, const weft_save_desc *desc) {
    const char *path = desc->path;
    if (path && !path[0])
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the path is empty; name a file", function);
    wf_image image = wf_image_empty(&world->allocator);
    const wf_stamp now = world->catalog.stamps.now;
    const weft_status status = wf_image_borrow(&image, world, function);
    /* Taking the image advanced the stamp. Nothing keeps that stamp, and two saves must be equal.
     */
    world->catalog.stamps.now = now;
    if (status != WEFT_OK) {
        wf_image_release(&image, world);
        return status;
    }
    wf_failure failure = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .failure = &failure};
    const wf_discard_scope discard_scope = seal(world);
    const bool encoded = wf_write_sections(&file, &image);
    wf_image_release(&image, world);
    if (encoded && path) wf_disk_replace(&file, path);
    if (encoded && !path && !desc->write(file.bytes.items, file.bytes.count, desc->stream))
        wf_reject(&failure, WEFT_ERR_OS,
                  "the write callback failed; drop what it took, and save again");
    unseal(world, discard_scope);
    WF_RELEASE(&world->allocator, &file.bytes);
    if (failure.status == WEFT_OK) wf_resources_end_start_up(world);
    return report(world, function, path, &failure);
}

weft_status weft_world_save(weft_world *world, const char *path) {
    const weft_status status = wf_enter_to_capture(world, __func__);
    if (status != WEFT_OK) return status;
    if (!path) return WF_FAIL_NULL(world, __func__, "path");
    return save(world, __func__, &(weft_save_desc){.path = path});
}

weft_status weft_world_save_with(weft_world *world, const weft_save_desc *desc) {
    const weft_status status = wf_enter_to_capture(world, __func__);
    if (status != WEFT_OK) return status;
    if (!desc || !desc->path == !desc->write)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the descriptor needs exactly one of .path and .write; set one",
                       __func__);
    return save(world, __func__, desc);
}

/* Transient values take no room in a file, so its size does not bound the memory that a valid file
 * needs. A path names a file that the program chose, but a stream may come from anyone. */
static uint64_t memory_limit(const weft_load_desc *desc, const wf_output *file) {
    if (desc->size_limit) return desc->size_limit;
    if (desc->path) return UINT64_MAX;
    return (uint64_t)file->bytes.count * STREAM_LIMIT_FACTOR + STREAM_LIMIT_EXTRA;
}

static void read_image(weft_world *world, const weft_load_desc *desc, const wf_output *file,
                       wf_image *image) {
    const weft_allocator *allocator = &world->allocator;
    wf_file_reader reader = {
        .world = world,
        .image = image,
        .failure = file->failure,
        .skips_unknown = desc->skip_unknown_types,
        .memory_limit = memory_limit(desc, file),
        .layouts = {.allocator = allocator, .skips_unknown = desc->skip_unknown_fields}};
    if (wf_image_add_parts(image, world) && wf_entities_init(&reader.ids, allocator))
        wf_read_sections(&reader, file);
    else
        wf_reject_for_memory(file->failure);
    image->saved_state.skips_unknown = desc->skip_unknown_types;
    wf_entities_release(&reader.ids, allocator);
    WF_RELEASE(allocator, &reader.layouts.nodes);
    WF_RELEASE(allocator, &reader.types);
}

static weft_status load(weft_world *world, const char *function, const weft_load_desc *desc) {
    wf_failure failure = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .failure = &failure};
    wf_image image = wf_image_empty(&world->allocator);
    const wf_discard_scope discard_scope = seal(world);
    if (desc->path ? wf_disk_read(&file, desc->path, desc->size_limit)
                   : wf_envelope_read(&file, desc->read, desc->stream, desc->size_limit))
        read_image(world, desc, &file, &image);
    wf_image second = wf_image_empty(&world->allocator);
    const bool twice = failure.status == WEFT_OK && wf_load_needs_second_image(world, &image);
    if (twice) read_image(world, desc, &file, &second);
    unseal(world, discard_scope);
    WF_RELEASE(&world->allocator, &file.bytes);

    const weft_status status =
        failure.status == WEFT_OK
            ? wf_image_move_in(&image, twice ? &second : NULL, world, function)
            : report(world, function, desc->path, &failure);
    wf_image_release(&second, world);
    wf_image_release(&image, world);
    return status;
}

weft_status weft_world_load(weft_world *world, const char *path) {
    const weft_status status = wf_enter_at_rest(world, __func__);
    if (status != WEFT_OK) return status;
    if (!path) return WF_FAIL_NULL(world, __func__, "path");
    return load(world, __func__, &(weft_load_desc){.path = path});
}

weft_status weft_world_load_with(weft_world *world, const weft_load_desc *desc) {
    const weft_status status = wf_enter_at_rest(world, __func__);
    if (status != WEFT_OK) return status;
    if (!desc || !desc->path == !desc->read)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the descriptor needs exactly one of .path and .read; set one",
                       __func__);
    return load(world, __func__, desc);
}
