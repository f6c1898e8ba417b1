#include "scheduler/system/system.h"

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/exec/reduction.h"
#include "core/features/events/events.h"
#include "core/query/effects.h"
#include "core/storage/entities.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = WEFT_MAX_NAME + 96 };

/* The state of turning a descriptor into a system. */
typedef struct system_builder {
    weft_world *world;
    const wf_system_owner *owner;
    const weft_system_desc *desc;
    char subject[TEXT_SIZE];
    const wf_layer *layer;
    wf_ticker ticker;
    weft_meta *meta;
    wf_compiled own;
} system_builder;

static weft_status refuse(const system_builder *builder, const char *error) {
    return WF_FAIL(builder->world, WEFT_ERR_INVALID, "%s: %s", builder->subject, error);
}

static weft_status check_callbacks(const system_builder *builder) {
    const weft_system_desc *desc = builder->desc;
    if (!desc->each && !desc->run) return refuse(builder, "it has no callback; set .each or .run");
    if (desc->each && desc->run) return refuse(builder, "it has both .each and .run; keep one");
    if (desc->require_parallel && desc->run)
        return refuse(builder, ".require_parallel needs .each; a .run system is one call");
    if (desc->grain && desc->run)
        return refuse(builder,
                      ".grain needs .each; a .run system is one call, so give the grain to "
                      "its weft_parallel_for or its loop");
    if (desc->exclusive && desc->each)
        return refuse(builder,
                      ".exclusive needs .run, not .each; loop with weft_query_each inside");
    return WEFT_OK;
}

static weft_status check_constraints(const system_builder *builder, const char *const *names) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS && status == WEFT_OK; i++)
        if (names[i])
            status = wf_check_name(builder->world, builder->subject, "constraint", names[i]);
    return status;
}

static weft_status check_queries(const system_builder *builder) {
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        if (builder->desc->queries[i] && builder->desc->queries[i]->world != builder->world)
            return refuse(builder,
                          "one of its .queries belongs to another world; make it on this one");
    return WEFT_OK;
}

static weft_status check_filters(const system_builder *builder) {
    for (size_t i = 0; builder->desc->run && i < builder->own.count; i++)
        if (builder->own.terms[i].changed)
            return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                           "%s: a .run system has no rows for WEFT_CHANGED(%s) to filter; use "
                           ".each, or put the term in one of its .queries",
                           builder->subject, wf_type_name(builder->own.terms[i].type));
    return WEFT_OK;
}

/* Terms within an aspect pass: an aspect has many users, so a .run system may take its access and
 * ignore its filters. */
static weft_status check_presence_terms(const system_builder *builder) {
    const wf_tree *tree = &builder->own.tree;
    for (size_t i = 0; builder->desc->run && i < tree->count; i++) {
        const wf_clause *clause = &tree->clauses[i];
        const weft_access access = clause->access;
        if (!clause->scope && (access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_WITHOUT ||
                               access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL))
            return refuse(builder, "a .run system has no rows for WEFT_WITH, WEFT_WITHOUT, "
                                   "WEFT_WITH_ALL or WEFT_NOT_ALL to filter; use .each, or put the "
                                   "term in one of its .queries");
    }
    return WEFT_OK;
}

static weft_status check_injections(const system_builder *builder) {
    const wf_term *terms = builder->own.terms;
    for (const wf_term *term = terms; term < terms + builder->own.count; term++)
        for (const wf_term *earlier = terms; term->inject && earlier < term; earlier++)
            if (earlier->inject == term->inject && earlier->key != term->key)
                return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                               "%s: \"%s\" and \"%s\" are injected into one pointer; give each "
                               "its own",
                               builder->subject, wf_type_name(earlier->type),
                               wf_type_name(term->type));
    return WEFT_OK;
}

static weft_status check_row_terms(const system_builder *builder) {
    const weft_system_desc *desc = builder->desc;
    for (const wf_term *term = builder->own.terms; term < builder->own.terms + builder->own.count;
         term++) {
        if (desc->run && (term->reach == WF_INBOX || term->reach == WF_PARENT))
            return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                           "%s: a .run system has no rows for %s(%s); use .each", builder->subject,
                           wf_term_macro(term), wf_type_name(term->type));
        if ((desc->pairs.self || desc->pairs.with) && term->reach == WF_PARENT)
            return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                           "%s: pairs are not visited by depth, as WEFT_READ_PARENT(%s) needs; use "
                           "WEFT_READ_OTHERS",
                           builder->subject, wf_type_name(term->type));
    }
    return WEFT_OK;
}

