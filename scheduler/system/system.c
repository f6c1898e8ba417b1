#include "scheduler/system/system.h"

#include "core/features/events/events.h"
#include "core/query/effects.h"
#include "core/storage/ids.h"
#include "scheduler/run/schedule.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/prologue.h"
#include "scheduler/system/waves.h"

#include <stdio.h>

enum { TEXT_SIZE = WEFT_MAX_NAME + 96 };

/* A descriptor on its way to becoming a system. */
typedef struct draft {
    weft_world *world;
    const weft_schedule *schedule;
    const weft_system_desc *desc;
    char subject[TEXT_SIZE];
    const wf_layer *layer;
    wf_ticker ticker;
    weft_meta *meta;
    wf_compiled own;
} draft;

static weft_status refuse(const draft *made, const char *error) {
    return WF_FAIL(made->world, WEFT_ERR_INVALID, "%s: %s", made->subject, error);
}

static weft_status check_callbacks(const draft *made) {
    const weft_system_desc *desc = made->desc;
    if (!desc->each && !desc->run) return refuse(made, "it has no callback; set .each or .run");
    if (desc->each && desc->run) return refuse(made, "it has both .each and .run; keep one");
    if (desc->require_parallel && desc->run)
        return refuse(made, ".require_parallel needs .each; a .run system is one call");
    if (desc->grain && desc->run)
        return refuse(made, ".grain needs .each; a .run system is one call, so give the grain to "
                            "its weft_parallel_for or its loop");
    if (desc->exclusive && desc->each)
        return refuse(made, ".exclusive needs .run, not .each; loop with weft_query_each inside");
    return WEFT_OK;
}

static weft_status check_constraints(const draft *made, const char *const *names) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS && status == WEFT_OK; i++)
        if (names[i]) status = wf_check_name(made->world, made->subject, "constraint", names[i]);
    return status;
}

static weft_status check_queries(const draft *made) {
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        if (made->desc->queries[i] && made->desc->queries[i]->world != made->world)
            return refuse(made,
                          "one of its .queries belongs to another world; make it on this one");
    return WEFT_OK;
}

static weft_status check_filters(const draft *made) {
    for (size_t i = 0; made->desc->run && i < made->own.count; i++)
        if (made->own.terms[i].changed)
            return WF_FAIL(made->world, WEFT_ERR_INVALID,
                           "%s: a .run system has no rows for WEFT_CHANGED(%s) to filter; use "
                           ".each, or put the term in one of its .queries",
                           made->subject, wf_type_name(made->own.terms[i].type));
    return WEFT_OK;
}

/* An aspect is written for many users, so a .run system may take its access and leave the rest. */
static weft_status check_tests(const draft *made) {
    const wf_tree *tree = &made->own.tree;
    for (size_t i = 0; made->desc->run && i < tree->count; i++) {
        const wf_clause *clause = &tree->clauses[i];
        const weft_access access = clause->access;
        if (!clause->scope && (access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_WITHOUT ||
                               access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL))
            return refuse(made, "a .run system has no rows for WEFT_WITH, WEFT_WITHOUT, "
                                "WEFT_WITH_ALL or WEFT_NOT_ALL to filter; use .each, or put the "
                                "term in one of its .queries");
    }
    return WEFT_OK;
}

static weft_status check_injections(const draft *made) {
    const wf_term *terms = made->own.terms;
    for (const wf_term *term = terms; term < terms + made->own.count; term++)
        for (const wf_term *earlier = terms; term->inject && earlier < term; earlier++)
            if (earlier->inject == term->inject && earlier->key != term->key)
                return WF_FAIL(made->world, WEFT_ERR_INVALID,
                               "%s: \"%s\" and \"%s\" are injected into one pointer; give each "
                               "its own",
                               made->subject, wf_type_name(earlier->type),
                               wf_type_name(term->type));
    return WEFT_OK;
}

static weft_status check_row_terms(const draft *made) {
    const weft_system_desc *desc = made->desc;
    for (const wf_term *term = made->own.terms; term < made->own.terms + made->own.count; term++) {
        if (desc->run && (term->reach == WF_INBOX || term->reach == WF_PARENT))
            return WF_FAIL(made->world, WEFT_ERR_INVALID,
                           "%s: a .run system has no rows for %s(%s); use .each", made->subject,
                           wf_term_macro(term), wf_type_name(term->type));
        if ((desc->pairs.self || desc->pairs.with) && term->reach == WF_PARENT)
            return WF_FAIL(made->world, WEFT_ERR_INVALID,
                           "%s: pairs are not visited by depth, as WEFT_READ_PARENT(%s) needs; use "
                           "WEFT_READ_OTHERS",
                           made->subject, wf_type_name(term->type));
    }
    return WEFT_OK;
}

