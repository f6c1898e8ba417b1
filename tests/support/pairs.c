#include "tests/support/pairs.h"

void tally_pairs(weft_view *view) {
    pair_tally *tally = view->context;
    for (size_t i = 0; i < view->count; i++)
        for (size_t k = 0; k < view->partner->count; k++)
            tally->met[view->entities[i]][view->partner->entities[k]]++;
    tally->total += view->count * view->partner->count;
}

void assert_each_unordered_pair(const pair_tally *tally, size_t count) {
    size_t wrong = 0;
    for (size_t a = 1; a <= count; a++)
        for (size_t b = 1; b <= count; b++)
            wrong += tally->met[a][b] + tally->met[b][a] != (a != b);
    ASSERT_EQ(wrong, 0);
    ASSERT_EQ(tally->total, count * (count - 1) / 2);
}

void assert_frozen_met_burning(const pair_tally *tally, size_t count) {
    size_t wrong = 0;
    for (weft_entity a = 1; a <= count; a++)
        for (weft_entity b = 1; b <= count; b++)
            wrong += tally->met[a][b] !=
                     (a != b && WEFT_HAS(world, a, Frozen) && WEFT_HAS(world, b, Burning));
    ASSERT_EQ(wrong, 0);
}

void spawn_mixture(size_t count) {
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const weft_entity entity =
            WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_VALUE(Position, i, 0));
        if (i % 3) WEFT_ADD(world, entity, Frozen);
        if (i % 4) WEFT_ADD(world, entity, Burning);
        if (i % 7 == 0) WEFT_ADD(world, entity, Target);
    }
}

static int32_t mixed(int32_t own, int32_t other) {
    return (int32_t)(((uint32_t)own * 31 + (uint32_t)other + 1) % 1000003);
}

void mix_both(weft_view *view) {
    Position *own = WEFT_COLUMN_MUT(view, Position);
    Position *other = WEFT_COLUMN_MUT(view->partner, Position);
    for (size_t i = 0; i < view->count; i++) {
        for (size_t k = 0; k < view->partner->count; k++) {
            own[i].x = mixed(own[i].x, other[k].x);
            other[k].x = mixed(other[k].x, own[i].x);
        }
    }
}
