/* Saving groups, and matching saved groups to those of the world in a restore or a load. */
#include "core/base/hash.h"
#include "core/features/groups/group.h"

#include <inttypes.h>
#include <string.h>

/* An origin is the key of the group's members, its serial number and its next id. */
enum { ORIGIN_WORDS = 3, WORD_BYTES = 8 };

static uint64_t key_for(const char *name, const char *guard, uint64_t rank) {
    if (name[0]) return wf_mix_text(wf_mix_text(0, "named group"), name);
    const uint64_t kind = wf_mix_text(0, "group");
    return wf_mix(guard[0] ? wf_mix_text(kind, guard) : kind, rank);
}

static uint64_t key_of(const weft_group *group) {
    return key_for(group->name, wf_guard_name(group), group->rank);
}

uint64_t wf_group_label_key(uint64_t key) {
    return wf_mix_text(key, "label");
}

uint64_t wf_group_origins_key(void) {
    return wf_mix_text(0, "group origins");
}

/* A text is its length, and then its bytes as little-endian words. */
static size_t text_words(size_t length) {
    return 1 + wf_divide_up(length, WORD_BYTES);
}

static uint64_t *write_text(uint64_t *words, const char *text) {
    const size_t length = strlen(text);
    memset(words, 0, text_words(length) * sizeof *words);
    words[0] = length;
    for (size_t i = 0; i < length; i++)
        words[1 + i / WORD_BYTES] |= (uint64_t)(unsigned char)text[i] << (8 * (i % WORD_BYTES));
    return words + text_words(length);
}

static bool read_text(wf_words *words, char text[WEFT_MAX_NAME + 1]) {
    if (!words->count || words->items[0] > WEFT_MAX_NAME) return false;
    const size_t length = words->items[0];
    const size_t used = text_words(length);
    if (used > words->count) return false;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(words->items[1 + i / WORD_BYTES] >> (8 * (i % WORD_BYTES)));
    text[length] = '\0';
    *words = (wf_words){words->items + used, words->count - used};
    return strlen(text) == length;
}

bool wf_saved_group_read(const wf_saved_state *saved_state, uint64_t key, wf_saved_group *group) {
    wf_words label = wf_saved_state_find(saved_state, wf_group_label_key(key));
    if (!read_text(&label, group->name) || !read_text(&label, group->guard) || !label.count)
        return false;
    group->rank = label.items[0];
    group->members = wf_saved_state_find(saved_state, key);
    return group->members.items && key == key_for(group->name, group->guard, group->rank);
}

/* Sets each counter's `seen` to the number of its groups, or of its unnamed ones. */
static void count_groups(const wf_groups *groups, bool named_too) {
    for (const weft_group *group = groups->live; group; group = group->next)
        wf_counter_of(groups, group)->seen = 0;
    for (const weft_group *group = groups->live; group; group = group->next)
        wf_counter_of(groups, group)->seen += named_too || !group->name[0];
}

static void update_ranks(const wf_groups *groups) {
    count_groups(groups, false);
    for (weft_group *group = groups->live; group; group = group->next)
        if (!group->name[0]) group->rank = --wf_counter_of(groups, group)->seen;
}

/* Saving. */

static bool save_group(const wf_save_context *saving, const weft_group *group) {
    static const wf_schema schema = {.kind = WEFT_DIFFERENCE_GROUP, .noun = "group"};
    const weft_allocator *allocator = &saving->world->allocator;
    const uint64_t key = key_of(group);
    const size_t count = group->members.ids.count;
    uint64_t *words = wf_saved_state_add(saving->saved_state, allocator, key, count);
    if (!words) return false;
    if (count) memcpy(words, group->members.ids.items, count * sizeof *words);
    if (!wf_saved_state_label(saving, &schema, group->name)) return false;

    const char *guard = wf_guard_name(group);
    words = wf_saved_state_add(saving->saved_state, allocator, wf_group_label_key(key),
                               text_words(strlen(group->name)) + text_words(strlen(guard)) + 1);
    if (words) *write_text(write_text(words, group->name), guard) = group->rank;
    return words;
}

