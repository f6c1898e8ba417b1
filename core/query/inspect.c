/* Questions about entities and queries that borrow no values. */
#include "core/entity/locate.h"
#include "core/world.h"

#include <weft/entity.h>

static bool read_test(const weft_world *world, const char *call, const weft_term *term,
                      wf_tree *tree) {
    if (wf_tree_read(world, call, term, 1, WF_FOR_TEST, tree) != WEFT_OK) return false;
    /* An absent type is an answer, but a descriptor that clashes with the world's is an error. */
    for (const wf_clause *clause = tree->clauses; clause < tree->clauses + tree->count; clause++) {
        wf_type *known;
        if (clause->written && wf_type_look_up(world, call, clause->written, &known) != WEFT_OK)
            return false;
    }
    return true;
}

bool weft_matches(const weft_world *world, weft_entity entity, weft_term term) {
    wf_tree tree;
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK ||
        !read_test(world, __func__, &term, &tree))
        return false;
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    return slot && wf_tree_judge(tree.clauses, wf_archetype_of(world, slot)).fits;
}

static weft_status check_chunk(const wf_call *call, const char *function) {
    if (!call) return WF_FAIL_NULL(NULL, function, "view");
    if (call->actor->ended) return wf_refuse_ended(call->world, function, call->actor, NULL);
    if (call->rows.match->archetype) return WEFT_OK;
    return WF_FAIL(call->world, WEFT_ERR_ACCESS, "%s: this callback has no rows to test; use .each",
                   function);
}

bool weft_view_matches(const weft_view *view, weft_term term) {
    const wf_call *call = (const wf_call *)(const void *)view;
    wf_tree tree;
    return check_chunk(call, __func__) == WEFT_OK &&
           read_test(call->world, __func__, &term, &tree) &&
           wf_tree_judge(tree.clauses, call->rows.match->archetype).fits;
}

const weft_term *weft_query_terms(const weft_query *query) {
    if (query) return query->written;
    (void)WF_FAIL_NULL(NULL, __func__, "query");
    return NULL;
}

static weft_status enter_listing(const weft_world *world, const char *call, const void *array,
                                 size_t capacity) {
    const weft_status status = wf_enter(world, WF_REPORTING, call);
    if (status != WEFT_OK || array || !capacity) return status;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the array is NULL; pass one, or a capacity of 0 to count", call);
}

size_t weft_query_archetypes(weft_query *query, weft_archetype_info *archetypes, size_t capacity) {
    const weft_status status = query ? enter_listing(query->world, __func__, archetypes, capacity)
                                     : WF_FAIL_NULL(NULL, __func__, "query");
    if (status != WEFT_OK) return 0;
    wf_query_refresh(query);
    size_t count = 0;
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_archetype *archetype = query->visited.items[i]->archetype;
        if (!archetype->count) continue;
        if (count < capacity)
            archetypes[count] =
                (weft_archetype_info){archetype->count, *wf_id_at(wf_place_of(archetype, 0))};
        count++;
    }
    return count;
}

size_t weft_entity_types(const weft_world *world, weft_entity entity, const weft_type **types,
                         size_t capacity) {
    if (enter_listing(world, __func__, (const void *)types, capacity) != WEFT_OK) return 0;
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return 0;
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    for (size_t i = 0; i < wf_min(archetype->column_count, capacity); i++)
        types[i] = &archetype->columns[i].type->own.type;
    return archetype->column_count;
}
