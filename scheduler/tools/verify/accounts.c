/*
 * Writes down what a call was allowed to write. That is done before the call counts as ended, so
 * the graph keeps every other system away from what is read here.
 */
#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/exec/pairs.h"
#include "core/exec/reduction.h"
#include "core/features/events/events.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"
#include "scheduler/tools/verify/journal.h"

/* After one failure a book takes nothing more, so its writers need not check. */
#define HAS_ROOM(book, vector, extra) \
    (!((book)->failed =               \
           (book)->failed || !WF_RESERVE((book)->allocator, vector, (vector)->count + (extra))))

static size_t add_text(wf_book *book, const char *text) {
    const size_t start = book->text.count;
    const size_t size = strlen(text) + 1;
    if (!HAS_ROOM(book, &book->text, size)) return 0;
    memcpy(book->text.items + start, text, size);
    book->text.count += size;
    return start;
}

static void open_account(wf_book *book, const char *system, size_t chunk, uint64_t turn) {
    const wf_account account = {.book = book,
                                .system = add_text(book, system),
                                .chunk = chunk,
                                .turn = turn,
                                .first_entry = book->entries.count};
    if (HAS_ROOM(book, &book->accounts, 1)) WF_PUT(&book->accounts, account);
}

/* A sum, since a chain of mixes would wait for each in turn. */
static uint64_t digest_of(const wf_imprint *imprints, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += wf_mix(wf_mix(imprints[i].entity, (uint64_t)i << 32), imprints[i].hash);
    return sum;
}

static void close_account(wf_book *book) {
    if (book->failed) return;
    wf_account *account = &book->accounts.items[book->accounts.count - 1];
    account->entry_count = book->entries.count - account->first_entry;
    for (size_t i = account->first_entry; i < book->entries.count; i++) {
        const wf_book_entry *entry = &book->entries.items[i];
        const uint64_t named = wf_mix_text(account->digest, book->text.items + entry->type);
        account->digest = wf_mix(
            named, digest_of(&book->imprints.items[entry->first_imprint], entry->imprint_count));
    }
}

/* Returns the entry's imprints to be filled in, or NULL. `count` is not 0. */
static wf_imprint *add_entry(wf_book *book, wf_subject subject, const char *type, size_t count) {
    const wf_book_entry entry = {subject, add_text(book, type), 0, book->imprints.count, count};
    if (!HAS_ROOM(book, &book->entries, 1) || !HAS_ROOM(book, &book->imprints, count)) return NULL;
    WF_PUT(&book->entries, entry);
    book->imprints.count += count;
    return &book->imprints.items[entry.first_imprint];
}

static void add_one(wf_book *book, wf_subject subject, const char *type, wf_imprint imprint) {
    wf_imprint *room = add_entry(book, subject, type, 1);
    if (room) *room = imprint;
}

/* A type that cannot be compared ends the search if a value of it outlasts the frame. */
static bool counts(const weft_type *type) {
    return !type->transient && wf_is_comparable(type);
}

static uint64_t hash_of(uint64_t hash, const weft_type *type, const void *value) {
    return counts(type) ? wf_hash_value(hash, type, value) : hash;
}

/* With no `column`, the ids alone. */
static void add_rows(wf_book *book, const wf_archetype *archetype, const wf_column *column,
                     size_t first, size_t count) {
    const weft_type *type = column ? &column->type->own.type : NULL;
    wf_imprint *imprints = type ? add_entry(book, WF_SUBJECT_COMPONENT, type->name, count)
                                : add_entry(book, WF_SUBJECT_IDS, "", count);
    const bool hashed = type && counts(type);
    wf_value_buffer room;
    for (size_t i = 0; imprints && i < count; i++) {
        const wf_place place = wf_place_of(archetype, first + i);
        imprints[i].entity = *wf_id_at(place);
        imprints[i].hash = hashed ? wf_hash_value(0, type, wf_cell_value(place, column, &room)) : 0;
    }
}

static void add_resource(wf_book *book, const wf_type *resource) {
    const weft_type *type = &resource->own.type;
    if (!resource->resource || resource->borrowed || type->transient) return;
    add_one(book, WF_SUBJECT_RESOURCE, type->name,
            (wf_imprint){WEFT_NO_ENTITY, hash_of(0, type, resource->resource)});
}

static void add_partials(wf_book *book, const wf_call *call) {
    for (const wf_reduction *each = call->system->reductions; each; each = each->next) {
        const weft_type *type = &each->type->own.type;
        const void *partial = wf_reduction_peek(each, call->thread->log.chunk);
        if (partial)
            add_one(book, WF_SUBJECT_RESOURCE, type->name,
                    (wf_imprint){WEFT_NO_ENTITY, hash_of(0, type, partial)});
    }
}

