/* The public JSON functions, and their checks. Reading works on a temporary copy, so that a failure
 * leaves the value unchanged. */
#include "core/features/json/internal.h"

#include "core/change/private.h"

#include <weft/entity.h>
#include <weft/world.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct request {
    const char *function;
    const weft_world *world;
    const weft_type *type;
} request;

static weft_status report(request request, const wf_failure *failure) {
    char message[sizeof failure->text + WEFT_MAX_NAME];
    (void)snprintf(message, sizeof message, "%s: %s", request.function, failure->text);
    (void)weft_report_error(request.world, failure->status, message);
    return failure->status;
}

static weft_status refuse(request request, weft_status status, const char *text) {
    wf_failure failure = {.status = WEFT_OK};
    const wf_field_path root = wf_path_root(request.type->name);
    (void)wf_json_reject(&failure, status, &root, "%s", text);
    return report(request, &failure);
}

static weft_status refuse_null(request request, const char *argument) {
    wf_failure failure = {.status = WEFT_OK};
    (void)wf_reject(&failure, WEFT_ERR_INVALID, "the %s is NULL; pass a valid one", argument);
    (void)report(request, &failure);
    return WEFT_ERR_INVALID;
}

static weft_status check_request(request request, bool has_text) {
    if (!has_text) return refuse_null(request, "text");
    return weft_private_type_check(request.world, request.function, request.type);
}

static weft_status check_by_value(request request, bool has_text, const void *value) {
    const weft_status status = check_request(request, has_text);
    if (status != WEFT_OK) return status;
    return value || !request.type->size ? WEFT_OK : refuse_null(request, "value");
}

/* After these checks no look-up in the world can fail, so none reports under its own name. */
static weft_status check_by_entity(request request, bool has_text) {
    const weft_status status = weft_private_enter(request.world, request.function);
    return status == WEFT_OK ? check_request(request, has_text) : status;
}

/* The callbacks that count for a component are those that its world has. */
static request as_registered(request request) {
    const weft_type *known = weft_type_find(request.world, request.type->name);
    if (known) request.type = known;
    return request;
}

/* For `init` and `destroy`. */
static void call_sealed(request request, void (*callback)(void *, void *), void *value) {
    const unsigned seal = weft_private_seal(request.world);
    callback(value, request.type->context);
    weft_private_unseal(request.world, seal);
}

/* Writing */

static size_t write_text(request request, const void *value, wf_sink sink) {
    wf_failure failure = {.status = WEFT_OK};
    const unsigned seal = weft_private_seal(request.world);
    const bool written = wf_json_write_value(request.type, value, &sink, &failure);
    weft_private_unseal(request.world, seal);
    if (!written) {
        (void)report(request, &failure);
        sink.length = 0;
    }
    wf_sink_close(&sink);
    return sink.length;
}

static wf_sink empty_sink(char *text, size_t capacity) {
    if (text && capacity) text[0] = '\0';
    return (wf_sink){.text = text, .capacity = capacity};
}

size_t weft_json_write(const weft_world *world, const weft_type *type, const void *value,
                       char *text, size_t capacity) {
    const request request = {__func__, world, type};
    const wf_sink sink = empty_sink(text, capacity);
    if (check_by_value(request, text || !capacity, value) != WEFT_OK) return 0;
    return write_text(request, value, sink);
}

size_t weft_json_get(const weft_world *world, weft_entity entity, const weft_type *type, char *text,
                     size_t capacity) {
    const request request = {__func__, world, type};
    const wf_sink sink = empty_sink(text, capacity);
    if (check_by_entity(request, text || !capacity) != WEFT_OK) return 0;
    _Alignas(64) char gathered[WEFT_MAX_SPLIT_SIZE]; /* No `split` type is aligned further. */
    const void *value = NULL;
    if (!type->split)
        value = weft_get(world, entity, type);
    else if (weft_get_copy(world, entity, type, gathered) == WEFT_OK)
        value = gathered;
    return value ? write_text(as_registered(request), value, sink) : 0;
}

/* Reading */

/* Zeroed room for one value, for `free`. NULL is reported. */
static void *new_temporary(request request) {
    const weft_type *type = request.type;
    const size_t align = type->align > 16 ? type->align : 16; /* An `align` of 0 is at most that. */
    void *temporary;
    if (posix_memalign(&temporary, align, type->size + 1) == 0)
        return memset(temporary, 0, type->size);
    wf_failure failure = {.status = WEFT_OK};
    const wf_field_path root = wf_path_root(type->name);
    (void)wf_json_reject_memory(&failure, &root);
    (void)report(request, &failure);
    return NULL;
}

