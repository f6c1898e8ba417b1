#include "core/change/hooks.h"

#include "core/exec/loops.h"
#include "core/query/effects.h"

#include <weft/hook.h>

struct weft_hook {
    wf_module module;
    weft_hook *next; /* In the order of creation. */
    weft_query *query;
    const wf_match *last_match; /* Changes come in runs. */
    weft_view_fn *callbacks[2]; /* By wf_hook_kind. */
    void *context;
    bool on_restore;
    bool presents; /* A presentation made it. */
    char name[WEFT_MAX_NAME + 1];
};

static bool is_replaced(const weft_query *query, const wf_column_set *replaced) {
    for (const wf_term *term = query->terms; term < query->terms + query->binding_count; term++)
        if (term->filter == WF_REQUIRED && wf_column_set_has(replaced, term->key)) return true;
    return false;
}

static bool is_told(const weft_hook *hook) {
    return !hook->module.pending_destroy &&
           (hook->on_restore || hook->query->world->cause != WEFT_CAUSE_RESTORE);
}

bool wf_has_active_hooks(const weft_world *world) {
    for (const weft_hook *hook = world->hooks; hook; hook = hook->next)
        if (is_told(hook)) return true;
    return false;
}

static bool observes(const weft_hook *hook, wf_hook_kind moment, const wf_archetype *here,
                     const wf_archetype *there, const wf_column_set *replaced) {
    return hook->callbacks[moment] && is_told(hook) && wf_query_fits(hook->query, here) &&
           (!there || !wf_query_fits(hook->query, there) || is_replaced(hook->query, replaced));
}

bool wf_any_hook_applies(const weft_world *world, wf_hook_kind moment, const wf_archetype *here,
                         const wf_archetype *there, const wf_column_set *replaced) {
    for (const weft_hook *hook = world->hooks; hook; hook = hook->next)
        if (observes(hook, moment, here, there, replaced)) return true;
    return false;
}

static const wf_match *match_of(weft_hook *hook, const wf_archetype *archetype) {
    if (hook->last_match && hook->last_match->archetype == archetype) return hook->last_match;
    return hook->last_match = wf_match_of(hook->query, archetype);
}

static void call_hook(weft_world *world, weft_hook *hook, wf_hook_kind moment,
                      const wf_archetype *archetype, uint32_t row) {
    const wf_system_context system = wf_loop_context(hook->query);
    wf_call call = wf_call_direct(world, &system, hook->context);
    const wf_match *match = match_of(hook, archetype);
    char *columns[WEFT_MAX_TERMS];
    wf_call_set_rows(&call, &(wf_rows){.query = hook->query,
                                       .match = match,
                                       .ids = wf_match_locate(match, row, columns),
                                       .columns = columns,
                                       .first = row,
                                       .count = 1});
    const wf_hook_scope reaction = wf_hook_scope_begin(world, hook->name, hook->presents);
    const wf_loop loop = wf_loop_open(&call, hook->query);
    /* A presentation that replaces a transient value must not write the game through a hook. */
    if (wf_check_game_writes(world, "its terms", system.terms) == WEFT_OK)
        wf_invoke(&call, hook->callbacks[moment]);
    wf_loop_close(&call, hook->query, loop);
    wf_hook_scope_end(world, reaction);
}

void wf_call_hooks_slow(weft_world *world, wf_hook_kind moment, const wf_archetype *here,
                        uint32_t row, const wf_archetype *there, const wf_column_set *replaced) {
    for (weft_hook *hook = world->hooks; hook; hook = hook->next)
        if (observes(hook, moment, here, there, replaced))
            call_hook(world, hook, moment, here, row);
}

/* The link to `hook`, or for NULL the one at the end. */
static weft_hook **link_to(weft_world *world, const weft_hook *hook) {
    weft_hook **link = &world->hooks;
    while (*link != hook)
        link = &(*link)->next;
    return link;
}

