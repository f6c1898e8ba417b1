/*
 * Queued commands: their format in memory, and the buffers that hold them.
 *
 * Each thread writes commands to pages of its own. The commands of one lane are a chain of packets,
 * which may be in any pages. A sync point joins the chains in lane order, after the world's own. So
 * the order of commands does not depend on which thread wrote them.
 *
 * Commands fill a page from its start, and their values from its end. Preparing a flush then
 * reads only the commands, which are small and of one size.
 *
 * The path of a command: record.c checks the buffer, record.h writes the command, wf_stage_end
 * joins its lane to the world's own buffer, and the flush (change/flush.h) applies it.
 */
#ifndef WF_COMMANDS_COMMANDS_H
#define WF_COMMANDS_COMMANDS_H

#include "core/state/parts.h"
#include "core/types/descriptor.h"

#include <weft/commands.h>

#include <stdatomic.h>

/*
 * Pages are the memory that commands are written to. Any thread can take any free page, since each
 * thread's share of the commands varies from frame to frame, while the total does not. The free
 * pages are in several stacks, so that threads seldom write the same cache line: a thread tries its
 * own stack first, and a page returns to the stack of the thread that took it.
 *
 * Each thread that writes needs a page, however little it writes. So a world starts with small
 * pages, and changes to full ones when it needs more than a few for each thread.
 *
 * Taking a page is lock-free. Pages are recycled only at sync points, when no thread takes any, so
 * a page that was seen at the top of a stack cannot leave it and return: there is no ABA problem.
 */

#define WF_PAGE_SIZE ((size_t)16 << 10)
#define WF_SMALL_PAGE_SIZE ((size_t)2 << 10)

typedef struct wf_page {
    struct wf_page *next_free;
    uint32_t size; /* With this header. */
    uint16_t size_class;
    uint16_t stack; /* Where it returns to, if it is a full page of class 0. */
} wf_page;

/* A page with at least `size` bytes after its header, or NULL. Any thread may call it. */
wf_page *wf_page_take(wf_pages *pages, const weft_allocator *allocator, size_t size);
void wf_page_recycle(wf_pages *pages, wf_page *page);

/* Notes that this many chunks have written to the pages in one stage. */
static inline void wf_pages_note_chains(wf_pages *pages, size_t chains) {
    pages->max_chains = wf_max(pages->max_chains, chains);
}

/* Adds spare pages if the free ones ran out, or more chunks have written than before. The same
 * commands need more pages when they are split among more threads, and a steady frame must not
 * allocate. No more of the `threads` can have a page than there are chunks that write. */
void wf_pages_add_spares(wf_pages *pages, const weft_allocator *allocator, unsigned threads);
void wf_pages_release(wf_pages *pages, const weft_allocator *allocator);

typedef enum wf_opcode { WF_SPAWN, WF_DESPAWN, WF_SET, WF_ADD, WF_REMOVE, WF_LINK } wf_opcode;

typedef struct wf_layout_entry {
    wf_key key;
    const weft_type *type; /* The world's own or, until a flush registers it, a copy in the page. */
    uint32_t offset;       /* Of the value, in a command's data. */
    bool given;            /* If false, the value is the default one, and takes no space. */
} wf_layout_entry;

/* The types and offsets of a command's values. Similar commands in a packet share a layout. */
typedef struct wf_command_layout {
    uint32_t count;
    uint32_t data_size;
    uint32_t data_align;
    bool rejected; /* A flush has found that the world cannot have its type. */
    wf_layout_entry entries[];
} wf_command_layout;

enum { WF_OPCODE_BITS = 3 };

typedef struct wf_command {
    weft_entity entity;
    /* Offsets in bytes from the command, with the opcode in the low bits of the first. A despawn
     * has neither layout nor data. A link has no layout, and its data is the parent. */
    uint32_t layout_and_opcode;
    uint32_t data;
} wf_command;

