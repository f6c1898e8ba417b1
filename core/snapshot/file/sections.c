/* The sections that every file has, and the order of all sections. Modules add their own. */
#include "core/snapshot/file/sections.h"

#include "core/base/sort.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <inttypes.h>
#include <string.h>

bool wf_count_memory(wf_file_reader *reader, uint64_t count, uint64_t size) {
    if (count > (reader->memory_limit - reader->memory_used) / size)
        return wf_reject(reader->failure, WEFT_ERR_LIMIT,
                         "the file's rows and events would take more than %" PRIu64
                         " bytes; set a higher .size_limit, if you trust the file",
                         reader->memory_limit);
    reader->memory_used += count * size;
    return true;
}

/* The section "counters": the next id and the current stamp. */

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

/* The section "types", and the references to it. */

enum { MIN_TYPE_BYTES = 3 };

static int compare_names(const void *a, const void *b) {
    return strcmp(wf_type_name(*(const wf_type *const *)a),
                  wf_type_name(*(const wf_type *const *)b));
}

/* Where a type is in the list, or would be. */
static size_t type_index(const wf_file_writer *writer, const wf_type *type) {
    size_t low = 0;
    for (size_t high = writer->types.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_names(&writer->types.items[middle], &type) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_type(wf_file_writer *writer, const wf_type *type) {
    const wf_type **items = writer->types.items;
    const size_t place = type_index(writer, type);
    if (place < writer->types.count && items[place] == type) return;
    memmove(items + place + 1, items + place, (writer->types.count++ - place) * sizeof *items);
    items[place] = type;
}

/* Lists only the types in use, so that a file does not depend on others that its world has seen. */
static bool list_types(wf_file_writer *writer) {
    const wf_image *image = writer->image;
    if (!WF_RESERVE(writer->out->allocator, &writer->types, image->types.count))
        return wf_reject_for_memory(writer->out->failure);
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t k = 0; table->count && k < table->column_count; k++)
            list_type(writer, table->columns[k].type);
    }
    for (size_t i = 0; i < image->types.count; i++) {
        WF_EACH_PART(each, image) {
            if (each->module->part.has_values &&
                each->module->part.has_values(image, image->types.items[i]))
                list_type(writer, image->types.items[i]);
        }
    }
    return true;
}

static void write_types(wf_file_writer *writer) {
    if (!list_types(writer)) return;
    wf_write_number(writer->out, 4, writer->types.count);
    for (size_t i = 0; i < writer->types.count; i++) {
        wf_write_name(writer->out, wf_type_name(writer->types.items[i]));
        wf_write_layout(writer->out, &writer->types.items[i]->descriptor.type);
    }
}

static bool read_type(wf_file_reader *reader, wf_input *in, const char *name) {
    const wf_type *known = wf_type_by_name(&reader->world->types, name);
    if (!known && !reader->skips_unknown)
        return wf_reject(in->failure, WEFT_ERR_FORMAT,
                         "the file has the type \"%s\", which the world does not know; register "
                         "it with weft_type_register, or set .skip_unknown_types",
                         name);
    const wf_stored_type stored = {
        .type = known ? wf_image_type(reader->image, &known->descriptor.type) : NULL,
        .root_node = reader->layouts.nodes.count};
    if (known && !stored.type) return wf_reject_for_memory(in->failure);
    WF_PUT(&reader->types, stored);
    return wf_read_layout(in, &reader->layouts, known ? &stored.type->descriptor.type : NULL);
}

static bool read_types(wf_file_reader *reader, wf_input *in) {
    const size_t count = wf_read_count(in, 4, MIN_TYPE_BYTES);
    if (count > WEFT_MAX_TYPES) return wf_reject_malformed(in->failure, "it has too many types");
    if (!WF_RESERVE(&reader->image->allocator, &reader->types, count))
        return wf_reject_for_memory(in->failure);
    wf_name previous = {""};
    for (size_t i = 0; i < count; i++) {
        wf_name name = {""};
        wf_read_name(in, &name);
        if (strcmp(previous.text, name.text) >= 0)
            return wf_reject_malformed(in->failure, "its types are out of order");
        if (!read_type(reader, in, name.text)) return false;
        previous = name;
    }
    return true;
}

