/*
 * Deep copies that wait between the half of a transfer that can fail and the half that cannot.
 * They are taken out in the order in which they were made.
 */
#ifndef WF_SNAPSHOT_TRANSFER_H
#define WF_SNAPSHOT_TRANSFER_H

#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/executor.h"
#include "core/snapshot/image.h"

typedef struct wf_staging_run {
    const weft_type *type;
    size_t offset;
    size_t count;
} wf_staging_run;

/* All zero is empty. */
typedef struct wf_staging_buffer {
    char *bytes;
    size_t capacity;
    size_t used;
    size_t taken;
    WF_VECTOR(wf_staging_run) runs;
} wf_staging_buffer;

/* Copies `count` adjacent values through their type's `copy`, or reports why not. */
weft_status wf_staging_copy(wf_staging_buffer *staging, weft_world *world, const char *function,
                            const weft_type *type, const void *values, size_t count);
/* The next `count` values, which the caller now owns. */
const void *wf_staging_take(wf_staging_buffer *staging, const weft_type *type, size_t count);
/* Empties it. Unless they were taken, that destroys the values. */
void wf_staging_reset(wf_staging_buffer *staging, weft_world *world);
void wf_staging_release(wf_staging_buffer *staging, const weft_allocator *allocator);

/*
 * One copying of state between a world and an image, in either direction. Like a flush it has two
 * halves: the first finds what differs, and gets all memory and deep copies; the second cannot
 * fail.
 */

/* An archetype and its table, of which `to` is to become like `from`. */
typedef struct wf_table_pair {
    wf_archetype *to;
    const wf_archetype *from; /* NULL if there is none. */
    uint32_t rows;            /* That `to` will have. */
    size_t first_copy_range;
    size_t end_copy_range;
} wf_table_pair;

/* Whole granules, or the last rows, of one column, within one segment. */
typedef struct wf_copy_range {
    const wf_table_pair *table_pair;
    uint32_t column; /* `column_count` stands for the ids. */
    uint32_t first;
    uint32_t count;
} wf_copy_range;

/* Rows of one segment to which a restore gives other entities. */
typedef struct wf_row_range {
    const wf_archetype *archetype;
    uint32_t first;
    uint32_t count;
    const weft_entity *leaving;  /* NULL if the rows are new. */
    const weft_entity *arriving; /* NULL if they are cut off. */
} wf_row_range;

/* A transient component that a restore carries to another row, or ends. */
typedef struct wf_carried {
    weft_entity entity;
    wf_cell cell; /* Where it is before. */
} wf_carried;

/* Memory for a resource that one side lacks. */
typedef struct wf_room {
    const wf_type *type;
    void *storage;
} wf_room;

/* A built-in module, so that its arrays serve again. */
typedef struct wf_transfer {
    wf_module module;
    weft_world *world;
    const char *function;
    bool restoring;
    bool deep; /* Owning values go through `copy`. */
    wf_synced_version synced;

    WF_VECTOR(wf_table_pair) table_pairs; /* With room to sort them. */
    WF_VECTOR(wf_copy_range) copy_ranges;
    WF_VECTOR(size_t) jobs;      /* The first haul of each. */
    WF_VECTOR(uint32_t) stale;   /* Scratch: the first rows of granules. */
    const wf_executor *executor; /* NULL if no module offers more than one thread. */
    wf_staging_buffer staging;
    WF_VECTOR(wf_type *) types; /* Scratch. */
    WF_VECTOR(wf_room) rooms;
    size_t rooms_taken;
    wf_saved_state saved_state; /* An update's, until it changes places with the image's. */
    WF_VECTOR(wf_row_range) row_ranges;
    WF_VECTOR(wf_carried) taken; /* Their values lie in `carried`, in this order. */
    WF_VECTOR(char) carried;
    WF_VECTOR(wf_cell) lacking; /* The transient cells that get the default value. */
    wf_discard_scope discard_scope;
    bool reacts;               /* The restore calls hooks or watchers. */
    wf_stamp before_reactions; /* Their writes have higher stamps. */
} wf_transfer;

extern const wf_module_type wf_transfer_module;

wf_transfer *wf_transfer_begin(weft_world *world, const char *function, bool restoring, bool deep,
                               wf_synced_version synced);
/* Destroys the copies that were not used. Returns the accord that a success has brought about. */
wf_synced_version wf_transfer_end(wf_transfer *transfer);

static inline weft_status wf_transfer_no_memory(const wf_transfer *transfer) {
    return WF_FAIL_MEMORY(transfer->world, transfer->function);
}

/* Whether values of the type take the way through the stash. */
static inline bool wf_transfer_copies(const wf_transfer *transfer, const weft_type *type) {
    return transfer->deep && type->size && !type->transient && (type->copy || type->destroy);
}

/* In the first half, for adjacent values: makes deep copies if the type needs them. */
weft_status wf_transfer_stage(wf_transfer *transfer, const weft_type *type, const void *values,
                              size_t count);
/* In the second, in the same order: returns the bytes to be stored for those values. */
const void *wf_transfer_staged(wf_transfer *transfer, const weft_type *type, const void *values,
                               size_t count);

/* The same two halves, for the memory of a resource. */
bool wf_transfer_make_room(wf_transfer *transfer, const wf_type *type);
void *wf_transfer_take_room(wf_transfer *transfer);

/* transfer_rows.c */

/* `to` must have room for the rows of `from`. */
bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from);
/* After the last pair: finds the hauls, and stages their values. */
weft_status wf_transfer_prepare_rows(wf_transfer *transfer);
/* Destroys the values that are about to be replaced or cut off, but for transient ones. */
void wf_transfer_end_values(const wf_transfer *transfer);
/* Carries the hauls out, and sets the row counts. */
void wf_transfer_move_rows(wf_transfer *transfer);

/* Whether the two images or worlds treat values of one type alike. */
static inline bool wf_same_ownership(const weft_type *a, const weft_type *b) {
    return !a->destroy == !b->destroy && a->transient == b->transient;
}

/* capture.c and restore.c. On success `*accord` is brought up to date. */
weft_status wf_capture(wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced);
weft_status wf_restore(const wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced);

/* Finds or registers the world's type for one of the image's. */
weft_status wf_restore_type(const wf_transfer *transfer, const wf_type *kept, wf_type **live);

/* restore_rows.c: the ids and the transient components, before and after the hauls. */
bool wf_restore_prepare_ids(wf_transfer *transfer);
void wf_restore_lift_transients(const wf_transfer *transfer);
void wf_restore_ids(const wf_transfer *transfer);
void wf_restore_transients(const wf_transfer *transfer);

/* reactions.c: once the restore cannot fail, and after its second half. False, with the error
 * reported, if there was no memory to poll a watcher or to copy a value that a callback changed. */
void wf_react_to_end(wf_transfer *transfer);
bool wf_react_to_start(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                       const wf_load_context *loading);

/* One value: in the world, in the image, and in a load's second image or else NULL. */
typedef struct wf_value_versions {
    void *live;
    const void *saved;
    void *second;
} wf_value_versions;

/* Gives `live` its saved value again, if a hook has changed it. False on failure. */
bool wf_undo_write(wf_transfer *transfer, const weft_type *type, wf_value_versions value);

#endif