static weft_status check_desc(system_builder *builder) {
    const weft_system_desc *desc = builder->desc;
    weft_world *world = builder->world;
    const char *subject = builder->subject;
    weft_status status = check_callbacks(builder);
    if (status == WEFT_OK)
        status =
            wf_layers_find(builder->owner->layers, world, subject, desc->layer, &builder->layer);
    if (status == WEFT_OK)
        status = wf_ticker_init(&builder->ticker, world, subject, desc->step, desc->max_ticks);
    if (status == WEFT_OK) status = check_constraints(builder, desc->after);
    if (status == WEFT_OK) status = check_constraints(builder, desc->before);
    if (status == WEFT_OK) status = check_queries(builder);
    /* Before the terms, because `compute` may queue commands, and the terms' types may be rolled
     * back. */
    if (status == WEFT_OK) status = wf_meta_resolve(world, subject, &desc->meta, &builder->meta);
    if (status == WEFT_OK) status = wf_compile(world, subject, desc->terms, &builder->own);
    if (status == WEFT_OK) status = check_row_terms(builder);
    if (status == WEFT_OK) status = check_presence_terms(builder);
    if (status == WEFT_OK) status = check_injections(builder);
    return status == WEFT_OK ? check_filters(builder) : status;
}

/* Appends the access that `terms` give. Without `own_rows`, access to rows counts as access to
 * other entities, and access to parts of a resource as access to all of it. */
static size_t add_access(wf_term *access, size_t count, wf_terms terms, bool own_rows) {
    for (size_t i = 0; i < terms.count; i++) {
        wf_term term = terms.items[i];
        if (term.reach == WF_OWN_ROWS && !own_rows) term.reach = WF_OTHERS;
        if (term.reach == WF_PARTS && !own_rows) term.reach = WF_RESOURCE;
        if (term.reach != WF_NOTHING &&
            !wf_terms_grant((wf_terms){access, count}, term.key, term.reach, term.writes))
            access[count++] = term;
    }
    return count;
}

static void gather_access(const system_builder *builder, wf_system *system, wf_term *access) {
    size_t count = add_access(access, 0, wf_compiled_terms(&builder->own), builder->desc->each);
    if (builder->desc->pairs.with)
        count = add_access(access, count, wf_query_terms(builder->desc->pairs.with), true);
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++) {
        weft_query *query = builder->desc->queries[i];
        if (!query) continue;
        query->ref_count++;
        system->queries[system->base.query_count++] = query;
        count = add_access(access, count, wf_query_terms(query), false);
    }
    system->base.terms = (wf_terms){access, count};
}

static void gather_injections(const system_builder *builder, wf_system *system,
                              wf_term *injections) {
    size_t count = 0;
    for (size_t i = 0; i < builder->own.count; i++)
        if (builder->own.terms[i].inject) injections[count++] = builder->own.terms[i];
    system->injections = (wf_terms){injections, count};
    /* A resource that a presentation writes may stop being provided, so each run checks it. */
    system->needs_resources = count || system->base.presents;
    const wf_terms access = system->base.terms;
    for (const wf_term *term = access.items; term < access.items + access.count; term++)
        if (wf_term_names_resource(term) && term->type->descriptor.type.lazy)
            system->needs_resources = true;
}

/* Returns why the system must run its chunks one at a time, or NULL. It may write to `text`. */
static const char *find_serial_reason(const weft_system_desc *desc, const wf_system *system,
                                      char *text) {
    if (desc->run) return NULL;
    const wf_term *racing = wf_terms_self_race(system->base.terms);
    if (racing) {
        const char *name = wf_type_name(racing->type);
        if (racing->reach == WF_RESOURCE)
            (void)snprintf(text, TEXT_SIZE, "writes the resource %s", name);
        else if (racing->writes)
            (void)snprintf(text, TEXT_SIZE, "writes %s of other entities", name);
        else
            (void)snprintf(text, TEXT_SIZE, "reads %s of other entities, and writes its own", name);
        return text;
    }
    if (system->claims_ids) return "defers, and the id provider is not .concurrent";
    if (desc->main_thread) return "is declared .main_thread";
    return desc->serial ? "is declared .serial" : NULL;
}

