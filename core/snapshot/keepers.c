/* The rounds of all that keep state in a ledger: attachments, and the user's filtered queries. */
#include "core/base/mix.h"
#include "core/events/saved.h"
#include "core/query/effects.h"

#define EACH_KEEPER(attachment, world, callback)                         \
    for (wf_attachment *attachment = (world)->attachments; (attachment); \
         (attachment) = (attachment)->next)                              \
        if ((attachment)->keeper && (attachment)->keeper->callback)

static uint64_t key_of(const weft_query *query) {
    return wf_mix(wf_mix(wf_mix_text(0, "query"), query->names), query->rank);
}

static bool give_queries(const wf_giving *giving) {
    for (const weft_query *query = giving->world->queries; query; query = query->next) {
        if (!wf_query_has_cursor(query)) continue;
        uint64_t *word = wf_give_nameless(giving, key_of(query), "query", query->serial, 1);
        if (!word) return false;
        *word = wf_cursor_get(&query->cursor);
        if (!wf_loop_sees_restores(query) &&
            !wf_give_filter(giving, key_of(query), "", query, &query->cursor))
            return false;
    }
    return true;
}

/* Returns whether all were sound. With `set`, they must be. */
static bool take_queries(const wf_taking *taking, bool set) {
    for (weft_query *query = taking->world->queries; query; query = query->next) {
        if (!wf_query_has_cursor(query)) continue;
        const wf_words words = wf_find_nameless(taking, key_of(query), "query", query->serial);
        if (words.items && (!words.count || words.items[0] >= taking->now)) return false;
        if (set) wf_cursor_set(&query->cursor, words.items ? words.items[0] : 0);
    }
    return true;
}

weft_status wf_refuse_commands(const weft_world *world, const char *call) {
    if (wf_has_commands(world))
        return WF_FAIL(
            world, WEFT_ERR_BUSY,
            "%s: commands are still queued on the world's own buffer; call weft_flush or "
            "weft_commands_clear first",
            call);
    if (wf_has_standalone_commands(world))
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: commands are still queued on a buffer from weft_commands_create; "
                       "call weft_commands_flush or weft_commands_clear first",
                       call);
    return WEFT_OK;
}

weft_status wf_ledger_check(const weft_world *world, const char *call) {
    weft_status status = WEFT_OK;
    EACH_KEEPER(attachment, world, check) {
        if (status == WEFT_OK) status = attachment->keeper->check(attachment, call);
    }
    for (const weft_query *query = world->queries; query && status == WEFT_OK; query = query->next)
        if (wf_query_has_cursor(query))
            status = wf_check_filter_effects(world, call, NULL, query, wf_effects_of_loop(query));
    return status;
}

static uint64_t type_key(const char *name) {
    return wf_mix_text(wf_mix_text(0, "type"), name);
}

static bool give_types(const wf_giving *giving) {
    const weft_world *world = giving->world;
    for (size_t i = 0; giving->for_file && i < world->types.all.count; i++)
        if (!wf_ledger_add(giving->ledger, &world->allocator,
                           type_key(wf_type_name(world->types.all.items[i])), 0))
            return false;
    return true;
}

bool wf_ledger_lists_type(const wf_ledger *ledger, const char *name) {
    return wf_ledger_find(ledger, type_key(name)).items;
}

bool wf_ledger_fill(const wf_giving *giving) {
    giving->ledger->entries.count = giving->ledger->words.count = giving->ledger->names.count = 0;
    EACH_KEEPER(attachment, giving->world, give) {
        if (!attachment->keeper->give(attachment, giving)) return false;
    }
    if (!give_queries(giving) || !wf_events_give(giving) || !give_types(giving)) return false;
    wf_ledger_close(giving->ledger);
    return true;
}

weft_status wf_ledger_prepare(const wf_taking *taking) {
    EACH_KEEPER(attachment, taking->world, prepare) {
        const weft_status status = attachment->keeper->prepare(attachment, taking);
        if (status != WEFT_OK) return status;
    }
    return take_queries(taking, false) ? WEFT_OK : wf_refuse_words(taking, "queries");
}

void wf_ledger_take(const wf_taking *taking) {
    EACH_KEEPER(attachment, taking->world, take) {
        attachment->keeper->take(attachment, taking);
    }
    take_queries(taking, true);
}

bool wf_borrow_executor(const weft_world *world, wf_executor *executor) {
    unsigned most = 1;
    EACH_KEEPER(attachment, world, lend) {
        wf_executor offered;
        const unsigned threads = attachment->keeper->lend(attachment, &offered);
        if (threads <= most) continue;
        most = threads;
        *executor = offered;
    }
    return most > 1;
}
