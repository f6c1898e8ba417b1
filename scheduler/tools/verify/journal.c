/* Recording, closing and comparing the journals of weft_verify. */
#include "scheduler/tools/verify/journal.h"

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/exec/pairs.h"
#include "core/exec/reduction.h"
#include "core/features/events/events.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"

#include <string.h>

void wf_journal_init(wf_journal *journal, const weft_allocator *allocator) {
    journal->allocator = allocator;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++)
        journal->parts[i].allocator = allocator;
}

void wf_journal_clear(wf_journal *journal) {
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        wf_thread_journal *part = &journal->parts[i];
        part->records.count = part->entries.count = 0;
        part->hashes.count = part->text.count = 0;
    }
}

void wf_journal_release(wf_journal *journal) {
    const weft_allocator *allocator = journal->allocator;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        wf_thread_journal *part = &journal->parts[i];
        WF_RELEASE(allocator, &part->records);
        WF_RELEASE(allocator, &part->entries);
        WF_RELEASE(allocator, &part->hashes);
        WF_RELEASE(allocator, &part->text);
        WF_RELEASE(allocator, &part->archetypes);
    }
    WF_RELEASE(allocator, &journal->sorted);
    WF_RELEASE(allocator, &journal->systems);
}

/*
 * Recording what a call was allowed to write. This happens before the call counts as ended, so the
 * graph keeps every other system away from what is read here.
 */

/* After one failure a part accepts nothing more, so callers need not check each step. */
#define RESERVE(part, vector, extra) \
    (!((part)->failed =              \
           (part)->failed || !WF_RESERVE((part)->allocator, vector, (vector)->count + (extra))))

static size_t add_text(wf_thread_journal *part, const char *text) {
    const size_t start = part->text.count;
    const size_t size = strlen(text) + 1;
    if (!RESERVE(part, &part->text, size)) return 0;
    memcpy(part->text.items + start, text, size);
    part->text.count += size;
    return start;
}

static void begin_record(wf_thread_journal *part, const char *system, size_t chunk,
                         uint64_t sequence) {
    const wf_call_record record = {.part = part,
                                   .system = add_text(part, system),
                                   .chunk = chunk,
                                   .sequence = sequence,
                                   .first_entry = part->entries.count};
    if (RESERVE(part, &part->records, 1)) WF_PUT(&part->records, record);
}

/* A sum, since a chain of mixes would wait for each in turn. */
static uint64_t digest_of(const wf_value_hash *hashes, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += wf_mix(wf_mix(hashes[i].entity, (uint64_t)i << 32), hashes[i].hash);
    return sum;
}

static void end_record(wf_thread_journal *part) {
    if (part->failed) return;
    wf_call_record *record = &part->records.items[part->records.count - 1];
    record->entry_count = part->entries.count - record->first_entry;
    for (size_t i = record->first_entry; i < part->entries.count; i++) {
        const wf_journal_entry *entry = &part->entries.items[i];
        const uint64_t named = wf_mix_text(record->digest, part->text.items + entry->type);
        record->digest =
            wf_mix(named, digest_of(&part->hashes.items[entry->first_hash], entry->hash_count));
    }
}

/* Returns the entry's hashes to be filled in, or NULL if there is no memory. `count` must not
 * be 0. */
static wf_value_hash *add_entry(wf_thread_journal *part, wf_subject subject, const char *type,
                                size_t count) {
    WF_ASSERT(count);
    const wf_journal_entry entry = {subject, add_text(part, type), 0, part->hashes.count, count};
    if (!RESERVE(part, &part->entries, 1) || !RESERVE(part, &part->hashes, count)) return NULL;
    WF_PUT(&part->entries, entry);
    part->hashes.count += count;
    return &part->hashes.items[entry.first_hash];
}

static void add_one(wf_thread_journal *part, wf_subject subject, const char *type,
                    wf_value_hash value_hash) {
    wf_value_hash *place = add_entry(part, subject, type, 1);
    if (place) *place = value_hash;
}

