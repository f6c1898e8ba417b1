/* Emptying a world, or some parts of it. Nothing here needs memory. */
#include "core/change/entity.h"
#include "core/commands/commands.h"
#include "core/exec/resources.h"
#include "core/storage/ids.h"

static void clear_module(wf_module *module, unsigned what) {
    if (module->type->clear) module->type->clear(module, what);
}

static void clear_parts(weft_world *world, unsigned what) {
    const unsigned entities = what & (WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING);
    if (what & WEFT_CLEAR_SYSTEMS) wf_visit_modules(world, clear_module, WEFT_CLEAR_SYSTEMS);
    if (entities) {
        wf_despawn_all(world);
        wf_visit_modules(world, clear_module, entities);
        wf_discard_commands(world);
    }
    if (what & WEFT_CLEAR_RESOURCES) {
        wf_resources_release(world);
        wf_visit_modules(world, clear_module, WEFT_CLEAR_RESOURCES);
        if (entities) wf_discard_commands(world);
    }
    if (what & WEFT_CLEAR_NUMBERING) {
        world->entities.next_id = WF_FIRST_ID;
        wf_provider_reset(world);
    }
}

weft_status weft_world_clear(weft_world *world, unsigned what) {
    const weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    if (!what || (what & ~(unsigned)(WEFT_CLEAR_ALL | WEFT_CLEAR_NUMBERING)))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: it is not told what to clear; combine some of the WEFT_CLEAR_ flags",
                       __func__);
    if ((what & WEFT_CLEAR_NUMBERING) && !(what & WEFT_CLEAR_ENTITIES))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the numbering cannot restart while entities remain; add "
                       "WEFT_CLEAR_ENTITIES",
                       __func__);
    const wf_error_scope scope = wf_error_scope_open(world);
    clear_parts(world, what);
    world->version++;
    wf_error_scope_close(world, scope);
    return WEFT_OK;
}

uint64_t weft_world_clear_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->version : 0;
}