void wf_write_type_number(const wf_file_writer *writer, const wf_type *type) {
    const size_t index = type_index(writer, type);
    WF_ASSERT(writer->out->failure->status != WEFT_OK ||
              (index < writer->types.count && writer->types.items[index] == type));
    wf_write_number(writer->out, 4, index);
}

wf_stored_type *wf_read_type_number(const wf_file_reader *reader, wf_input *in,
                                    const wf_stored_type **previous) {
    const uint64_t number = wf_read_number(in, 4);
    wf_stored_type *stored = number < reader->types.count ? &reader->types.items[number] : NULL;
    if (!stored || (previous && *previous && *previous >= stored))
        wf_reject_malformed(in->failure, "a type's number is too high, or out of order");
    if (previous) *previous = stored;
    return wf_input_ok(in) ? stored : NULL;
}

bool wf_load_value(const wf_file_reader *reader, wf_input *in, const wf_stored_type *stored,
                   void *zeroed) {
    WF_ASSERT(wf_is_loaded(stored) && wf_phase_of(reader->world) == WF_SEALED);
    const weft_type *type = &stored->type->descriptor.type;
    const wf_layout_node *node = &reader->layouts.nodes.items[stored->root_node];
    if (type->init) wf_value_init(reader->world, type, zeroed);
    return wf_read_value(in, node, type, zeroed);
}

/* The section "entities": the ids, values and stamps of each archetype. */

enum { MIN_TABLE_BYTES = 25, MIN_COLUMN_BYTES = 20, MAX_GRANULE_SHIFT = 30 };

static bool holds_values(const wf_type *type) {
    return type && wf_form_of(&type->descriptor.type) != WF_FORM_EMPTY;
}

/* NULL for `column` stands for the rows themselves, as in stamps.h. */
static void write_stamps(wf_output *out, const wf_archetype *table, const wf_column *column) {
    for (size_t row = 0; row < table->count; row += wf_granule_rows(table))
        wf_write_number(out, 8, *wf_stamp_at(table, column, row));
}

static void write_column(wf_output *out, const wf_archetype *table, const wf_column *column) {
    const size_t rows = holds_values(column->type) ? table->count : 0;
    const size_t start = wf_open_span(out, 8);
    wf_value_buffer buffer;
    for (size_t row = 0; row < rows && out->failure->status == WEFT_OK; row++)
        wf_write_value(out, &column->type->descriptor.type,
                       wf_cell_value(wf_place_of(table, row), column, &buffer));
    wf_close_span(out, 8, start);
    write_stamps(out, table, column);
}

static void write_table(const wf_file_writer *writer, const wf_archetype *table) {
    wf_output *out = writer->out;
    wf_write_number(out, 4, table->column_count);
    for (const wf_column *column = table->columns; column->key; column++)
        wf_write_type_number(writer, column->type);
    wf_write_number(out, 4, table->count);
    for (size_t row = 0; row < table->count; row++)
        wf_write_number(out, 8, *wf_id_at(wf_place_of(table, row)));
    wf_write_number(out, 1, table->granule_shift);
    write_stamps(out, table, NULL);
    for (const wf_column *column = table->columns; column->key; column++)
        write_column(out, table, column);
}

static void write_tables(wf_file_writer *writer) {
    wf_output *out = writer->out;
    const wf_image *image = writer->image;
    const size_t size = (2 * image->tables.count + 1) * sizeof(wf_archetype *);
    const wf_archetype **sorted = wf_alloc_zeroed(out->allocator, size); /* With room to sort. */
    if (!sorted) {
        wf_reject_for_memory(out->failure);
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < image->tables.count; i++)
        if (image->tables.items[i]->count) sorted[count++] = image->tables.items[i];
    wf_sort_pointers(sorted, count, wf_compare_archetypes);
    wf_write_number(out, 4, count);
    for (size_t i = 0; i < count; i++)
        write_table(writer, sorted[i]);
    wf_free(out->allocator, sorted, size);
}

/* One of the file's archetypes. Those that differ only by skipped types share a table. */
typedef struct stored_archetype {
    wf_file_reader *reader;
    wf_input *in;
    WF_VECTOR(const wf_stored_type *) stored;
    WF_VECTOR(wf_type *) kept;
    wf_archetype *table;
    size_t first;
    size_t rows;
    size_t granule_rows; /* In the file: a changed layout may have another in the table. */
} stored_archetype;

