/* Hooks: which ones a change calls, how a hook or a watcher is called, and a hook's lifetime. */
#include "core/change/hooks.h"

#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/loops.h"
#include "core/exec/resources.h"
#include "core/query/effects.h"

#include <weft/hook.h>

#include <string.h>

struct weft_hook {
    wf_module module;
    weft_hook *next;
    weft_hook **link; /* The pointer that points to it. */
    uint64_t number;  /* In the order of creation. */
    weft_query *query;
    weft_view_fn *callbacks[2]; /* By wf_hook_kind. */
    void *context;
    bool on_restore;
    bool presents; /* A presentation made it. */
    char name[WEFT_MAX_NAME + 1];
};

bool wf_sync_modules(weft_world *world) {
    const wf_phase phase = wf_seal(world);
    bool polled = true;
    WF_EACH_SUBSCRIBER(module, world, sync) {
        if (polled) polled = module->type->sync(module);
    }
    wf_unseal(world, phase);
    return polled;
}

/* The cell that a command's value would overwrite, if that is transient. */
static wf_cell transient_cell(const weft_world *world, const wf_command *command, size_t index) {
    if (wf_opcode_of(command) != WF_SET) return (wf_cell){0};
    const wf_cell cell =
        wf_cell_of(world, command->entity, wf_layout_of(command)->entries[index].key);
    return cell.column && cell.column->type->descriptor.type.transient ? cell : (wf_cell){0};
}

static void store_if_transient(weft_world *world, const wf_command *command, size_t index) {
    const wf_cell cell = transient_cell(world, command, index);
    if (!cell.column) {
        wf_command_discard(world, command, index, 1);
        return;
    }
    wf_cell_replace(world, wf_place_of(cell.archetype, cell.row), cell.column,
                    wf_value_of(command, index).data);
    wf_note_write(world, cell, world->catalog.stamps.now);
}

/* Suppose a hook attaches a transient handle by a command. After a load the component is already
 * there, but has lost its value. So such a command is applied as a write, and only the others are
 * discarded. */
static void keep_transient_sets(weft_world *world) {
    const wf_chain chain = wf_commands_take(&world->commands);
    for (wf_command_packet *packet = chain.first; packet; packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
            for (size_t i = 0; i < wf_value_count(command); i++)
                store_if_transient(world, command, i);
        }
    }
    wf_chain_recycle(&world->pages, chain);
}

wf_hook_scope wf_hook_scope_begin(weft_world *world, const char *name, bool presents) {
    WF_ASSERT(wf_phase_of(world) != WF_SHARED);
    /* These were not queued by this callback, so keep_transient_sets must not see them. */
    if (world->role == WF_DISCARDING && wf_has_commands(world)) wf_discard_commands(world);
    const wf_hook_scope scope = {name, wf_phase_of(world), world->commands.recorded};
    wf_restore_phase(world, WF_HOOKED);
    if (presents && world->role == WF_PLAYING) {
        wf_role_begin(world, WF_PRESENTING);
        world->presents_in_game = true;
    }
    world->running_hook = name;
    if (world->observer.begin) world->observer.begin(world->observer.context, name);
    return scope;
}

void wf_hook_scope_end(weft_world *world, wf_hook_scope scope) {
    if (world->observer.end) world->observer.end(world->observer.context, scope.name);
    if (world->presents_in_game) wf_role_end(world, WF_PLAYING);
    world->presents_in_game = false;
    world->running_hook = NULL;
    if (world->role == WF_DISCARDING)
        keep_transient_sets(world);
    else if (world->commands.recorded != scope.recorded)
        wf_note_command_source(&world->command_sources, scope.name);
    wf_restore_phase(world, scope.phase);
}

static bool is_replaced(const weft_query *query, const wf_column_set *replaced) {
    for (const wf_term *term = query->terms; term < query->terms + query->binding_count; term++)
        if (term->filter == WF_REQUIRED && wf_column_set_has(replaced, term->key)) return true;
    return false;
}

static bool is_active(const weft_hook *hook) {
    return !hook->module.pending_destroy &&
           (hook->on_restore || hook->query->world->cause != WEFT_CAUSE_RESTORE);
}

bool wf_has_active_hooks(const weft_world *world) {
    for (const weft_hook *hook = world->hooks; hook; hook = hook->next)
        if (is_active(hook)) return true;
    return false;
}

