#include "core/world.h"
#include "core/attachment.h"
#include "core/call/checks.h"
#include "core/clear.h"
#include "core/entity/spawn.h"
#include "core/group/group.h"
#include "core/loops/batches.h"
#include "core/resources/resources.h"

void wf_report_refusal(const weft_world *world, const char *call) {
    if (!world) {
        wf_report(NULL, WEFT_ERR_INVALID,
                  "%s: the world is NULL; pass a valid one. A system has view->world only if it is "
                  ".exclusive; any other goes through its view, and defers changes",
                  call);
        return;
    }
    const char *reason = "a structural change is not allowed during iteration; defer it through "
                         "view->commands";
    if (wf_phase_of(world) == WF_HOOKED)
        reason = "a hook or watcher may only read the world and queue commands; defer the change";
    if (wf_phase_of(world) == WF_REPORTING) reason = "this callback may only read the world";
    if (wf_phase_of(world) == WF_SEALED)
        reason = "a type's callback may only read resources, queue commands and destroy what its "
                 "value owns; defer the change through weft_world_commands";
    if (wf_phase_of(world) == WF_SHARED)
        reason = "direct access to the world is not allowed while systems run; go through the "
                 "view and defer changes, or make the system .exclusive";
    wf_report(world, WEFT_ERR_BUSY, "%s: %s", call, reason);
}

static void destroy_if_expired(wf_attachment *attachment, unsigned what) {
    (void)what;
    if (attachment->expired)
        attachment->destroy(attachment);
    else if (attachment->free_ended)
        attachment->free_ended(attachment);
}

/* The values that these objects hold may end further ones, which wait for the next call: one of
 * them may be an argument of this call. */
void wf_free_ended_objects(weft_world *world) {
    /* An exclusive system, an `init` or a `dispose` is running, perhaps of an ended schedule. */
    if (world->errors.scopes) return;
    world->has_ended_objects = false;
    wf_queries_free_ended(world);
    for (wf_attachment *attachment = world->attachments; attachment; attachment = attachment->next)
        attachment->expired = attachment->ended;
    wf_visit_attachments(world, destroy_if_expired, 0);
}

static void dispose(wf_attachment *attachment, unsigned what) {
    (void)what;
    if (attachment->dispose) attachment->dispose(attachment);
}

/* What is kept only so that a steady frame need not allocate. */
static void release_buffers(weft_world *world) {
    wf_pages_release(&world->pages, &world->allocator);
    wf_round_release(&world->round, &world->allocator);
    WF_RELEASE(&world->allocator, &world->run.lanes);
    WF_RELEASE(&world->allocator, &world->portions);
    WF_RELEASE(&world->allocator, &world->sites);
    WF_RELEASE(&world->allocator, &world->doomed);
    wf_checks_trim(world->checks, &world->allocator);
    wf_arenas_trim(world);
}

/* A destroy callback may leave new values in either place. The limit is as for commands. */
static void end_loose_values(weft_world *world) {
    for (unsigned round = 0; round < WEFT_MAX_ROUNDS; round++) {
        const bool emptied = wf_builders_empty(world);
        if (!emptied && !wf_has_commands(world)) return;
        wf_commands_clear(&world->commands);
    }
    wf_chain_recycle(&world->pages, wf_commands_take(&world->commands));
}

/* Their callbacks may read the resources, and destroy any object that the world has made. */
static void end_values(weft_world *world) {
    for (wf_attachment *attachment = world->attachments; attachment; attachment = attachment->next)
        if (attachment->empty) attachment->empty(attachment);
    end_loose_values(world);
    wf_resources_release(world);
    end_loose_values(world);
}

static void release(weft_world *world) {
    end_values(world);
    while (world->attachments)
        world->attachments->destroy(world->attachments);
    wf_queries_release(world);
    wf_catalog_release(world);
    wf_builders_release(world);

    const weft_allocator allocator = world->allocator;
    release_buffers(world);
    wf_checks_destroy(world->checks, &allocator);
    wf_seats_release(world);
    wf_entities_release(&world->entities, &allocator);
    wf_types_release(&world->types, &allocator);
    wf_free(&allocator, world, sizeof *world);
}

