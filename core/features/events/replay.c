/*
 * Events and presentations across a restore. A presentation is not rolled back. So it must keep the
 * waiting events of ticks that remain, lose those of undone ticks, and not get an event again when
 * a replay sends it anew.
 *
 * Change stamps never go back, so an event is undone exactly if its stamp is above the snapshot's.
 * Each queue records the stamp and tick of its events as origins. Each presentation's port keeps a
 * history: a fingerprint of each event that it has received since the oldest snapshot.
 */
#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/features/events/events.h"
#include "core/types/compare.h"

#include <stdlib.h>
#include <string.h>

/* A history of twice this length is cut to it. Otherwise a snapshot that is never updated would let
 * it grow without bound. */
enum { MIN_REMEMBERED = 1 << 20 };

/* Origins. */

/* A reader that is added at start-up gets earlier events, and may be a presentation's. */
static bool needs_origins(const weft_world *world, const wf_event_queue *queue) {
    return queue->presenters || !world->run.has_begun;
}

bool wf_origins_reserve(const weft_world *world, wf_event_queue *queue) {
    return !needs_origins(world, queue) ||
           WF_RESERVE(&world->allocator, &queue->origins.all, queue->origins.all.count + 1);
}

static bool is_alike(wf_event_origin a, wf_event_origin b) {
    return a.stamp == b.stamp && a.tick == b.tick && a.hidden == b.hidden;
}

static void add_origin(const weft_world *world, wf_event_queue *queue, wf_event_origin origin) {
    if (!needs_origins(world, queue)) return;
    const size_t count = queue->origins.all.count;
    WF_ASSERT(count < queue->origins.all.capacity);
    if (count == queue->origins.expired || !is_alike(queue->origins.all.items[count - 1], origin))
        WF_PUT(&queue->origins.all, origin);
}

void wf_origins_add_sent(const weft_world *world, wf_event_queue *queue) {
    wf_event_origin origin = {.first = queue->end};
    if (world->role == WF_PLAYING || world->presents_in_game) {
        origin.tick = wf_is_running(world) ? world->run.time.clock.tick : world->run.next_tick;
        origin.stamp = world->catalog.stamps.now;
    }
    if (world->role != WF_PLAYING && !world->run.has_begun) queue->has_presented = true;
    add_origin(world, queue, origin);
}

void wf_origins_add_restored(const weft_world *world, wf_event_queue *queue) {
    add_origin(world, queue, (wf_event_origin){.first = queue->end, .hidden = true});
}

void wf_origins_expire(wf_event_queue *queue) {
    wf_event_origins *origins = &queue->origins;
    wf_event_origin *all = origins->all.items;
    if (!queue->log.events.count) origins->expired = origins->all.count;
    while (origins->expired + 1 < origins->all.count &&
           all[origins->expired + 1].first <= wf_first_logged(queue))
        origins->expired++;
    const size_t kept = origins->all.count - origins->expired;
    if (origins->expired <= kept) return;
    memmove(all, all + origins->expired, kept * sizeof *all);
    origins->all.count = kept;
    origins->expired = 0;
}

/* The index of the origin of an event that waits for a presentation. */
static size_t origin_of(const wf_event_queue *queue, uint64_t number) {
    size_t low = queue->origins.expired;
    for (size_t count = queue->origins.all.count - low; count > 1; count -= count / 2)
        if (queue->origins.all.items[low + count / 2].first <= number) low += count / 2;
    return low;
}

static uint64_t end_of(const wf_event_queue *queue, size_t origin) {
    return origin + 1 < queue->origins.all.count ? queue->origins.all.items[origin + 1].first
                                                 : queue->end;
}

size_t wf_origins_count_hidden(const wf_event_queue *queue, uint64_t first, uint64_t end) {
    size_t count = 0;
    for (size_t i = origin_of(queue, first); i < queue->origins.all.count && first < end; i++) {
        const uint64_t next = end_of(queue, i) < end ? end_of(queue, i) : end;
        if (queue->origins.all.items[i].hidden) count += (size_t)(next - first);
        first = next;
    }
    return count;
}

/* Undoing events in a restore. */

static bool is_sent_by_presentations_alone(const wf_event_queue *queue) {
    bool is_sent = false;
    for (const wf_port *port = queue->ports; port; port = port->next) {
        if (port->sends && !port->system->presents) return false;
        is_sent |= port->sends;
    }
    return is_sent;
}

weft_status wf_replay_check(const weft_world *world, const char *function) {
    for (const wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next)
        if (queue->presenters && !wf_is_comparable(wf_event_type(queue)) &&
            !is_sent_by_presentations_alone(queue))
            return wf_check_comparable(world, function, wf_event_type(queue));
    return WEFT_OK;
}

static void undo_history(wf_fingerprints *history, wf_stamp stamp, wf_stamp now) {
    if (history->valid_count == history->all.count) history->undone_at = now;
    /* Restoring a snapshot from before they were undone makes them valid again. */
    if (stamp < history->undone_at) history->valid_count = history->all.count;
    while (history->valid_count && history->all.items[history->valid_count - 1].stamp > stamp)
        history->valid_count--;
    if (!stamp) history->all.count = 0;
}

static uint64_t fingerprint_of(const wf_event_queue *queue, uint64_t tick, uint64_t number) {
    const weft_type *type = wf_event_type(queue);
    const wf_event_span log = queue->log.events;
    const size_t at = (size_t)(number - wf_first_logged(queue));
    return wf_hash_value(wf_mix(wf_mix(0, tick), log.to[at]), type, log.values + at * type->size);
}

