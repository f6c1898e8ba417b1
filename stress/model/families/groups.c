/* Groups of entities. */
#include "family.h"

void visit_read_group(struct visit *visit, const weft_group *group, weft_entity entity) {
    const struct backend *api = visit->play->api;
    const size_t count = api->group_count(group);
    rng_mix(&visit->rng, count);
    rng_mix(&visit->rng, api->group_has(group, entity));
    if (count == 0) return;
    visit->recent = api->group_entities(group)[rng_below(&visit->rng, count)];
    rng_mix(&visit->rng, visit->recent);
}

void visit_change_group(struct visit *visit, weft_group *group, weft_entity entity) {
    const struct backend *api = visit->play->api;
    visit_read_group(visit, group, entity);
    const weft_status status = rng_one_in(&visit->rng, 3)
                                   ? api->group_remove(group, visit_entity(visit))
                                   : api->group_add(group, entity);
    rng_mix(&visit->rng, status);
}

static weft_group *some_group(struct play *play) {
    return RNG_PICK(&play->rng, play->groups);
}

static uint64_t add_to_group(struct play *play) {
    weft_group *group = some_group(play);
    struct rng seen = {0};
    for (size_t i = rng_between(&play->rng, 1, 12); i > 0; i--)
        rng_mix(&seen, play->api->group_add(group, play_entity(play)));
    return seen.state;
}

static uint64_t remove_from_group(struct play *play) {
    weft_group *group = some_group(play);
    if (rng_one_in(&play->rng, 8)) return play->api->group_clear(group);
    struct visit visit = play_visit(play);
    visit_read_group(&visit, group, play_entity(play));
    return visit.rng.state + play->api->group_remove(group, visit.recent ? visit.recent : 1);
}

static uint64_t fill_group(struct play *play) {
    weft_group *group = some_group(play);
    return play->api->group_fill(group, RNG_PICK(&play->rng, play->queries).handle);
}

static uint64_t combine_groups(struct play *play) {
    weft_group *result = some_group(play);
    const weft_group *a = some_group(play);
    const weft_group_operation operation =
        (weft_group_operation)rng_between(&play->rng, WEFT_GROUP_UNION, WEFT_GROUP_INVERSE);
    const weft_group *b = operation == WEFT_GROUP_INVERSE ? NULL : some_group(play);
    return play->api->group_combine(result, a, operation, b);
}

static uint64_t compare_groups(struct play *play) {
    const weft_group *a = some_group(play);
    const weft_group *b = some_group(play);
    uint64_t answers = 0;
    for (weft_group_relation it = WEFT_GROUP_EQUAL; it <= WEFT_GROUP_OVERLAPS; it++)
        answers = 2 * answers + play->api->group_compare(a, it, b);
    return answers;
}

/* The body despawns, removes and adds, at the member or anywhere else. */
static uint64_t loop_over_group(struct play *play) {
    const struct backend *api = play->api;
    weft_group *group = some_group(play);
    weft_group_iter iter;
    struct rng seen = {api->group_iter_begin(&iter, group)};
    size_t changes = 8;
    for (weft_entity member; (member = api->group_iter_next(&iter));) {
        rng_mix(&seen, member);
        if (changes == 0 || !rng_one_in(&play->rng, 3)) continue;
        const weft_entity target = rng_one_in(&play->rng, 2) ? member : play_entity(play);
        switch (--changes % 3) {
        case 0:
            api->group_add(group, target);
            break;
        case 1:
            api->despawn(play->world, target);
            break;
        default:
            api->group_remove(group, target);
        }
    }
    api->group_iter_end(&iter);
    return seen.state;
}

static const char *const names[] = {NULL, NULL, "squad"};

static bool create_group(struct play *play, size_t index) {
    const weft_group_desc desc = {.guard = index == 0 ? play->catalog.types[GROUP_GUARD] : NULL,
                                  .name = names[index]};
    play->groups[index] = play->api->group_create(play->world, &desc);
    return play->groups[index] != NULL;
}

static uint64_t replace_group(struct play *play) {
    const size_t index = rng_below(&play->rng, COUNT_OF(play->groups));
    play_invalidate_checkpoints(play);
    play->api->group_destroy(play->groups[index]);
    return create_group(play, index);
}

static void set_up(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->groups); i++)
        play_note(play, "presence of group", i, create_group(play, i));
}

static void inspect(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->groups); i++) {
        if (names[i])
            play_note(play, "whether the name finds group", i,
                      play->api->group_find(play->world, names[i]) == play->groups[i]);
        const weft_entity *members = play->api->group_entities(play->groups[i]);
        struct rng seen = {0};
        for (size_t k = play->api->group_count(play->groups[i]); k > 0; k--)
            rng_mix(&seen, members[k - 1]);
        play_note(play, "digest of the members of group", i, seen.state);
    }
}

static const struct operation operations[] = {
    OPERATION(12, add_to_group),   OPERATION(8, remove_from_group), OPERATION(8, fill_group),
    OPERATION(14, combine_groups), OPERATION(6, compare_groups),    OPERATION(1, replace_group),
    OPERATION(5, loop_over_group),
};

const struct family family_groups = {OPERATIONS(operations), .feature = FEATURE_GROUPS,
                                     .set_up = set_up, .inspect = inspect};
