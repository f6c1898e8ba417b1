#include "core/state/errors.h"

#include "core/state/world.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wf_error_free(wf_error *error, const weft_allocator *allocator) {
    if (error->spare_of)
        error->spare_of->spare_taken = false;
    else
        wf_free(allocator, error, sizeof *error);
}

static bool is_later(const wf_error *a, const wf_error *b) {
    return a->position != b->position ? a->position > b->position : a->chunk > b->chunk;
}

/* The link at which the errors of `error`'s system begin, or would. */
static wf_error **find_system(wf_error_log *log, const wf_error *error) {
    if (log->search_hint && log->search_hint->position >= error->position) log->search_hint = NULL;
    wf_error **link = log->search_hint ? &log->search_hint->next : &log->errors;
    for (; *link && (*link)->position < error->position; link = &(*link)->next)
        log->search_hint = *link;
    return link;
}

/* The link to the logged error with the same system and message, or NULL. */
static wf_error **find_duplicate(wf_error_log *log, const wf_error *error) {
    for (wf_error **link = find_system(log, error); *link && (*link)->position == error->position;
         link = &(*link)->next)
        if (strcmp((*link)->message, error->message) == 0) return link;
    return NULL;
}

/* Whether the log has an error with the same system and message. */
static bool log_has(wf_error_log *log, const wf_error *error) {
    return find_duplicate(log, error);
}

static bool is_new_or_earlier(wf_error_log *log, const wf_error *error) {
    wf_error **duplicate = find_duplicate(log, error);
    return !duplicate || is_later(*duplicate, error);
}

/* Inserts an error in serial order, replacing a later duplicate. */
static void insert_error(wf_error_log *log, const weft_allocator *allocator, wf_error *error) {
    wf_error **link = find_duplicate(log, error);
    if (link) {
        wf_error *duplicate = *link;
        *link = duplicate->next;
        wf_error_free(duplicate, allocator);
    }
    for (link = find_system(log, error); *link && !is_later(*link, error);)
        link = &(*link)->next;
    error->next = *link;
    *link = error;
}

bool wf_log_add(wf_error_log *log, const weft_allocator *allocator, const wf_error *error) {
    if (log->status == WEFT_OK) log->status = error->status;
    if (!is_new_or_earlier(log, error)) return false;
    wf_error *copy =
        log->spare_taken ? wf_alloc(allocator, sizeof *copy, _Alignof(wf_error)) : &log->spare;
    if (!copy) return false;
    *copy = *error;
    if (!log->spare_taken) copy->spare_of = log;
    log->spare_taken = true;
    insert_error(log, allocator, copy);
    return true;
}

wf_error *wf_log_take(wf_error_log *log) {
    wf_error *errors = log->errors;
    log->errors = log->search_hint = NULL;
    return errors;
}

static void log_clear(wf_error_log *log, const weft_allocator *allocator) {
    for (wf_error *error = wf_log_take(log), *next; error; error = next) {
        next = error->next;
        wf_error_free(error, allocator);
    }
}

/* Moves the errors of `other` into `log`. */
static void log_merge(wf_error_log *log, const weft_allocator *allocator, wf_error_log *other) {
    for (wf_error *error = wf_log_take(other), *next; error; error = next) {
        next = error->next;
        if (is_new_or_earlier(log, error))
            insert_error(log, allocator, error);
        else
            wf_error_free(error, allocator);
    }
}

uintptr_t wf_thread_id(void) {
    return (uintptr_t)pthread_self();
}

wf_error_log *wf_log_of_this_thread(const weft_world *world) {
    if (!world) return NULL;
    const uintptr_t self = wf_thread_id();
    const unsigned count = wf_thread_count(&world->threads);
    for (unsigned i = 0; i < count; i++) {
        wf_error_log *log = world->threads.logs[i];
        /* Relaxed: a thread only ever matches what it stored itself. */
        if (atomic_load_explicit(&log->thread, memory_order_relaxed) == self) return log;
    }
    return NULL;
}

wf_error_log *wf_current_log(const weft_world *world) {
    wf_error_log *log = wf_log_of_this_thread(world);
    /* Relaxed: outside a run, the user orders the threads that use a world. */
    return log || wf_is_running(world) ? log : world->threads.logs[0];
}

static void set_last_error(wf_errors *errors, const char *message) {
    /* Acquire and release order one writer's bytes before the next one's. A writer that finds
     * another at work skips its write, since either message will do. */
    if (atomic_flag_test_and_set_explicit(&errors->writing, memory_order_acquire)) return;
    memcpy(errors->last, message, strlen(message) + 1);
    atomic_flag_clear_explicit(&errors->writing, memory_order_release);
}

