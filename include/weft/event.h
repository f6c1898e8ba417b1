/** @file
 * Events: values that systems pass to each other with no lock and no flush.
 *
 * The events of one type form one sequence, in the order (system, chunk, call). Each time that a
 * reader runs it gets those that were sent since its previous turn began, or since it was added.
 * One that is added before the world's first run also gets those sent earlier. An event may be
 * addressed to an entity. WEFT_READ_EVENTS gives all events, and WEFT_READ_INBOX gives those of one
 * entity at a time.
 *
 * A call that sends consumes its value. That is destroyed once: when the last reader has had it,
 * when the entities are cleared, or when the call fails. NULL `data` is the default value.
 */
#ifndef WEFT_EVENT_H
#define WEFT_EVENT_H

#include <weft/view.h>

/** By default, this many bytes of each type's events may wait: for each, its size and 8 more. */
#define WEFT_DEFAULT_EVENT_BYTES (64U << 20)

WEFT_BEGIN_

/**
 * Sends an event to `to`, and consumes the value. It takes WEFT_SEND_EVENTS, or a view that has the
 * world. `to` is not checked: it may be dead, or yet to be born. WEFT_NO_ENTITY addresses nobody.
 * Where: the view's callback.
 */
WEFT_API_ weft_status weft_view_send(weft_view *view, weft_entity to, const weft_type *type,
                                     const void *data);

/**
 * As weft_view_send, with no view. After the first run, an event with no reader is destroyed at
 * once. Where: idle, loop or hook.
 */
WEFT_API_ weft_status weft_send(weft_world *world, weft_entity to, const weft_type *type,
                                const void *data);

/**
 * Under WEFT_READ_EVENTS: the events of this turn, the same in each of its calls. Sets `*count`,
 * and returns NULL if that is 0, as on failure. The array is the world's, and lasts until the
 * callback returns, or clears the world.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_events(const weft_view *view, const weft_type *type, size_t *count);

/**
 * For each of weft_events, the entity that it is addressed to, or WEFT_NO_ENTITY. The array lasts
 * as long as that one.
 * Where: the view's callback.
 */
WEFT_API_ const weft_entity *weft_event_targets(const weft_view *view, const weft_type *type);

/**
 * Under WEFT_READ_INBOX: as weft_events, but only those addressed to `entity`, in constant time.
 * Events that a system does not ask for in its turn are not offered to it again, unless the spawn
 * of their entity is still queued.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_inbox(const weft_view *view, weft_entity entity, const weft_type *type,
                                 size_t *count);

/**
 * Sets how many events of `type` may wait for a reader; 0 restores the default. One that is further
 * behind loses its oldest. Its `events_lost` counts them, and the first loss is reported.
 * Where: idle.
 */
WEFT_API_ weft_status weft_event_set_limit(weft_world *world, const weft_type *type, size_t count);

WEFT_END_

/** weft_view_send with a T made from the initializer that follows. */
#define WEFT_VIEW_SEND(view, to, T, ...) \
    weft_view_send(view, to, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_view_send with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_VIEW_SEND_FROM(view, to, T, pointer) \
    weft_view_send(view, to, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_send with a T made from the initializer that follows. */
#define WEFT_SEND(world, to, T, ...) \
    weft_send(world, to, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_send with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_SEND_FROM(world, to, T, pointer) \
    weft_send(world, to, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_events for T, as a `const T *`. */
#define WEFT_EVENTS(view, T, count) WEFT_CAST_(const T, weft_events(view, WEFT_TYPE(T), count))
/** weft_event_targets for T. */
#define WEFT_EVENT_TARGETS(view, T) weft_event_targets(view, WEFT_TYPE(T))
/** weft_inbox for T, as a `const T *`. */
#define WEFT_INBOX(view, entity, T, count) \
    WEFT_CAST_(const T, weft_inbox(view, entity, WEFT_TYPE(T), count))
/** weft_event_set_limit for T. */
#define WEFT_EVENT_SET_LIMIT(world, T, count) weft_event_set_limit(world, WEFT_TYPE(T), count)

#endif