bool wf_groups_save(wf_module *module, const wf_save_context *saving) {
    const wf_groups *groups = (wf_groups *)module;
    update_ranks(groups);
    bool any = false;
    size_t unnamed = 0;
    for (const weft_group *group = groups->live; group; group = group->next) {
        if (group->rolled_back) continue;
        if (!save_group(saving, group)) return false;
        any = true;
        unnamed += !group->name[0];
    }
    if (!any) return true;
    uint64_t *words = wf_saved_state_add(saving->saved_state, &saving->world->allocator,
                                         wf_group_origins_key(), ORIGIN_WORDS * unnamed);
    for (const weft_group *group = groups->live; words && group; group = group->next) {
        if (group->name[0]) continue;
        *words++ = key_of(group);
        *words++ = group->origin.serial;
        *words++ = group->origin.next_id;
    }
    return words;
}

/* Preparing a load: matching sets each group's `saved`. */

static weft_status assign(const wf_load_context *loading, weft_group *group, wf_words members) {
    if (group->saved.items || members.count > WEFT_MAX_ENTITIES)
        return wf_refuse_words(loading, "groups");
    if (!wf_id_set_reserve(&group->members, &loading->world->allocator, members.count))
        return WF_FAIL_MEMORY(loading->world, loading->function);
    group->saved = members;
    return WEFT_OK;
}

/* Format 1 has no names, so groups match by order. Named groups count too, so that old files still
 * load after a group gets a name. */
static weft_status match_by_order(const wf_groups *groups, const wf_load_context *loading) {
    weft_status status = WEFT_OK;
    count_groups(groups, true);
    for (weft_group *group = groups->live; group && status == WEFT_OK; group = group->next) {
        const size_t rank = --wf_counter_of(groups, group)->seen;
        status = assign(
            loading, group,
            wf_saved_state_find(loading->saved_state, key_for("", wf_guard_name(group), rank)));
    }
    return status;
}

/* A load that skips an unknown type also skips the groups that it guards. */
static bool is_skipped(const wf_load_context *loading, const wf_saved_group *saved) {
    return loading->saved_state->skips_unknown && saved->guard[0] &&
           !wf_type_by_name(&loading->world->types, saved->guard);
}

/* No group on the free list before `*unused` can be reused. */
static weft_status recreate(wf_groups *groups, const wf_load_context *loading,
                            const wf_saved_group *saved, weft_group ***unused) {
    if (is_skipped(loading, saved)) return WEFT_OK;
    const wf_type *guard =
        saved->guard[0] ? wf_type_by_name(&loading->world->types, saved->guard) : NULL;
    if (saved->guard[0] && !guard)
        return WF_FAIL(loading->world, WEFT_ERR_INVALID,
                       "%s: the guard of the saved group \"%s\" is the unknown type \"%s\"; "
                       "register the type, or make the group first",
                       loading->function, saved->name, saved->guard);
    *unused = wf_group_reserve(groups, *unused, saved->name, guard);
    return *unused ? assign(loading, **unused, saved->members)
                   : WF_FAIL_MEMORY(loading->world, loading->function);
}

static weft_status match_named(wf_groups *groups, const wf_load_context *loading) {
    const wf_saved_state *saved_state = loading->saved_state;
    weft_status status = WEFT_OK;
    wf_saved_group saved;
    weft_group **unused = &groups->free_list;
    for (size_t i = 0; i < saved_state->entries.count && status == WEFT_OK; i++) {
        if (!wf_saved_group_read(saved_state, saved_state->entries.items[i].key, &saved) ||
            !saved.name[0])
            continue;
        weft_group *group = wf_group_named(groups, saved.name);
        status = group ? assign(loading, group, saved.members)
                       : recreate(groups, loading, &saved, &unused);
    }
    return status;
}

/* Notes the guards for which an unnamed group is newer than a named one that the saved state lacks.
 */
static void find_new_names(const wf_groups *groups) {
    for (size_t i = 0; i < groups->counters.count; i++) {
        groups->counters.items[i].seen = 0;
        groups->counters.items[i].follows_new_name = false;
    }
    for (const weft_group *group = groups->live; group; group = group->next) {
        wf_group_counter *counter = wf_counter_of(groups, group);
        counter->follows_new_name |= counter->seen && group->name[0] && !group->saved.items;
        counter->seen += !group->name[0];
    }
}

static bool follows_a_new_name(const wf_groups *groups, const char *guard) {
    const wf_type *type = guard[0] ? wf_type_by_name(&groups->module.world->types, guard) : NULL;
    const size_t index = wf_counter_index(type);
    return (type || !guard[0]) && index < groups->counters.count &&
           groups->counters.items[index].follows_new_name;
}

