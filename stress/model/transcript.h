/* All that a program saw. One run records it, and the later ones must see the same. */
#ifndef STRESS_MODEL_TRANSCRIPT_H
#define STRESS_MODEL_TRANSCRIPT_H

#include "heap.h"

#include <stdbool.h>
#include <stdint.h>

struct note {
    const char *what; /**< In static storage. */
    uint64_t subject; /**< The entity, system or step that `what` speaks of. */
    uint64_t value;
};

struct transcript {
    const char *author; /**< Who recorded it, for messages. */
    LIST(struct note) notes;
    bool recorded;
    size_t compared;
};

/** Records `note`, or compares it with the next one. If they differ, it says how in `difference`.
 */
void transcript_take(struct transcript *transcript, struct note note, char *difference,
                     size_t size);

/** Ends a run. The next is compared from the first note. */
void transcript_rewind(struct transcript *transcript);

#endif
