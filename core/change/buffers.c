/* Standalone command buffers, and the calls that flush, clear or count any buffer. */
#include "core/change/entity.h"
#include "core/change/flush.h"
#include "core/commands/record.h"

typedef struct standalone {
    weft_commands commands;
    wf_command_writer writer;
    wf_module module;
    /* Identifies its commands during a flush. It has no name, so errors name no system. */
    wf_system_context system;
    uint64_t queued;
    uint64_t dropped;
} standalone;

static standalone *standalone_of(wf_module *module) {
    return (standalone *)(void *)((char *)module - offsetof(standalone, module));
}

static void destroy_values(wf_module *module) {
    wf_commands_clear(&standalone_of(module)->commands);
}

static void clear(wf_module *module, unsigned what) {
    if (what & WEFT_CLEAR_ENTITIES) destroy_values(module);
}

static void destroy(wf_module *module) {
    standalone *buffer = standalone_of(module);
    weft_world *world = buffer->commands.world;
    wf_commands_clear(&buffer->commands);
    weft_commands **link = &world->commands.next;
    while (*link != &buffer->commands)
        link = &(*link)->next;
    *link = buffer->commands.next;
    wf_module_detach(module);
    wf_free(&world->allocator, buffer, sizeof *buffer);
}

static const wf_module_type buffer_module = {
    .clear = clear, .destroy_values = destroy_values, .destroy = destroy};

bool wf_has_standalone_commands(const weft_world *world) {
    for (const weft_commands *buffer = world->commands.next; buffer; buffer = buffer->next)
        if (buffer->lane.chain.first && !((const standalone *)buffer)->module.pending_destroy)
            return true;
    return false;
}

weft_commands *weft_commands_create(weft_world *world) {
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK) return NULL;
    standalone *buffer = wf_alloc_zeroed(&world->allocator, sizeof *buffer);
    if (!buffer) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    buffer->commands = (weft_commands){.mode = WF_STANDALONE,
                                       .world = world,
                                       .writer = &buffer->writer,
                                       .system = &buffer->system,
                                       .id_stride = 1,
                                       .next = world->commands.next};
    world->commands.next = &buffer->commands;
    buffer->system = (wf_system_context){.queued = &buffer->queued, .dropped = &buffer->dropped};
    wf_module_attach(world, &buffer->module, &buffer_module);
    return &buffer->commands;
}

static bool is_worlds_own(const weft_commands *commands) {
    return commands == &commands->world->commands;
}

static weft_status refuse_kind(const weft_commands *commands, const char *function,
                               const char *fix) {
    return WF_FAIL(commands->world, WEFT_ERR_INVALID, "%s: the buffer is %s; %s", function,
                   is_worlds_own(commands) ? "the world's own" : "a system's", fix);
}

static weft_status enter_standalone(const weft_commands *commands, wf_phase last_allowed,
                                    const char *function, const char *fix) {
    if (!commands) return WF_FAIL_NULL(NULL, function, "command buffer");
    if (commands->mode != WF_STANDALONE) return refuse_kind(commands, function, fix);
    return wf_enter(commands->world, last_allowed, function);
}

static weft_status enter_own_or_standalone(const weft_commands *commands, wf_phase last_allowed,
                                           const char *function, const char *fix) {
    return commands && is_worlds_own(commands)
               ? wf_enter(commands->world, last_allowed, function)
               : enter_standalone(commands, last_allowed, function, fix);
}

void weft_commands_destroy(weft_commands *commands) {
    if (!commands) return;
    if (commands->mode == WF_STANDALONE &&
        wf_defer_destroy(commands->world, &((standalone *)commands)->module.pending_destroy))
        return;
    if (enter_standalone(commands, WF_ITERATING, __func__,
                         "destroy only those from weft_commands_create") == WEFT_OK)
        destroy(&((standalone *)commands)->module);
}

static void prepend(weft_commands *commands, wf_chain head) {
    wf_chain_append(&head, commands->lane.chain);
    commands->lane.chain = head;
}

/* A flush reads the world's own buffer, so the two swap their commands for it. */
static weft_status flush_standalone(weft_commands *commands) {
    weft_world *world = commands->world;
    weft_commands *own = &world->commands;
    const wf_error_scope scope = wf_error_scope_open(world);
    const wf_chain waiting = wf_commands_take(own);
    own->lane.chain = wf_commands_take(commands);
    const bool applied = wf_flush(world, NULL);
    if (own->lane.chain.first && own->lane.chain.first->system == commands->system)
        prepend(commands, wf_commands_take(own));
    prepend(own, waiting);
    const weft_status first = wf_error_scope_close(world, scope);
    return applied ? first : WEFT_ERR_NO_MEMORY;
}

weft_status weft_commands_flush(weft_commands *commands) {
    weft_status status =
        enter_own_or_standalone(commands, WF_IDLE, __func__, "leave it to the next sync point");
    if (status == WEFT_OK) status = wf_check_game_change(commands->world, __func__);
    if (status != WEFT_OK) return status;
    return is_worlds_own(commands) ? weft_flush(commands->world) : flush_standalone(commands);
}

weft_status weft_commands_clear(weft_commands *commands) {
    weft_status status =
        enter_own_or_standalone(commands, WF_ITERATING, __func__, "decide before you queue");
    if (status == WEFT_OK) status = wf_check_game_change(commands->world, __func__);
    if (status == WEFT_OK) wf_commands_clear(commands);
    return status;
}

static bool can_count(const weft_commands *commands, const char *function) {
    if (commands->mode == WF_STANDALONE || is_worlds_own(commands))
        return wf_enter(commands->world, WF_SEALED, function) == WEFT_OK;
    /* A system that does not defer has queued nothing, and its view may hold a stale lane. */
    return commands->mode != WF_FORBIDDEN && wf_check_buffer(commands, function, NULL) == WEFT_OK;
}

size_t weft_commands_count(const weft_commands *commands) {
    if (!commands) (void)WF_FAIL_NULL(NULL, __func__, "command buffer");
    if (!commands || !can_count(commands, __func__)) return 0;
    size_t count = 0;
    for (const wf_command_packet *packet = commands->lane.chain.first; packet;
         packet = packet->next)
        count += wf_packet_count(packet);
    return count;
}
