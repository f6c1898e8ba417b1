/*
 * Queued commands.
 *
 * Each thread writes commands to pages of its own. The commands of one lane are a chain of
 * batches, wherever those lie; a sync point joins the chains in the order of their lanes, behind
 * the world's own. So the order of commands owes nothing to which thread wrote them.
 *
 * Commands fill a page from its start, and their values from its end. The serial part of a flush
 * then reads only the commands, which are small and of one size.
 *
 * The way of one: defer.c checks the buffer, record.h writes the command, wf_stage_end joins its
 * lane to the world's own buffer, and flush/flush.h takes it from there.
 */
#ifndef WF_COMMANDS_H
#define WF_COMMANDS_H

#include "core/commands/pages.h"
#include "core/errors/errors.h"
#include "core/types/descriptor.h"

#include <weft/commands.h>

typedef enum wf_verb { WF_SPAWN, WF_DESPAWN, WF_SET, WF_ADD, WF_REMOVE, WF_LINK } wf_verb;

typedef struct wf_part {
    wf_key key;
    const weft_type *type; /* The world's own or, until a flush registers it, a copy in the page. */
    uint32_t offset;       /* Of the value, in a command's data. */
    bool given;            /* Otherwise it is the default value, and takes no room. */
} wf_part;

/* The types of a command's values, and where those lie. Like commands in a batch share one. */
typedef struct wf_shape {
    uint32_t count;
    uint32_t data_size;
    size_t data_align;
    wf_part parts[];
} wf_shape;

enum { WF_VERB_BITS = 3 };

typedef struct wf_command {
    weft_entity entity;
    /* In bytes from the command. A despawn has neither a shape nor data. A link has no shape, and
     * its data is the parent. */
    uint32_t shape_and_verb;
    uint32_t data;
} wf_command;

static inline wf_verb wf_verb_of(const wf_command *command) {
    return (wf_verb)(command->shape_and_verb & ((1U << WF_VERB_BITS) - 1));
}

static inline wf_shape *wf_shape_of(const wf_command *command) {
    return (wf_shape *)(void *)((char *)command + (command->shape_and_verb - wf_verb_of(command)));
}

static inline size_t wf_value_count(const wf_command *command) {
    const wf_verb verb = wf_verb_of(command);
    return verb == WF_DESPAWN || verb == WF_LINK ? 0 : wf_shape_of(command)->count;
}

static inline weft_entity wf_parent_in(const wf_command *link) {
    return *(const weft_entity *)(const void *)((const char *)link + link->data);
}

static inline weft_value wf_value_of(const wf_command *command, size_t index) {
    const wf_part *part = &wf_shape_of(command)->parts[index];
    return (weft_value){part->type,
                        part->given ? (const char *)command + command->data + part->offset : NULL};
}

/* Consecutive commands in one page. They follow it, up to `end`. A failed draft may leave none. */
typedef struct wf_batch {
    struct wf_batch *next;
    wf_command *end;
    wf_page *page;         /* Set in the first batch of a page, which gives the page back. */
    const wf_actor *actor; /* Who queued them, or NULL. */
    uint32_t spawns;
    uint32_t despawns;
    uint32_t links;
    uint32_t dropped; /* As the latest plan of a flush found. */
} wf_batch;

static inline size_t wf_batch_count(const wf_batch *batch) {
    return (size_t)(batch->end - (const wf_command *)(const void *)(batch + 1));
}

typedef struct wf_chain {
    wf_batch *first;
    wf_batch *last;
} wf_chain;

#define WF_SHAPES_KEPT 8

/* One thread's place in its current page. */
typedef struct wf_pen {
    wf_batch *latest;                 /* NULL if it has no page. */
    char *limit;                      /* The lowest byte that values and shapes have taken. */
    wf_shape *shapes[WF_SHAPES_KEPT]; /* Some of those of the latest batch, by a hash. */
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
    WF_STANDALONE,
} wf_permit;

struct weft_commands {
    wf_permit permit;
    weft_world *world;
    wf_pen *pen;
    const wf_actor *actor;
    wf_lane lane;
    weft_entity next_id; /* Of a lane; other buffers use the world's. */
    uint64_t id_stride;
    weft_commands *next; /* From the world's own buffer through the standalone ones. */
};

#define WF_EACH_COMMAND(command, batch)                                                     \
    for (wf_command *command = (wf_command *)(void *)((batch) + 1); command < (batch)->end; \
         command++)

static inline void wf_chain_append(wf_chain *chain, wf_chain tail) {
    if (!tail.first) return;
    *(chain->last ? &chain->last->next : &chain->first) = tail.first;
    chain->last = tail.last;
}

/* Changes with each command that is queued. */
static inline const wf_command *wf_queue_end(const weft_commands *commands) {
    return commands->lane.chain.last ? commands->lane.chain.last->end : NULL;
}

/* Takes all from a buffer that is not a lane's. What is queued afterwards begins a new page. */
wf_chain wf_commands_take(weft_commands *commands);
/* Gives the pages back. The values in them must have been stored or destroyed. */
void wf_chain_recycle(wf_pages *pages, wf_chain chain);
/* Empties a buffer that is not a lane's, if all its batches are empty. Whoever may have added such
 * batches calls it, so that a buffer has batches only if it has commands. Not during a stage. */
void wf_commands_settle(weft_commands *commands);
/* For a system that ends while commands of its are still queued. */
void wf_commands_disown(weft_commands *own, const wf_actor *actor);
/* Destroys `count` of a command's values, from `first` on. */
void wf_command_discard(weft_world *world, const wf_command *command, size_t first, size_t count);
/* Destroys what a buffer that is not a lane's holds, without applying it. */
void wf_commands_clear(weft_commands *commands);
/* The same for the world's own, and for what that queues in turn. */
void wf_discard_commands(weft_world *world);
/* Whether any wait on a buffer from weft_commands_create. */
bool wf_has_standalone_commands(const weft_world *world);

#endif