static bool applies(const weft_hook *hook, wf_hook_kind kind, const wf_archetype *other,
                    const wf_column_set *replaced) {
    return hook->callbacks[kind] && is_active(hook) &&
           (!other || !wf_query_fits(hook->query, other) || is_replaced(hook->query, replaced));
}

bool wf_any_hook_applies(wf_hook_kind kind, const wf_archetype *archetype,
                         const wf_archetype *other, const wf_column_set *replaced) {
    for (const wf_match *match = archetype->hook_matches; match; match = match->next_of_hooks)
        if (applies(match->query->hook, kind, other, replaced)) return true;
    return false;
}

static void call_hook(weft_world *world, const wf_match *match, wf_hook_kind kind, uint32_t row) {
    const weft_hook *hook = match->query->hook;
    const wf_system_context system = wf_loop_context(hook->query);
    wf_call call = wf_call_direct(world, &system, hook->context);
    char *columns[WEFT_MAX_TERMS];
    wf_call_set_rows(&call, &(wf_rows){.query = hook->query,
                                       .match = match,
                                       .ids = wf_match_locate(match, row, columns),
                                       .columns = columns,
                                       .first = row,
                                       .count = 1});
    const wf_hook_scope scope = wf_hook_scope_begin(world, hook->name, hook->presents);
    const wf_loop loop = wf_loop_open(&call, hook->query);
    /* A presentation that replaces a transient value must not write the game through a hook. */
    if (wf_check_game_writes(world, "its terms", system.terms) == WEFT_OK)
        wf_invoke(&call, hook->callbacks[kind]);
    wf_loop_close(&call, hook->query, loop);
    wf_hook_scope_end(world, scope);
}

void wf_call_hooks_slow(weft_world *world, wf_hook_kind kind, const wf_archetype *archetype,
                        uint32_t row, const wf_archetype *other, const wf_column_set *replaced) {
    for (const wf_match *match = archetype->hook_matches; match; match = match->next_of_hooks)
        if (applies(match->query->hook, kind, other, replaced)) call_hook(world, match, kind, row);
}

static void destroy(wf_module *module) {
    weft_hook *hook = (weft_hook *)module;
    weft_world *world = hook->query->world;
    *hook->link = hook->next;
    if (hook->next) hook->next->link = hook->link;
    wf_module_detach(module);
    wf_query_release(hook->query);
    wf_free(&world->allocator, hook, sizeof *hook);
}

static const wf_module_type hook_module = {.destroy = destroy};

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

/* On failure the hook is unchanged. On success the caller must release its former query. */
static weft_status configure(weft_world *world, const char *function, weft_hook *hook,
                             const weft_hook_desc *desc) {
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_query *query;
    const weft_status status = make_query(world, function, desc, &query);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    hook->query = query;
    wf_query_set_hook(query, hook, hook->number);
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
    hook->number = world->hooks_created++;
    if (configure(world, __func__, hook, desc) != WEFT_OK) {
        wf_free(&world->allocator, hook, sizeof *hook);
        return NULL;
    }
    hook->presents = world->role == WF_PRESENTING;

    hook->next = world->hooks;
    hook->link = &world->hooks;
    if (hook->next) hook->next->link = &hook->next;
    world->hooks = hook;
    wf_module_attach(world, &hook->module, &hook_module);
    return hook;
}

weft_status weft_hook_replace(weft_hook *hook, const weft_hook_desc *desc) {
    if (!hook) return WF_FAIL_NULL(NULL, __func__, "hook");
    weft_query *former = hook->query;
    weft_status status = wf_enter(former->world, WF_ITERATING, __func__);
    if (status == WEFT_OK) status = check_desc(former->world, __func__, desc);
    if (status == WEFT_OK && desc) status = configure(former->world, __func__, hook, desc);
    if (status == WEFT_OK) wf_query_release(former);
    return status;
}

weft_cause weft_hook_cause(const weft_world *world) {
    const bool in_hook = wf_enter(world, WF_REPORTING, __func__) == WEFT_OK && world->running_hook;
    return in_hook ? world->cause : WEFT_CAUSE_CHANGE;
}

void weft_hook_destroy(weft_hook *hook) {
    if (!hook || wf_defer_destroy(hook->query->world, &hook->module.pending_destroy)) return;
    if (wf_enter(hook->query->world, WF_ITERATING, __func__) == WEFT_OK) destroy(&hook->module);
}
