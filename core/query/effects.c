#include "core/query/effects.h"

#include "core/query/query.h"
#include "core/query/resources.h"

bool wf_is_game_state(const weft_world *world, const wf_type *type, bool resource) {
    if (!resource || !type->borrowed) return !type->descriptor.type.transient;
    /* The provided object may be a part of a value that the world owns. */
    for (size_t i = 0; world->aliasing && i < world->resources.count; i++) {
        const wf_type *other = world->resources.items[i];
        if (!other->borrowed && wf_overlaps(type, type->resource, other))
            return !other->descriptor.type.transient;
    }
    return false;
}

weft_status wf_check_game_write_slow(const weft_world *world, const char *function,
                                     const wf_type *type, bool resource) {
    if (wf_is_game_state(world, type, resource))
        return wf_check_game_change_slow(world, function, wf_type_name(type));
    if (world->role != WF_PRESENTING || !type->game_readers[resource] ||
        (resource && type->borrowed))
        return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: a presentation may not write \"%s\", since a system that changes the game "
                   "reads it; give the presentation a type of its own, or pass the value to the "
                   "game as input",
                   function, wf_type_name(type));
}

static bool writes(const wf_term *term) {
    return term->writes || term->reach == WF_PARTIAL;
}

static bool is_written(wf_terms terms, const wf_term *read) {
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++)
        if (writes(term) && term->type == read->type &&
            wf_term_names_resource(term) == wf_term_names_resource(read))
            return true;
    return false;
}

/* Write access includes read access, but does not count here: the game may write a value that a
 * presentation then fades. */
static bool reads_values(wf_terms terms, const wf_term *term) {
    const bool gives_values = term->reach == WF_OWN_ROWS || term->reach == WF_OTHERS ||
                              term->reach == WF_RESOURCE || term->reach == WF_PARENT;
    return gives_values && term->type->descriptor.type.size &&
           (term->changed || !is_written(terms, term));
}

void wf_count_game_reader(wf_terms terms, int change) {
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++)
        if (reads_values(terms, term))
            term->type->game_readers[wf_term_names_resource(term)] += change;
}

/* A tag as a resource has no value: it guards a group or a tracker. */
static bool is_guard(const wf_term *term) {
    return wf_term_names_resource(term) && !term->type->descriptor.type.size &&
           !term->type->borrowed;
}

weft_status wf_check_game_writes(const weft_world *world, const char *function, wf_terms terms) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; wf_observes_game_changes(world) && i < terms.count && status == WEFT_OK;
         i++) {
        const wf_term *term = &terms.items[i];
        if (writes(term) && !is_guard(term))
            status = wf_check_game_write(world, function, term->type, wf_term_names_resource(term));
    }
    return status;
}

static wf_effects effects_of(const weft_world *world, wf_terms terms, const wf_type *own_guard) {
    wf_effects effects = {0};
    for (size_t i = 0; i < terms.count; i++) {
        const wf_term *term = &terms.items[i];
        if (term->reach == WF_SENT) effects.on_game = true;
        if (!writes(term) || (own_guard && term->type == own_guard)) continue;
        if (is_guard(term) || wf_is_game_state(world, term->type, wf_term_names_resource(term)))
            effects.on_game = true;
        else if (term->type->descriptor.type.transient)
            effects.transient = term->type;
        else
            effects.on_provided = true;
    }
    return effects;
}

wf_effects wf_effects_of_loop(const weft_query *query) {
    return effects_of(query->world, wf_query_terms(query), NULL);
}

wf_effects wf_effects_of_system(const weft_world *world, const wf_system_context *system) {
    wf_effects effects = effects_of(world, system->terms, NULL);
    effects.on_game = effects.on_game || system->defers;
    return effects;
}

bool wf_changes_game_besides(const weft_world *world, const wf_system_context *system,
                             const wf_type *guard) {
    return system->defers || effects_of(world, system->terms, guard).on_game;
}

/* Such a loop can change the game without declaring it. So it counts as deriving values only if it
 * writes transient or provided ones, and no game state. */
bool wf_loop_sees_restores(const weft_query *query) {
    const wf_effects effects = wf_effects_of_loop(query);
    return (effects.transient || effects.on_provided) && !effects.on_game;
}

bool wf_sees_restores(const wf_system_context *system, const weft_query *query) {
    if (query->world->role != WF_PLAYING) return true;
    return system->direct || !system->name ? wf_loop_sees_restores(query)
                                           : !wf_effects_of_system(query->world, system).on_game;
}

static const wf_type *first_transient_filter(const weft_query *query) {
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if ((term->changed || term->reach == WF_PARENT) && term->type->descriptor.type.transient &&
            term->type->descriptor.type.size)
            return term->type;
    return NULL;
}

weft_status wf_check_filter_effects(const weft_world *world, const char *function,
                                    const char *system, const weft_query *query,
                                    wf_effects effects) {
    if (!query->filters || !effects.on_game) return WEFT_OK;
    const wf_type *filtered = first_transient_filter(query);
    const wf_type *type = effects.transient ? effects.transient : filtered;
    if (!type) return WEFT_OK;
    return WF_FAIL(
        world, WEFT_ERR_INVALID,
        "%s: %s%s%s changes the game, and %s the transient \"%s\" under WEFT_CHANGED, "
        "which cannot be right after a restore or a load; %s",
        function, system ? "the system \"" : "a query", system ? system : "", system ? "\"" : "",
        effects.transient ? "also writes" : "follows", wf_type_name(type),
        effects.transient ? "write that in one of its own, or use WEFT_READ" : "use WEFT_READ");
}
