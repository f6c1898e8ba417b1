/*
 * Queued commands.
 *
 * Each thread writes commands to pages of its own. The commands of one lane are a chain of
 * batches, wherever those lie; a sync point joins the chains in the order of their lanes, behind
 * the world's own. So the order of commands owes nothing to which thread wrote them.
 */
#ifndef WF_COMMANDS_H
#define WF_COMMANDS_H

#include "core/errors.h"
#include "core/pages.h"

#include <weft/commands.h>

typedef enum wf_verb { WF_SPAWN, WF_DESPAWN, WF_SET, WF_ADD, WF_REMOVE } wf_verb;

/* Each value's data follows, and a copy of its descriptor if the world had not registered it. */
typedef struct wf_command {
    weft_entity entity;
    uint32_t size; /* With all that follows. */
    uint16_t verb;
    uint16_t value_count;
    weft_value values[];
} wf_command;

/* Consecutive commands in one page. They follow it, up to `end`. */
typedef struct wf_batch {
    struct wf_batch *next;
    char *end;
    wf_page *page;         /* Set in the first batch of a page, which gives the page back. */
    const wf_actor *actor; /* Who queued them, or NULL. */
    uint32_t count;
    uint32_t spawns;
    uint32_t despawns;
    uint32_t dropped; /* As the latest plan of a flush found. */
} wf_batch;

typedef struct wf_chain {
    wf_batch *first;
    wf_batch *last;
} wf_chain;

/* One thread's place in its current page. */
typedef struct wf_pen {
    wf_batch *latest; /* NULL if it has no page. */
    char *limit;
} wf_pen;

/* What one chunk of one system queued. */
typedef struct wf_lane {
    wf_chain chain;
    weft_entity highest_id;
} wf_lane;

typedef enum wf_permit {
    WF_ENDED,     /* Its callback has returned. */
    WF_FORBIDDEN, /* Its system did not say that it defers. */
    WF_LANE,
    WF_OWN_BUFFER,
} wf_permit;

struct weft_commands {
    wf_permit permit;
    weft_world *world;
    wf_pen *pen;
    const wf_actor *actor;
    wf_lane lane;
    weft_entity next_id; /* Of a lane; the world's own buffer uses the world's. */
    uint64_t id_stride;
};

static inline wf_command *wf_first_command(wf_batch *batch) {
    return (wf_command *)(void *)(batch + 1);
}

static inline wf_command *wf_next_command(wf_command *command) {
    return (wf_command *)(void *)((char *)command + command->size);
}

#define WF_EACH_COMMAND(command, batch)                                                      \
    for (wf_command * (command) = wf_first_command(batch); (char *)(command) < (batch)->end; \
         (command) = wf_next_command(command))

static inline void wf_chain_append(wf_chain *chain, wf_chain tail) {
    if (!tail.first) return;
    *(chain->last ? &chain->last->next : &chain->first) = tail.first;
    chain->last = tail.last;
}

/* Changes with each command that is queued. */
static inline const char *wf_queue_end(const weft_commands *commands) {
    return commands->lane.chain.last ? commands->lane.chain.last->end : NULL;
}

/* Takes all that the world's own buffer holds. What is queued afterwards begins a new page. */
wf_chain wf_commands_take(weft_commands *own);
/* Gives the pages back. The values in them must have been stored or destroyed. */
void wf_chain_recycle(wf_pages *pages, wf_chain chain);
/* Destroys what the world's own buffer holds, without applying it. */
void wf_commands_discard(weft_world *world);

#endif