/* A type that cannot be compared is skipped here. weft_verify refuses it if one of its values
 * outlasts the frame. */
static bool is_hashed(const weft_type *type) {
    return !type->transient && wf_is_comparable(type);
}

static uint64_t hash_of(uint64_t hash, const weft_type *type, const void *value) {
    return is_hashed(type) ? wf_hash_value(hash, type, value) : hash;
}

/* With no `column`, the ids alone. */
static void add_rows(wf_thread_journal *part, const wf_archetype *archetype,
                     const wf_column *column, size_t first, size_t count) {
    const weft_type *type = column ? &column->type->descriptor.type : NULL;
    wf_value_hash *hashes = type ? add_entry(part, WF_SUBJECT_COMPONENT, type->name, count)
                                 : add_entry(part, WF_SUBJECT_IDS, "", count);
    const bool hashed = type && is_hashed(type);
    wf_value_buffer buffer;
    for (size_t i = 0; hashes && i < count; i++) {
        const wf_place place = wf_place_of(archetype, first + i);
        hashes[i].entity = *wf_id_at(place);
        hashes[i].hash = hashed ? wf_hash_value(0, type, wf_cell_value(place, column, &buffer)) : 0;
    }
}

static void add_resource(wf_thread_journal *part, const wf_type *resource) {
    const weft_type *type = &resource->descriptor.type;
    if (!resource->resource || resource->borrowed || type->transient) return;
    add_one(part, WF_SUBJECT_RESOURCE, type->name,
            (wf_value_hash){WEFT_NO_ENTITY, hash_of(0, type, resource->resource)});
}

static void add_partials(wf_thread_journal *part, const wf_call *call) {
    for (const wf_reduction *each = call->system->reductions; each; each = each->next) {
        const weft_type *type = &each->type->descriptor.type;
        const void *partial = wf_reduction_peek(each, call->thread->log.chunk);
        if (partial)
            add_one(part, WF_SUBJECT_RESOURCE, type->name,
                    (wf_value_hash){WEFT_NO_ENTITY, hash_of(0, type, partial)});
    }
}

static void add_command(wf_thread_journal *part, const wf_command *command) {
    const weft_entity parent = wf_opcode_of(command) == WF_LINK ? wf_parent_in(command) : 0;
    const uint64_t opcode = wf_mix(wf_mix(0, parent), wf_opcode_of(command));
    if (!wf_value_count(command))
        add_one(part, WF_SUBJECT_COMMAND, "", (wf_value_hash){command->entity, opcode});
    for (size_t i = 0; i < wf_value_count(command); i++) {
        const weft_value value = wf_value_of(command, i);
        const uint64_t hash = value.data ? hash_of(opcode, value.type, value.data) : opcode;
        add_one(part, WF_SUBJECT_COMMAND, value.type->name, (wf_value_hash){command->entity, hash});
    }
}

static void add_commands(wf_thread_journal *part, const weft_commands *commands) {
    for (wf_command_packet *packet = commands->lane.chain.first; packet; packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
            add_command(part, command);
        }
    }
}

static size_t hash_events(wf_value_hash *hashes, const weft_type *type, wf_event_span events) {
    const bool hashed = wf_is_comparable(type);
    for (size_t i = 0; i < events.count; i++) {
        const char *value = events.values + i * type->size;
        hashes[i] = (wf_value_hash){events.to[i], hashed ? wf_hash_value(0, type, value) : 0};
    }
    return events.count;
}

static size_t chain_length(const wf_event_packet *chain) {
    size_t count = 0;
    for (; chain; chain = chain->next)
        count += chain->events.count;
    return count;
}

/* One entry for all but the first `skipped`, since where pages break depends on the threads. */
static void add_events(wf_thread_journal *part, const wf_event_queue *queue,
                       const wf_event_packet *chain, size_t skipped) {
    const weft_type *type = wf_event_type(queue);
    const size_t count = chain_length(chain) - skipped;
    wf_value_hash *hashes = count ? add_entry(part, WF_SUBJECT_EVENT, type->name, count) : NULL;
    for (; hashes && chain; chain = chain->next) {
        const size_t old = wf_min(skipped, chain->events.count);
        skipped -= old;
        hashes += hash_events(hashes, type, wf_event_span_after(chain->events, old, type->size));
    }
}

