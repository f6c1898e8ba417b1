/* Loops over pairs on the calling thread: outside a run, or from inside a callback. */
#include "core/call/invoke.h"
#include "core/loops/each.h"
#include "core/loops/pairing.h"

typedef struct pair_loop {
    wf_call *call;
    weft_view model; /* A callback may have written to its view. */
    weft_view_fn *each;
    wf_partner_call partner;
} pair_loop;

static void call_rows(void *context, const wf_rows *own, const wf_rows *partner) {
    pair_loop *loop = context;
    loop->call->view = loop->model;
    wf_call_aim(loop->call, own);
    wf_partner_begin(&loop->partner, loop->call, partner);
    wf_invoke(loop->call, loop->each);
    wf_partner_end(&loop->partner, loop->call);
}

static void call_tiles(wf_call *call, wf_pairing *pairing, weft_view_fn *each) {
    pair_loop loop = {.call = call, .model = call->view, .each = each};
    wf_pairing_cut(pairing);
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(pairing, &walk, &tile);)
        wf_pair_tile_visit(pairing, tile, call_rows, &loop);
}

static weft_status loop_over(wf_call *call, weft_query *query, weft_pairing asked,
                             weft_view_fn *each) {
    wf_pairing pairing;
    wf_pairing_init(&pairing, query, asked, SIZE_MAX);
    const wf_loop outer = wf_loop_open(call, pairing.own);
    const wf_loop inner = wf_loop_open(call, pairing.partner);
    wf_pass_begin(call, query);
    call_tiles(call, &pairing, each);
    /* An inner loop's first error is the outer one's too. */
    (void)wf_loop_close(call, pairing.partner, inner);
    return wf_loop_close(call, pairing.own, outer);
}

static weft_status check_loop(const char *function, const weft_view *within,
                              const weft_query *query, weft_pairing pairing, weft_view_fn *each) {
    weft_status status = wf_loop_check(function, within, query);
    if (status == WEFT_OK) status = wf_pairing_check(query, function, pairing);
    if (status == WEFT_OK && pairing.with) status = wf_loop_check(function, within, pairing.with);
    if (status == WEFT_OK && !each) status = WF_FAIL_NULL(query->world, function, "callback");
    return status;
}

weft_status weft_query_each_pair(weft_query *query, weft_view *within, weft_pairing pairing,
                                 weft_view_fn *each, void *context) {
    const weft_status status = check_loop(__func__, within, query, pairing, each);
    if (status != WEFT_OK) return status;
    const wf_actor actor = wf_loop_actor(query);
    wf_call call =
        within ? wf_call_within(within, context) : wf_call_alone(query->world, &actor, context);
    return loop_over(&call, query, pairing, each);
}
