#include "tests/support/sample_game.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_long texts;

static void must(bool done) {
    if (!done) abort();
}

static char *text_new(const void *letters, size_t length) {
    char *text = calloc(length + 1, 1);
    must(text);
    texts++;
    return memcpy(text, letters, length);
}

Note note_new(const char *text) {
    return (Note){text_new(text, strlen(text))};
}

void note_destroy(void *value, void *context) {
    (void)context;
    Note *note = value;
    if (note->text) texts--;
    free(note->text);
}

uint64_t note_hash(const void *value, void *context) {
    (void)context;
    uint64_t hash = 0;
    for (const char *letter = ((const Note *)value)->text; letter && *letter; letter++)
        hash = hash * 131 + (unsigned char)*letter;
    return hash;
}

bool note_save(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    const Note *note = value;
    return !note->text || write(note->text, strlen(note->text), stream);
}

const char *note_load(void *value, const void *bytes, size_t size, void *context) {
    (void)context;
    Note *note = value;
    if (size) note->text = text_new(bytes, size);
    return size && strlen(note->text) != size ? "a note has a NUL in it" : NULL;
}

long notes_alive(void) {
    return texts;
}

static void count(weft_view *view, uint64_t number) {
    Tally *tally = WEFT_RESOURCE_MUT(view, Tally);
    if (tally) tally->sum = tally->sum * 31 + number;
}

/* It comes before the writers, so that it has changes still to see between two frames. */
static void chart(weft_view *view) {
    count(view, view->entities[0] + view->count);
}

static void sail(weft_view *view) {
    Ship *ships = WEFT_COLUMN_MUT(view, Ship);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const Signal *inbox = WEFT_INBOX(view, view->entities[row], Signal, &count);
        for (size_t i = 0; i < count; i++)
            ships[row].cargo += inbox[i].code;
    }
}

static void count_rows(weft_view *view) {
    *(uint64_t *)view->context += view->count;
}

/* Reads every fourth tick, so that events wait for it. */
static void listen(weft_view *view) {
    size_t bells, notes;
    (void)weft_events(view, WEFT_TYPE(Bell), &bells);
    const Note *log = WEFT_EVENTS(view, Note, &notes);
    uint64_t moved = 0;
    weft_view_each(view, view->context, count_rows, &moved);
    count(view, bells + moved + view->clock->tick);
    for (size_t i = 0; i < notes; i++)
        count(view, note_hash(&log[i], NULL));
}

static void drift(weft_view *view) {
    const uint64_t tick = view->clock->tick;
    uint32_t *x = WEFT_LOOKUP_FIELD_MUT(view, FIRST_BUOY + 1 + tick % 3 * 65, Buoy, x);
    if (x) *x += 1;
    if (tick % 3 == 0) WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Tally, tick));
    WEFT_VIEW_SEND(view, FLAGSHIP + tick % 2, Signal, (uint32_t)tick);
    weft_view_send(view, WEFT_NO_ENTITY, WEFT_TYPE(Bell), NULL);
    const Note entry = note_new(tick % 2 ? "calm" : "gale");
    WEFT_VIEW_SEND_FROM(view, WEFT_NO_ENTITY, Note, &entry);
}