static void add_command(wf_book *book, const wf_command *command) {
    const weft_entity parent = wf_opcode_of(command) == WF_LINK ? wf_parent_in(command) : 0;
    const uint64_t opcode = wf_mix(wf_mix(0, parent), wf_opcode_of(command));
    if (!wf_value_count(command))
        add_one(book, WF_SUBJECT_COMMAND, "", (wf_imprint){command->entity, opcode});
    for (size_t i = 0; i < wf_value_count(command); i++) {
        const weft_value value = wf_value_of(command, i);
        const uint64_t hash = value.data ? hash_of(opcode, value.type, value.data) : opcode;
        add_one(book, WF_SUBJECT_COMMAND, value.type->name, (wf_imprint){command->entity, hash});
    }
}

static void add_commands(wf_book *book, const weft_commands *commands) {
    for (wf_command_packet *packet = commands->lane.chain.first; packet; packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
            add_command(book, command);
        }
    }
}

static size_t add_imprints(wf_imprint *imprints, const weft_type *type, wf_event_span events) {
    const bool hashed = wf_is_comparable(type);
    for (size_t i = 0; i < events.count; i++) {
        const char *value = events.values + i * type->size;
        imprints[i] = (wf_imprint){events.to[i], hashed ? wf_hash_value(0, type, value) : 0};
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
static void add_events(wf_book *book, const wf_event_queue *queue, const wf_event_packet *chain,
                       size_t skipped) {
    const weft_type *type = wf_event_type(queue);
    const size_t count = chain_length(chain) - skipped;
    wf_imprint *imprints = count ? add_entry(book, WF_SUBJECT_EVENT, type->name, count) : NULL;
    for (; imprints && chain; chain = chain->next) {
        const size_t old = wf_min(skipped, chain->events.count);
        skipped -= old;
        imprints +=
            add_imprints(imprints, type, wf_event_span_after(chain->events, old, type->size));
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

static void add_sent_events(wf_book *book, const wf_call *call, const wf_sent_counts *before) {
    const wf_ports *ports = call->system->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        add_events(book, ports->items[i].queue, chain_of(call, &ports->items[i]), before->sent[i]);
}

static void add_module_values(void *context, const wf_module_values *held) {
    wf_book *book = context;
    if (!held->type) {
        add_one(book, WF_SUBJECT_IDS, "", (wf_imprint){WEFT_NO_ENTITY, held->hash});
        return;
    }
    const wf_subject subject =
        held->kind == WEFT_DIFFERENCE_EVENTS ? WF_SUBJECT_EVENT : WF_SUBJECT_RESOURCE;
    wf_imprint *imprints =
        held->count ? add_entry(book, subject, held->type->name, held->count) : NULL;
    const bool hashed = wf_is_comparable(held->type);
    for (size_t i = 0; imprints && i < held->count; i++) {
        imprints[i].entity = held->entities ? held->entities[i] : WEFT_NO_ENTITY;
        imprints[i].hash =
            hashed ? wf_hash_value(0, held->type, held->values + i * held->type->size) : 0;
    }
}

/* Lists those with rows, and with `type` unless that is NULL, as a query would visit them. */
static void list_archetypes(wf_book *book, const weft_world *world, const wf_type *type) {
    book->archetypes.count = 0;
    if (!HAS_ROOM(book, &book->archetypes, 2 * world->catalog.all.count)) return;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        if (archetype->count && (!type || wf_column_of(archetype, type->own.key)))
            WF_PUT(&book->archetypes, archetype);
    }
    wf_sort_pointers(book->archetypes.items, book->archetypes.count, wf_compare_archetypes);
}

static void add_type(wf_book *book, const weft_world *world, const wf_type *type) {
    list_archetypes(book, world, type);
    for (size_t i = 0; i < book->archetypes.count; i++) {
        const wf_archetype *archetype = book->archetypes.items[i];
        add_rows(book, archetype, wf_column_of(archetype, type->own.key), 0, archetype->count);
    }
}

static void add_world(wf_book *book, weft_world *world) {
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    list_archetypes(book, world, NULL);
    for (size_t i = 0; i < book->archetypes.count; i++) {
        const wf_archetype *archetype = book->archetypes.items[i];
        if (!archetype->column_count) add_rows(book, archetype, NULL, 0, archetype->count);
        for (const wf_column *column = archetype->columns; column->key; column++)
            add_rows(book, archetype, column, 0, archetype->count);
    }
    wf_inspect_modules(world, add_module_values, book);
    add_commands(book, &world->commands);

    add_one(book, WF_SUBJECT_IDS, "", (wf_imprint){WEFT_NO_ENTITY, world->entities.next_id});

    wf_unseal(world, phase);
}

static bool is_last_call(const wf_call *call) {
    /* Where a filter skips blocks, any may be. */
    if (!call->rows.count || call->rows.query->filters) return true;
    if (call->view.partner) return wf_partner_call_of(call)->in_last_tile;
    if (call->wave.in_wave) return call->wave.is_last;
    const weft_query *query = call->rows.match->query;
    size_t last = query->active.count - 1;
    while (!query->active.items[last]->archetype->count)
        last--;
    return call->rows.match == query->active.items[last] &&
           call->rows.first + call->rows.count == call->rows.match->archetype->count;
}

static void add_wide_writes(wf_book *book, const wf_call *call) {
    const wf_terms terms = call->system->terms;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->writes && term->reach == WF_RESOURCE) add_resource(book, term->type);
        if (term->writes && term->reach == WF_OTHERS) add_type(book, call->world, term->type);
    }
}

static void add_row_writes(wf_book *book, const wf_call *call) {
    for (size_t i = 0; i < call->rows.match->binding_count; i++) {
        const wf_binding *binding = &call->rows.match->bindings[i];
        if (binding->writes && binding->column)
            add_rows(book, call->rows.match->archetype, binding->column, call->rows.first,
                     call->rows.count);
    }
}

static void add_declared_writes(wf_book *book, const wf_call *call, const wf_sent_counts *before) {
    add_row_writes(book, call);
    if (call->view.partner) add_row_writes(book, wf_partner_of(call));
    if (call->system->defers) add_commands(book, &call->commands);
    add_sent_events(book, call, before);
    add_partials(book, call);
    /* A system that writes beyond its rows is serial, so nobody sees that before its last call. */
    if (is_last_call(call)) add_wide_writes(book, call);
}

void wf_journal_add_call(wf_journal *journal, const wf_call *call, const wf_sent_counts *before,
                         uint64_t turn) {
    wf_book *book = &journal->books[call->thread->index];
    open_account(book, call->system->name, call->thread->log.chunk, turn);
    if (call->system->direct)
        add_world(book, call->world);
    else
        add_declared_writes(book, call, before);
    close_account(book);
}

/* Where a callback stands in for the fields, they may hold addresses. */
static const weft_field *fields_of(const weft_type *type) {
    return wf_compare_mode_of(type) == WF_COMPARE_BY_FIELDS && counts(type) ? type->fields : NULL;
}

static wf_imprint *add_field_entry(wf_book *book, wf_subject subject, const weft_type *type,
                                   const weft_field *field, size_t count) {
    const size_t name = add_text(book, field->name);
    wf_imprint *imprints = add_entry(book, subject, type->name, count);
    if (imprints) book->entries.items[book->entries.count - 1].field = name;
    return imprints;
}

static void add_column_fields(wf_book *book, const wf_archetype *archetype,
                              const wf_column *column) {
    const weft_type *type = &column->type->own.type;
    wf_value_buffer room;
    for (const weft_field *field = fields_of(type); field && field->name; field++) {
        wf_imprint *imprints =
            add_field_entry(book, WF_SUBJECT_COMPONENT, type, field, archetype->count);
        for (size_t row = 0; imprints && row < archetype->count; row++) {
            const wf_place place = wf_place_of(archetype, row);
            imprints[row] =
                (wf_imprint){*wf_id_at(place),
                             wf_hash_field(0, type, field, wf_cell_value(place, column, &room))};
        }
    }
}

static void add_resource_fields(void *book, const wf_module_values *held) {
    if (held->kind != WEFT_DIFFERENCE_RESOURCE) return;
    const weft_type *type = held->type;
    for (const weft_field *field = fields_of(type); field && field->name; field++) {
        wf_imprint *imprint = add_field_entry(book, WF_SUBJECT_RESOURCE, type, field, 1);
        if (imprint)
            *imprint = (wf_imprint){WEFT_NO_ENTITY, wf_hash_field(0, type, field, held->values)};
    }
}

static void add_fields(wf_book *book, weft_world *world) {
    const wf_phase phase = wf_seal(world);
    list_archetypes(book, world, NULL);
    for (size_t i = 0; i < book->archetypes.count; i++) {
        const wf_archetype *archetype = book->archetypes.items[i];
        for (const wf_column *column = archetype->columns; column->key; column++)
            add_column_fields(book, archetype, column);
    }
    wf_inspect_modules(world, add_resource_fields, book);
    wf_unseal(world, phase);
}

void wf_journal_add_world(wf_journal *journal, weft_world *world) {
    wf_book *book = &journal->books[0];
    open_account(book, "", 0, UINT64_MAX);
    add_world(book, world);
    close_account(book);
    add_fields(book, world);
}