/* NULL unless the port sends in a stage. */
static const wf_event_packet *chain_of(const wf_call *call, const wf_port *port) {
    return port->chains.count ? &port->chains.items[call->thread->log.chunk] : NULL;
}

void wf_count_sent(wf_sent_counts *counts, const wf_call *call) {
    const wf_ports *ports = call->system->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        counts->sent[i] = chain_length(chain_of(call, &ports->items[i]));
}

static void add_sent_events(wf_thread_journal *part, const wf_call *call,
                            const wf_sent_counts *before) {
    const wf_ports *ports = call->system->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        add_events(part, ports->items[i].queue, chain_of(call, &ports->items[i]), before->sent[i]);
}

static void add_module_values(wf_thread_journal *part, const wf_module_values *values) {
    if (!values->type) {
        add_one(part, WF_SUBJECT_IDS, "", (wf_value_hash){WEFT_NO_ENTITY, values->hash});
        return;
    }
    const wf_subject subject =
        values->kind == WEFT_DIFFERENCE_EVENTS ? WF_SUBJECT_EVENT : WF_SUBJECT_RESOURCE;
    wf_value_hash *hashes =
        values->count ? add_entry(part, subject, values->type->name, values->count) : NULL;
    const bool hashed = wf_is_comparable(values->type);
    for (size_t i = 0; hashes && i < values->count; i++) {
        hashes[i].entity = values->entities ? values->entities[i] : WEFT_NO_ENTITY;
        hashes[i].hash =
            hashed ? wf_hash_value(0, values->type, values->values + i * values->type->size) : 0;
    }
}

static void add_resource_values(void *part, const wf_module_values *values) {
    if (values->kind == WEFT_DIFFERENCE_RESOURCE) add_module_values(part, values);
}

static void add_other_values(void *part, const wf_module_values *values) {
    if (values->kind != WEFT_DIFFERENCE_RESOURCE) add_module_values(part, values);
}

/* Lists the archetypes that have rows, and `type` unless that is NULL, in a query's order. */
static void list_archetypes(wf_thread_journal *part, const weft_world *world, const wf_type *type) {
    part->archetypes.count = 0;
    if (!RESERVE(part, &part->archetypes, 2 * world->catalog.all.count)) return;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        if (archetype->count && (!type || wf_column_of(archetype, type->descriptor.key)))
            WF_PUT(&part->archetypes, archetype);
    }
    wf_sort_pointers(part->archetypes.items, part->archetypes.count, wf_compare_archetypes);
}

static void add_type(wf_thread_journal *part, const weft_world *world, const wf_type *type) {
    list_archetypes(part, world, type);
    for (size_t i = 0; i < part->archetypes.count; i++) {
        const wf_archetype *archetype = part->archetypes.items[i];
        add_rows(part, archetype, wf_column_of(archetype, type->descriptor.key), 0,
                 archetype->count);
    }
}

static void add_world(wf_thread_journal *part, weft_world *world) {
    const wf_phase phase = wf_seal(world); /* Hashing calls `hash` callbacks. */
    list_archetypes(part, world, NULL);
    for (size_t i = 0; i < part->archetypes.count; i++) {
        const wf_archetype *archetype = part->archetypes.items[i];
        if (!archetype->column_count) add_rows(part, archetype, NULL, 0, archetype->count);
        for (const wf_column *column = archetype->columns; column->key; column++)
            add_rows(part, archetype, column, 0, archetype->count);
    }
    /* A divergence names the first entry that differs, so those that say most come first. */
    wf_inspect_modules(world, add_resource_values, part);
    add_commands(part, &world->commands);
    wf_inspect_modules(world, add_other_values, part);

    add_one(part, WF_SUBJECT_IDS, "", (wf_value_hash){WEFT_NO_ENTITY, world->entities.next_id});

    wf_unseal(world, phase);
}

