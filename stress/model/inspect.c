/* What is compared after each frame. */
#include "place.h"

static void inspect_value(struct play *play, enum type_id type, weft_entity entity,
                          const void *value) {
    const weft_type *descriptor = play->catalog.types[type];
    play_note(play, catalog_label(type), entity, catalog_digest(&play->catalog, type, value));
    if (play->weft_only && descriptor->align != 0)
        play_expect_zero(play, "misalignment of a value", (uintptr_t)value % descriptor->align);
}

static void inspect_chunk(weft_view *view) {
    struct play *play = view->context;
    play_note(play, "rows in the chunk that starts with entity", view->entities[0], view->count);
    for (size_t row = 0; row < view->count; row++) {
        play_note(play, "entity in row", row, view->entities[row]);
        LIST_PUSH(play->handles, view->entities[row]);
        if (play->style.uses[FEATURE_HIERARCHY]) play_inspect_links(play, view->entities[row]);
    }
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        for (size_t row = 0; row < view->count; row++) {
            struct place place = {.type = (enum type_id)type, .view = view, .row = row};
            const void *value = place_read(play, &place);
            if (!value) break;
            inspect_value(play, (enum type_id)type, view->entities[row], value);
        }
    }
}

/* The query is made anew each time, so that there is none while the world meets its first types. */
static void inspect_entities(struct play *play) {
    weft_query_desc all = {0};
    for (size_t type = 0; type < TYPE_COUNT; type++)
        all.terms[type] =
            (weft_term){.type = play->catalog.types[type], .access = WEFT_ACCESS_READ_OPTIONAL};
    /* Some old handles stay, and in time most of those are dead. */
    play->handles.count /= 8;
    weft_query *query = play->api->query_create(play->world, &all);
    play_expect_zero(play, "status of the loop over all entities",
                     play->api->query_each(query, inspect_chunk, play));
    play->api->query_destroy(query);
    play_note(play, "archetype count in frame", play->frame,
              play->api->archetype_count(play->world));
    play_note(play, "entity count in frame", play->frame, play->api->entity_count(play->world));
}

void play_inspect(struct play *play) {
    play_inspect_families(play);
    inspect_entities(play);
    play_note(play, "digest of the id provider in frame", play->frame,
              provider_digest(&play->provider));
    /* No rule says how many copies a snapshot, or a presentation's reader, keeps. */
    if (!play->style.uses[FEATURE_SNAPSHOTS])
        play_note(play, "live owning values in frame", play->frame, play->catalog.live_tokens);
    if (!play->weft_only) return;
    play_expect_zero(play, "status of weft_world_validate", weft_world_validate(play->world));
    const uint64_t hash = weft_world_hash(play->world);
    play_expect_zero(play, "failures of weft_world_hash", hash == 0);
    play_note_weft(play, "world hash in frame", play->frame, hash);
    play_note_weft(play, "order of destroy calls up to frame", play->frame,
                   play->catalog.destroy_order.state);
}