static bool make_parts(weft_world *world, const weft_world_desc *desc) {
    world->errors.on_error = desc->on_error;
    world->errors.context = desc->error_context;
    wf_builders_init(&world->builders);
    world->provider = desc->id_provider;
    world->catalog.stamps = WF_STAMPS_AT_FIRST;
    atomic_flag_clear(&world->errors.writing);
    world->commands = (weft_commands){
        .permit = WF_OWN_BUFFER, .world = world, .pen = &world->pen, .id_stride = 1};
    if (desc->checked) {
        world->checks = wf_checks_create(&world->allocator);
        if (!world->checks) return false;
        world->interceptor = (wf_interceptor){wf_checked_invoke, world->checks};
    }
    return wf_directory_reserve(&world->catalog.directory, &world->allocator, 0) &&
           wf_entities_init(&world->entities, &world->allocator) &&
           wf_entities_reserve(&world->entities, &world->allocator, desc->capacity) &&
           wf_seats_reserve(world, 1) && wf_groups_create(world);
}

static weft_world *refuse_creation(const weft_world_desc *desc, weft_status status,
                                   const char *message) {
    if (desc->on_error)
        desc->on_error(status, message, desc->error_context);
    else
        wf_report(NULL, status, "%s", message);
    return NULL;
}

weft_world *weft_world_create(const weft_world_desc *desc) {
    static const weft_world_desc defaults;
    if (!desc) desc = &defaults;
    if (!desc->allocator.alloc != !desc->allocator.free)
        return refuse_creation(desc, WEFT_ERR_INVALID,
                               "weft_world_create: the allocator has only one of .alloc and .free; "
                               "set both or neither");
    const weft_id_provider *provider = &desc->id_provider;
    if (!provider->create && (provider->remove || provider->reset || provider->concurrent))
        return refuse_creation(desc, WEFT_ERR_INVALID,
                               "weft_world_create: the id provider has no .create; give it one");
    if (desc->capacity > WEFT_MAX_ENTITIES)
        return refuse_creation(desc, WEFT_ERR_LIMIT,
                               "weft_world_create: the .capacity passes the limit "
                               "WEFT_MAX_ENTITIES; lower it");
    const weft_allocator allocator =
        desc->allocator.alloc ? desc->allocator : wf_default_allocator();
    weft_world *world = wf_alloc_zeroed(&allocator, sizeof *world);
    if (world) {
        world->allocator = allocator;
        if (make_parts(world, desc)) return world;
        release(world);
    }
    return refuse_creation(desc, WEFT_ERR_NO_MEMORY,
                           "weft_world_create: out of memory; free some and try again");
}

/* The callbacks that see the world whole for the last time. */
static void take_leave(weft_world *world) {
    const wf_scope scope = wf_scope_open(world);
    wf_visit_attachments(world, dispose, 0);
    wf_end_entities(world);
    wf_scope_close(world, scope);
}

void weft_world_destroy(weft_world *world) {
    if (!world) return;
    if (atomic_load_explicit(&world->run.active, memory_order_acquire)) {
        wf_report(world, WEFT_ERR_BUSY, "%s: a schedule is running on the world; let it end first",
                  __func__);
        return;
    }
    if (wf_enter(world, WF_IDLE, __func__) != WEFT_OK) return;
    if (world->errors.scopes) {
        wf_report(world, WEFT_ERR_BUSY, "%s: a callback of the world is running; let it end first",
                  __func__);
        return;
    }
    if (wf_groups_have_loop(world->groups)) {
        wf_report(world, WEFT_ERR_BUSY, "%s: a loop over a group is open; let it end first",
                  __func__);
        return;
    }
    world->ending = true;
    take_leave(world);
    release(world);
}

weft_status weft_world_trim(weft_world *world) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    for (wf_attachment *attachment = world->attachments; attachment; attachment = attachment->next)
        if (attachment->trim) attachment->trim(attachment);
    release_buffers(world);
    /* Shrinking takes a smaller allocation first, so each part is tried whatever the others did. */
    const bool archetypes_shrunk = wf_catalog_trim(world);
    const bool table_shrunk = wf_entities_trim(&world->entities, &world->allocator);
    return archetypes_shrunk && table_shrunk ? WEFT_OK : WF_FAIL_MEMORY(world, __func__);
}