static void forget_match(wf_module *module) {
    ((weft_hook *)module)->last_match = NULL;
}

static void destroy(wf_module *module) {
    weft_hook *hook = (weft_hook *)module;
    weft_world *world = hook->query->world;
    *link_to(world, hook) = hook->next;
    wf_module_detach(module);
    wf_query_release(hook->query);
    wf_free(&world->allocator, hook, sizeof *hook);
}

static const wf_module_type hook_module = {.trim = forget_match, .destroy = destroy};

static weft_status check_desc(const weft_world *world, const char *function,
                              const weft_hook_desc *desc) {
    const weft_status status = wf_check_name(world, function, "hook", desc ? desc->name : NULL);
    if (status != WEFT_OK || !desc || desc->on_add || desc->on_remove) return status;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the hook \"%s\" has no callback; set .on_add or .on_remove", function,
                   desc->name);
}

static weft_status make_query(weft_world *world, const char *function, const weft_hook_desc *desc,
                              weft_query **query) {
    const weft_status status = wf_query_from_terms(world, function, desc->terms, query);
    if (status != WEFT_OK) return status;
    if (world->role == WF_PRESENTING &&
        wf_check_game_writes(world, function, wf_query_terms(*query)) != WEFT_OK) {
        wf_query_release(*query);
        return WEFT_ERR_ACCESS;
    }
    if (!(*query)->filters) return WEFT_OK;
    wf_query_release(*query);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the hook \"%s\" has a WEFT_CHANGED term; use WEFT_READ, or a watcher",
                   function, desc->name);
}

/* On failure the hook is as it was. Its former query is the caller's to let go. */
static weft_status describe(weft_world *world, const char *function, weft_hook *hook,
                            const weft_hook_desc *desc) {
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_query *query;
    const weft_status status = make_query(world, function, desc, &query);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    hook->query = query;
    hook->last_match = NULL;
    hook->callbacks[WF_ON_REMOVE] = desc->on_remove;
    hook->callbacks[WF_ON_ADD] = desc->on_add;
    hook->context = desc->context;
    hook->on_restore = desc->on_restore;
    memcpy(hook->name, desc->name, strlen(desc->name) + 1);
    return WEFT_OK;
}

weft_hook *weft_hook_create(weft_world *world, const weft_hook_desc *desc) {
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK ||
        check_desc(world, __func__, desc) != WEFT_OK || !desc)
        return NULL;
    weft_hook *hook = wf_alloc_zeroed(&world->allocator, sizeof *hook);
    if (!hook) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    if (describe(world, __func__, hook, desc) != WEFT_OK) {
        wf_free(&world->allocator, hook, sizeof *hook);
        return NULL;
    }
    hook->presents = world->role == WF_PRESENTING;

    *link_to(world, NULL) = hook;
    wf_module_attach(world, &hook->module, &hook_module);
    return hook;
}

weft_status weft_hook_replace(weft_hook *hook, const weft_hook_desc *desc) {
    if (!hook) return WF_FAIL_NULL(NULL, __func__, "hook");
    weft_query *former = hook->query;
    weft_status status = wf_enter(former->world, WF_ITERATING, __func__);
    if (status == WEFT_OK) status = check_desc(former->world, __func__, desc);
    if (status == WEFT_OK && desc) status = describe(former->world, __func__, hook, desc);
    if (status == WEFT_OK) wf_query_release(former);
    return status;
}

weft_cause weft_hook_cause(const weft_world *world) {
    const bool reacting = wf_enter(world, WF_REPORTING, __func__) == WEFT_OK && world->running_hook;
    return reacting ? world->cause : WEFT_CAUSE_CHANGE;
}

void weft_hook_destroy(weft_hook *hook) {
    if (!hook || wf_defer_destroy(hook->query->world, &hook->module.pending_destroy)) return;
    if (wf_enter(hook->query->world, WF_ITERATING, __func__) == WEFT_OK) destroy(&hook->module);
}
