/* The types that a world knows. */
#ifndef WF_TYPES_TYPES_H
#define WF_TYPES_TYPES_H

#include "core/state/world.h"
#include "core/types/descriptor.h"

#include <weft/meta.h>
#include <weft/world.h>

/* It lasts as long as its world. */
typedef struct wf_type {
    wf_descriptor own;
    uint32_t id; /* Its place in the order of meeting, on which no result may depend. */
    /* False while only queries have named it: its layout is then fixed, but not its callbacks. */
    bool registered;
    uint32_t registration;    /* How many came before. */
    void *resource;           /* Its one value in the world, or NULL. */
    struct wf_type *alias_of; /* Another key of the object that `resource` is in, or NULL. */
    bool borrowed;            /* `resource` is the user's own object. */
    bool set_at_start_up;     /* It had a resource when the world was first run, saved or loaded. */
    bool initializing;        /* The `init` of its resource is running. */
    /* Terms of systems that change the game, which read its components, and its resource. */
    int game_readers[2];
    void *spare;     /* Holds an owning value between its replacement and its end. */
    weft_meta *meta; /* Resolved, or NULL. */
} wf_type;

static inline const char *wf_type_name(const wf_type *type) {
    return type->own.type.name;
}

static inline wf_type *wf_type_by_key(const wf_types *types, wf_key key) {
    size_t probe = 0;
    return wf_hash_table_next(&types->by_key, key, &probe);
}

/* Registered or not. NULL if there is none. */
wf_type *wf_type_by_name(const wf_types *types, const char *name);

/* Sets `*found` to the world's type, or to NULL if it has none. Fails if the descriptor is unsound
 * or clashes. It changes nothing, so any thread may call it during a stage. */
weft_status wf_type_look_up(const weft_world *world, const char *function, const weft_type *type,
                            wf_type **found);
/* Fails as that does. `world` may be NULL. */
weft_status wf_type_check(const weft_world *world, const char *function, const weft_type *type);
/* For a query: finds the type, or adds it unregistered. */
weft_status wf_type_declare(weft_world *world, const char *function, const weft_type *type,
                            wf_type **found);
/* For a write: finds the type, or registers it. */
weft_status wf_type_register(weft_world *world, const char *function, const weft_type *type,
                             wf_type **found);
/* A retraction to `registrations` will leave the types the callbacks that they have now. */
void wf_types_keep_callbacks(wf_types *types, const weft_allocator *allocator,
                             uint32_t registrations);
/* Forgets all but the first `count` types, and all but the first `registrations`. */
void wf_types_roll_back(wf_types *types, const weft_allocator *allocator, size_t count,
                        uint32_t registrations);
void wf_types_release(wf_types *types, const weft_allocator *allocator);

/* Resolved metadata, for types and systems alike. */

/* Inherits, computes and checks `given`, and copies the result with its strings into one
 * allocation. `*resolved` is NULL on failure, and if `given` is NULL or the result says nothing. */
weft_status wf_meta_resolve(weft_world *world, const char *function, const weft_meta *given,
                            weft_meta **resolved);
/* `meta` may be NULL. */
void wf_meta_free(const weft_allocator *allocator, weft_meta *meta);

/* For a call that makes no archetype: after a failure, restores the counts of `before`. */
static inline weft_status wf_types_roll_back_on_failure(weft_world *world, const wf_types *before,
                                                        weft_status status) {
    if (status != WEFT_OK)
        wf_types_roll_back(&world->types, &world->allocator, before->all.count,
                           before->registrations);
    return status;
}

#endif
