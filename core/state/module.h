/*
 * The module interface: how a world looks after state that lives beside its rows.
 *
 * A kind of state has one static wf_module_type, and each instance embeds a wf_module.
 * All instances are on one list, newest first. The built-in ones, which every world has
 * once, are at its end (world/world.c). Hooks, trackers, command buffers and schedules
 * join it when the user creates them. Whatever concerns all of a world's state walks that list.
 */
#ifndef WF_STATE_MODULE_H
#define WF_STATE_MODULE_H

#include "core/state/world.h"

#include <weft/snapshot.h>

typedef struct wf_module wf_module;
typedef struct wf_save_context wf_save_context;
typedef struct wf_load_context wf_load_context;
typedef struct wf_hasher wf_hasher;
typedef struct wf_executor wf_executor;
typedef struct wf_image wf_image;
typedef struct wf_transfer wf_transfer;
typedef struct wf_diff wf_diff;
typedef struct wf_file_writer wf_file_writer;
typedef struct wf_file_reader wf_file_reader;
typedef struct wf_input wf_input;

/* Values of one type that a module holds, as the divergence finder sees them. */
typedef struct wf_module_values {
    weft_difference_kind kind;
    const weft_type *type;       /* NULL for state that has none. */
    const weft_entity *entities; /* One for each value, or NULL. */
    const char *values;
    size_t count;
    uint64_t hash; /* Of state that the values do not show, or that the world's hash leaves out. */
} wf_module_values;

typedef void wf_inspect_fn(void *context, const wf_module_values *values);

typedef struct wf_period_end {
    /* Modules must forget the `expired` archetypes, and the ids of all others. */
    bool expiring;
    /* The world is far smaller than it once was, so buffers that follow its size should go. */
    bool shrunk;
} wf_period_end;

/* Any callback may be NULL. One that returns an error has reported it. */
typedef struct wf_module_type {
    /* Lifetime. */

    /* These two are for a built-in module, whose struct begins with its wf_module and is otherwise
     * zeroed. A size of 0 is that of a bare wf_module. */
    size_t size;
    void (*init)(wf_module *module);
    void (*trim)(wf_module *module);
    /* A period ends (change/reclaim.h), and the module may free what it has long not needed. */
    void (*reclaim)(wf_module *module, wf_period_end end);
    /* Called for the flags of a clear in turn: with WEFT_CLEAR_SYSTEMS before anything else goes,
     * then with WEFT_CLEAR_ENTITIES, and perhaps _NUMBERING, and then with WEFT_CLEAR_RESOURCES,
     * each after those have gone. */
    void (*clear)(wf_module *module, unsigned what);
    /* Why the world cannot be destroyed now, for a message; or NULL. */
    const char *(*in_use)(const wf_module *module);
    /* The world is about to be destroyed, and is still intact. */
    void (*dispose)(wf_module *module);
    /* Called after `dispose`, before the resources are destroyed. All values are destroyed before
     * any module is, since a value may own a module. */
    void (*destroy_values)(wf_module *module);
    /* Frees the module's objects whose destruction was deferred. See wf_defer_destroy. */
    void (*sweep)(wf_module *module);
    /* Frees what it holds. A module that is not built in must have this, and detach itself in it.
     */
    void (*destroy)(wf_module *module);

    /* Changes. The first three are called only while it subscribes, in the order of subscribing. */

    /* These two must not fail, nor call a user's code. `despawned` is also called in a clear, and
     * in a restore, between `prepare_load` and `load`, when it must not read any row. */
    void (*despawned)(wf_module *module, weft_entity entity);
    /* A restore or a load has given the entity a transient component's default value. */
    void (*reset)(wf_module *module, weft_entity entity);
    /* At each sync point, whenever no commands are left; also before a capture and after a restore.
     * False, with the error reported, if there is no memory. */
    bool (*sync)(wf_module *module);
    /* If the module holds copies of the type's values, what to call it in a message; or NULL. */
    const char *(*holds_copies)(const wf_module *module, const wf_type *type);
    /* weft_type_register has replaced the type's callbacks, whose old code may be unloaded. */
    void (*rebind)(wf_module *module, const wf_type *type);

    /* Inspection. */

    /* Returns the first invariant that it finds broken, or NULL. */
    const char *(*validate)(const wf_module *module);
    /* Adds its state to the world's hash (types/compare.h), which does not cover it otherwise. */
    void (*hash)(const wf_module *module, wf_hasher *hasher);
    /* Shows its state to the divergence finder. */
    void (*inspect)(const wf_module *module, wf_inspect_fn *visit, void *context);
    /* Offers its threads for hashing, and for the copying in a snapshot or a restore. */
    const wf_executor *(*executor)(const wf_module *module);

    /* State that is plain numbers. Snapshots and files hold it, and diffs compare the entries that
     * have a label: see saved_state.h. */

    /* Refuses a snapshot or a save from which the world could not go on as it would have. */
    weft_status (*check_save)(const wf_module *module, const wf_save_context *saving);
    /* False if there is no memory. */
    bool (*save)(wf_module *module, const wf_save_context *saving);
    /* Checks the module's words and allocates, with no visible change: the restore may yet fail. */
    weft_status (*prepare_load)(wf_module *module, const wf_load_context *loading);
    /* Cannot fail, and calls no user's code. The rows and every image part are already restored.
     * If hooks or watchers run, it is called again after them, to undo what they changed. */
    void (*load)(wf_module *module, const wf_load_context *loading);

    /* State with typed values, or a file section of its own: a part of each image
     * (snapshot/image.h). Only a built-in module can have one. It sets all of these, but for those
     * marked optional. */
    struct {
        size_t size; /* The part begins zeroed. */
        /* Each `prepare` does all allocation and deep copying, so that the other half cannot
         * fail. */
        weft_status (*prepare_capture)(wf_transfer *transfer, wf_image *image);
        void (*capture)(wf_transfer *transfer, wf_image *image);
        weft_status (*prepare_restore)(wf_transfer *transfer, const wf_image *image,
                                       const wf_load_context *loading);
        void (*restore)(wf_transfer *transfer, const wf_image *image,
                        const wf_load_context *loading);
        /* Optional. Hooks have run in a restore: undoes what they wrote. False on failure. */
        bool (*undo_writes)(wf_transfer *transfer, const wf_image *image, const wf_image *second);
        /* Optional. The last step of a restore, also of one that has failed. */
        void (*end_restore)(weft_world *world);
        /* Optional. Whether the part has values of one of the image's types. */
        bool (*has_values)(const wf_image *image, const wf_type *type);
        /* Returns whether the two images' parts differ, and if so describes how. */
        bool (*diff)(wf_diff *diff);
        /* Destroys its values, unless the image borrows them. `world` may be NULL. */
        void (*release)(wf_image *image, weft_world *world);

        const char *section;
        unsigned section_order; /* From 0. The format fixes the order of a file's sections. */
        void (*write)(wf_file_writer *writer);
        bool (*read)(wf_file_reader *reader, wf_input *in);
    } part;
} wf_module_type;

