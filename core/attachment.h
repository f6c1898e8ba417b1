/* The seam through which a world owns what it does not know: schedules, groups and the like. */
#ifndef WF_ATTACHMENT_H
#define WF_ATTACHMENT_H

#include "core/types/types.h"

/* Any callback but `destroy` may be NULL. Each goes to the latest attachment first. */
typedef struct wf_attachment {
    struct wf_attachment *next;
    struct wf_attachment **link;
    void (*trim)(struct wf_attachment *attachment);
    /* Called for each part of a clear in turn: with WEFT_CLEAR_SYSTEMS before anything else goes,
     * then with WEFT_CLEAR_ENTITIES, and perhaps _NUMBERING, and then with WEFT_CLEAR_RESOURCES,
     * each after those have gone. */
    void (*clear)(struct wf_attachment *attachment, unsigned what);
    /* The world is about to end, and is still whole. */
    void (*dispose)(struct wf_attachment *attachment);
    /* Then, before the resources go: destroys the values that it holds. No attachment is destroyed
     * before the last value has been, since any value may own one. */
    void (*empty)(struct wf_attachment *attachment);
    /* For weft_world_validate: the first invariant that it finds broken, or NULL. */
    const char *(*fault)(const struct wf_attachment *attachment);
    /* What it is, for a message, if it holds copies of the type's values; or else NULL. */
    const char *(*copier)(const struct wf_attachment *attachment, const wf_type *type);
    /* weft_type_register has replaced the type's callbacks, whose code may be gone. */
    void (*rebind)(struct wf_attachment *attachment, const wf_type *type);
    /* Frees those of its parts that a type's callback has ended. See wf_defer_destroy. */
    void (*free_ended)(struct wf_attachment *attachment);
    /* Must detach it. */
    void (*destroy)(struct wf_attachment *attachment);
    const struct wf_keeper *keeper; /* Its part in snapshots and files. See ledger.h. */
    bool ended;                     /* It waits for `destroy`. See wf_defer_destroy. */
    bool expired;                   /* It had ended when wf_free_ended_objects began. */
} wf_attachment;

void wf_attach(weft_world *world, wf_attachment *attachment);
/* At the far end of the list, so that it outlasts even those that are older. */
void wf_attach_last(weft_world *world, wf_attachment *attachment);
void wf_detach(const wf_attachment *attachment);
/* Calls `visit` for each attachment. That may attach others, which it skips, and detach any. */
void wf_visit_attachments(weft_world *world,
                          void (*visit)(wf_attachment *attachment, unsigned what), unsigned what);

#endif
