#include "detour.h"

#include "stress/memory_file.h"

#include <stdlib.h>

/* Its snapshots are updated in a random order, so that each has missed other changes. */
struct ring {
    bool in_use; /* A snapshot makes a world keep stamps, so some runs must have none. */
    struct keepsake {
        weft_snapshot *snapshot;
        uint64_t hash;
        struct provider provider;
    } kept[3];
};

/* The program's own state, which it has to roll back itself. */
struct bookmark {
    struct play play;
    uint64_t lives[];
};

static struct bookmark *mark(struct play *play) {
    struct bookmark *marked = heap_zeroed(sizeof *marked + play->lives.count * sizeof(uint64_t));
    memcpy(&marked->play, play, sizeof *play);
    for (size_t i = 0; i < play->lives.count; i++)
        marked->lives[i] = play->lives.items[i]->state;
    play->handles.items = NULL;
    play->handles.count = 0;
    for (size_t i = 0; i < marked->play.handles.count; i++)
        LIST_PUSH(play->handles, marked->play.handles.items[i]);
    return marked;
}

/* The count of live tokens goes back too, but the end of the run still accounts for each. */
static void go_back(struct play *play, struct bookmark *marked) {
    marked->play.whims = play->whims;
    marked->play.catalog.tokens = play->catalog.tokens;
    memcpy(marked->play.difference, play->difference, sizeof play->difference);
    free(play->handles.items);
    memcpy(play, &marked->play, sizeof *play);
    for (size_t i = 0; i < play->lives.count; i++)
        play->lives.items[i]->state = marked->lives[i];
    free(marked);
}

static bool has_commands(const struct play *play) {
    size_t count = weft_commands_count(weft_world_commands(play->world));
    for (size_t i = 0; i < COUNT_OF(play->buffers); i++)
        if (play->buffers[i]) count += weft_commands_count(play->buffers[i]);
    return count > 0;
}

/* Only queued commands and a fuse, which has no `copy`, are causes for a refusal. */
static bool was_kept(struct play *play, weft_status status) {
    if (has_commands(play))
        play_expect_zero(play, "worlds kept despite their commands", status != WEFT_ERR_BUSY);
    else if (status != WEFT_ERR_INVALID || !strstr(weft_last_error(play->world), "\"Fuse\""))
        play_expect_zero(play, "status of keeping the world", status);
    return status == WEFT_OK;
}

static bool keep(struct play *play, struct keepsake *kept) {
    play->last_status = WEFT_OK;
    play->catalog.archiving = true;
    if (kept->snapshot)
        weft_snapshot_update(kept->snapshot, play->world);
    else
        kept->snapshot = weft_snapshot_create(play->world);
    play->catalog.archiving = false;
    if (!was_kept(play, play->last_status)) return false;
    kept->hash = weft_world_hash(play->world);
    kept->provider = play->provider;
    return true;
}

static void restore(struct play *play, const struct keepsake *kept) {
    play->catalog.archiving = true;
    play_expect_zero(play, "status of a restore",
                     weft_snapshot_restore(play->world, kept->snapshot));
    play->catalog.archiving = false;
    play->provider = kept->provider;
}

/* A provided object would count in the hash, and an older value might take its place. */
static void visit_the_past(struct play *play) {
    const struct keepsake *past = &RNG_PICK(&play->whims, play->ring->kept);
    if (!past->snapshot || play->style.uses[FEATURE_RESOURCES]) return;
    restore(play, past);
    play_expect_zero(play, "restores that gave another hash",
                     weft_world_hash(play->world) != past->hash);
}

static void stray(struct play *play) {
    if (rng_one_in(&play->whims, 2)) visit_the_past(play);
    play_astray(play);
}

static void roll_back(struct play *play) {
    struct keepsake *present = &RNG_PICK(&play->whims, play->ring->kept);
    if (!keep(play, present)) return;
    stray(play);
    restore(play, present);
}

static void save_and_load(struct play *play) {
    memory_file file = {0};
    if (was_kept(play, memory_file_save(&file, play->world))) {
        stray(play);
        play_expect_zero(play, "status of a load", memory_file_load(&file, play->world));
    }
    memory_file_release(&file);
}

void play_take_detour(struct play *play) {
    /* A tracker is not rolled back, so it would show the detour. */
    if (play->style.uses[FEATURE_SNAPSHOTS] || play->style.uses[FEATURE_TRACKERS]) return;
    if (!play->weft_only || play->difference[0]) return;
    if (!play->ring) {
        play->ring = heap_zeroed(sizeof *play->ring);
        play->ring->in_use = rng_one_in(&play->whims, 2);
    }
    /* Long and large programs take most of the time. */
    const size_t odds = 2 + play->style.population * play->style.frames / 2000;
    if (!play->ring->in_use || !rng_one_in(&play->whims, odds)) return;
    struct bookmark *marked = mark(play);
    struct transcript unread = {0};
    play->expected = play->weft_only = &unread;
    /* No file takes a world back to its start-up. */
    if (play->has_begun && rng_one_in(&play->whims, 3))
        save_and_load(play);
    else
        roll_back(play);
    go_back(play, marked);
    free(unread.notes.items);
}

void play_destroy_ring(struct play *play) {
    for (size_t i = 0; play->ring && i < COUNT_OF(play->ring->kept); i++)
        weft_snapshot_destroy(play->ring->kept[i].snapshot);
    free(play->ring);
    play->ring = NULL;
}
