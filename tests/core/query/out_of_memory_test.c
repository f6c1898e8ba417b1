/* Queries and systems with nested terms, when memory runs out. */
#include "tests/support/out_of_memory.h"

#define LIVING WEFT_ASPECT(WEFT_WRITE(Health), WEFT_NOT_ALL(WEFT_WITH(Frozen), WEFT_WITH(Burning)))

static void heal(weft_view *view) {
    note_system_call();
    Health *healths = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        healths[i].points += WEFT_COLUMN(view, Position) ? 10 : 1;
}

static void nested_terms(void) {
    weft_query *query = NULL;
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 1)));
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 2), WEFT_DEFAULT(Position)));
    MAKE(query = QUERY(WEFT_ANY(WEFT_CHANGED(Position), WEFT_ALL(WEFT_READ(Target)))));
    STEP(TRY_SYSTEM(.name = "heal", .each = heal,
                    .terms = {LIVING, WEFT_OPTIONAL(WEFT_READ(Position))}));
    MAKE(WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Target), WEFT_DEFAULT(Frozen)));
    STEP(weft_query_archetypes(query, NULL, 0) == 2 ? WEFT_OK : WEFT_ERR_CORRUPT);
    FRAME();
}

Test(query_out_of_memory, nested_queries_and_systems) {
    sweep_allocations(nested_terms, (fixture_desc){.threads = 1});
}
