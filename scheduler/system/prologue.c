#include "scheduler/system/system.h"

#include "core/exec/reduction.h"
#include "core/features/events/events.h"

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
