/*
 * A transfer: one copying of state between a world and an image, in either direction (capture.c and
 * restore.c). Like a flush it has two halves. Prepare finds what differs, and gets all memory and
 * deep copies. If it fails, both sides are unchanged. Applying the copy cannot fail. The hooks
 * and watchers that follow a restore can run out of memory, and the restore then stands.
 */
#ifndef WF_SNAPSHOT_TRANSFER_H
#define WF_SNAPSHOT_TRANSFER_H

#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/executor.h"
#include "core/snapshot/image.h"

/* Adjacent values of one type in the staging buffer. */
typedef struct wf_staging_run {
    const weft_type *type;
    size_t offset;
    size_t count;
} wf_staging_run;

/* Holds deep copies from prepare until apply, which takes them out in the order in which they were
 * made. All zero is empty. */
typedef struct wf_staging_buffer {
    char *bytes;
    size_t capacity;
    size_t used;
    size_t taken;
    WF_VECTOR(wf_staging_run) runs;
} wf_staging_buffer;

/* An archetype and its table in the image. The transfer makes `to` equal `from`. */
typedef struct wf_table_pair {
    wf_archetype *to;
    const wf_archetype *from; /* NULL if there is none. */
    uint32_t rows;            /* The row count that `to` will have. */
    size_t first_copy_range;
    size_t end_copy_range;
} wf_table_pair;

/* A range of one column to copy: whole granules, or the last rows, within one segment. */
typedef struct wf_copy_range {
    const wf_table_pair *pair;
    uint32_t column; /* `column_count` stands for the ids. */
    uint32_t first;
    uint32_t count;
} wf_copy_range;

/* Rows of one segment in which a restore replaces the entities. */
typedef struct wf_row_range {
    const wf_archetype *archetype;
    uint32_t first;
    uint32_t count;
    const weft_entity *leaving;  /* NULL if the rows are new. */
    const weft_entity *arriving; /* NULL if the rows are removed. */
} wf_row_range;

/* A transient component whose row a restore gives to another entity. It follows its own entity to a
 * new row, or is destroyed. */
typedef struct wf_displaced_value {
    weft_entity entity;
    wf_cell cell; /* Its place before the restore. */
} wf_displaced_value;

/* Memory for a resource that the destination lacks. */
typedef struct wf_new_resource {
    const wf_type *type;
    void *storage;
} wf_new_resource;

/* A built-in module, so that a world's transfers reuse these arrays. */
typedef struct wf_transfer {
    wf_module module;
    weft_world *world;
    const char *function;
    bool restoring;
    bool deep; /* Owning values go through `copy`. */
    wf_synced_version synced;

    WF_VECTOR(wf_table_pair) table_pairs; /* With spare capacity for wf_sort. */
    WF_VECTOR(wf_copy_range) copy_ranges;
    WF_VECTOR(size_t) jobs;             /* The index of each job's first copy range. */
    WF_VECTOR(uint32_t) dirty_granules; /* Temporary: their first rows, for one pair. */
    const wf_executor *executor;        /* NULL if no module offers more than one thread. */
    wf_discard_scope discard_scope;
    wf_staging_buffer staging;
    WF_VECTOR(wf_type *) types; /* Temporary: the types of one table. */
    WF_VECTOR(wf_new_resource) new_resources;
    size_t new_resources_taken;
    wf_saved_state saved_state; /* A capture fills this, and then swaps it with the image's. */

    /* Only a restore uses these. */
    WF_VECTOR(wf_row_range) row_ranges;
    /* Their values lie in `displaced_bytes`, in this order. */
    WF_VECTOR(wf_displaced_value) displaced;
    WF_VECTOR(char) displaced_bytes;
    WF_VECTOR(wf_cell) defaulted; /* The transient cells that get the default value. */
    bool calls_hooks;             /* The restore calls hooks or watchers. */
    wf_stamp before_hooks;        /* Their writes have higher stamps. */
} wf_transfer;

extern const wf_module_type wf_transfer_module;

/* Commands that type callbacks queue are discarded until wf_transfer_end. */
wf_transfer *wf_transfer_begin(weft_world *world, const char *function, bool restoring, bool deep,
                               wf_synced_version synced);
/* Destroys the copies that were not used. Returns the version at which the two sides are equal, if
 * the transfer succeeded. */
wf_synced_version wf_transfer_end(wf_transfer *transfer);

static inline weft_status wf_transfer_no_memory(const wf_transfer *transfer) {
    return WF_FAIL_MEMORY(transfer->world, transfer->function);
}

/* Whether values of the type are deep-copied, through the staging buffer. */
static inline bool wf_transfer_copies(const wf_transfer *transfer, const weft_type *type) {
    return transfer->deep && type->size && !type->transient && (type->copy || type->destroy);
}

/* Prepare: makes deep copies of `count` adjacent values, if the type needs them. */
weft_status wf_transfer_stage(wf_transfer *transfer, const weft_type *type, const void *values,
                              size_t count);
/* Apply: returns the bytes to store for those values. Call it in the order of staging. */
const void *wf_transfer_staged(wf_transfer *transfer, const weft_type *type, const void *values,
                               size_t count);

/* The same two steps for a resource's memory: allocate it in prepare, and take it in apply. */
bool wf_transfer_alloc_resource(wf_transfer *transfer, const wf_type *type);
void *wf_transfer_take_resource(wf_transfer *transfer);

/* Copying the rows. */

/* Adds a table pair. `to` must have capacity for the rows of `from`. */
bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from);
/* After the last pair: finds the ranges to copy, and stages their owning values. */
weft_status wf_transfer_prepare_rows(wf_transfer *transfer);
/* Destroys the values that are about to be replaced or removed, except transient ones. */
void wf_transfer_destroy_replaced(const wf_transfer *transfer);
/* Copies the ranges, and sets the row counts. */
void wf_transfer_copy_rows(wf_transfer *transfer);

/* The two kinds of transfer. On success they update `*synced`. */
weft_status wf_capture(wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced);
weft_status wf_restore(const wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced);

/* Finds or registers the world's type for one of the image's. */
weft_status wf_restore_type(const wf_transfer *transfer, const wf_type *saved, wf_type **live);

/* One value: in the world, in the image, and in a load's second image or else NULL. */
typedef struct wf_value_versions {
    void *live;
    const void *saved;
    void *second;
} wf_value_versions;

/* Gives `live` its saved value again, if a hook has changed it. False on failure. */
bool wf_undo_write(wf_transfer *transfer, const weft_type *type, wf_value_versions value);

#endif
