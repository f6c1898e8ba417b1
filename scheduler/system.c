#include "scheduler/system.h"

#include "core/world.h"

#include <stdio.h>

enum { TEXT_SIZE = WEFT_MAX_NAME + 96, DEFAULT_LAYER = 2 };

static const char *const layers[] = {"pre_begin", "begin", "basic", "end", "post_end"};

/* A descriptor on its way to becoming a system. */
typedef struct draft {
    weft_world *world;
    const weft_system_desc *desc;
    char subject[TEXT_SIZE];
    unsigned layer;
    wf_term own_terms[WEFT_MAX_TERMS];
    size_t own_count;
} draft;

const char *wf_layer_name(unsigned layer) {
    return layers[layer];
}

static weft_status refuse(const draft *made, const char *fault) {
    return WF_FAIL(made->world, WEFT_ERR_INVALID, "%s: %s", made->subject, fault);
}

static weft_status check_callbacks(const draft *made) {
    const weft_system_desc *desc = made->desc;
    if (!desc->each && !desc->run) return refuse(made, "it has no callback; set .each or .run");
    if (desc->each && desc->run) return refuse(made, "it has both .each and .run; keep one");
    if (desc->exclusive && desc->each)
        return refuse(made, ".exclusive needs .run, not .each; loop with weft_query_each inside");
    return WEFT_OK;
}

static weft_status find_layer(draft *made) {
    const char *name = made->desc->layer ? made->desc->layer : layers[DEFAULT_LAYER];
    for (made->layer = 0; made->layer < sizeof layers / sizeof layers[0]; made->layer++)
        if (strcmp(layers[made->layer], name) == 0) return WEFT_OK;
    return WF_FAIL(made->world, WEFT_ERR_INVALID,
                   "%s: there is no layer \"%.*s\"; use pre_begin, begin, basic, end or post_end",
                   made->subject, WEFT_MAX_NAME, name);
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

static weft_status check_draft(draft *made) {
    weft_status status = check_callbacks(made);
    if (status == WEFT_OK) status = find_layer(made);
    if (status == WEFT_OK) status = check_constraints(made, made->desc->after);
    if (status == WEFT_OK) status = check_constraints(made, made->desc->before);
    if (status == WEFT_OK) status = check_queries(made);
    if (status != WEFT_OK) return status;
    return wf_terms_compile(made->world, made->subject, made->desc->terms, made->own_terms,
                            &made->own_count);
}

/* Appends the access that `terms` give. Rows that are not the system's own are other entities. */
static size_t add_access(wf_term *access, size_t count, wf_terms terms, bool own_rows) {
    for (size_t i = 0; i < terms.count; i++) {
        wf_term term = terms.items[i];
        if (term.reach == WF_OWN_ROWS && !own_rows) term.reach = WF_OTHERS;
        if (term.reach != WF_NOTHING &&
            !wf_terms_grant((wf_terms){access, count}, term.key, term.reach, term.writes))
            access[count++] = term;
    }
    return count;
}

static void gather_access(const draft *made, wf_system *system, wf_term *access) {
    size_t count =
        add_access(access, 0, (wf_terms){made->own_terms, made->own_count}, made->desc->each);
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++) {
        weft_query *query = made->desc->queries[i];
        if (!query) continue;
        query->holders++;
        system->queries[system->actor.query_count++] = query;
        count = add_access(access, count, wf_query_terms(query), false);
    }
    system->actor.queries = system->queries;
    system->actor.terms = (wf_terms){access, count};
}

/* A system whose chunks would race with each other runs them one at a time. */
static const char *find_serial_reason(const weft_system_desc *desc, wf_terms access, char *text) {
    if (desc->run) return NULL;
    for (const wf_term *term = access.items; term < access.items + access.count; term++) {
        const char *name = wf_type_name(term->type);
        if (term->reach == WF_RESOURCE && term->writes)
            (void)snprintf(text, TEXT_SIZE, "writes the resource %s", name);
        else if (term->reach == WF_OTHERS && term->writes)
            (void)snprintf(text, TEXT_SIZE, "writes %s of other entities", name);
        else if (term->reach == WF_OTHERS && wf_terms_grant(access, term->key, WF_OWN_ROWS, true))
            (void)snprintf(text, TEXT_SIZE, "reads %s of other entities, and writes its own", name);
        else
            continue;
        return text;
    }
    if (desc->main_thread) return "is declared .main_thread";
    return desc->serial ? "is declared .serial" : NULL;
}

static size_t most_terms(const draft *made) {
    size_t count = made->own_count;
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        if (made->desc->queries[i]) count += made->desc->queries[i]->term_count;
    return count;
}

static size_t names_size(const weft_system_desc *desc) {
    size_t size = strlen(desc->name) + 1;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        if (desc->after[i]) size += strlen(desc->after[i]) + 1;
        if (desc->before[i]) size += strlen(desc->before[i]) + 1;
    }
    return size;
}

static void copy_names(const weft_system_desc *desc, wf_system *system, char *texts) {
    system->actor.name = system->info.name = wf_copy_text(&texts, desc->name);
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        if (desc->after[i]) system->after[i] = wf_copy_text(&texts, desc->after[i]);
        if (desc->before[i]) system->before[i] = wf_copy_text(&texts, desc->before[i]);
    }
}

static wf_system *build(const draft *made) {
    const weft_system_desc *desc = made->desc;
    const size_t terms_size = most_terms(made) * sizeof(wf_term);
    const size_t size = sizeof(wf_system) + terms_size + TEXT_SIZE + names_size(desc);
    wf_system *system = wf_alloc_zeroed(&made->world->allocator, size);
    if (!system) return NULL;
    system->record_size = size;
    system->actor = (wf_actor){.callback = desc->each ? desc->each : desc->run,
                               .context = desc->context,
                               .time = &made->world->run.time,
                               .cursors = system->cursors,
                               .defers = desc->defers,
                               .direct = desc->exclusive,
                               .queued = &system->info.commands_queued,
                               .dropped = &system->info.commands_dropped};
    system->grain = desc->grain ? desc->grain : SIZE_MAX;
    system->main_thread = desc->main_thread;
    system->claims_context = desc->context && (desc->run || desc->serial || desc->main_thread);
    system->layer = made->layer;
    system->order = desc->order;
    system->info.enabled = true;

    char *reason = (char *)(system + 1) + terms_size;
    gather_access(made, system, (wf_term *)(void *)(system + 1));
    system->info.serial_reason = find_serial_reason(desc, system->actor.terms, reason);
    copy_names(desc, system, reason + TEXT_SIZE);
    if (desc->run) return system;
    system->query = wf_query_create(made->world, (wf_terms){made->own_terms, made->own_count});
    if (system->query) return system;
    wf_system_destroy(made->world, system);
    return NULL;
}

weft_status wf_system_create(weft_world *world, const weft_system_desc *desc, wf_system **created) {
    draft made = {.world = world, .desc = desc};
    (void)snprintf(made.subject, TEXT_SIZE, "weft_system_add of \"%s\"", desc->name);
    const weft_status status = check_draft(&made);
    if (status != WEFT_OK) return status;
    *created = build(&made);
    return *created ? WEFT_OK : WF_FAIL_MEMORY(world, made.subject);
}

void wf_system_destroy(weft_world *world, wf_system *system) {
    if (system->actor.defers) wf_commands_disown(&world->commands, &system->actor);
    wf_query_let_go(system->query);
    for (size_t i = 0; i < system->actor.query_count; i++)
        wf_query_let_go(system->queries[i]);
    wf_free(&world->allocator, system, system->record_size);
}