/* For a saved group from another world that matches none here. An empty one may be dropped, unless
 * the program has since named one of its start-up groups, which shifts the later ones. */
static weft_status check_unmatched(const wf_groups *groups, const wf_load_context *loading,
                                   const wf_saved_group *saved, wf_group_origin origin) {
    if (!saved->members.count && (origin.next_id || !follows_a_new_name(groups, saved->guard)))
        return WEFT_OK;
    return WF_FAIL(loading->world, WEFT_ERR_INVALID,
                   "%s: the saved group number %" PRIu64 " with %s%s has no name, and no group of "
                   "this world is sure to be the same one; make it, with no name, before the "
                   "load, or give each group a .name before saving",
                   loading->function, saved->rank + 1, saved->guard[0] ? "the guard " : "no guard",
                   saved->guard);
}

static weft_status match_unnamed(const wf_groups *groups, const wf_load_context *loading,
                                 wf_words origins) {
    if (origins.count % ORIGIN_WORDS) return wf_refuse_words(loading, "groups");
    weft_status status = WEFT_OK;
    if (!loading->same_world) {
        update_ranks(groups);
        find_new_names(groups);
    }
    for (size_t i = 0; i < origins.count && status == WEFT_OK; i += ORIGIN_WORDS) {
        wf_saved_group saved;
        if (!wf_saved_group_read(loading->saved_state, origins.items[i], &saved) || saved.name[0])
            return wf_refuse_words(loading, "groups");
        const wf_group_origin origin = {origins.items[i + 1], origins.items[i + 2]};
        weft_group *group = wf_group_with_origin(groups, saved.guard, origin);
        /* A higher rank means that this world has an older group which the other world had
         * destroyed. That may have been a temporary group that this world never created, and then
         * the saved group is the older one. */
        if (group && (loading->same_world || group->rank <= saved.rank)) {
            status = assign(loading, group, saved.members);
        } else if (!loading->same_world && !is_skipped(loading, &saved)) {
            status = check_unmatched(groups, loading, &saved, origin);
        }
    }
    return status;
}

weft_status wf_groups_prepare_load(wf_module *module, const wf_load_context *loading) {
    wf_groups *groups = (wf_groups *)module;
    for (weft_group *group = groups->live; group; group = group->next)
        group->saved = (wf_words){0};
    for (weft_group *group = groups->free_list; group; group = group->next)
        group->saved = (wf_words){0};
    const wf_words origins = wf_saved_state_find(loading->saved_state, wf_group_origins_key());
    if (!origins.items) return loading->same_world ? WEFT_OK : match_by_order(groups, loading);
    const weft_status status = match_named(groups, loading);
    return status == WEFT_OK ? match_unnamed(groups, loading, origins) : status;
}

/* Loading. */

/* A file may name an entity that it lacks, or one twice. */
static void load_members(weft_group *group, wf_words words) {
    wf_id_set *members = &group->members;
    const size_t count = words.items ? words.count : 0;
    if (count == members->ids.count &&
        (!count || memcmp(words.items, members->ids.items, count * sizeof(weft_entity)) == 0))
        return;
    wf_group_drop_all(group);
    wf_group_list_unindexed(group);
    for (size_t i = 0; i < count; i++)
        if (wf_entity_find(&group->world->entities, words.items[i]) &&
            !wf_id_set_has(members, words.items[i]))
            wf_id_set_put(members, words.items[i]);
}

void wf_groups_load(wf_module *module, const wf_load_context *loading) {
    wf_groups *groups = (wf_groups *)module;
    /* Brings back named groups, including any that a callback has destroyed since
     * wf_groups_prepare_load. */
    for (weft_group **place = &groups->free_list; *place;) {
        if ((*place)->saved.items && (*place)->name[0])
            wf_group_activate(groups, place);
        else
            place = &(*place)->next;
    }
    for (weft_group *group = groups->live; group; group = group->next) {
        const bool named = group->name[0];
        /* In another world's state the ids that a group has now mean other entities. */
        if (group->saved.items || named || !loading->same_world) load_members(group, group->saved);
        /* A start-up group that a file lacks is new in this version of the program, and stays. */
        group->rolled_back = named && !group->saved.items &&
                             (group->rolled_back || loading->same_world || group->origin.next_id);
        if (!loading->will_repeat) group->saved = (wf_words){0};
    }
}
