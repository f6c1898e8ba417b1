#include "core/state/module.h"

/* Out of line, or gcc takes the marker below for a pointer that dangles. */
__attribute__((noinline)) static void insert_at(wf_module **link, wf_module *module) {
    module->next = *link;
    module->link = link;
    if (module->next) module->next->link = &module->next;
    *link = module;
}

void wf_module_attach(weft_world *world, wf_module *module, const wf_module_type *type) {
    *module = (wf_module){.type = type, .world = world};
    insert_at(&world->modules, module);
}

void wf_module_detach(const wf_module *module) {
    WF_ASSERT(*module->link == module);
    *module->link = module->next;
    if (module->next) module->next->link = module->link;
}

void wf_module_subscribe(wf_module *module) {
    if (module->subscriber_link) return;
    weft_world *world = module->world;
    wf_module **link = world->subscribers ? world->subscribers_end : &world->subscribers;
    world->subscribers_end = &module->next_subscriber;
    module->next_subscriber = NULL;
    module->subscriber_link = link;
    *link = module;
    world->sync_subscribers += module->type->sync != NULL;
}

/* It keeps `next_subscriber`, so that a walk which is at this module can go on. */
void wf_module_unsubscribe(wf_module *module) {
    if (!module->subscriber_link) return;
    WF_ASSERT(*module->subscriber_link == module);
    *module->subscriber_link = module->next_subscriber;
    if (module->next_subscriber)
        module->next_subscriber->subscriber_link = module->subscriber_link;
    else
        module->world->subscribers_end = module->subscriber_link;
    module->subscriber_link = NULL;
    module->world->sync_subscribers -= module->type->sync != NULL;
}

void wf_visit_modules(weft_world *world, void (*visit)(wf_module *module, unsigned what),
                      unsigned what) {
    /* The walk keeps its position with a marker in the list, which no callback can detach. */
    static const wf_module_type no_callbacks;
    wf_module marker;
    wf_module_attach(world, &marker, &no_callbacks);
    while (marker.next) {
        wf_module *next = marker.next;
        wf_module_detach(&marker);
        insert_at(&next->next, &marker);
        visit(next, what);
    }
    wf_module_detach(&marker);
}

static void destroy_if_due(wf_module *module, unsigned what) {
    (void)what;
    if (wf_destroy_is_due(module->world, module->pending_destroy))
        module->type->destroy(module);
    else if (module->type->sweep)
        module->type->sweep(module);
}

void wf_sweep_pending_destroys(weft_world *world) {
    /* An exclusive system, an `init` or a `dispose` is running, and its schedule may be marked. */
    if (world->errors.scopes) return;
    world->has_pending_destroys = false;
    world->sweep_count++;
    wf_visit_modules(world, destroy_if_due, 0);
}

void wf_inspect_modules(const weft_world *world, wf_inspect_fn *visit, void *context) {
    WF_EACH_MODULE(module, world, inspect) {
        module->type->inspect(module, visit, context);
    }
}
