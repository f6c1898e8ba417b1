/* The type registry: a world's record of each type that it has seen. */
#ifndef WF_TYPES_TYPES_H
#define WF_TYPES_TYPES_H

#include "core/state/world.h"
#include "core/types/descriptor.h"

#include <weft/meta.h>
#include <weft/world.h>

/* A world's record of a type. Only the roll-back of a failed call frees it before the world. */
typedef struct wf_type {
    wf_descriptor descriptor; /* The world's own copy. */
    uint32_t id;              /* In order of first use, on which no result may depend. */
    /* False while only queries have named it: its layout is then fixed, but not its callbacks. */
    bool registered;
    uint32_t registration;    /* `wf_types.registrations` when it was registered. */
    void *resource;           /* Its one value in the world, or NULL. */
    struct wf_type *alias_of; /* Another key of the object that `resource` is in, or NULL. */
    bool borrowed;            /* `resource` is the user's own object. */
    bool set_at_start_up;     /* It had a resource when the world was first run, saved or loaded. */
    bool initializing;        /* The `init` of its resource is running. */
    /* How many terms of systems that change game state read it: [0] as a component, [1] as a
     * resource. */
    int game_readers[2];
    void *spare;     /* Holds a replaced owning value until it is destroyed. */
    weft_meta *meta; /* Resolved, or NULL. */
} wf_type;

static inline const char *wf_type_name(const wf_type *type) {
    return type->descriptor.type.name;
}

static inline wf_type *wf_type_by_key(const wf_types *types, wf_key key) {
    size_t probe = 0;
    return wf_hash_table_next(&types->by_key, key, &probe);
}

/* Registered or not. NULL if there is none. */
wf_type *wf_type_by_name(const wf_types *types, const char *name);

/* Sets `*found` to the world's type, or to NULL if it has none. Fails if the descriptor is invalid,
 * or clashes with the world's. It changes nothing, so any thread may call it during a stage. */
weft_status wf_type_look_up(const weft_world *world, const char *function, const weft_type *type,
                            wf_type **found);
/* Fails as wf_type_look_up does. `world` may be NULL. */
weft_status wf_type_check(const weft_world *world, const char *function, const weft_type *type);
/* For a query: finds the type, or adds it unregistered. */
weft_status wf_type_declare(weft_world *world, const char *function, const weft_type *type,
                            wf_type **found);
/* For a write: finds the type, or registers it. */
weft_status wf_type_register(weft_world *world, const char *function, const weft_type *type,
                             wf_type **found);
/* Makes the current callbacks permanent: a roll-back to `registrations` will not restore earlier
 * ones. */
void wf_types_keep_callbacks(wf_types *types, const weft_allocator *allocator,
                             uint32_t registrations);
/* Removes all but the first `count` types, and undoes all but the first `registrations`. */
void wf_types_roll_back(wf_types *types, const weft_allocator *allocator, size_t count,
                        uint32_t registrations);

/* For a function that creates no archetype: if `status` is a failure, rolls back to `before`. */
static inline weft_status wf_types_roll_back_on_failure(weft_world *world, const wf_types *before,
                                                        weft_status status) {
    if (status != WEFT_OK)
        wf_types_roll_back(&world->types, &world->allocator, before->all.count,
                           before->registrations);
    return status;
}

void wf_types_release(wf_types *types, const weft_allocator *allocator);

/* Metadata (meta.c), for types and systems alike. */

/* Inherits, computes and checks `given`, and copies the result with its strings into one
 * allocation. `*resolved` is NULL on failure, and if `given` is NULL or the result is empty. */
weft_status wf_meta_resolve(weft_world *world, const char *function, const weft_meta *given,
                            weft_meta **resolved);
/* `meta` may be NULL. */
void wf_meta_free(const weft_allocator *allocator, weft_meta *meta);

#endif