static bool read_column_types(stored_archetype *source) {
    const weft_allocator *allocator = &source->reader->image->allocator;
    const size_t count = wf_read_count(source->in, 4, MIN_COLUMN_BYTES);
    source->stored.count = source->kept.count = 0;
    if (!WF_RESERVE(allocator, &source->stored, count) ||
        !WF_RESERVE(allocator, &source->kept, count))
        return wf_reject_for_memory(source->in->failure);
    const wf_stored_type *stored = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!wf_read_type_number(source->reader, source->in, &stored)) return false;
        WF_PUT(&source->stored, stored);
        if (stored->type) WF_PUT(&source->kept, stored->type);
    }
    return wf_input_ok(source->in);
}

/* Each column also needs a wf_column, and may begin with padding. */
static bool count_row_memory(const stored_archetype *source) {
    const uint64_t share_of_stamps = source->kept.count / 8 + 1;
    uint64_t row_size = sizeof(weft_entity) + share_of_stamps;
    uint64_t overhead = sizeof(wf_archetype) + sizeof(wf_shortcuts);
    for (size_t i = 0; i < source->kept.count; i++) {
        const weft_type *type = &source->kept.items[i]->descriptor.type;
        row_size += type->size;
        overhead += sizeof(wf_column) + wf_max(type->align, WF_CACHE_LINE);
        for (size_t k = 0; type->split && type->fields[k].name; k++)
            overhead += sizeof(wf_column) + WF_CACHE_LINE;
    }
    return wf_count_memory(source->reader, source->rows, row_size) &&
           wf_count_memory(source->reader, 1, overhead);
}

static bool reserve_rows(stored_archetype *source) {
    wf_image *image = source->reader->image;
    wf_archetype *probe =
        wf_archetype_create(&image->allocator, source->kept.items, source->kept.count, false);
    if (!probe) return false;
    source->table = wf_image_find_table(image, probe);
    wf_archetype_destroy(probe, &image->allocator);
    if (!source->table)
        source->table = wf_image_add_table(image, source->kept.items, source->kept.count);
    if (!source->table) return false;
    source->first = source->table->count;
    return wf_image_reserve_rows(image, source->table, source->first + source->rows) &&
           wf_entities_reserve(&source->reader->ids, &image->allocator, source->rows);
}

static bool read_ids(const stored_archetype *source) {
    wf_file_reader *reader = source->reader;
    for (size_t row = source->first; row < source->first + source->rows; row++) {
        const weft_entity id = wf_read_number(source->in, 8);
        if (id == WEFT_NO_ENTITY || wf_entity_find(&reader->ids, id))
            return wf_reject_malformed(reader->failure, "an entity's id is 0, or comes twice");
        if (id >= reader->image->next_id && !reader->world->provider.create)
            return wf_reject(reader->failure, WEFT_ERR_FORMAT,
                             "the file has the entity %" PRIu64 ", an id that its world had yet "
                             "to give out; load it into a world with an id provider",
                             id);
        wf_entity_insert(&reader->ids, id);
        *wf_id_at(wf_place_of(source->table, row)) = id;
    }
    return true;
}

/* From here on the image can be released, since `destroy` takes an all-zero value. */
static void zero_rows(const stored_archetype *source) {
    for (const wf_column *column = source->table->columns; column->key; column++) {
        const size_t rows = holds_values(column->type) ? source->rows : 0;
        for (size_t row = source->first; row < source->first + rows; row++)
            wf_cell_store(wf_place_of(source->table, row), column, NULL);
    }
    source->table->count = (uint32_t)(source->first + source->rows);
}

static bool read_stamps(const stored_archetype *source, const wf_column *column, bool kept) {
    for (size_t row = 0; row < source->rows; row += source->granule_rows) {
        const wf_stamp stamp = wf_read_number(source->in, 8);
        if (!stamp || stamp > source->reader->image->now)
            return wf_reject_malformed(source->in->failure,
                                       "a change stamp is 0, or in the future");
        if (kept)
            wf_stamp_rows(source->table, column, source->first + row,
                          wf_min(source->granule_rows, source->rows - row), stamp);
    }
    return true;
}

