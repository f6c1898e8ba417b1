#ifndef WF_SNAPSHOT_H
#define WF_SNAPSHOT_H

#include "core/snapshot/transfer.h"

#include <weft/snapshot.h>

struct weft_snapshot {
    wf_attachment attachment;
    weft_world *world;        /* Its home, or NULL once that has ended. */
    weft_allocator allocator; /* Of this record. */
    wf_accord accord;         /* With its home. */
    wf_image image;
};

/* Gives its types the callbacks that its home has now. False if one has changed its nature. */
bool wf_snapshot_rebind(const weft_snapshot *snapshot);

/* diff_ledger.c: for two images with the same rows. It leaves `out` alone if they do not differ. */
void wf_diff_ledgers(weft_difference *out, const wf_image *a, const wf_image *b);

#endif