static bool is_owning(const weft_type *type) {
    return type->destroy && type->size;
}

static weft_status copy_deeply(request request, void *temporary, const void *value) {
    const weft_type *type = request.type;
    if (!type->copy)
        return refuse(request, WEFT_ERR_INVALID, "has .destroy but no .copy; give it one");
    const unsigned seal = weft_private_seal(request.world);
    const bool copied = type->copy(temporary, value, type->context);
    weft_private_unseal(request.world, seal);
    if (copied) return WEFT_OK;
    return refuse(request, WEFT_ERR_NO_MEMORY,
                  "has a .copy that failed; free some memory and try again");
}

/* On failure the temporary value is destroyed, if it `owns` what it points to. */
static weft_status read_into(request request, void *temporary, bool owns, const char *text) {
    wf_failure failure = {.status = WEFT_OK};
    const unsigned seal = weft_private_seal(request.world);
    const bool read = wf_json_read_value(request.type, temporary, text, &failure);
    weft_private_unseal(request.world, seal);
    if (read) return WEFT_OK;
    if (owns) call_sealed(request, request.type->destroy, temporary);
    return report(request, &failure);
}

/* NOLINTNEXTLINE(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */
static bool reads_by_callback(const weft_type *type) {
    if (type->from_json) return true;
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type && reads_by_callback(field->type)) return true;
    return false;
}

static weft_status update_value(request request, void *value, void *temporary, const char *text) {
    const weft_type *type = request.type;
    /* Fields are plain data: only a callback could change what the value owns. */
    const bool owns = is_owning(type) && reads_by_callback(type);
    weft_status status = WEFT_OK;
    if (owns)
        status = copy_deeply(request, temporary, value);
    else if (type->size)
        memcpy(temporary, value, type->size);
    if (status == WEFT_OK) status = read_into(request, temporary, owns, text);
    if (status != WEFT_OK || !type->size) return status;
    if (owns) call_sealed(request, type->destroy, value);
    memcpy(value, temporary, type->size);
    return WEFT_OK;
}

weft_status weft_json_read(const weft_world *world, const weft_type *type, void *value,
                           const char *text) {
    const request request = {__func__, world, type};
    weft_status status = check_by_value(request, text, value);
    if (status != WEFT_OK) return status;
    void *temporary = new_temporary(request);
    status = temporary ? update_value(request, value, temporary, text) : WEFT_ERR_NO_MEMORY;
    free(temporary);
    return status;
}

/* Turns a byte copy of a stored value into a deep copy. */
static weft_status unshare_value(request request, void *temporary) {
    void *stored = new_temporary(request);
    if (!stored) return WEFT_ERR_NO_MEMORY;
    memcpy(stored, temporary, request.type->size);
    memset(temporary, 0, request.type->size);
    const weft_status status = copy_deeply(request, temporary, stored);
    free(stored);
    return status;
}

/* Leaves in `temporary` a value that the caller owns, unless it fails. */
static weft_status read_component(request request, weft_entity entity, void *temporary,
                                  const char *text) {
    weft_status status = weft_get_copy(request.world, entity, request.type, temporary);
    if (status == WEFT_ERR_DEAD_ENTITY)
        return refuse(request, status,
                      "cannot be set, since the entity is dead or its spawn has not been flushed; "
                      "check weft_alive first");

    request = as_registered(request);
    const weft_type *type = request.type;
    if (status == WEFT_ERR_ABSENT) {
        if (type->init && type->size) call_sealed(request, type->init, temporary);
    } else if (is_owning(type)) {
        status = unshare_value(request, temporary);
        if (status != WEFT_OK) return status;
    }
    return read_into(request, temporary, is_owning(type), text);
}

weft_status weft_json_set(weft_world *world, weft_entity entity, const weft_type *type,
                          const char *text) {
    const request request = {__func__, world, type};
    weft_status status = check_by_entity(request, text);
    if (status != WEFT_OK) return status;
    void *temporary = new_temporary(request);
    status = temporary ? read_component(request, entity, temporary, text) : WEFT_ERR_NO_MEMORY;
    if (status == WEFT_OK)
        status = weft_private_set(world, __func__, entity, (weft_value){type, temporary});
    free(temporary);
    return status;
}