static void erase(wf_fingerprints *history, size_t first, size_t count) {
    if (!count) return;
    wf_fingerprint *all = history->all.items;
    history->all.count -= count;
    memmove(all + first, all + first + count, (history->all.count - first) * sizeof *all);
}

/* A reader that has only an inbox has not yet seen a postponed event, so a replay must
 * deliver it. */
static void forget_fingerprint(wf_port *port, uint64_t number) {
    const wf_event_queue *queue = port->queue;
    wf_fingerprints *history = &port->history;
    if (port->receives || history->valid_count == history->all.count) return;
    const uint64_t tick = queue->origins.all.items[origin_of(queue, number)].tick;
    const uint64_t hash = fingerprint_of(queue, tick, number);
    size_t index = history->valid_count;
    while (index < history->all.count && history->all.items[index].hash != hash)
        index++;
    erase(history, index, index < history->all.count);
}

static void drop_hidden_postponed(wf_port *port) {
    size_t kept = 0;
    for (size_t i = 0; i < port->postponed.count; i++) {
        const uint64_t number = port->postponed.items[i];
        if (wf_origins_count_hidden(port->queue, number, number + 1))
            forget_fingerprint(port, number);
        else
            port->postponed.items[kept++] = number;
    }
    port->postponed.count = kept;
}

uint64_t wf_replay_undo(const weft_world *world, wf_event_queue *queue, wf_stamp stamp) {
    if (!queue->presenters) return wf_first_logged(queue);
    uint64_t first = queue->end;
    for (size_t i = queue->origins.all.count; i-- > queue->origins.expired;) {
        wf_event_origin *origin = &queue->origins.all.items[i];
        if (origin->stamp && origin->stamp <= stamp && !origin->hidden) break;
        if (origin->stamp > stamp) origin->hidden = true;
        first = origin->first;
    }
    for (wf_port *port = queue->ports; port; port = port->next) {
        if (!port->system->presents) continue;
        undo_history(&port->history, stamp, world->catalog.stamps.now);
        drop_hidden_postponed(port);
    }
    return first;
}

/* Picking a presentation's events. */

bool wf_replay_reserve(const weft_world *world, wf_port *port) {
    const wf_fingerprints *history = &port->history;
    const size_t waiting = (size_t)(port->queue->end - port->cursor);
    const size_t undone = history->all.count - history->valid_count;
    /* The extra capacity serves first to sort the undone fingerprints, and then for the
     * new ones. */
    const size_t extra = wf_max(undone, world->oldest_snapshot ? waiting : 0);
    return WF_RESERVE(&world->allocator, &port->picked, port->postponed.count + waiting) &&
           WF_RESERVE(&world->allocator, &port->history.all, history->all.count + extra);
}

static int compare_hashes(const void *a, const void *b) {
    const uint64_t left = ((const wf_fingerprint *)a)->hash;
    const uint64_t right = ((const wf_fingerprint *)b)->hash;
    return (left > right) - (left < right);
}

/* Sorts the undone fingerprints, and merges equal ones. Returns how many are left. */
static size_t count_undone(wf_fingerprints *history) {
    const size_t count = history->all.count - history->valid_count;
    if (!count) return 0;
    wf_fingerprint *undone = history->all.items + history->valid_count;
    wf_sort(undone, count, sizeof *undone, compare_hashes);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (!distinct || undone[distinct - 1].hash != undone[i].hash)
            undone[distinct++] = (wf_fingerprint){.hash = undone[i].hash, .count = 0};
        undone[distinct - 1].count++;
    }
    history->all.count = history->valid_count + distinct;
    return distinct;
}

/* Whether the presentation has had this event before a restore. Each fingerprint matches once. */
static bool take_undone(const wf_fingerprints *history, size_t undone, uint64_t hash) {
    if (!undone) return false;
    wf_fingerprint *found =
        bsearch(&(wf_fingerprint){.hash = hash}, history->all.items + history->valid_count, undone,
                sizeof *found, compare_hashes);
    return found && found->count && found->count--;
}

/* Forgets the undone events, and those that no snapshot can undo. */
static void prune(wf_fingerprints *history, size_t undone, wf_stamp oldest_snapshot) {
    erase(history, history->valid_count, undone);
    const size_t count = history->all.count;
    size_t expired = count > 2 * (size_t)MIN_REMEMBERED ? count - MIN_REMEMBERED : 0;
    while (expired < count &&
           (!oldest_snapshot || history->all.items[expired].stamp <= oldest_snapshot))
        expired++;
    erase(history, 0, expired);
    history->valid_count = history->all.count;
}

void wf_replay_pick(const weft_world *world, wf_port *port) {
    const wf_event_queue *queue = port->queue;
    const wf_stamp oldest = world->oldest_snapshot;
    wf_fingerprints *history = &port->history;
    const size_t undone = count_undone(history);
    uint64_t number = port->cursor;
    for (size_t i = origin_of(queue, number); number < queue->end; i++) {
        const wf_event_origin *origin = &queue->origins.all.items[i];
        const bool can_be_undone = oldest && origin->stamp > oldest;
        const bool is_compared = can_be_undone || (undone && origin->stamp);
        if (origin->hidden) number = end_of(queue, i);
        for (; number < end_of(queue, i); number++) {
            const uint64_t hash = is_compared ? fingerprint_of(queue, origin->tick, number) : 0;
            if (can_be_undone)
                WF_PUT(&history->all, (wf_fingerprint){.hash = hash, .stamp = origin->stamp});
            if (!is_compared || !take_undone(history, undone, hash)) WF_PUT(&port->picked, number);
        }
    }
    prune(history, undone, oldest);
}