static bool is_last_call(const wf_call *call) {
    /* If a filter skips blocks, any call may be the last. */
    if (!call->rows.count || call->rows.query->filters) return true;
    if (call->view.partner) return wf_partner_call_of(call)->in_last_tile;
    if (call->wave.in_wave) return call->wave.is_last;
    return call->view.first + call->rows.count >= call->view.total;
}

static void add_other_writes(wf_thread_journal *part, const wf_call *call) {
    const wf_terms terms = call->system->terms;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->writes && term->reach == WF_RESOURCE) add_resource(part, term->type);
        if (term->writes && term->reach == WF_OTHERS) add_type(part, call->world, term->type);
    }
}

static void add_row_writes(wf_thread_journal *part, const wf_call *call) {
    for (size_t i = 0; i < call->rows.match->binding_count; i++) {
        const wf_binding *binding = &call->rows.match->bindings[i];
        if (binding->writes && binding->column)
            add_rows(part, call->rows.match->archetype, binding->column, call->rows.first,
                     call->rows.count);
    }
}

static void add_declared_writes(wf_thread_journal *part, const wf_call *call,
                                const wf_sent_counts *before) {
    add_row_writes(part, call);
    if (call->view.partner) add_row_writes(part, wf_partner_of(call));
    if (call->system->defers) add_commands(part, &call->commands);
    add_sent_events(part, call, before);
    add_partials(part, call);
    /* A system that writes beyond its rows is serial, so no other system sees those writes before
     * its last call. */
    if (is_last_call(call)) add_other_writes(part, call);
}

void wf_journal_add_call(wf_journal *journal, const wf_call *call, const wf_sent_counts *before,
                         uint64_t sequence) {
    wf_thread_journal *part = &journal->parts[call->thread->index];
    begin_record(part, call->system->name, call->thread->log.chunk, sequence);
    if (call->system->direct)
        add_world(part, call->world);
    else
        add_declared_writes(part, call, before);
    end_record(part);
}

/* NULL if a callback hashes the type instead, since its fields may then hold addresses. */
static const weft_field *fields_of(const weft_type *type) {
    return wf_compare_mode_of(type) == WF_COMPARE_BY_FIELDS && is_hashed(type) ? type->fields
                                                                               : NULL;
}

static wf_value_hash *add_field_entry(wf_thread_journal *part, wf_subject subject,
                                      const weft_type *type, const weft_field *field,
                                      size_t count) {
    const size_t name = add_text(part, field->name);
    wf_value_hash *hashes = add_entry(part, subject, type->name, count);
    if (hashes) part->entries.items[part->entries.count - 1].field = name;
    return hashes;
}

static void add_column_fields(wf_thread_journal *part, const wf_archetype *archetype,
                              const wf_column *column) {
    const weft_type *type = &column->type->descriptor.type;
    wf_value_buffer buffer;
    for (const weft_field *field = fields_of(type); field && field->name; field++) {
        wf_value_hash *hashes =
            add_field_entry(part, WF_SUBJECT_COMPONENT, type, field, archetype->count);
        for (size_t row = 0; hashes && row < archetype->count; row++) {
            const wf_place place = wf_place_of(archetype, row);
            hashes[row] = (wf_value_hash){
                *wf_id_at(place),
                wf_hash_field(0, type, field, wf_cell_value(place, column, &buffer))};
        }
    }
}

static void add_resource_fields(void *part, const wf_module_values *values) {
    if (values->kind != WEFT_DIFFERENCE_RESOURCE) return;
    const weft_type *type = values->type;
    for (const weft_field *field = fields_of(type); field && field->name; field++) {
        wf_value_hash *value_hash = add_field_entry(part, WF_SUBJECT_RESOURCE, type, field, 1);
        if (value_hash)
            *value_hash =
                (wf_value_hash){WEFT_NO_ENTITY, wf_hash_field(0, type, field, values->values)};
    }
}