static inline wf_opcode wf_opcode_of(const wf_command *command) {
    return (wf_opcode)(command->layout_and_opcode & ((1U << WF_OPCODE_BITS) - 1));
}

static inline wf_command_layout *wf_layout_of(const wf_command *command) {
    return (wf_command_layout *)(void *)((char *)command +
                                         (command->layout_and_opcode - wf_opcode_of(command)));
}

static inline size_t wf_value_count(const wf_command *command) {
    const wf_opcode opcode = wf_opcode_of(command);
    return opcode == WF_DESPAWN || opcode == WF_LINK ? 0 : wf_layout_of(command)->count;
}

static inline weft_entity wf_parent_in(const wf_command *link) {
    return *(const weft_entity *)(const void *)((const char *)link + link->data);
}

static inline weft_value wf_value_of(const wf_command *command, size_t index) {
    const wf_layout_entry *entry = &wf_layout_of(command)->entries[index];
    return (weft_value){
        entry->type, entry->given ? (const char *)command + command->data + entry->offset : NULL};
}

/* The header of consecutive commands in one page, which follow it up to `end`. A failed transaction
 * may leave a packet empty. */
typedef struct wf_command_packet {
    struct wf_command_packet *next;
    wf_command *end;
    wf_page *page; /* Set in the first packet of a page, which recycles the page. */
    const wf_system_context *system; /* Who queued them, or NULL. */
    uint32_t spawns;
    uint32_t despawns;
    uint32_t links;
    uint32_t dropped;   /* As counted by the flush. */
    bool has_new_types; /* A layout has a type that the world had not registered. */
    bool has_defaults;  /* A layout has a default value, of a type that is not a tag. */
} wf_command_packet;

static inline size_t wf_packet_count(const wf_command_packet *packet) {
    return (size_t)(packet->end - (const wf_command *)(const void *)(packet + 1));
}

#define WF_EACH_COMMAND(command, packet)                                                      \
    for (wf_command *command = (wf_command *)(void *)((packet) + 1); command < (packet)->end; \
         command++)

static inline void wf_chain_append(wf_chain *chain, wf_chain tail) {
    if (!tail.first) return;
    *(chain->last ? &chain->last->next : &chain->first) = tail.first;
    chain->last = tail.last;
}

/* Takes all commands from a buffer that is not a lane's. The next command begins a new page. */
wf_chain wf_commands_take(weft_commands *commands);
/* Recycles the chain's pages. The values in them must have been stored or destroyed. */
void wf_chain_recycle(wf_pages *pages, wf_chain chain);
/* Empties a buffer that is not a lane's, if all its packets are empty. Code that may have added
 * such packets calls this, so that a buffer has packets only if it has commands. Not during a
 * stage. */
void wf_commands_drop_if_empty(weft_commands *commands);
/* Clears the references to a system that is freed while its commands are still queued. */
void wf_commands_disown(weft_commands *own, const wf_system_context *system);
/* Destroys `count` of a command's values, from `first` on. */
void wf_command_discard(weft_world *world, const wf_command *command, size_t first, size_t count);
/* Destroys what a buffer that is not a lane's holds, without applying it. */
void wf_commands_clear(weft_commands *commands);
/* The same for the world's own, and for what that queues in turn. */
void wf_discard_commands(weft_world *world);

/* Goes around callbacks on values that are not, or no longer, the world's. The commands that they
 * queue are dropped, and use up no id. `world` may be NULL. */
typedef struct wf_discard_scope {
    wf_chain waiting;
    weft_entity next_id;
} wf_discard_scope;

wf_discard_scope wf_discard_scope_begin(weft_world *world);

void wf_discard_scope_end(weft_world *world, wf_discard_scope scope);

/* Refuses a view, or its commands, after the callback has returned or within a range of
 * weft_parallel_for. `type` may be NULL. */
weft_status wf_refuse_stale_view(const weft_world *world, const char *function,
                                 const wf_system_context *stand_in, const weft_type *type);

#endif
