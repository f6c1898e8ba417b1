/* The commands that a visit queues. */
#include "visit.h"

static void queue_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct play *play = visit->play;
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &visit->dice);
    parcel_fill(&parcel, &play->catalog, types, &visit->dice, parent);
    visit->recent = play->api->defer_spawn(commands, parcel.values, parcel.count);
    dice_stir(&visit->dice, visit->recent);
    parcel_free(&parcel);
}

static weft_status queue_change(struct visit *visit, weft_commands *commands, weft_entity entity,
                                enum type_id type) {
    struct play *play = visit->play;
    const weft_type *descriptor = play->catalog.types[type];
    const size_t choice = dice_below(&visit->dice, 8);
    if (choice < 1) return play->api->defer_despawn(commands, entity);
    if (choice < 3) return play->api->defer_remove(commands, entity, descriptor);
    if (choice < 5) return play->api->defer_add(commands, entity, descriptor);
    struct parcel parcel = {0};
    parcel_fill(&parcel, &play->catalog, 1U << type, &visit->dice, visit->recent);
    const weft_status status =
        play->api->defer_set(commands, entity, descriptor, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity) {
    struct dice *dice = &visit->dice;
    if (!visit->play->crowded && dice_one_in(dice, 4)) {
        queue_spawn(visit, commands, entity);
        if (dice_one_in(dice, 2)) return;
    }
    if (dice_one_in(dice, 2)) entity = visit_entity(visit);
    /* Past a fresh id lie those of other lanes, earlier and later. */
    if (dice_one_in(dice, 12)) entity += dice_between(dice, 1, 3);
    enum type_id type = style_type(&visit->play->style, dice);
    do {
        dice_stir(dice, queue_change(visit, commands, entity, type));
        if (dice_one_in(dice, 2)) type = style_type(&visit->play->style, dice);
    } while (dice_one_in(dice, 3));
}
