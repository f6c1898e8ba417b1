#include "core/change/reclaim.h"

#include "core/query/query.h"

/* An archetype's spare rows are kept unless they take this much. */
enum { MIN_SPARE_BYTES = 16 << 10 };

/* Starts the archetype's next period, and returns the most rows that it needed in the last two. */
static size_t roll_over(wf_archetype *archetype) {
    const size_t used =
        atomic_exchange_explicit(&archetype->looked_up, false, memory_order_relaxed);
    const uint32_t peak = (uint32_t)wf_max(archetype->peak, used);
    const size_t needed = wf_max(wf_max(peak, archetype->earlier_peak), archetype->kept);
    archetype->earlier_peak = peak;
    archetype->peak = archetype->count;
    return needed;
}

static void shrink_if_worthwhile(weft_world *world, wf_archetype *archetype, size_t needed) {
    const size_t rows = needed + needed / 4;
    if (rows < archetype->capacity / 2 &&
        (archetype->capacity - rows) * archetype->row_size >= MIN_SPARE_BYTES)
        wf_shrink_rows(&world->catalog, &world->allocator, archetype, rows);
}

void wf_end_period(weft_world *world) {
    WF_ASSERT(wf_phase_of(world) == WF_IDLE);
    wf_catalog *catalog = &world->catalog;
    const bool has_write_pointer = catalog->write_pointer_version == catalog->version;
    size_t entities = 0;
    size_t bytes = 0;
    bool any_expired = false;
    wf_forget_recent(catalog);
    for (size_t i = 0; i < catalog->all.count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        const size_t needed = roll_over(archetype);
        any_expired |= archetype->expired = !needed;
        if (needed) shrink_if_worthwhile(world, archetype, needed);
        if (archetype->count)
            bytes += wf_archetype_reserved_bytes(archetype) + WF_ARCHETYPE_OVERHEAD;
        entities += needed;
    }
    if (any_expired) wf_refresh_matches(world);
    WF_EACH_MODULE(module, world, reclaim) {
        module->type->reclaim(module, any_expired);
    }
    if (any_expired) {
        wf_unmatch_expired(world);
        wf_catalog_remove_expired(world);
    }
    wf_entities_shrink(&world->entities, &world->allocator,
                       wf_min(wf_max(entities, catalog->kept_entities), WEFT_MAX_ENTITIES));
    /* No row that the user can point to has moved. */
    if (has_write_pointer) catalog->write_pointer_version = catalog->version;
    catalog->period = (wf_period){.budget = wf_max(bytes / 2, WF_MIN_PERIOD_BUDGET)};
}
