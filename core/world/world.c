/* A world's lifetime: creating, trimming, clearing and destroying it. */
#include "core/change/entity.h"
#include "core/change/flush.h"
#include "core/change/reclaim.h"
#include "core/commands/commands.h"
#include "core/exec/invoke.h"
#include "core/exec/loops.h"
#include "core/exec/resources.h"
#include "core/features/events/events.h"
#include "core/features/groups/group.h"
#include "core/snapshot/transfer.h"
#include "core/storage/entities.h"

#include <weft/base.h>

extern const wf_module_type wf_snapshots_module, wf_resources_module, wf_hierarchy_module;

/* The modules that every world has. Each walk of the list takes them in this order, which is
 * therefore that of a diff, and of the halves of a capture or a restore. */
static const wf_module_type *const built_ins[] = {
    &wf_snapshots_module, &wf_groups_module,    &wf_queries_module, &wf_resources_module,
    &wf_events_module,    &wf_hierarchy_module, &wf_flush_module,   &wf_bulk_module,
    &wf_batches_module,   &wf_transfer_module};

enum { BUILT_IN_COUNT = sizeof built_ins / sizeof built_ins[0] };

static size_t module_size(const wf_module_type *type) {
    return wf_round_up(wf_max(type->size, sizeof(wf_module)), _Alignof(max_align_t));
}

/* The built-in modules follow the world in its allocation. */
static size_t world_size(void) {
    size_t size = wf_round_up(sizeof(weft_world), _Alignof(max_align_t));
    for (size_t i = 0; i < BUILT_IN_COUNT; i++)
        size += module_size(built_ins[i]);
    return size;
}

static void attach_built_ins(weft_world *world) {
    char *end = (char *)world + world_size();
    for (size_t i = BUILT_IN_COUNT; i-- > 0;) {
        end -= module_size(built_ins[i]);
        wf_module *module = (wf_module *)(void *)end;
        wf_module_attach(world, module, built_ins[i]);
        if (module->type->init) module->type->init(module);
    }
    world->built_ins = world->modules;
}

static void destroy_modules(weft_world *world) {
    while (world->modules != world->built_ins)
        world->modules->type->destroy(world->modules);
    WF_EACH_MODULE(module, world, destroy) {
        module->type->destroy(module);
    }
}

static void dispose(wf_module *module, unsigned what) {
    (void)what;
    if (module->type->dispose) module->type->dispose(module);
}

/* Frees what is kept only so that a steady frame need not allocate. */
/* Destroys the values in builders and in queued commands. A `destroy` callback may leave new ones
 * in either, so this repeats, up to the limit on a flush's rounds. */
static void destroy_unspawned_values(weft_world *world) {
    for (unsigned round = 0; round < WEFT_MAX_ROUNDS; round++) {
        const bool emptied = wf_builders_clear(world);
        if (!emptied && !wf_has_commands(world)) return;
        wf_commands_clear(&world->commands);
    }
    wf_chain_recycle(&world->pages, wf_commands_take(&world->commands));
}

/* The values' callbacks may read the resources, and destroy any object that the world has made. */
static void destroy_all_values(weft_world *world) {
    WF_EACH_MODULE(module, world, destroy_values) {
        module->type->destroy_values(module);
    }
    destroy_unspawned_values(world);
    wf_resources_release(world);
    destroy_unspawned_values(world);
}

static void release(weft_world *world) {
    destroy_all_values(world);
    destroy_modules(world);
    wf_catalog_release(world);
    wf_builders_release(world);

    const weft_allocator allocator = world->allocator;
    wf_release_buffers(world);
    wf_checks_destroy(world->checks, &allocator);
    wf_threads_destroy(world);
    wf_entities_release(&world->entities, &allocator);
    wf_types_release(&world->types, &allocator);
    wf_free(&allocator, world, world_size());
}

static bool init_world(weft_world *world, const weft_world_desc *desc) {
    attach_built_ins(world);
    world->errors.on_error = desc->on_error;
    world->errors.context = desc->error_context;
    wf_builders_init(&world->builders);
    world->provider = desc->id_provider;
    world->catalog.stamps = WF_INITIAL_STAMPS;
    world->catalog.period.budget = WF_MIN_PERIOD_BUDGET;
    world->catalog.kept_entities = desc->capacity;
    atomic_flag_clear(&world->errors.writing);
    world->commands = (weft_commands){
        .mode = WF_OWN_BUFFER, .world = world, .writer = &world->writer, .id_stride = 1};
    if (desc->checked) {
        world->checks = wf_checks_create(&world->allocator);
        if (!world->checks) return false;
        world->interceptor = (wf_interceptor){wf_checked_invoke, world->checks};
    }
    return wf_directory_reserve(&world->catalog.directory, &world->allocator, 0) &&
           wf_entities_init(&world->entities, &world->allocator) &&
           wf_entities_reserve(&world->entities, &world->allocator, desc->capacity) &&
           wf_threads_reserve(world, 1);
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
    weft_world *world = wf_alloc_zeroed(&allocator, world_size());
    if (world) {
        world->allocator = allocator;
        if (init_world(world, desc)) return world;
        release(world);
    }
    return refuse_creation(desc, WEFT_ERR_NO_MEMORY,
                           "weft_world_create: out of memory; free some and try again");
}

weft_status weft_world_trim(weft_world *world) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    WF_EACH_MODULE(module, world, trim) {
        module->type->trim(module);
    }
    wf_release_buffers(world);
    wf_arenas_trim(world);
    for (size_t i = 0; i < world->catalog.all.count; i++)
        world->catalog.all.items[i]->expired = !world->catalog.all.items[i]->count;
    wf_unmatch_expired(world);
    wf_catalog_remove_expired(world);
    /* Shrinking takes a smaller allocation first, so each part is tried whatever the others did. */
    const bool archetypes_shrunk = wf_catalog_trim(world);
    const bool table_shrunk = wf_entities_trim(&world->entities, &world->allocator);
    return archetypes_shrunk && table_shrunk ? WEFT_OK : WF_FAIL_MEMORY(world, __func__);
}

/* Clearing needs no memory. */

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
                       "%s: the flags are 0 or unknown; combine some of the WEFT_CLEAR_ flags",
                       __func__);
    if ((what & WEFT_CLEAR_NUMBERING) && !(what & WEFT_CLEAR_ENTITIES))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the numbering cannot restart while entities remain; add "
                       "WEFT_CLEAR_ENTITIES",
                       __func__);
    const wf_error_scope scope = wf_error_scope_open(world);
    clear_parts(world, what);
    world->clear_count++;
    wf_error_scope_close(world, scope);
    return WEFT_OK;
}

uint64_t weft_world_clear_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->clear_count : 0;
}

/* Runs the last callbacks that see the world intact: `dispose`, and the hooks of its entities. */
static void dispose_and_despawn(weft_world *world) {
    const wf_error_scope scope = wf_error_scope_open(world);
    wf_visit_modules(world, dispose, 0);
    wf_despawn_all(world);
    wf_error_scope_close(world, scope);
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
    WF_EACH_MODULE(module, world, in_use) {
        const char *reason = module->type->in_use(module);
        if (!reason) continue;
        wf_report(world, WEFT_ERR_BUSY, "%s: %s; let it end first", __func__, reason);
        return;
    }
    world->destroying = true;
    dispose_and_despawn(world);
    release(world);
}

_Static_assert(WEFT_VERSION_MINOR < 100 && WEFT_VERSION_PATCH < 100, "each has two digits");

unsigned weft_version(void) {
    return WEFT_VERSION;
}