static weft_status check_draft(draft *made) {
    const weft_system_desc *desc = made->desc;
    weft_world *world = made->world;
    const char *subject = made->subject;
    weft_status status = check_callbacks(made);
    if (status == WEFT_OK)
        status = wf_layers_find(&made->schedule->layers, world, subject, desc->layer, &made->layer);
    if (status == WEFT_OK)
        status = wf_ticker_init(&made->ticker, world, subject, desc->step, desc->max_ticks);
    if (status == WEFT_OK) status = check_constraints(made, desc->after);
    if (status == WEFT_OK) status = check_constraints(made, desc->before);
    if (status == WEFT_OK) status = check_queries(made);
    /* Before the terms, since `compute` may queue commands and their types may be taken back. */
    if (status == WEFT_OK) status = wf_meta_resolve(world, subject, &desc->meta, &made->meta);
    if (status == WEFT_OK) status = wf_compile(world, subject, desc->terms, &made->own);
    if (status == WEFT_OK) status = check_row_terms(made);
    if (status == WEFT_OK) status = check_tests(made);
    if (status == WEFT_OK) status = check_injections(made);
    return status == WEFT_OK ? check_filters(made) : status;
}

/* Appends the access that `terms` give. Rows that are not the system's own are other entities, and
 * their parts of a resource may be any. */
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

static void gather_access(const draft *made, wf_system *system, wf_term *access) {
    size_t count = add_access(access, 0, wf_compiled_terms(&made->own), made->desc->each);
    if (made->desc->pairs.with)
        count = add_access(access, count, wf_query_terms(made->desc->pairs.with), true);
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++) {
        weft_query *query = made->desc->queries[i];
        if (!query) continue;
        query->ref_count++;
        system->queries[system->base.query_count++] = query;
        count = add_access(access, count, wf_query_terms(query), false);
    }
    system->base.terms = (wf_terms){access, count};
}

static void gather_needs(const draft *made, wf_system *system, wf_term *injections) {
    size_t count = 0;
    for (size_t i = 0; i < made->own.count; i++)
        if (made->own.terms[i].inject) injections[count++] = made->own.terms[i];
    system->injections = (wf_terms){injections, count};
    /* What a presentation writes may cease to be provided. */
    system->needs_supply = count || system->base.presents;
    const wf_terms access = system->base.terms;
    for (const wf_term *term = access.items; term < access.items + access.count; term++)
        if (wf_term_names_resource(term) && term->type->own.type.lazy) system->needs_supply = true;
}

/* A system whose chunks would race with each other runs them one at a time. */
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

static size_t most_terms(const draft *made) {
    size_t count = made->own.count;
    if (made->desc->pairs.with) count += made->desc->pairs.with->term_count;
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        if (made->desc->queries[i]) count += made->desc->queries[i]->term_count;
    return count;
}

