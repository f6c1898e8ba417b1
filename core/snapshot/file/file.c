/*
 * A save takes an image of the world, and writes all of it to memory before any goes out. A load
 * checks the whole file, builds an image beside the world, and only then moves that in.
 */
#include "core/commands/commands.h"
#include "core/exec/resources.h"
#include "core/snapshot/file/sections.h"

#include <inttypes.h>

enum { STREAM_LIMIT_FACTOR = 64, STREAM_LIMIT_EXTRA = 32 << 20 };

enum { LEAST_ENTRY_BYTES = 16 };

static bool counters_are_valid(const wf_image *image) {
    return image->next_id >= WF_FIRST_ID && image->next_id <= WF_LAST_ID &&
           image->now >= WF_INITIAL_STAMPS.now && image->now <= WF_LAST_SAVED_STAMP;
}

static void write_counters(wf_file_writer *writer) {
    if (!counters_are_valid(writer->image))
        wf_reject(writer->out->failure, WEFT_ERR_LIMIT,
                  "the world has run out of ids or change stamps, so the file could not be "
                  "loaded; make a new world");
    wf_write_number(writer->out, 8, writer->image->next_id);
    wf_write_number(writer->out, 8, writer->image->now);
}

static bool read_counters(wf_file_reader *reader, wf_input *in) {
    reader->image->next_id = wf_read_number(in, 8);
    reader->image->now = wf_read_number(in, 8);
    return counters_are_valid(reader->image) ||
           wf_reject_malformed(in->failure, "its next id or its present stamp is out of range");
}

static void write_saved_state(wf_file_writer *writer) {
    const wf_saved_state *saved_state = &writer->image->saved_state;
    wf_write_number(writer->out, 4, saved_state->entries.count);
    for (size_t i = 0; i < saved_state->entries.count; i++) {
        const wf_saved_entry *entry = &saved_state->entries.items[i];
        wf_write_number(writer->out, 8, entry->key);
        wf_write_number(writer->out, 8, entry->count);
        for (size_t k = 0; k < entry->count; k++)
            wf_write_number(writer->out, 8, saved_state->words.items[entry->first + k]);
    }
}

static bool read_saved_state(wf_file_reader *reader, wf_input *in) {
    wf_image *image = reader->image;
    const size_t entries = wf_read_count(in, 4, LEAST_ENTRY_BYTES);
    uint64_t previous = 0;
    for (size_t i = 0; i < entries; i++) {
        const uint64_t key = wf_read_number(in, 8);
        const size_t count = wf_read_count(in, 8, sizeof(uint64_t));
        if ((i && key <= previous) || !wf_input_ok(in))
            return wf_reject_malformed(in->failure, "its ledger is out of order");
        previous = key;
        uint64_t *words = wf_saved_state_add(&image->saved_state, &image->allocator, key, count);
        if (!words) return wf_reject_for_memory(in->failure);
        for (size_t k = 0; k < count; k++)
            words[k] = wf_read_number(in, 8);
    }
    wf_saved_state_sort(&image->saved_state);
    return true;
}

/* What a section holds never changes within a version of the format: new state gets a new one. */
typedef struct section {
    const char *name;
    void (*write)(wf_file_writer *writer);
    bool (*read)(wf_file_reader *reader, wf_input *in);
} section;

enum { FIRST_PART_SECTION = 3, MOST_SECTIONS = FIRST_PART_SECTION + WF_MAX_IMAGE_PARTS + 1 };

/* Returns how many there are. A reader may rely on the sections before its own. */
static size_t list_sections(const wf_image *image, section sections[MOST_SECTIONS]) {
    sections[0] = (section){"counters", write_counters, read_counters};
    sections[1] = (section){"types", wf_write_types, wf_read_types};
    sections[2] = (section){"entities", wf_write_tables, wf_read_tables};
    size_t count = FIRST_PART_SECTION;
    for (unsigned order = 0; order < image->part_count; order++) {
        WF_EACH_PART(each, image) {
            const wf_module_type *module = each->module;
            if (module->part.section_order == order)
                sections[count++] =
                    (section){module->part.section, module->part.write, module->part.read};
        }
    }
    WF_ASSERT(count == FIRST_PART_SECTION + image->part_count);
    sections[count] = (section){"ledger", write_saved_state, read_saved_state};
    return count + 1;
}

/* Around all callbacks. The commands that they queue belong to neither world, and are dropped. */
static wf_discard_scope seal(weft_world *world) {
    wf_raise_phase(world, WF_SEALED);
    return wf_discard_scope_begin(world);
}

