/*
 * A plugin that hands the world every kind of pointer into itself. It is built as the GENERATION
 * FIRST and SECOND, and with MANA_TYPE and MANA_KIND for other layouts.
 */
#include "plugin.h"

#include <stdlib.h>
#include <string.h>

#ifndef MANA_TYPE
#define MANA_TYPE int32_t
#define MANA_KIND WEFT_KIND_I32
#endif

typedef struct Mana {
    MANA_TYPE points;
} Mana;
typedef struct Spell {
    int32_t *power;
} Spell;
typedef struct Rune {
    int32_t shape;
} Rune;
typedef struct Staff {
    Rune rune;
} Staff;

static plugin_host *the_host;
static const Mana *well;

static void count_call(void *context) {
    (*(plugin_host **)context)->calls[GENERATION]++;
}

static void spell_init(void *value, void *context) {
    count_call(context);
    int32_t *power = malloc(sizeof *power);
    if (!power) abort();
    *power = GENERATION;
    ((Spell *)value)->power = power;
    the_host->spells++;
}

static void spell_destroy(void *value, void *context) {
    count_call(context);
    the_host->spells -= ((Spell *)value)->power != NULL;
    free(((Spell *)value)->power);
}

static bool spell_copy(void *to, const void *from, void *context) {
    spell_init(to, context);
    *((Spell *)to)->power = *((const Spell *)from)->power;
    return true;
}

static uint64_t spell_hash(const void *value, void *context) {
    count_call(context);
    return (uint64_t)((const Spell *)value)->power[0];
}

static uint64_t rune_hash(const void *value, void *context) {
    count_call(context);
    return (uint64_t)((const Rune *)value)->shape;
}

WEFT_COMPONENT(Mana, .fields = WEFT_FIELDS(WEFT_FIELD(Mana, points, MANA_KIND)));
WEFT_COMPONENT(Spell, .destroy = spell_destroy, .copy = spell_copy, .context = &the_host,
               .init = spell_init, .hash = spell_hash);
WEFT_COMPONENT(Rune, .context = &the_host, .hash = rune_hash);
WEFT_COMPONENT(Staff, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Staff, rune, Rune)));
WEFT_COMPONENT_VARIANT(Total, Mana, "total");
WEFT_TAG(Wizard);

static void charge(weft_view *view) {
    Mana *mana = WEFT_COLUMN_MUT(view, Mana);
    for (size_t i = 0; i < view->count; i++) {
        mana[i].points += GENERATION * well->points;
        WEFT_PARTIAL(view, Total)->points += mana[i].points;
    }
}

static void add_mana(void *into, void *partial, void *context) {
    count_call(context);
    ((Mana *)into)->points += ((const Mana *)partial)->points;
}

static void count_view(weft_view *view) {
    count_call(view->context);
}

static void count_change(weft_world *world, const weft_change *change, void *context) {
    (void)world;
    (void)change;
    count_call(context);
}

static weft_status register_types(weft_world *world) {
    const weft_type *types[] = {WEFT_TYPE(Mana), WEFT_TYPE(Total), WEFT_TYPE(Spell),
                                WEFT_TYPE(Staff), WEFT_TYPE(Wizard)};
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < sizeof types / sizeof *types && status == WEFT_OK; i++)
        status = weft_type_register(world, types[i]);
    return status;
}

/* Here and below, the host's error handler sees what fails. */
static weft_status bind(plugin_host *host, const weft_system_desc *system,
                        const weft_hook_desc *hook, const weft_tracker_desc *watcher) {
    if (weft_system_find(host->schedule, system->name)) { /* A reload. */
        weft_hook_replace(host->hook, hook);
        weft_tracker_replace(host->watcher, watcher);
        return weft_system_replace(host->schedule, system);
    }
    WEFT_RESOURCE_SET(host->world, Mana, 1);
    WEFT_RESOURCE_SET(host->world, Total, 0);
    host->hook = weft_hook_create(host->world, hook);
    host->watcher = weft_tracker_create(host->world, watcher);
    return weft_system_add(host->schedule, system);
}

static weft_status attach(plugin_host *host) {
    the_host = host;
    const weft_status status = register_types(host->world);
    if (status != WEFT_OK) return status;
    weft_type_set_meta(host->world, WEFT_TYPE(Mana),
                       &(weft_meta){.name = "Magic", .tags = {"arcane"}});
    const int generation = GENERATION;
    if (generation == FIRST)
        weft_layer_add(host->schedule, &(weft_layer_desc){.name = "magic", .after = "basic"});
    static const weft_reducer adding = {.merge = add_mana, .context = &the_host, .restart = true};
    const weft_system_desc system = {
        .name = "charge",
        .each = charge,
        .terms = {WEFT_WRITE(Mana), WEFT_INJECT(Mana, &well), WEFT_REDUCE(Total, &adding)},
        .context = &the_host,
        .layer = "magic",
        .grain = 32,
        .dispose = count_view,
        .meta = {.name = "Charge", .group = "magic"}};
    const weft_hook_desc hook = {.name = "greet",
                                 .terms = {WEFT_READ(Mana)},
                                 .on_add = count_view,
                                 .on_remove = count_view,
                                 .context = &the_host};
    const weft_tracker_desc watcher = {
        .name = "watch", .type = WEFT_TYPE(Mana), .on_change = count_change, .context = &the_host};
    return bind(host, &system, &hook, &watcher);
}

static void populate(plugin_host *host) {
    host->prefab = weft_builder_create(host->world);
    WEFT_BUILDER_SET_DEFAULT(host->prefab, Mana);
    WEFT_BUILDER_SET_DEFAULT(host->prefab, Spell);
    WEFT_BUILDER_SET(host->prefab, Staff, {7});
    WEFT_BUILDER_SET_DEFAULT(host->prefab, Wizard);
    weft_builder_spawn_copies(host->prefab, NULL, WIZARDS);
    host->query = weft_query_create(
        host->world,
        &(weft_query_desc){.terms = {WEFT_READ(Mana), WEFT_WITH_ALL(WEFT_WITH(Wizard))}});
    host->tracker = weft_tracker_create(
        host->world, &(weft_tracker_desc){.type = WEFT_TYPE(Spell), .guard = WEFT_TYPE(Wizard)});
    host->buffer = weft_commands_create(host->world);
}

static void queue(plugin_host *host) {
    Spell spells[3];
    for (size_t i = 0; i < 3; i++)
        spell_init(&spells[i], &the_host);
    WEFT_DEFER_SPAWN(weft_world_commands(host->world), WEFT_VALUE_FROM(Spell, &spells[0]));
    WEFT_DEFER_SET_FROM(host->buffer, 1, Spell, &spells[1]);
    WEFT_SEND_FROM(host->world, WEFT_NO_ENTITY, Spell, &spells[2]);
}

static void detach(plugin_host *host) {
    weft_system_remove(host->schedule, "charge");
    weft_hook_destroy(host->hook);
    weft_tracker_destroy(host->watcher);
}

const plugin_api plugin = {attach, populate, queue, detach};
