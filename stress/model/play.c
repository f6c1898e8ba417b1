/* The course of a program, and what is compared after each frame. */
#include "play.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void take(struct play *play, struct transcript *transcript, struct note note) {
    if (!play->difference[0])
        transcript_take(transcript, note, play->difference, sizeof play->difference);
}

void play_note(struct play *play, const char *what, uint64_t subject, uint64_t value) {
    take(play, play->expected, (struct note){what, subject, value});
}

void play_expect_zero(struct play *play, const char *what, uint64_t value) {
    if (value != 0 && !play->difference[0])
        snprintf(play->difference, sizeof play->difference, "%s: %" PRIu64 ", not 0", what, value);
}

weft_entity play_handle(const struct play *play, struct dice *dice) {
    if (play->handles.count == 0) return dice_between(dice, 1, 8);
    const weft_entity entity = play->handles.items[dice_below(dice, play->handles.count)];
    return dice_one_in(dice, 24) ? entity + 1 : entity;
}

static void inspect_systems(struct play *play) {
    for (size_t i = 0; i < play->style.systems; i++) {
        struct slot *slot = &play->slots[i];
        const weft_system_info *info =
            play->api->system_find(play->schedules[slot->schedule], slot->name);
        play_note(play, "digest of all that was seen by system", i, slot->seen);
        play_note(play, "presence of system", i, info != NULL);
        if (!info) continue;
        play_note(play, "enabled of system", i, info->enabled);
        play_note(play, "commands_queued of system", i, info->commands_queued);
        play_note(play, "commands_dropped of system", i, info->commands_dropped);
    }
}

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
    }
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        for (size_t row = 0; row < view->count; row++) {
            const void *value = play->api->cell(view, play->catalog.types[type], row);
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
    play_note(play, "entity count in frame", play->frame, play->api->entity_count(play->world));
}

static void inspect(struct play *play) {
    inspect_systems(play);
    inspect_entities(play);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        const void *value = play->api->resource_get(play->world, play->catalog.types[type]);
        play_note(play, "resource of type", type,
                  catalog_digest(&play->catalog, (enum type_id)type, value));
    }
    play_note(play, "live owning values in frame", play->frame, play->catalog.live_tokens);
    if (!play->weft_only) return;
    play_expect_zero(play, "status of weft_world_validate", weft_world_validate(play->world));
    const uint64_t hash = weft_world_hash(play->world);
    play_expect_zero(play, "failures of weft_world_hash", hash == 0);
    take(play, play->weft_only, (struct note){"world hash in frame", play->frame, hash});
    take(play, play->weft_only,
         (struct note){"order of destroy calls up to frame", play->frame,
                       play->catalog.destroy_order.state});
}

static void play_frame(struct play *play) {
    play_populate(play);
    for (size_t i = 0; i < play->style.schedules; i++) {
        play_operations(play, dice_between(&play->dice, 0, play->style.operations));
        if (play->difference[0]) return;
        play_switch_profiling(play, play->schedules[i]);
        const weft_status status =
            play->api->schedule_run(play->schedules[i], (float)play->frame, play);
        play_note(play, "status of running schedule", i, status);
        if (status == WEFT_ERR_ORDER) play_mend_constraints(play, true);
        play_audit_profile(play, play->schedules[i]);
    }
    inspect(play);
}

static void set_up(struct play *play) {
    play->catalog.ashes = play->api->world_commands(play->world);
    play->caller = pthread_self();
    play_prepare_types(play);
    for (size_t i = 0; i < PLAY_QUERIES; i++)
        play_create_query(play, &play->queries[i]);
    play_lay_out_slots(play);
    for (size_t i = 0; i < play->style.schedules; i++)
        play_create_schedule(play, i);
    play_mend_constraints(play, false);
}

void play_program(struct play *play, weft_world_desc desc) {
    catalog_open(&play->catalog, play->api, dice_roll(&play->whims));
    play->world = play->api->world_create(&desc);
    play_expect_zero(play, "worlds that were refused", play->world == NULL);
    if (!play->world) return;

    set_up(play);
    while (play->frame < play->style.frames && !play->difference[0]) {
        play->frame++;
        play_frame(play);
    }
    /* These often leave commands, with their values, for the world's end to destroy. */
    play_operations(play, play->style.operations);
    play_note(play, "steps in all, by frame", play->frame, play->step);

    play->catalog.ashes = NULL;
    play->api->world_destroy(play->world);
    play_expect_zero(play, "owning values not destroyed exactly once",
                     catalog_close(&play->catalog));
    free(play->handles.items);
}
