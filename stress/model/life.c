/* What a system does as it comes and goes. */
#include "visit.h"

static void act(weft_view *view, const char *what) {
    struct life *life = view->context;
    struct play *play = life->play;
    struct visit visit = {.play = play, .rng = {life->state}};
    rng_mix(&visit.rng, view->count);
    rng_mix(&visit.rng, play->api->entity_count(view->world));
    /* No rule says whether a presentation's preview of a lazy resource lasts until `dispose`. */
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (!life->presents || type != TYPE_LAZY)
            rng_mix(&visit.rng, catalog_digest(&play->catalog, type, life->injected[type]));
    if (!play->crowded && rng_one_in(&visit.rng, 3)) rng_mix(&visit.rng, play_spawn(play));
    if (rng_one_in(&visit.rng, 3)) visit_queue(&visit, view->commands, visit_entity(&visit));
    if (!life->presents || play->has_begun) visit.forms.sent = play_event_types(play);
    if (visit.forms.sent && rng_one_in(&visit.rng, 3))
        visit_send(&visit, view, visit_entity(&visit));
    /* This is an error if the entity is dead, and one in `init` fails the add. */
    if (rng_one_in(&visit.rng, 6))
        play->api->add(view->world, visit_entity(&visit), play->catalog.types[TYPE_FLAG]);
    play_note(play, what, play->step, visit.rng.state);
}

static void init(weft_view *view) {
    act(view, "digest of init after step");
}

static void dispose(weft_view *view) {
    act(view, "digest of dispose after step");
}

static void inject(const struct play *play, struct life *life, weft_term *term) {
    if (term->access != WEFT_ACCESS_READ_RESOURCE && term->access != WEFT_ACCESS_WRITE_RESOURCE)
        return;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (play->style.resources >> type & 1U && term->type == play->catalog.types[type])
            term->inject = &life->injected[type];
}

const struct life *play_give_life(struct play *play, weft_system_desc *desc, bool presents) {
    struct life *life = heap_zeroed(sizeof *life);
    LIST_PUSH(play->lives, life);
    life->state = rng_next(&play->rng);
    life->play = play;
    life->presents = presents;
    desc->context = life;
    if (!rng_one_in(&play->rng, 4)) desc->init = init;
    if (!rng_one_in(&play->rng, 4)) desc->dispose = dispose;
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++)
        inject(play, life, &desc->terms[i]);
    return life;
}