static size_t max_terms(const system_builder *builder) {
    size_t count = builder->own.count;
    if (builder->desc->pairs.with) count += builder->desc->pairs.with->term_count;
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        if (builder->desc->queries[i]) count += builder->desc->queries[i]->term_count;
    return count;
}

static size_t injection_count(const system_builder *builder) {
    size_t count = 0;
    for (size_t i = 0; i < builder->own.count; i++)
        count += builder->own.terms[i].inject != NULL;
    return count;
}

static size_t names_size(const weft_system_desc *desc) {
    size_t size = 0;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        if (desc->after[i]) size += strlen(desc->after[i]) + 1;
        if (desc->before[i]) size += strlen(desc->before[i]) + 1;
    }
    return size;
}

static void copy_names(const weft_system_desc *desc, wf_system *system, char *texts) {
    memcpy(system->name, desc->name, strlen(desc->name) + 1);
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        if (desc->after[i]) system->after[i] = wf_copy_text(&texts, desc->after[i]);
        if (desc->before[i]) system->before[i] = wf_copy_text(&texts, desc->before[i]);
    }
}

/* Sets the pointers that lead into the system's own struct. */
static void set_self_pointers(const wf_system_owner *owner, wf_system *system) {
    wf_system_context *context = &system->base;
    context->name = system->info.name = system->name;
    context->queries = system->queries;
    context->cursors = system->cursors;
    context->queued = &system->info.commands_queued;
    context->dropped = &system->info.commands_dropped;
    context->events_lost = &system->info.events_lost;
    context->executor = &system->loops.executor;
    system->info.clock = wf_system_has_fixed_step(system) ? &system->ticker.clock : owner->clock;
    for (size_t i = 0; i < wf_port_count(context); i++)
        context->ports->items[i].system = context;
}

void wf_system_swap(const wf_system_owner *owner, wf_system *a, wf_system *b) {
    wf_system temporary;
    memcpy(&temporary, a, sizeof temporary);
    memcpy(a, b, sizeof temporary);
    memcpy(b, &temporary, sizeof temporary);
    set_self_pointers(owner, a);
    set_self_pointers(owner, b);
}

/* The system takes ownership of the builder's metadata. */
static wf_system *build(system_builder *builder) {
    const weft_system_desc *desc = builder->desc;
    const size_t terms_size = (max_terms(builder) + injection_count(builder)) * sizeof(wf_term);
    const size_t details_size = terms_size + TEXT_SIZE + names_size(desc);
    wf_system *system = wf_alloc_zeroed(&builder->world->allocator, sizeof *system);
    if (!system) return NULL;
    system->details = wf_alloc_zeroed(&builder->world->allocator, details_size);
    if (!system->details) {
        wf_free(&builder->world->allocator, system, sizeof *system);
        return NULL;
    }
    system->details_size = details_size;
    system->base = (wf_system_context){.callback = desc->each ? desc->each : desc->run,
                                       .context = desc->context,
                                       .defers = desc->defers && !builder->owner->presentation,
                                       .direct = desc->exclusive,
                                       .presents = builder->owner->presentation};
    system->grain = desc->grain ? desc->grain : SIZE_MAX;
    system->main_thread = desc->main_thread;
    system->claims_context = desc->context && (desc->run || desc->serial || desc->main_thread);
    system->claims_ids = system->base.defers && wf_provider_is_serial(builder->world);
    system->loops.executor = builder->owner->loop_executor;
    system->layer = builder->layer;
    system->order = desc->order;
    system->dispose = desc->dispose;
    system->ticker = builder->ticker;
    system->info =
        (weft_system_info){.enabled = true, .context = desc->context, .meta = builder->meta};
    set_self_pointers(builder->owner, system);
    system->meta = builder->meta;
    builder->meta = NULL;

    char *reason = (char *)system->details + terms_size;
    wf_term *terms = system->details;
    gather_access(builder, system, terms);
    gather_injections(builder, system, terms + system->base.terms.count);
    system->info.serial_reason = find_serial_reason(desc, system, reason);
    copy_names(desc, system, reason + TEXT_SIZE);
    if (desc->run) return system;
    system->query = wf_query_build(builder->world, &builder->own);
    if (!system->query) {
        wf_system_destroy(builder->world, system);
        return NULL;
    }
    system->query->counts_rows = desc->pairs.self || desc->pairs.with;
    return system;
}

