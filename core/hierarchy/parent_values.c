/* A parent's value, for a row of a system that runs in waves. */
#include "core/entity/access.h"
#include "core/hierarchy/hierarchy.h"

#include <weft/hierarchy.h>

/* The term must be that of the view's own rows: the parent of a row in a loop within the callback
 * may be in the wave that is running. */
static inline bool is_declared(const wf_call *call, wf_key key) {
    return wf_terms_grant(wf_query_terms(call->rows.query), key, WF_PARENT, false);
}

static inline weft_entity parent_of_row(const wf_call *call, size_t row) {
    const wf_kin *kin = wf_kin_of(call->world->hierarchy, call->rows.ids[row]);
    return kin ? kin->parent : WEFT_NO_ENTITY;
}

/* Whether there is a row and a sound type to ask about. */
static bool check_request(const wf_call *call, size_t row, const weft_type *type,
                          const char *function) {
    wf_type *known;
    if (!call)
        (void)WF_FAIL_NULL(NULL, function, "view");
    else if (call->actor->ended || call->actor->in_range)
        wf_refuse_ended(call->world, function, call->actor, type);
    else if (wf_type_look_up(call->world, function, type, &known) != WEFT_OK)
        return false;
    else if (row >= call->rows.count)
        wf_report(call->world, WEFT_ERR_INVALID,
                  "%s of \"%s\": the view has no such row; pass one below view->count, not an "
                  "entity",
                  function, type->name);
    else
        return true;
    return false;
}

__attribute__((noinline)) static const void *search(const wf_call *call, size_t row,
                                                    const weft_type *type, wf_part_wanted wanted) {
    if (!check_request(call, row, type, wanted.function)) return NULL;
    const wf_key key = wf_key_of(type);
    size_t field = 0;
    const weft_status status =
        is_declared(call, key)
            ? wf_check_part(call->world, type, wanted, &field)
            : WF_FAIL(call->world, WEFT_ERR_ACCESS,
                      "%s: reading the parents' \"%s\" is not declared for these rows; add "
                      "WEFT_READ_PARENT(%s) to the .terms of the system that visits them",
                      wanted.function, type->name, type->name);
    if (wf_phase_of(call->world) == WF_SEALED) return NULL;
    const wf_cell cell = wf_cell_of(call->world, parent_of_row(call, row), key);
    if (!cell.column) return NULL;
    return status == WEFT_OK ? wf_part_of(cell, wanted, field)
                             : wf_scratch_for(call->seat, type, 1);
}

const void *weft_parent_value(const weft_view *view, size_t row, const weft_type *type) {
    const wf_call *call = (const wf_call *)(const void *)view;
    const wf_key key = wf_cached_key(type);
    if (WF_LIKELY(call && row < call->rows.count && is_declared(call, key) && !type->split)) {
        const weft_entity parent = parent_of_row(call, row);
        void *value = NULL;
        if (!parent || wf_component_at_once(call->world, parent, type, key, &value)) return value;
        return wf_component_of(call->world, parent, key);
    }
    return search(call, row, type, wf_whole_wanted(__func__, false));
}

const void *weft_parent_value_field(const weft_view *view, size_t row, const weft_type *type,
                                    size_t offset) {
    return search((const wf_call *)(const void *)view, row, type,
                  wf_field_wanted(__func__, false, offset));
}
