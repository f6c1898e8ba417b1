#include "scheduler/systems/brackets.h"

#include "core/call/reduction.h"
#include "core/events/delivery.h"

weft_status wf_brackets_attach(weft_world *world, const char *subject, const wf_compiled *own,
                               wf_system *system) {
    weft_status status =
        wf_reductions_create(world, subject, &own->tree, &system->actor.reductions);
    if (system->actor.reductions) system->prepares = system->closes = true;
    if (status == WEFT_OK)
        status = wf_ports_create(world, subject, wf_compiled_terms(own), &system->actor);
    if (system->actor.ports) system->prepares = true;
    if (wf_actor_reads_events(&system->actor)) system->opens = true;
    return status;
}

void wf_brackets_detach(weft_world *world, wf_system *system) {
    wf_reductions_destroy(world, system->actor.reductions);
    wf_ports_destroy(world, &system->actor);
}

bool wf_brackets_prepare(weft_world *world, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        if (!system->prepares || !system->info.enabled) continue;
        if (!wf_reductions_reserve(world, system->actor.reductions, system->chunk_count) ||
            !wf_delivery_prepare(world, &system->actor, system->chunk_count))
            return false;
    }
    return true;
}

static void blame(wf_seat *seat, const wf_system *system, size_t chunk) {
    seat->log.actor = &system->actor;
    seat->log.chunk = chunk;
}

void wf_brackets_open(wf_seat *seat, wf_system *system) {
    blame(seat, system, 0);
    wf_delivery_open(seat, &system->actor);
}

void wf_brackets_close(wf_seat *seat, wf_system *system) {
    blame(seat, system, system->chunk_count);
    wf_reductions_fold(seat->call.world, system->actor.reductions, system->chunk_count);
}

void wf_brackets_settle(weft_world *world) {
    wf_delivery_settle(world);
}