static const char *fix_for(const wf_term *racing) {
    if (racing->reach == WF_RESOURCE) return "use WEFT_REDUCE or WEFT_WRITE_PARTS";
    if (racing->writes)
        return "send them events with WEFT_SEND_EVENTS, and read those with WEFT_READ_INBOX";
    return "use WEFT_READ_PARENT, or read a copy that an earlier system makes";
}

static weft_status check_parallel(const system_builder *builder, const wf_system *system) {
    if (!builder->desc->require_parallel || !wf_system_is_serial(system)) return WEFT_OK;
    const wf_term *racing = wf_terms_self_race(system->base.terms);
    if (!racing)
        return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                       "%s: it has .require_parallel, but %s; change one or the other",
                       builder->subject, system->info.serial_reason);
    const bool own = wf_terms_grant(wf_compiled_terms(&builder->own), racing->key, racing->reach,
                                    racing->writes);
    return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                   "%s: it has .require_parallel, but %s(%s)%s makes it serial: it %s; %s",
                   builder->subject, wf_term_macro(racing), wf_type_name(racing->type),
                   own ? "" : ", which one of its further queries amounts to,",
                   system->info.serial_reason, fix_for(racing));
}

static void count_as_game_reader(const weft_world *world, wf_system *system) {
    system->is_game_reader =
        !system->base.presents && wf_effects_of_system(world, &system->base).on_game;
    if (system->is_game_reader) wf_count_game_reader(system->base.terms, 1);
}

weft_status wf_system_create(const wf_system_owner *owner, const char *function,
                             const weft_system_desc *desc, wf_system **created) {
    weft_world *world = owner->world;
    system_builder builder = {.world = world, .owner = owner, .desc = desc};
    (void)snprintf(builder.subject, TEXT_SIZE, "%s of \"%s\"", function, desc->name);
    weft_status status = check_desc(&builder);
    *created = status == WEFT_OK ? build(&builder) : NULL;
    if (status == WEFT_OK && !*created) status = WF_FAIL_MEMORY(world, builder.subject);
    wf_meta_free(&world->allocator, builder.meta);
    if (status != WEFT_OK) return status;
    status = wf_check_game_writes(world, builder.subject, (*created)->base.terms);
    if (status == WEFT_OK)
        status = wf_pair_system_create(world, builder.subject, desc->pairs, *created);
    if (status == WEFT_OK) status = wf_waves_create(world, builder.subject, *created);
    if (status == WEFT_OK) status = check_parallel(&builder, *created);
    if (status == WEFT_OK)
        status = wf_prologue_attach(world, builder.subject, &builder.own, *created);
    if (status == WEFT_OK) count_as_game_reader(world, *created);
    if (status != WEFT_OK) wf_system_destroy(world, *created);
    return status;
}

void wf_system_resume(const wf_system_owner *owner, wf_system *system, const wf_ticker *former) {
    const weft_clock *shared = owner->clock;
    const wf_ticker seen = {
        .clock = {.frame = shared->frame, .tick = shared->tick, .elapsed = shared->elapsed}};
    if (wf_system_has_fixed_step(system))
        wf_ticker_resume(&system->ticker, former ? former : &seen);
}

void wf_system_stop_reading_for_game(wf_system *system) {
    if (system->is_game_reader) wf_count_game_reader(system->base.terms, -1);
    system->is_game_reader = false;
}

void wf_system_destroy(weft_world *world, wf_system *system) {
    wf_system_stop_reading_for_game(system);
    wf_commands_disown(&world->commands, &system->base);
    wf_prologue_detach(world, system);
    wf_query_release(system->query);
    wf_pair_system_destroy(world, system->pairs);
    wf_waves_destroy(system->waves, &world->allocator);
    for (size_t i = 0; i < system->base.query_count; i++)
        wf_query_release(system->queries[i]);
    wf_meta_free(&world->allocator, system->meta);
    wf_free(&world->allocator, system->details, system->details_size);
    wf_free(&world->allocator, system, sizeof *system);
}

