/* Reaches a component in either layout, and by any of the ways that lead to one. */
#ifndef STRESS_MODEL_PLACE_H
#define STRESS_MODEL_PLACE_H

#include "play.h"

struct place {
    enum type_id type;
    weft_view *view; /**< NULL: straight from the world. */
    weft_entity
        entity; /**< With a view, it is looked up; if there is none, `row` is the chunk's. */
    size_t row;
    bool of_parent;                 /**< The value of that row's parent, for reading. */
    _Alignas(16) uint64_t whole[3]; /**< Where the fields of a split value are gathered. */
};

/** The whole value, or NULL if it is absent. It lasts while `place` does. */
const void *place_read(const struct play *play, struct place *place);

/** The same for writing. What is written counts only from place_store on. */
void *place_open(const struct play *play, struct place *place);
void place_store(const struct play *play, const struct place *place);

#endif
