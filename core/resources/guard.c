#include "core/resources/guard.h"

weft_status wf_guard_init(wf_guard *guard, weft_world *world, const char *call, const char *noun,
                          const weft_type *type) {
    wf_type *known = NULL;
    const weft_status status = type ? wf_type_mention(world, call, type, &known) : WEFT_OK;
    *guard = (wf_guard){noun, known};
    return status;
}

const wf_actor *wf_sharing_actor(const weft_world *world) {
    const wf_fault_log *log = wf_phase_of(world) == WF_SHARED ? wf_log_of_this_thread(world) : NULL;
    return log ? log->actor : NULL;
}

weft_status wf_guard_check_system(const wf_guard *guard, const weft_world *world, const char *call,
                                  bool writes) {
    const wf_actor *actor = wf_sharing_actor(world);
    if (!actor) {
        wf_report_refusal(world, call);
        return WEFT_ERR_BUSY;
    }
    if (writes && actor->in_range) return wf_refuse_ended(world, call, actor, NULL);
    if (!guard->type)
        return WF_FAIL(world, WEFT_ERR_ACCESS,
                       "%s: the %s has no .guard, so a system cannot declare that it changes it; "
                       "give it one, or make the system .exclusive",
                       call, guard->noun);
    if (wf_terms_grant(actor->terms, guard->type->own.key, WF_RESOURCE, writes)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: %s the %s is not declared; add WEFT_%s_RESOURCE(%s) to .terms", call,
                   writes ? "changing" : "reading", guard->noun, writes ? "WRITE" : "READ",
                   wf_type_name(guard->type));
}
