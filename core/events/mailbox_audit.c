/* The mailboxes' part in comparing worlds, and in validating one. */
#include "core/base/mix.h"
#include "core/snapshot/kept.h"
#include "core/types/fields.h"

uint64_t wf_readers_hash(const wf_mailbox *mailbox) {
    /* A sum, since the order in which readers were added has no effect on what they get. */
    uint64_t readers = 0;
    for (const wf_port *port = mailbox->ports; port; port = port->next)
        if (wf_kept_lag(port))
            readers += wf_mix(wf_mix_text(0, port->actor->name), wf_kept_lag(port));
    return readers;
}

static uint64_t hash_mailbox(const wf_mailbox *mailbox) {
    const weft_type *type = wf_mailbox_type(mailbox);
    const wf_letters log = wf_kept_letters(mailbox);
    if (!log.count) return 0;
    uint64_t hash = wf_mix_text(0, type->name);
    for (size_t i = 0; i < log.count; i++) {
        hash = wf_mix(hash, log.to[i]);
        if (type->size) hash = wf_hash_value(hash, type, log.values + i * type->size);
    }
    return wf_mix(hash, wf_readers_hash(mailbox));
}

uint64_t wf_events_hash(const weft_world *world) {
    uint64_t hash = 0;
    for (const wf_mailbox *mailbox = wf_first_mailbox(world); mailbox; mailbox = mailbox->next) {
        const uint64_t own = hash_mailbox(mailbox);
        if (own) hash = wf_mix(hash, own);
    }
    return hash;
}

static const char *mailbox_fault(const wf_mailbox *mailbox) {
    if (mailbox->type->mailbox != mailbox) return "a mailbox is not that of its type";
    size_t readers = 0;
    for (const wf_port *port = mailbox->ports; port; port = port->next) {
        if (port->mailbox != mailbox || port->key != mailbox->type->own.key)
            return "a system is listed at the wrong mailbox";
        if (port->chains.count) return "events have outlasted their stage";
        if (wf_port_reads(port) && port->cursor > mailbox->end)
            return "a reader is ahead of its events";
        readers += wf_port_reads(port);
    }
    if (readers != mailbox->readers) return "a mailbox miscounts its readers";
    const wf_port *laggard = wf_mailbox_laggard(mailbox);
    if (mailbox->log.held.count != (laggard ? mailbox->end - laggard->cursor : 0))
        return "a mailbox holds other events than its readers need";
    return mailbox->log.held.count > mailbox->log.capacity ? "a mailbox overflows" : NULL;
}

const char *wf_events_fault(const weft_world *world) {
    const char *fault = NULL;
    const wf_mailbox *mailbox = world->events ? world->events->mailboxes : NULL;
    for (; mailbox && !fault; mailbox = mailbox->next)
        fault = mailbox_fault(mailbox);
    return fault;
}