static bool read_values(const stored_archetype *source, const wf_stored_type *stored,
                        const wf_column *column) {
    wf_input values = wf_read_span(source->in, 8);
    if (!holds_values(stored->type) || !wf_input_ok(&values)) return wf_input_ok(&values);
    wf_value_buffer buffer;
    for (size_t row = source->first; row < source->first + source->rows; row++) {
        const wf_place place = wf_place_of(source->table, row);
        void *value = wf_cell_value(place, column, &buffer);
        const bool loaded = wf_load_value(source->reader, &values, stored, value);
        if (column->split) wf_scatter(place, column, value);
        if (!loaded) return false;
    }
    return wf_read_end(&values);
}

static bool read_columns(stored_archetype *source) {
    const uint64_t shift = wf_read_number(source->in, 1);
    if (shift > MAX_GRANULE_SHIFT)
        return wf_reject_malformed(source->in->failure, "a change stamp covers too many rows");
    source->granule_rows = (size_t)1 << shift;
    if (!read_stamps(source, NULL, true)) return false;
    const wf_column *column = source->table->columns;
    for (size_t i = 0; i < source->stored.count; i++) {
        const wf_stored_type *stored = source->stored.items[i];
        if (!read_values(source, stored, column) || !read_stamps(source, column, stored->type))
            return false;
        if (stored->type) column++;
    }
    return true;
}

static bool read_archetype(stored_archetype *source) {
    wf_failure *failure = source->in->failure;
    if (!read_column_types(source)) return false;
    source->rows = wf_read_count(source->in, 4, sizeof(weft_entity));
    if (!source->rows || source->rows > WEFT_MAX_ENTITIES - source->reader->ids.count)
        return wf_reject_malformed(failure, "an archetype has no rows, or too many");
    if (!count_row_memory(source)) return false;
    if (!reserve_rows(source)) return wf_reject_for_memory(failure);
    if (!read_ids(source)) return false;
    zero_rows(source);
    return read_columns(source);
}

static bool read_tables(wf_file_reader *reader, wf_input *in) {
    const size_t count = wf_read_count(in, 4, MIN_TABLE_BYTES);
    if (count > WEFT_MAX_ARCHETYPES)
        return wf_reject_malformed(in->failure, "it has too many archetypes");
    stored_archetype source = {.reader = reader, .in = in};
    size_t done = 0;
    while (done < count && read_archetype(&source))
        done++;
    WF_RELEASE(&reader->image->allocator, &source.stored);
    WF_RELEASE(&reader->image->allocator, &source.kept);
    return done == count;
}

/* The section "ledger": the saved state of modules. */

enum { MIN_ENTRY_BYTES = 16 };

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
    const size_t entries = wf_read_count(in, 4, MIN_ENTRY_BYTES);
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

/* A section's content never changes within a version of the format: new state gets a new
 * section. */
typedef struct section {
    const char *name;
    void (*write)(wf_file_writer *writer);
    bool (*read)(wf_file_reader *reader, wf_input *in);
} section;

enum { FIRST_PART_SECTION = 3, MAX_SECTIONS = FIRST_PART_SECTION + WF_MAX_IMAGE_PARTS + 1 };

/* Returns how many there are. A reader may rely on the sections before its own. */
static size_t list_sections(const wf_image *image, section sections[MAX_SECTIONS]) {
    sections[0] = (section){"counters", write_counters, read_counters};
    sections[1] = (section){"types", write_types, read_types};
    sections[2] = (section){"entities", write_tables, read_tables};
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

bool wf_write_sections(wf_output *out, const wf_image *image) {
    wf_file_writer writer = {.out = out, .image = image};
    section sections[MAX_SECTIONS];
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

void wf_read_sections(wf_file_reader *reader, const wf_output *file) {
    section sections[MAX_SECTIONS];
    const size_t count = list_sections(reader->image, sections);
    const char *names[MAX_SECTIONS] = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = sections[i].name;
    wf_input contents[MAX_SECTIONS];
    bool ok = wf_sections_find(file, names, contents, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = contents[i].next ? sections[i].read(reader, &contents[i]) && wf_read_end(&contents[i])
                              : wf_reject_malformed(file->failure, "a section is missing");
}