struct wf_module {
    const wf_module_type *type;
    weft_world *world;
    wf_module *next;
    wf_module **link; /* The pointer that points to this module. */
    wf_module *next_subscriber;
    wf_module **subscriber_link;     /* NULL unless it subscribes. */
    wf_destroy_mark pending_destroy; /* Nonzero while it waits for a sweep. */
};

/* The modules that have `callback`. The body must not detach any. */
#define WF_EACH_MODULE(module, world, callback)                                     \
    for (wf_module *module = (world)->modules; (module); (module) = (module)->next) \
        if ((module)->type->callback)

#define WF_EACH_SUBSCRIBER(module, world, callback)                                                \
    for (wf_module *module = (world)->subscribers; (module); (module) = (module)->next_subscriber) \
        if ((module)->type->callback)

/* For a `validate` callback. */
#define WF_REQUIRE(condition, broken) \
    if (!(condition)) return broken

void wf_module_attach(weft_world *world, wf_module *module, const wf_module_type *type);
void wf_module_detach(const wf_module *module);

/* Each does nothing if the module is already so. A module may unsubscribe from within its own
 * `despawned`, `reset` or `sync`, but must not subscribe again before that returns. */
void wf_module_subscribe(wf_module *module);
void wf_module_unsubscribe(wf_module *module);

/* The world's instance of a built-in type. */
static inline void *wf_built_in(const weft_world *world, const wf_module_type *type) {
    wf_module *module = world->built_ins;
    while (module->type != type)
        module = module->next;
    return module;
}

/* Calls `visit` for each module. `visit` may detach any, and attach others, which are skipped. */
void wf_visit_modules(weft_world *world, void (*visit)(wf_module *module, unsigned what),
                      unsigned what);

void wf_inspect_modules(const weft_world *world, wf_inspect_fn *visit, void *context);

#endif
