/* The divergence finder on parts of a resource and on loops over ranges. */
#include "tests/support/fixture.h"

enum { ROWS = 64 };

typedef struct Ranks {
    int32_t of[ROWS];
} Ranks;
WEFT_COMPONENT(Ranks, .fields = WEFT_FIELDS(WEFT_MEMBERS(Ranks, of)));

static void raise_ranks(weft_view *view) {
    Ranks *ranks = WEFT_RESOURCE_MUT(view, Ranks);
    for (size_t i = view->first; i < view->first + view->count; i++)
        ranks->of[i] = ranks->of[i] % 1000 * 3 + (int32_t)i;
}

static void raise_in_ranges(weft_view *view) {
    weft_parallel_for(view, ROWS, 3, raise_ranks, NULL);
}

static weft_schedule *set_up(weft_world *fresh, weft_pool *threads, void *context) {
    (void)context;
    for (int i = 0; i < ROWS; i++)
        WEFT_SPAWN(fresh, WEFT_DEFAULT(Health));
    weft_resource_set(fresh, WEFT_TYPE(Ranks), NULL);
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    weft_system_add(made,
                    &(weft_system_desc){.name = "parts",
                                        .each = raise_ranks,
                                        .grain = 5,
                                        .terms = {WEFT_WITH(Health), WEFT_WRITE_PARTS(Ranks)}});
    weft_system_add(made, &(weft_system_desc){.name = "ranges",
                                              .run = raise_in_ranges,
                                              .terms = {WEFT_WRITE_RESOURCE(Ranks)}});
    return made;
}

Test(verify_parts, disjoint_writes_do_not_diverge) {
    weft_divergence found;
    ASSERT_EQ(weft_verify(&(weft_verify_desc){.setup = set_up, .frames = 4, .attempts = 2}, &found),
              WEFT_OK);
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
}
