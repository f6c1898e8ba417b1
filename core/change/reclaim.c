#include "core/change/reclaim.h"

#include "core/commands/commands.h"
#include "core/exec/invoke.h"
#include "core/exec/thread_context.h"
#include "core/query/query.h"

/* An archetype's spare rows are kept unless they take this much. */
enum { MIN_SPARE_BYTES = 16 << 10, MIN_KEPT_BLOCKS = 64 };
enum { WATCHED_PERIODS = 32, REGROWTH_PER_DOUBLING = 4, MAX_DOUBLINGS = 16 };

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

/* Returns the bytes that the archetype is to lose. */
static size_t spare_bytes(const wf_archetype *archetype, size_t rows) {
    if (rows >= archetype->capacity / 2 && rows) return 0;
    const size_t bytes = (archetype->capacity - rows) * archetype->row_size;
    return !rows ? bytes + WF_ARCHETYPE_OVERHEAD : bytes >= MIN_SPARE_BYTES ? bytes : 0;
}

/* Watches one sample at a time. In a cycle every one grows back, and where archetypes come and go
 * at random only some do, so one that does not starts the count again. `next` is the largest loss
 * of this period, if there was one. */
static void count_regrowth(wf_catalog *catalog, bool grew_back, wf_reclaimed_sample next) {
    wf_reclaimed_sample *sample = &catalog->sample;
    if (grew_back) catalog->regrowth += sample->weight;
    if (catalog->period.syncs == WF_SYNCS_PER_PERIOD || (!grew_back && sample->periods == 1))
        catalog->regrowth = 0;
    if (grew_back || sample->periods <= 1)
        *sample = next;
    else
        sample->periods--;
}

static bool has_grown_back(const wf_reclaimed_sample *sample, const wf_archetype *archetype) {
    return sample->periods && archetype->signature == sample->signature &&
           archetype->peak > sample->rows;
}

static void begin_period(wf_catalog *catalog, size_t bytes) {
    const size_t budget = wf_max(bytes / 2, WF_MIN_PERIOD_BUDGET);
    const size_t doublings = wf_min(catalog->regrowth / REGROWTH_PER_DOUBLING, MAX_DOUBLINGS);
    catalog->earlier_entities = catalog->period.entities;
    catalog->period = (wf_period){.budget = wf_min(budget, SIZE_MAX >> doublings) << doublings};
}

/* What the archetypes have needed, and what they lose. */
typedef struct survey {
    size_t entities;
    size_t bytes;  /* Held by those that have rows. */
    size_t blocks; /* One for each that stays, and one for each MIN_SPARE_BYTES that it needs. */
    size_t largest_loss;
    wf_reclaimed_sample sample;
    bool grew_back;
    bool any_expired;
} survey;

static void review(weft_world *world, wf_archetype *archetype, survey *found) {
    found->grew_back |= has_grown_back(&world->catalog.sample, archetype);
    const size_t needed = roll_over(archetype);
    const size_t rows = needed + needed / 4;
    const size_t loss = spare_bytes(archetype, rows);
    /* Of equal ones the newest, since those that lasted longer are likelier to come back. */
    if (loss && loss >= found->largest_loss) {
        found->largest_loss = loss;
        /* A small archetype often comes back by chance. */
        found->sample = (wf_reclaimed_sample){archetype->signature, archetype->capacity / 2,
                                              loss < MIN_SPARE_BYTES ? 1 : REGROWTH_PER_DOUBLING,
                                              WATCHED_PERIODS};
    }
    found->any_expired |= archetype->expired = !needed;
    if (!needed) return;
    if (loss) wf_shrink_rows(&world->catalog, &world->allocator, archetype, rows);
    if (archetype->count)
        found->bytes += wf_archetype_reserved_bytes(archetype) + WF_ARCHETYPE_OVERHEAD;
    found->entities += needed;
    found->blocks += 1 + needed * archetype->row_size / MIN_SPARE_BYTES;
}

/* Plans, lanes and tables grow with the archetypes and their rows, and are costly to make again. So
 * they go only once the world has fallen to a quarter of its size. */
static bool has_shrunk(wf_catalog *catalog, size_t blocks) {
    const bool shrunk = catalog->peak_blocks / 4 > wf_max(blocks, MIN_KEPT_BLOCKS);
    catalog->peak_blocks = shrunk ? blocks : wf_max(catalog->peak_blocks, blocks);
    return shrunk;
}

void wf_release_buffers(weft_world *world) {
    wf_pages_release(&world->pages, &world->allocator);
    WF_RELEASE(&world->allocator, &world->run.lanes);
    WF_RELEASE(&world->allocator, &world->wanted_types);
    wf_checks_trim(world->checks, &world->allocator);
}

void wf_end_period(weft_world *world) {
    WF_ASSERT(wf_phase_of(world) == WF_IDLE);
    wf_catalog *catalog = &world->catalog;
    const bool has_write_pointer = catalog->write_pointer_version == catalog->version;
    survey found = {0};
    wf_forget_recent(catalog);
    for (size_t i = 0; i < catalog->all.count; i++)
        review(world, catalog->all.items[i], &found);
    const wf_period_end end = {found.any_expired, has_shrunk(catalog, found.blocks)};
    if (end.expiring) wf_refresh_matches(world);
    WF_EACH_MODULE(module, world, reclaim) {
        module->type->reclaim(module, end);
    }
    if (end.expiring) {
        wf_unmatch_expired(world);
        wf_catalog_remove_expired(world);
    }
    if (end.shrunk) {
        wf_catalog_compact(world);
        wf_release_buffers(world);
    }
    wf_arenas_reclaim(world);
    const size_t flushed = wf_max(catalog->period.entities, catalog->earlier_entities);
    const size_t entities = wf_max(wf_max(found.entities, flushed), catalog->kept_entities);
    wf_entities_shrink(&world->entities, &world->allocator, wf_min(entities, WEFT_MAX_ENTITIES));
    /* No row that the user can point to has moved. */
    if (has_write_pointer) catalog->write_pointer_version = catalog->version;
    count_regrowth(catalog, found.grew_back, found.sample);
    begin_period(catalog, found.bytes);
}
