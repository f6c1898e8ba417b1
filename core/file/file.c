/*
 * A save takes an image of the world, and writes all of it to memory before any goes out. A load
 * checks the whole file, builds an image beside the world, and only then moves that in.
 */
#include "core/file/disk.h"
#include "core/file/envelope.h"
#include "core/file/sections.h"
#include "core/resources/resources.h"

#include <inttypes.h>

enum { SECTION_COUNT = 7, STREAM_LIMIT_FACTOR = 64, STREAM_LIMIT_EXTRA = 32 << 20 };

/* What a section holds never changes within a version of the format: new state gets a new one. */
static const struct section {
    const char *name;
    void (*write)(wf_saving *saving);
    bool (*read)(wf_loading *loading, wf_input *in);
} sections[SECTION_COUNT] = {
    {"counters", wf_write_counters, wf_read_counters},
    {"types", wf_write_types, wf_read_types},
    {"entities", wf_write_tables, wf_read_tables},
    {"hierarchy", wf_write_families, wf_read_families},
    {"resources", wf_write_resources, wf_read_resources},
    {"events", wf_write_backlogs, wf_read_backlogs},
    {"ledger", wf_write_ledger, wf_read_ledger},
};

/* Around all callbacks. The commands that they queue belong to neither world, and are dropped. */
static wf_hush seal(weft_world *world) {
    wf_raise_phase(world, WF_SEALED);
    return wf_hush_begin(world);
}

static void unseal(weft_world *world, wf_hush hush) {
    wf_hush_end(world, hush);
    wf_restore_phase(world, WF_IDLE);
}

static weft_status report(const weft_world *world, const char *call, const char *path,
                          const wf_outcome *outcome) {
    if (outcome->status == WEFT_OK) return WEFT_OK;
    if (!path) return WF_FAIL(world, outcome->status, "%s: %s", call, outcome->text);
    const size_t cut = strlen(path) - wf_min(strlen(path), WEFT_MAX_NAME);
    return WF_FAIL(world, outcome->status, "%s: \"%s%s\": %s", call, cut ? "..." : "", path + cut,
                   outcome->text);
}

static bool write_image(wf_output *out, const wf_image *image) {
    wf_saving saving = {.out = out, .image = image};
    wf_envelope_begin(out);
    for (size_t i = 0; i < SECTION_COUNT && out->outcome->status == WEFT_OK; i++) {
        const size_t start = wf_section_begin(out, sections[i].name);
        sections[i].write(&saving);
        wf_section_end(out, start);
    }
    wf_envelope_end(out);
    WF_RELEASE(out->allocator, &saving.types);
    return out->outcome->status == WEFT_OK;
}

static weft_status save(weft_world *world, const char *call, const weft_save_desc *desc) {
    const char *path = desc->path;
    if (path && !path[0])
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the path is empty; name a file", call);
    wf_image image = wf_image_empty(&world->allocator);
    const wf_stamp now = world->catalog.stamps.now;
    const weft_status status = wf_image_borrow(&image, world, call);
    world->catalog.stamps.now = now; /* Nobody keeps its mark, and two saves must be alike. */
    if (status != WEFT_OK) {
        wf_image_release(&image, world);
        return status;
    }
    wf_outcome outcome = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .outcome = &outcome};
    const wf_hush hush = seal(world);
    const bool made = write_image(&file, &image);
    wf_image_release(&image, world);
    if (made && path) wf_disk_replace(&file, path);
    if (made && !path && !desc->write(file.bytes.items, file.bytes.count, desc->stream))
        wf_reject(&outcome, WEFT_ERR_OS,
                  "the write callback failed; drop what it took, and save again");
    unseal(world, hush);
    WF_RELEASE(&world->allocator, &file.bytes);
    if (outcome.status == WEFT_OK) wf_resources_end_start_up(world);
    return report(world, call, path, &outcome);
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

bool wf_charge(wf_loading *loading, uint64_t count, uint64_t size) {
    if (count > (loading->limit - loading->charged) / size)
        return wf_reject(loading->outcome, WEFT_ERR_LIMIT,
                         "the file's rows and events would take more than %" PRIu64
                         " bytes; set a higher .size_limit, if you trust the file",
                         loading->limit);
    loading->charged += count * size;
    return true;
}

static void read_sections(wf_loading *loading, const wf_output *file) {
    const char *names[SECTION_COUNT];
    for (size_t i = 0; i < SECTION_COUNT; i++)
        names[i] = sections[i].name;
    wf_input contents[SECTION_COUNT];
    bool ok = wf_sections_find(file, names, contents, SECTION_COUNT);
    for (size_t i = 0; ok && i < SECTION_COUNT; i++)
        ok = contents[i].next ? sections[i].read(loading, &contents[i]) && wf_read_end(&contents[i])
                              : wf_reject_malformed(file->outcome, "a section is missing");
}

/* Transient values take no room in a file, so its size is no bound on a sound one's rows. A path
 * names a file that the program chose, but a stream may come from anyone. */
static uint64_t memory_limit(const weft_load_desc *desc, const wf_output *file) {
    if (desc->size_limit) return desc->size_limit;
    if (desc->path) return UINT64_MAX;
    return (uint64_t)file->bytes.count * STREAM_LIMIT_FACTOR + STREAM_LIMIT_EXTRA;
}

static void read_image(weft_world *world, const weft_load_desc *desc, const wf_output *file,
                       wf_image *image) {
    const weft_allocator *allocator = &world->allocator;
    wf_loading loading = {
        .world = world,
        .image = image,
        .outcome = file->outcome,
        .skips_unknown = desc->skip_unknown_types,
        .limit = memory_limit(desc, file),
        .patterns = {.allocator = allocator, .skips_unknown = desc->skip_unknown_fields}};
    if (wf_entities_init(&loading.ids, allocator))
        read_sections(&loading, file);
    else
        wf_reject_for_memory(file->outcome);
    image->ledger.skips_unknown = desc->skip_unknown_types;
    wf_entities_release(&loading.ids, allocator);
    WF_RELEASE(allocator, &loading.patterns.all);
    WF_RELEASE(allocator, &loading.types);
}

static weft_status load(weft_world *world, const char *call, const weft_load_desc *desc) {
    wf_outcome outcome = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .outcome = &outcome};
    wf_image image = wf_image_empty(&world->allocator);
    const wf_hush hush = seal(world);
    if (desc->path ? wf_disk_receive(&file, desc->path, desc->size_limit)
                   : wf_envelope_receive(&file, desc->read, desc->stream, desc->size_limit))
        read_image(world, desc, &file, &image);
    wf_image second = wf_image_empty(&world->allocator);
    const bool twice = outcome.status == WEFT_OK && wf_load_needs_second_image(world, &image);
    if (twice) read_image(world, desc, &file, &second);
    unseal(world, hush);
    WF_RELEASE(&world->allocator, &file.bytes);

    const weft_status status = outcome.status == WEFT_OK
                                   ? wf_image_move_in(&image, twice ? &second : NULL, world, call)
                                   : report(world, call, desc->path, &outcome);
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