static void add_systems(weft_schedule *schedule, weft_query *moved) {
    const weft_system_desc systems[] = {
        {.name = "chart", .each = chart, .terms = {WEFT_CHANGED(Buoy), WEFT_WRITE_RESOURCE(Tally)}},
        {.name = "storm", .each = chart, .terms = {WEFT_WITH(Ship), WEFT_WRITE_RESOURCE(Tally)}},
        {.name = "sail", .each = sail, .terms = {WEFT_WRITE(Ship), WEFT_READ_INBOX(Signal)}},
        {.name = "listen",
         .run = listen,
         .step = 1,
         .queries = {moved},
         .context = moved,
         .terms = {WEFT_READ_EVENTS(Bell), WEFT_READ_EVENTS(Note), WEFT_WRITE_RESOURCE(Tally)}},
        {.name = "drift",
         .run = drift,
         .defers = true,
         .terms = {WEFT_WRITE_OTHERS(Buoy), WEFT_SEND_EVENTS(Signal), WEFT_SEND_EVENTS(Bell),
                   WEFT_SEND_EVENTS(Note)}},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        must(weft_system_add(schedule, &systems[i]) == WEFT_OK);
}

sample_game sample_game_prepare(weft_world *world, weft_pool *pool) {
    const weft_type *const unnamed[] = {WEFT_TYPE(Captain), WEFT_TYPE(Wake), WEFT_TYPE(Anchored)};
    for (size_t i = 0; i < sizeof unnamed / sizeof *unnamed; i++)
        must(weft_type_register(world, unnamed[i]) == WEFT_OK);
    const sample_game game = {
        world,
        weft_schedule_create(world,
                             &(weft_schedule_desc){.name = "voyage", .pool = pool, .step = 0.25F}),
        weft_group_create(world, NULL),
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_CHANGED(Buoy)}})};
    must(game.schedule && game.watch && game.moved);
    add_systems(game.schedule, game.moved);
    return game;
}

static void launch_ships(weft_world *world) {
    const Ship flagship = {
        true,      -3,         4,    -300, {7, 300, 65535}, -70000,     0,
        INT64_MIN, UINT64_MAX, 1.5F, -0.1, ESCORT,          "Resolute", {{200, 0.25F}, {1, -8}}};
    WEFT_SPAWN(world, WEFT_VALUE_FROM(Ship, &flagship),
               WEFT_VALUE(Captain, 51, note_new("Hold fast")), WEFT_VALUE(Wake, {1, 2, 3, 4}));
    WEFT_SPAWN(world, WEFT_VALUE(Ship, .name = "Petrel"), WEFT_DEFAULT(Anchored));
    WEFT_SPAWN(world, WEFT_VALUE(Ship, .name = "Wren"));
    WEFT_SPAWN(world, WEFT_VALUE(Note, note_new("leaks").text));
    must(weft_spawn(world, NULL, 0) == GHOST);
    must(weft_set_parent(world, TENDER, FLAGSHIP) == WEFT_OK &&
         weft_set_parent(world, ESCORT, FLAGSHIP) == WEFT_OK &&
         weft_set_parent(world, DINGHY, TENDER) == WEFT_OK);
}

void sample_game_populate(const sample_game *game, uint32_t buoys) {
    weft_world *world = game->world;
    launch_ships(world);
    must(weft_system_enable(game->schedule, "storm", false) == WEFT_OK);
    for (uint32_t i = 0; i < buoys; i++)
        must(WEFT_SPAWN(world, WEFT_VALUE(Buoy, i, 2 * i)));
    must(weft_despawn(world, FIRST_BUOY) == WEFT_OK);
    must(weft_group_add(game->watch, TENDER) == WEFT_OK &&
         weft_group_add(game->watch, FLAGSHIP) == WEFT_OK);
    must(WEFT_RESOURCE_SET(world, Tally, 1) == WEFT_OK &&
         WEFT_RESOURCE_SET(world, Note, note_new("Log of the Resolute").text) == WEFT_OK &&
         weft_resource_set(world, WEFT_TYPE(Anchored), NULL) == WEFT_OK);
}

weft_status sample_game_run(const sample_game *game, unsigned frames) {
    weft_status status = WEFT_OK;
    for (unsigned frame = 0; frame < frames && status == WEFT_OK; frame++) {
        uint64_t rows = 0;
        status = weft_query_each(game->moved, count_rows, &rows);
        Tally *tally = WEFT_RESOURCE_GET(game->world, Tally);
        if (tally) tally->sum += rows;
        if (status == WEFT_OK) status = weft_schedule_run(game->schedule, 0.21875F, NULL);
    }
    return status;
}