weft_status wf_prologue_attach(weft_world *world, const char *subject, const wf_compiled *own,
                               wf_system *system) {
    weft_status status = wf_reductions_create(world, subject, &own->tree, &system->base.reductions);
    if (system->base.reductions) system->needs_upkeep = system->has_epilogue = true;
    if (status == WEFT_OK)
        status = wf_ports_create(world, subject, wf_compiled_terms(own), &system->base);
    if (system->base.ports) system->needs_upkeep = true;
    if (wf_system_reads_events(&system->base)) system->has_prologue = true;
    return status;
}

void wf_prologue_detach(weft_world *world, wf_system *system) {
    wf_reductions_destroy(world, system->base.reductions);
    wf_ports_destroy(world, &system->base);
}

bool wf_upkeep_begin(weft_world *world, const wf_system *system) {
    return wf_reductions_reserve(world, system->base.reductions, system->chunk_count) &&
           wf_delivery_prepare(world, &system->base, system->chunk_count);
}

static void attribute_errors(wf_thread_context *thread, const wf_system *system, size_t chunk) {
    thread->log.system = &system->base;
    thread->log.chunk = chunk;
}

void wf_system_prologue(wf_thread_context *thread, wf_system *system) {
    attribute_errors(thread, system, 0);
    wf_delivery_open(thread, &system->base);
}

void wf_system_epilogue(wf_thread_context *thread, wf_system *system) {
    attribute_errors(thread, system, system->chunk_count);
    wf_reductions_fold(thread->call.world, system->base.reductions, system->chunk_count);
}

void wf_upkeep_end(weft_world *world) {
    wf_delivery_settle(world);
}

wf_system *wf_system_list_find(const wf_system_list *list, const char *name) {
    const uint64_t hash = wf_mix_text(0, name);
    size_t probe = 0;
    wf_system *system;
    do
        system = wf_hash_table_next(&list->by_name, hash, &probe);
    while (system && strcmp(system->info.name, name) != 0);
    return system;
}

bool wf_system_list_reserve(wf_system_list *list, const weft_allocator *allocator) {
    return WF_RESERVE(allocator, &list->all, 2 * (list->all.count + 1)) &&
           wf_hash_table_reserve(&list->by_name, allocator);
}

void wf_system_list_add(wf_system_list *list, wf_system *system) {
    WF_ASSERT(!wf_system_list_find(list, system->info.name));
    system->sequence = list->added++;
    system->list_index = list->all.count;
    WF_PUT(&list->all, system);
    wf_hash_table_insert(&list->by_name, wf_mix_text(0, system->info.name), system);
}

void wf_system_list_remove(wf_system_list *list, wf_system *system) {
    wf_hash_table_remove(&list->by_name, wf_mix_text(0, system->info.name), system);
    *(list->first_removed ? &list->last_removed->next_removed : &list->first_removed) = system;
    list->last_removed = system;
    system->base.removed = true;
    system->info.enabled = false;
    wf_system_stop_reading_for_game(system);
}

static int compare_sequences(const void *a, const void *b) {
    const uint64_t left = (*(const wf_system *const *)a)->sequence;
    const uint64_t right = (*(const wf_system *const *)b)->sequence;
    return (left > right) - (left < right);
}

void wf_system_list_sort(wf_system_list *list) {
    wf_sort_pointers(list->all.items, list->all.count, compare_sequences);
    for (size_t i = 0; i < list->all.count; i++)
        list->all.items[i]->list_index = i;
}

/* The list stays valid throughout, because destroying a reader may destroy an event whose callback
 * removes more systems. */
void wf_system_list_sweep(wf_system_list *list, weft_world *world) {
    while (list->first_removed) {
        wf_system *system = list->first_removed;
        list->first_removed = system->next_removed;
        wf_system *last = list->all.items[--list->all.count];
        last->list_index = system->list_index;
        list->all.items[last->list_index] = last;
        wf_system_destroy(world, system);
    }
}

void wf_system_list_release(wf_system_list *list, weft_world *world) {
    for (size_t i = 0; i < list->all.count; i++)
        wf_system_destroy(world, list->all.items[i]);
    WF_RELEASE(&world->allocator, &list->all);
    wf_hash_table_release(&list->by_name, &world->allocator);
}