static void print(const char *message) {
    (void)fprintf(stderr, "weft: %s\n", message);
    /* stderr is buffered after freopen or setvbuf, and a crash would lose the message. */
    (void)fflush(stderr);
}

static void emit(weft_world *world, weft_status status, const char *message) {
    if (world) set_last_error(&world->errors, message);
    if (world && world->errors.on_error)
        world->errors.on_error(status, message, world->errors.context);
    else
        print(message);
}

/* Relaxed here and below: a thread only ever matches what it stored itself. */
static bool is_in_handler(const wf_errors *errors) {
    for (size_t i = 0; i < WF_MAX_HANDLER_THREADS; i++)
        if (atomic_load_explicit(&errors->handlers[i], memory_order_relaxed) == wf_thread_id())
            return true;
    return false;
}

/* Claims a slot in `handlers`. NULL if all are taken. */
static _Atomic uintptr_t *enter_handler(wf_errors *errors) {
    for (size_t i = 0; i < WF_MAX_HANDLER_THREADS; i++) {
        uintptr_t nobody = 0;
        if (atomic_compare_exchange_strong_explicit(&errors->handlers[i], &nobody, wf_thread_id(),
                                                    memory_order_relaxed, memory_order_relaxed))
            return &errors->handlers[i];
    }
    return NULL;
}

/* Marks this thread as in the handler meanwhile, so that the handler's own errors are dropped. */
static void emit_guarded(weft_world *world, weft_status status, const char *message) {
    _Atomic uintptr_t *slot = enter_handler(&world->errors);
    emit(slot ? world : NULL, status, message);
    if (slot) atomic_store_explicit(slot, 0, memory_order_relaxed);
}

/* The failing function has yet to undo its work, so the handler may only read. One that was refused
 * as busy has done nothing, and may be on another thread, which must not touch the world. */
static void emit_now(weft_world *world, weft_status status, const char *message) {
    if (status == WEFT_ERR_BUSY || atomic_load_explicit(&world->run.active, memory_order_relaxed)) {
        emit_guarded(world, status, message);
        return;
    }
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    emit_guarded(world, status, message);
    wf_read_only_end(world, read_only);
}

/* Any thread may print. A user's handler must run on the run's caller, and may read the world; only
 * a checked world keeps its callbacks on that thread. A sealed world cannot be read, so errors in a
 * flush's commands wait. Those of functions refused to a type's callback cannot wait. */
static bool can_emit_early(const weft_world *world, weft_status status) {
    if (!world->errors.on_error) return true;
    return world->checks && (wf_phase_of(world) != WF_SEALED || status == WEFT_ERR_BUSY ||
                             world->resource_init_depth);
}

static void call_handler_early(weft_world *world, const wf_error *error) {
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    /* A stage moves no row, and a checked world's has no other thread, so reading is safe. */
    if (read_only.phase == WF_SHARED) wf_restore_phase(world, WF_REPORTING);
    emit_guarded(world, error->status, error->message);
    wf_read_only_end(world, read_only);
}

/* Compares by message alone, which names the system and the cause: an error's position changes when
 * a parallel loop passes it to its caller. */
static bool was_emitted_early(wf_errors *errors, wf_error *error) {
    error->position = 0;
    error->chunk = 0;
    return log_has(&errors->early, error);
}

static void emit_early(weft_world *world, wf_error *error) {
    wf_errors *errors = &world->errors;
    /* Held until the message is out, or a second thread with the same mistake could crash first.
     * Acquire and release hand `early` from one thread to the next. */
    while (atomic_exchange_explicit(&errors->early_locked, true, memory_order_acquire))
        sched_yield();
    /* An error that cannot be recorded in `early` waits, or it would be emitted for every row. */
    if (!was_emitted_early(errors, error) && wf_log_add(&errors->early, &world->allocator, error)) {
        if (errors->on_error)
            call_handler_early(world, error);
        else
            print(error->message);
    }
    atomic_store_explicit(&errors->early_locked, false, memory_order_release);
}