static void add_fields(wf_thread_journal *part, weft_world *world) {
    const wf_phase phase = wf_seal(world);
    list_archetypes(part, world, NULL);
    for (size_t i = 0; i < part->archetypes.count; i++) {
        const wf_archetype *archetype = part->archetypes.items[i];
        for (const wf_column *column = archetype->columns; column->key; column++)
            add_column_fields(part, archetype, column);
    }
    wf_inspect_modules(world, add_resource_fields, part);
    wf_unseal(world, phase);
}

void wf_journal_add_world(wf_journal *journal, weft_world *world) {
    wf_thread_journal *part = &journal->parts[0];
    begin_record(part, "", 0, UINT64_MAX);
    add_world(part, world);
    end_record(part);
    add_fields(part, world);
}

/* Closing a journal. */

/* By system and chunk: 0 for the same call in two runs. */
static int compare_calls(const wf_call_record *a, const wf_call_record *b) {
    const int by_name = strcmp(wf_record_system(a), wf_record_system(b));
    return by_name ? by_name : (a->chunk > b->chunk) - (a->chunk < b->chunk);
}

/* A frame may run a schedule several times, and two schedules may use one name. */
static int compare_records(const void *left, const void *right) {
    const wf_call_record *a = *(const wf_call_record *const *)left;
    const wf_call_record *b = *(const wf_call_record *const *)right;
    const int order = compare_calls(a, b);
    return order ? order : (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool sort_records(wf_journal *journal) {
    journal->sorted.count = 0;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        const wf_thread_journal *part = &journal->parts[i];
        const size_t count = journal->sorted.count + part->records.count;
        if (part->failed || !WF_RESERVE(journal->allocator, &journal->sorted, 2 * count))
            return false;
        for (size_t k = 0; k < part->records.count; k++)
            WF_PUT(&journal->sorted, &part->records.items[k]);
    }
    wf_sort_pointers(journal->sorted.items, journal->sorted.count, compare_records);
    return true;
}

static bool digest_systems(wf_journal *journal) {
    const wf_call_record *const *records = journal->sorted.items;
    journal->systems.count = 0;
    for (size_t i = 0; i < journal->sorted.count;) {
        const char *name = wf_record_system(records[i]);
        wf_system_digest system = {name, wf_mix_text(0, name), 0};
        for (; i < journal->sorted.count && !strcmp(wf_record_system(records[i]), name); i++) {
            system.digest = wf_mix(system.digest, records[i]->digest);
            if (records[i]->sequence > system.last_sequence)
                system.last_sequence = records[i]->sequence;
        }
        if (!WF_PUSH(journal->allocator, &journal->systems, system)) return false;
    }
    return true;
}

bool wf_journal_close(wf_journal *journal) {
    return sort_records(journal) && digest_systems(journal);
}

/*
 * Comparing the journals of one frame in two runs. A single thread ends each call before it starts
 * any that depends on it. So the first call that differs, in the serial run's order, had the same
 * declared input in both runs.
 */

/* An entry with its offsets resolved. Past the end of a record it is empty. */
typedef struct entry_view {
    wf_subject subject;
    const char *type;
    const wf_value_hash *hashes;
    size_t count;
} entry_view;

static entry_view entry_at(const wf_call_record *record, size_t index) {
    if (!record || index >= record->entry_count) return (entry_view){WF_SUBJECT_IDS, "", NULL, 0};
    const wf_thread_journal *part = record->part;
    const wf_journal_entry *entry = &part->entries.items[record->first_entry + index];
    return (entry_view){entry->subject, part->text.items + entry->type,
                        &part->hashes.items[entry->first_hash], entry->hash_count};
}

static size_t count_equal(entry_view a, entry_view b) {
    if (a.subject != b.subject || strcmp(a.type, b.type) != 0) return 0;
    size_t count = 0;
    while (count < a.count && count < b.count && a.hashes[count].entity == b.hashes[count].entity &&
           a.hashes[count].hash == b.hashes[count].hash)
        count++;
    return count;
}

static bool has_entity_at(entry_view entry, size_t index) {
    return index < entry.count && entry.hashes[index].entity != WEFT_NO_ENTITY;
}

/* `other` is NULL for a call that only one run made. */
static wf_difference first_value(const wf_call_record *record, const wf_call_record *other) {
    const char *system = wf_record_system(record);
    for (size_t i = 0;; i++) {
        const entry_view a = entry_at(record, i);
        const entry_view b = entry_at(other, i);
        const size_t common = count_equal(a, b);
        const entry_view named = has_entity_at(a, common) || common == b.count ? a : b;
        if (common < named.count)
            return (wf_difference){system, named.type, named.hashes[common].entity, named.subject,
                                   NULL};
        if (!common) return (wf_difference){system, "", WEFT_NO_ENTITY, WF_SUBJECT_IDS, NULL};
    }
}

/* One call in both runs. Either is NULL if its run did not make it. */
typedef struct record_pair {
    const wf_call_record *serial;
    const wf_call_record *other;
} record_pair;

static const wf_call_record *record_at(const wf_journal *journal, size_t index) {
    return index < journal->sorted.count ? journal->sorted.items[index] : NULL;
}

static record_pair pair_up(const wf_call_record *serial, const wf_call_record *other) {
    const int order = serial && other ? compare_calls(serial, other) : 0;
    return (record_pair){order <= 0 ? serial : NULL, order >= 0 ? other : NULL};
}

/* A call that the serial run lacks comes after all that it made, but before the world's record. */
static uint64_t sequence_of(record_pair call) {
    return call.serial ? call.serial->sequence : UINT64_MAX - 1;
}

/* NULL unless `entry` has a field of the value that `found` names. */
static const wf_value_hash *field_hash(const wf_thread_journal *part, const wf_journal_entry *entry,
                                       const wf_difference *found) {
    if (!entry->field || strcmp(part->text.items + entry->type, found->type) != 0) return NULL;
    const wf_value_hash *hashes = &part->hashes.items[entry->first_hash];
    for (size_t i = 0; i < entry->hash_count; i++)
        if (hashes[i].entity == found->entity) return &hashes[i];
    return NULL;
}

/* Returns the hash of the value's next field, and advances `*index` past its entry. NULL if there
 * is none. */
static const wf_value_hash *next_field(const wf_thread_journal *part, size_t *index,
                                       const wf_difference *found) {
    const wf_value_hash *value_hash = NULL;
    while (!value_hash && *index < part->entries.count)
        value_hash = field_hash(part, &part->entries.items[(*index)++], found);
    return value_hash;
}

static const char *first_field(const wf_thread_journal *a, const wf_thread_journal *b,
                               const wf_difference *found) {
    if (found->subject == WF_SUBJECT_EVENT) return NULL;
    for (size_t i = 0, k = 0;;) {
        const wf_value_hash *left = next_field(a, &i, found);
        const wf_value_hash *right = next_field(b, &k, found);
        if (!left || !right) return NULL;
        if (left->hash != right->hash) return a->text.items + a->entries.items[i - 1].field;
    }
}

bool wf_journals_differ(const wf_journal *serial, const wf_journal *other, wf_difference *found) {
    record_pair first = {NULL, NULL};
    for (size_t i = 0, k = 0; i < serial->sorted.count || k < other->sorted.count;) {
        const record_pair call = pair_up(record_at(serial, i), record_at(other, k));
        i += call.serial != NULL;
        k += call.other != NULL;
        if (call.serial && call.other && call.serial->digest == call.other->digest) continue;
        if ((!first.serial && !first.other) || sequence_of(call) < sequence_of(first)) first = call;
    }
    if (!first.serial && !first.other) return false;
    *found = first.serial ? first_value(first.serial, first.other) : first_value(first.other, NULL);
    found->field = first_field(serial->parts, other->parts, found);
    return true;
}
