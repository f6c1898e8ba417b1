/* The entities that a program knows of, and the brakes on their number. */
#include "play.h"

weft_entity play_handle(const struct play *play, struct rng *rng) {
    if (play->handles.count == 0) return rng_between(rng, 1, 8);
    const weft_entity entity = play->handles.items[rng_below(rng, play->handles.count)];
    return rng_one_in(rng, 24) ? entity + 1 : entity;
}

weft_entity play_remember(struct play *play, weft_entity entity) {
    if (entity != WEFT_NO_ENTITY) LIST_PUSH(play->handles, entity);
    return entity;
}

weft_entity play_spawn_parcel(struct play *play, struct parcel *parcel) {
    const weft_entity entity = play->api->spawn(play->world, parcel->values, parcel->count);
    parcel_free(parcel);
    return play_remember(play, entity);
}

weft_entity play_spawn(struct play *play) {
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &play->rng);
    const weft_entity link = play_handle(play, &play->rng);
    parcel_fill(&parcel, &play->catalog, types, &play->rng, link);
    return play_spawn_parcel(play, &parcel);
}

static uint64_t newest_handle(const struct play *play) {
    uint64_t newest = 0;
    for (size_t i = 0; i < play->handles.count; i++)
        if (provider_ordinal(play->handles.items[i]) > newest)
            newest = provider_ordinal(play->handles.items[i]);
    return newest;
}

/* No rule puts a `destroy` before or after a hook, or an id's return to its provider. */
static bool fuses_may_spawn(const struct play *play) {
    const bool *uses = play->style.uses;
    return !uses[FEATURE_HOOKS] && (!uses[FEATURE_PROVIDER] || play->provider.concurrent);
}

static void fill(struct play *play, size_t count) {
    weft_entity parent = WEFT_NO_ENTITY;
    for (; count < play->style.population; count++) {
        const weft_entity entity = play_spawn(play);
        play_note(play, "id of filling spawn", count, entity);
        if (play->style.uses[FEATURE_HIERARCHY]) play_adopt(play, entity, &parent);
    }
}

void play_populate(struct play *play) {
    const size_t count = play->api->entity_count(play->world);
    play->crowded = count > play->style.population * 3 / 2 + 20;
    play->catalog.ashes =
        play->crowded || !fuses_may_spawn(play) ? NULL : play->api->world_commands(play->world);
    if (count <= play->style.population / 2) fill(play, count);
    play->last_active = newest_handle(play) + play->style.population + 20;
}

bool play_is_active(const struct play *play, weft_entity entity) {
    return provider_ordinal(entity) <= play->last_active;
}
