/** @file
 * Events: values that systems send to each other, with no lock and no flush.
 *
 * The events of one type form one sequence, ordered by system, then chunk, then call. A reader is a
 * system with a WEFT_READ_EVENTS or WEFT_READ_INBOX term. Each time it runs, it gets the events
 * sent since its previous run began, or since it was added. A reader added before the world's first
 * run also gets the events sent before it was added.
 *
 * An event may be addressed to an entity. WEFT_READ_EVENTS gives all events; WEFT_READ_INBOX gives
 * those of one entity at a time.
 *
 * Sending consumes the value. It is destroyed exactly once: when the last reader has received it,
 * when the entities are cleared, or when the send fails. NULL `data` means the default value.
 */
#ifndef WEFT_EVENT_H
#define WEFT_EVENT_H

#include <weft/view.h>

/**
 * The default limit on the queued events of each type, in bytes. An event counts as its size plus
 * 8.
 */
#define WEFT_DEFAULT_EVENT_BYTES (64U << 20)

WEFT_BEGIN_

/**
 * Sends an event addressed to the entity `to`, or to no entity if that is WEFT_NO_ENTITY. Consumes
 * the value. Requires a WEFT_SEND_EVENTS term, or a view whose `world` is set. `to` is not checked:
 * it may be dead or not yet spawned.
 * Where: the view's callback.
 */
WEFT_API_ weft_status weft_view_send(weft_view *view, weft_entity to, const weft_type *type,
                                     const void *data);

/**
 * As weft_view_send, without a view. After the world's first run, an event whose type has no reader
 * is destroyed immediately.
 * Where: idle, loop or hook.
 */
WEFT_API_ weft_status weft_send(weft_world *world, weft_entity to, const weft_type *type,
                                const void *data);

/**
 * Returns the events for this run of the system, and sets `*count`. Every chunk gets the same
 * events. Requires a WEFT_READ_EVENTS term. Returns NULL with a count of 0 if there are none, or on
 * failure. The world owns the array, which is valid until the callback returns or clears the world.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_events(const weft_view *view, const weft_type *type, size_t *count);

/**
 * Returns an array parallel to that of weft_events, with the same lifetime: the entity that each
 * event is addressed to, or WEFT_NO_ENTITY.
 * Where: the view's callback.
 */
WEFT_API_ const weft_entity *weft_event_targets(const weft_view *view, const weft_type *type);

/**
 * As weft_events, but returns only the events addressed to `entity`, in constant time. Requires a
 * WEFT_READ_INBOX term. Events that the system does not ask for in this run are not delivered to it
 * later, unless their entity's spawn is still queued.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_inbox(const weft_view *view, weft_entity entity, const weft_type *type,
                                 size_t *count);

/**
 * As weft_inbox, for the chunk's first row from `*row` on that has events; sets `*row` to that row.
 * If there is none, returns NULL with a count of 0, and sets `*row` to `view->count`. Where few
 * rows have events, this is much faster than weft_inbox for every row:
 *
 *     for (size_t i = 0; (hits = WEFT_INBOX_NEXT(view, &i, Hit, &count)); i++)
 *
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_inbox_next(const weft_view *view, size_t *row, const weft_type *type,
                                      size_t *count);

/**
 * Sets how many events of `type` may be queued for a reader; 0 restores the default. A reader that
 * falls further behind loses its oldest events. `events_lost` in its weft_system_info counts them,
 * and the first loss is reported as an error.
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
/** weft_inbox_next for T, as a `const T *`. */
#define WEFT_INBOX_NEXT(view, row, T, count) \
    WEFT_CAST_(const T, weft_inbox_next(view, row, WEFT_TYPE(T), count))
/** weft_event_set_limit for T. */
#define WEFT_EVENT_SET_LIMIT(world, T, count) weft_event_set_limit(world, WEFT_TYPE(T), count)

#endif
