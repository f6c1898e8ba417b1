/*
 * One copying of state between a world and an image, in either direction. Like a flush it has two
 * halves: the first finds what differs, and gets all memory and deep copies; the second cannot
 * fail.
 */
#ifndef WF_TRANSFER_H
#define WF_TRANSFER_H

#include "core/entity/access.h"
#include "core/snapshot/image.h"
#include "core/snapshot/stash.h"

/* When an image last equalled a world. All zero: it never did. */
typedef struct wf_accord {
    wf_stamp mark;   /* A granule with no higher stamp, and as many rows, is the same in both. */
    uint64_t clears; /* The world's `version` then. */
    uint64_t links;  /* The hierarchy's. */
} wf_accord;

/* An archetype and its table, of which `to` is to become like `from`. */
typedef struct wf_twins {
    wf_archetype *to;
    const wf_archetype *from; /* NULL if there is none. */
    uint32_t rows;            /* That `to` will have. */
    size_t first_haul;
    size_t end_haul;
} wf_twins;

/* Whole granules, or the last rows, of one column, within one segment. */
typedef struct wf_haul {
    const wf_twins *twins;
    uint32_t column; /* `column_count` stands for the ids. */
    uint32_t first;
    uint32_t count;
} wf_haul;

/* Rows of one segment to which a restore gives other entities. */
typedef struct wf_stretch {
    const wf_archetype *archetype;
    uint32_t first;
    uint32_t count;
    const weft_entity *leaving;  /* NULL if the rows are new. */
    const weft_entity *arriving; /* NULL if they are cut off. */
} wf_stretch;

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

/* A world has one as an attachment, so that its arrays serve again. */
typedef struct wf_transfer {
    wf_attachment attachment;
    weft_world *world;
    const char *call;
    bool restoring;
    bool deep; /* Owning values go through `copy`. */
    wf_accord accord;

    WF_VECTOR(wf_twins) twins; /* With room to sort them. */
    WF_VECTOR(wf_haul) hauls;
    WF_VECTOR(size_t) jobs;    /* The first haul of each. */
    WF_VECTOR(uint32_t) stale; /* Scratch: the first rows of granules. */
    bool shares;
    wf_executor executor;
    wf_stash stash;
    WF_VECTOR(wf_type *) types; /* Scratch. */
    WF_VECTOR(wf_room) rooms;
    size_t rooms_taken;
    wf_ledger ledger; /* An update's, until it changes places with the image's. */
    WF_VECTOR(wf_stretch) stretches;
    WF_VECTOR(wf_carried) taken; /* Their values lie in `carried`, in this order. */
    WF_VECTOR(char) carried;
    WF_VECTOR(wf_cell) lacking; /* The transient cells that get the default value. */
    wf_hush hush;
    bool reacts;               /* The restore calls hooks or watchers. */
    wf_stamp before_reactions; /* Their writes have higher stamps. */
} wf_transfer;

/* Returns NULL, with the error reported, if there is no memory. */
wf_transfer *wf_transfer_begin(weft_world *world, const char *call, bool restoring, bool deep,
                               wf_accord accord);
/* Destroys the copies that were not used. Returns the accord that a success has brought about. */
wf_accord wf_transfer_end(wf_transfer *transfer);

static inline weft_status wf_transfer_starved(const wf_transfer *transfer) {
    return WF_FAIL_MEMORY(transfer->world, transfer->call);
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

static inline bool wf_links_agree(const wf_transfer *transfer) {
    const wf_hierarchy *hierarchy = transfer->world->hierarchy;
    return transfer->accord.mark && hierarchy && hierarchy->version == transfer->accord.links;
}

/* transfer_rows.c */

/* `to` must have room for the rows of `from`. */
bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from);
/* After the last pair: finds the hauls, and stages their values. */
weft_status wf_transfer_plan_rows(wf_transfer *transfer);
/* Destroys the values that are about to be replaced or cut off, but for transient ones. */
void wf_transfer_end_values(const wf_transfer *transfer);
/* Carries the hauls out, and sets the row counts. */
void wf_transfer_move_rows(wf_transfer *transfer);

/* Whether the two images or worlds treat values of one type alike. */
static inline bool wf_same_nature(const weft_type *a, const weft_type *b) {
    return !a->destroy == !b->destroy && a->transient == b->transient;
}

/* capture.c and restore.c. On success `*accord` is brought up to date. */
weft_status wf_capture(wf_image *image, weft_world *world, const char *call, wf_accord *accord);
weft_status wf_restore(const wf_image *image, weft_world *world, const char *call,
                       wf_accord *accord);

/* restore_rows.c: the ids and the transient components, before and after the hauls. */
bool wf_restore_plan_ids(wf_transfer *transfer);
void wf_restore_lift_transients(const wf_transfer *transfer);
void wf_restore_ids(const wf_transfer *transfer);
void wf_restore_transients(const wf_transfer *transfer);

/* reactions.c: once the restore cannot fail, and after its second half. False, with the error
 * reported, if there was no memory to poll a watcher or to copy a value that a callback changed. */
void wf_react_to_end(wf_transfer *transfer);
bool wf_react_to_start(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                       const wf_taking *taking);

#endif