void wf_report(const weft_world *const_world, weft_status status, const char *format, ...) {
    weft_world *world = (weft_world *)const_world; /* Errors are not part of the world's state. */
    wf_error_log *log = wf_log_of_this_thread(world);
    /* The handler's own errors are dropped, or it would get them and make them again. */
    if (world && is_in_handler(&world->errors)) return;
    wf_error error = {.status = status, .chunk = log ? log->chunk : 0};
    size_t length = 0;
    if (log && log->system && log->system->name) {
        error.position = log->system->position;
        length =
            (size_t)snprintf(error.message, WF_MESSAGE_SIZE, "system \"%s\": ", log->system->name);
    }
    if (world && log && world->running_hook)
        length += (size_t)snprintf(error.message + length, WF_MESSAGE_SIZE - length,
                                   "hook \"%s\": ", world->running_hook);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message + length, WF_MESSAGE_SIZE - length, format, arguments);
    va_end(arguments);

    if (!world) {
        emit(NULL, status, error.message);
        return;
    }
    if (!log) {
        emit_now(world, status, error.message);
        return;
    }
    if (wf_phase_of(world) != WF_SHARED) set_last_error(&world->errors, error.message);
    wf_log_add(log, &world->allocator, &error);
    if (can_emit_early(world, status)) emit_early(world, &error);
}

void wf_warn(const weft_world *const_world, weft_status status, const char *format, ...) {
    WF_ASSERT(wf_phase_of(const_world) != WF_SHARED);
    weft_world *world = (weft_world *)const_world;
    char message[WF_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    emit_guarded(world, status, message);
    wf_read_only_end(world, read_only);
}

weft_status weft_report_error(const weft_world *world, weft_status status, const char *message) {
    if (!message) return WF_FAIL_NULL(world, __func__, "message");
    return status == WEFT_OK ? WEFT_OK : WF_FAIL(world, status, "%s", message);
}

weft_status wf_check_name(const weft_world *world, const char *function, const char *owner,
                          const char *name) {
    if (!name || !name[0])
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the %s has no name; give it one", function,
                       owner);
    if (strnlen(name, WEFT_MAX_NAME + 1) <= WEFT_MAX_NAME) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the %s name \"%.32s...\" passes the limit of %d bytes; shorten it",
                   function, owner, name, WEFT_MAX_NAME);
}

wf_error_scope wf_error_scope_open(weft_world *world) {
    wf_error_log *log = world->threads.logs[0];
    atomic_store_explicit(&log->thread, wf_thread_id(), memory_order_relaxed);
    return (wf_error_scope){world->errors.scopes++ == 0, wf_log_restart(log)};
}

WF_COLD static void deliver_log(weft_world *world, wf_error_log *log) {
    wf_errors *errors = &world->errors;
    if (errors->first_status == WEFT_OK) {
        errors->first_status = log->errors->status;
        memcpy(errors->first, log->errors->message, WF_MESSAGE_SIZE);
    }
    /* The handler may look at the world, but must not change it under the run. */
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    wf_error *error = wf_log_take(log);
    while (error) {
        wf_error *next = error->next;
        if (was_emitted_early(errors, error))
            set_last_error(errors, error->message);
        else
            emit_guarded(world, error->status, error->message);
        wf_error_free(error, &world->allocator);
        error = next;
    }
    wf_read_only_end(world, read_only);
}

void wf_errors_deliver(weft_world *world) {
    WF_ASSERT(wf_phase_of(world) != WF_SHARED);
    wf_error_log *log = world->threads.logs[0];
    const unsigned count = wf_thread_count(&world->threads);
    for (unsigned i = 1; i < count; i++)
        if (world->threads.logs[i]->errors)
            log_merge(log, &world->allocator, world->threads.logs[i]);
    if (log->errors) deliver_log(world, log);
    if (world->errors.early.errors) log_clear(&world->errors.early, &world->allocator);
}

weft_status wf_error_scope_close(weft_world *world, wf_error_scope scope) {
    WF_ASSERT(world->errors.scopes);
    wf_error_log *log = world->threads.logs[0];
    if (!scope.outermost) {
        world->errors.scopes--;
        return wf_log_resume(log, scope.outer_status);
    }
    wf_errors_deliver(world);
    world->errors.scopes--;
    atomic_store_explicit(&log->thread, 0, memory_order_relaxed);
    const weft_status status = world->errors.first_status;
    if (status != WEFT_OK) set_last_error(&world->errors, world->errors.first);
    world->errors.first_status = WEFT_OK;
    return status;
}

const char *weft_status_text(weft_status status) {
#define STATUS_TEXT(name, text) text,
    static const char *const texts[] = {WEFT_STATUSES(STATUS_TEXT)};
#undef STATUS_TEXT
    return (size_t)status < sizeof texts / sizeof texts[0] ? texts[status] : "unknown status";
}

const char *weft_last_error(const weft_world *world) {
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK) return "";
    return world->errors.last;
}