static size_t injection_count(const draft *made) {
    size_t count = 0;
    for (size_t i = 0; i < made->own.count; i++)
        count += made->own.terms[i].inject != NULL;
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

/* Sets every pointer into the system's own record. */
static void point_at_self(const weft_schedule *schedule, wf_system *system) {
    wf_system_context *base = &system->base;
    base->name = system->info.name = system->name;
    base->queries = system->queries;
    base->cursors = system->cursors;
    base->queued = &system->info.commands_queued;
    base->dropped = &system->info.commands_dropped;
    base->events_lost = &system->info.events_lost;
    base->executor = &system->loops.executor;
    system->info.clock =
        wf_system_has_step(system) ? &system->ticker.clock : &schedule->ticker.clock;
    for (size_t i = 0; i < wf_port_count(base); i++)
        base->ports->items[i].system = base;
}

void wf_system_swap(const weft_schedule *schedule, wf_system *a, wf_system *b) {
    wf_system held;
    memcpy(&held, a, sizeof held);
    memcpy(a, b, sizeof held);
    memcpy(b, &held, sizeof held);
    point_at_self(schedule, a);
    point_at_self(schedule, b);
}

/* The system takes the draft's metadata over. */
static wf_system *build(draft *made) {
    const weft_system_desc *desc = made->desc;
    const size_t terms_size = (most_terms(made) + injection_count(made)) * sizeof(wf_term);
    const size_t details_size = terms_size + TEXT_SIZE + names_size(desc);
    wf_system *system = wf_alloc_zeroed(&made->world->allocator, sizeof *system);
    if (!system) return NULL;
    system->details = wf_alloc_zeroed(&made->world->allocator, details_size);
    if (!system->details) {
        wf_free(&made->world->allocator, system, sizeof *system);
        return NULL;
    }
    system->details_size = details_size;
    system->base = (wf_system_context){.callback = desc->each ? desc->each : desc->run,
                                       .context = desc->context,
                                       .defers = desc->defers && !made->schedule->presentation,
                                       .direct = desc->exclusive,
                                       .presents = made->schedule->presentation};
    system->grain = desc->grain ? desc->grain : SIZE_MAX;
    system->main_thread = desc->main_thread;
    system->claims_context = desc->context && (desc->run || desc->serial || desc->main_thread);
    system->claims_ids = system->base.defers && wf_provider_is_serial(made->world);
    system->loops.executor = made->schedule->loop_executor;
    system->layer = made->layer;
    system->order = desc->order;
    system->dispose = desc->dispose;
    system->ticker = made->ticker;
    system->info =
        (weft_system_info){.enabled = true, .context = desc->context, .meta = made->meta};
    point_at_self(made->schedule, system);
    system->meta = made->meta;
    made->meta = NULL;

    char *reason = (char *)system->details + terms_size;
    wf_term *terms = system->details;
    gather_access(made, system, terms);
    gather_needs(made, system, terms + system->base.terms.count);
    system->info.serial_reason = find_serial_reason(desc, system, reason);
    copy_names(desc, system, reason + TEXT_SIZE);
    if (desc->run) return system;
    system->query = wf_query_build(made->world, &made->own);
    if (!system->query) {
        wf_system_destroy(made->world, system);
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

static weft_status check_parallel(const draft *made, const wf_system *system) {
    if (!made->desc->require_parallel || !wf_system_is_serial(system)) return WEFT_OK;
    const wf_term *racing = wf_terms_self_race(system->base.terms);
    if (!racing)
        return WF_FAIL(made->world, WEFT_ERR_INVALID,
                       "%s: it has .require_parallel, but %s; change one or the other",
                       made->subject, system->info.serial_reason);
    const bool own =
        wf_terms_grant(wf_compiled_terms(&made->own), racing->key, racing->reach, racing->writes);
    return WF_FAIL(made->world, WEFT_ERR_INVALID,
                   "%s: it has .require_parallel, but %s(%s)%s makes it serial: it %s; %s",
                   made->subject, wf_term_macro(racing), wf_type_name(racing->type),
                   own ? "" : ", which one of its further queries amounts to,",
                   system->info.serial_reason, fix_for(racing));
}

static void count_as_game_reader(const weft_world *world, wf_system *system) {
    system->is_game_reader =
        !system->base.presents && wf_effects_of_system(world, &system->base).on_game;
    if (system->is_game_reader) wf_count_game_reader(system->base.terms, 1);
}

weft_status wf_system_create(weft_schedule *schedule, const char *function,
                             const weft_system_desc *desc, wf_system **created) {
    weft_world *world = schedule->world;
    draft made = {.world = world, .schedule = schedule, .desc = desc};
    (void)snprintf(made.subject, TEXT_SIZE, "%s of \"%s\"", function, desc->name);
    weft_status status = check_draft(&made);
    *created = status == WEFT_OK ? build(&made) : NULL;
    if (status == WEFT_OK && !*created) status = WF_FAIL_MEMORY(world, made.subject);
    wf_meta_free(&world->allocator, made.meta);
    if (status != WEFT_OK) return status;
    status = wf_check_game_writes(world, made.subject, (*created)->base.terms);
    if (status == WEFT_OK)
        status = wf_pair_system_create(world, made.subject, desc->pairs, *created);
    if (status == WEFT_OK) status = wf_waves_create(world, made.subject, *created);
    if (status == WEFT_OK) status = check_parallel(&made, *created);
    if (status == WEFT_OK) status = wf_brackets_attach(world, made.subject, &made.own, *created);
    if (status == WEFT_OK) count_as_game_reader(world, *created);
    if (status != WEFT_OK) wf_system_destroy(world, *created);
    return status;
}

void wf_system_resume(const weft_schedule *schedule, wf_system *system, const wf_ticker *former) {
    const weft_clock *shared = &schedule->ticker.clock;
    const wf_ticker seen = {
        .clock = {.frame = shared->frame, .tick = shared->tick, .elapsed = shared->elapsed}};
    if (wf_system_has_step(system)) wf_ticker_resume(&system->ticker, former ? former : &seen);
}

void wf_system_stop_reading_for_game(wf_system *system) {
    if (system->is_game_reader) wf_count_game_reader(system->base.terms, -1);
    system->is_game_reader = false;
}

void wf_system_destroy(weft_world *world, wf_system *system) {
    wf_system_stop_reading_for_game(system);
    wf_commands_disown(&world->commands, &system->base);
    wf_brackets_detach(world, system);
    wf_query_release(system->query);
    wf_pair_system_destroy(world, system->pairs);
    wf_waves_destroy(system->waves, &world->allocator);
    for (size_t i = 0; i < system->base.query_count; i++)
        wf_query_release(system->queries[i]);
    wf_meta_free(&world->allocator, system->meta);
    wf_free(&world->allocator, system->details, system->details_size);
    wf_free(&world->allocator, system, sizeof *system);
}
