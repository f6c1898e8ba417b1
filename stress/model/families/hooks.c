/* Hooks. Each call is compared with the model's, and so is their order. */
#include "family.h"

/* What takes long, or leads to further calls, uses up fuel. */
static void act(struct visit *visit, weft_view *view) {
    struct play *play = visit->play;
    play->fuel--;
    if (rng_one_in(&visit->rng, 12)) {
        visit_query(visit, view, &RNG_PICK(&visit->rng, play->queries));
    } else {
        visit_queue(visit, view->commands, view->entities[0]);
    }
}

static void react(weft_view *view, const char *what) {
    const struct reactor *reactor = view->context;
    struct play *play = reactor->play;
    struct visit visit = {
        .play = play, .access = &reactor->access, .timeless = true, .rng = {reactor->number}};
    visit.forms = play_world_forms(play);
    rng_mix(&visit.rng, pthread_equal(pthread_self(), play->caller) != 0);
    rng_mix(&visit.rng, play->api->entity_count(view->world));
    visit_cause(&visit);
    visit_chunk(&visit, view);
    if (play->style.uses[FEATURE_GROUPS])
        visit_change_group(&visit, RNG_PICK(&visit.rng, play->groups), view->entities[0]);
    if (play->fuel > 0 && rng_one_in(&visit.rng, reactor->command_odds)) act(&visit, view);
    play_note(play, what, view->entities[0], visit.rng.state);
}

static void on_add(weft_view *view) {
    react(view, "digest of on_add for entity");
}

static void on_remove(weft_view *view) {
    react(view, "digest of on_remove for entity");
}

static weft_hook_desc describe(struct play *play, struct reactor *reactor, struct terms *terms) {
    static const size_t command_odds[] = {0, 1, 3, 20};
    struct rng *rng = &play->rng;
    const size_t sides = rng_below(rng, 6);
    weft_hook_desc desc = {.name = "hook",
                           .on_add = sides == 0 ? NULL : on_add,
                           .on_remove = sides == 1 ? NULL : on_remove,
                           .context = reactor};
    desc.on_restore = play->style.uses[FEATURE_SNAPSHOTS] && rng_one_in(rng, 2);
    reactor->play = play;
    reactor->number = (size_t)(reactor - play->hooks);
    reactor->command_odds = RNG_PICK(rng, command_odds);
    reactor->access = play_choose_terms(play, terms, desc.terms);
    return desc;
}

static uint64_t add_or_remove_hook(struct play *play) {
    struct reactor *reactor = &RNG_PICK(&play->rng, play->hooks);
    if (reactor->hook) {
        play->api->hook_destroy(reactor->hook);
        reactor->hook = NULL;
        return 0;
    }
    struct terms terms;
    const weft_hook_desc desc = describe(play, reactor, &terms);
    reactor->hook = play->api->hook_create(play->world, &desc);
    return reactor->hook != NULL;
}

static uint64_t replace_hook(struct play *play) {
    struct reactor *reactor = &RNG_PICK(&play->rng, play->hooks);
    if (!reactor->hook) return 0;
    struct terms terms;
    const weft_hook_desc desc = describe(play, reactor, &terms);
    return play->api->hook_replace(reactor->hook, &desc);
}

static void set_up(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->hooks); i++)
        play_note(play, "result of setting up hook", i, add_or_remove_hook(play));
}

static const struct operation operations[] = {OPERATION(6, add_or_remove_hook),
                                              OPERATION(6, replace_hook)};

const struct family family_hooks = {OPERATIONS(operations), .feature = FEATURE_HOOKS,
                                    .set_up = set_up};