static void unseal(weft_world *world, wf_discard_scope discard_scope) {
    wf_discard_scope_end(world, discard_scope);
    wf_restore_phase(world, WF_IDLE);
}

static weft_status report(const weft_world *world, const char *function, const char *path,
                          const wf_failure *failure) {
    if (failure->status == WEFT_OK) return WEFT_OK;
    if (!path) return WF_FAIL(world, failure->status, "%s: %s", function, failure->text);
    const size_t cut = strlen(path) - wf_min(strlen(path), WEFT_MAX_NAME);
    return WF_FAIL(world, failure->status, "%s: \"%s%s\": %s", function, cut ? "..." : "",
                   path + cut, failure->text);
}

static bool write_image(wf_output *out, const wf_image *image) {
    wf_file_writer writer = {.out = out, .image = image};
    section sections[MOST_SECTIONS];
    const size_t count = list_sections(image, sections);
    wf_envelope_begin(out);
    for (size_t i = 0; i < count && out->failure->status == WEFT_OK; i++) {
        const size_t start = wf_section_begin(out, sections[i].name);
        sections[i].write(&writer);
        wf_section_end(out, start);
    }
    wf_envelope_end(out);
    WF_RELEASE(out->allocator, &writer.types);
    return out->failure->status == WEFT_OK;
}

static weft_status save(weft_world *world, const char *function, const weft_save_desc *desc) {
    const char *path = desc->path;
    if (path && !path[0])
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the path is empty; name a file", function);
    wf_image image = wf_image_empty(&world->allocator);
    const wf_stamp now = world->catalog.stamps.now;
    const weft_status status = wf_image_borrow(&image, world, function);
    world->catalog.stamps.now = now; /* Nobody keeps its mark, and two saves must be alike. */
    if (status != WEFT_OK) {
        wf_image_release(&image, world);
        return status;
    }
    wf_failure failure = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .failure = &failure};
    const wf_discard_scope discard_scope = seal(world);
    const bool made = write_image(&file, &image);
    wf_image_release(&image, world);
    if (made && path) wf_disk_replace(&file, path);
    if (made && !path && !desc->write(file.bytes.items, file.bytes.count, desc->stream))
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

bool wf_count_memory(wf_file_reader *reader, uint64_t count, uint64_t size) {
    if (count > (reader->limit - reader->charged) / size)
        return wf_reject(reader->failure, WEFT_ERR_LIMIT,
                         "the file's rows and events would take more than %" PRIu64
                         " bytes; set a higher .size_limit, if you trust the file",
                         reader->limit);
    reader->charged += count * size;
    return true;
}

static void read_sections(wf_file_reader *reader, const wf_output *file) {
    section sections[MOST_SECTIONS];
    const size_t count = list_sections(reader->image, sections);
    const char *names[MOST_SECTIONS];
    for (size_t i = 0; i < count; i++)
        names[i] = sections[i].name;
    wf_input contents[MOST_SECTIONS];
    bool ok = wf_sections_find(file, names, contents, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = contents[i].next ? sections[i].read(reader, &contents[i]) && wf_read_end(&contents[i])
                              : wf_reject_malformed(file->failure, "a section is missing");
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
    wf_file_reader reader = {
        .world = world,
        .image = image,
        .failure = file->failure,
        .skips_unknown = desc->skip_unknown_types,
        .limit = memory_limit(desc, file),
        .patterns = {.allocator = allocator, .skips_unknown = desc->skip_unknown_fields}};
    if (wf_image_add_parts(image, world) && wf_entities_init(&reader.ids, allocator))
        read_sections(&reader, file);
    else
        wf_reject_for_memory(file->failure);
    image->saved_state.skips_unknown = desc->skip_unknown_types;
    wf_entities_release(&reader.ids, allocator);
    WF_RELEASE(allocator, &reader.patterns.all);
    WF_RELEASE(allocator, &reader.types);
}

static weft_status load(weft_world *world, const char *function, const weft_load_desc *desc) {
    wf_failure failure = {.status = WEFT_OK};
    wf_output file = {.allocator = &world->allocator, .failure = &failure};
    wf_image image = wf_image_empty(&world->allocator);
    const wf_discard_scope discard_scope = seal(world);
    if (desc->path ? wf_disk_receive(&file, desc->path, desc->size_limit)
                   : wf_envelope_receive(&file, desc->read, desc->stream, desc->size_limit))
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
