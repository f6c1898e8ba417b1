#include "tests/core/features/json/samples.h"

#include <stdio.h>
#include <stdlib.h>

const Ship argo = {"Argo", true, {-1, 0, 300}, {{{7, 0.5F}, {255, 1}}, 1250.25}, 42};
const char argo_json[] = "{\"name\":\"Argo\",\"docked\":true,\"cargo\":[-1,0,300],\"hull\":{"
                         "\"plates\":[{\"armour\":7,\"wear\":0.5},{\"armour\":255,\"wear\":1}],"
                         "\"mass\":1250.25},\"target\":\"42\"}";

static char written[2048];

void ship_init(void *value, void *context) {
    (void)context;
    *(Ship *)value = (Ship){.name = "unnamed", .hull.mass = 10};
}

size_t ticket_to_json(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    return (size_t)snprintf(text, capacity, "%d", ((const Ticket *)value)->payload);
}

const char *ticket_from_json(void *value, const char *text, void *context) {
    char *end;
    owned_destroy(value, context);
    *(Ticket *)value = owned_new((int32_t)strtol(text, &end, 10));
    return *end ? "a ticket is a number" : NULL;
}

const weft_type *box_of(weft_kind kind, size_t size) {
    static weft_field fields[2];
    static weft_type box;
    fields[0] = (weft_field){.name = "v", .size = size, .kind = kind};
    box = (weft_type){.name = "Box", .size = size, .fields = fields};
    return &box;
}

static const char *checked(size_t length) {
    cr_assert_gt(length, 0, "%s", weft_last_error(world));
    ASSERT_EQ(strlen(written), length);
    return written;
}

const char *json_of(const weft_type *type, const void *value) {
    return checked(weft_json_write(world, type, value, written, sizeof written));
}

const char *json_of_entity(weft_entity entity, const weft_type *type) {
    return checked(weft_json_get(world, entity, type, written, sizeof written));
}

void check_ship_refuses(const check_site *site, const char *text, weft_status status,
                        const char *const *words) {
    _Alignas(Ship) char ship[sizeof argo];
    memcpy(ship, &argo, sizeof ship);
    check_equal(site, weft_json_read(world, WEFT_TYPE(Ship), ship, text), status);
    check_reported(site, &errors, status, words);
    check_equal(site, memcmp(ship, (const char *)&argo, sizeof ship), 0);
}

char *nested_arrays(size_t depth) {
    char *text = calloc(2 * depth + 1, 1);
    cr_assert_not_null(text);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    return text;
}
