/*
 * Ids with the same low bits share a first slot, so only different probe steps keep a search short.
 */
#include "core/storage/entities.h"

#include <criterion/criterion.h>

enum { SLOTS = 1024, IDS = 512 };

Test(entity_table, the_probe_step_varies_wherever_the_ids_differ) {
    for (unsigned shift = 10; shift <= 54; shift++) {
        bool taken[SLOTS] = {0};
        size_t distinct = 0;
        for (weft_entity count = 1; count <= IDS; count++) {
            const size_t step = wf_entity_step(count << shift) % SLOTS;
            distinct += !taken[step];
            taken[step] = true;
        }
        cr_assert_geq(distinct, IDS / 8, "%zu steps for ids shifted by %u", distinct, shift);
    }
}
