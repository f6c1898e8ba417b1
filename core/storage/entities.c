#include "core/storage/entities.h"
#include "core/state/module.h"

#include <string.h>

enum {
    MIN_HOMES = 16,
    OVERFLOW_PROBES = 4,
    /* A resize clears or drains this many slots for each insert, and so ends long before the table
     * is full. A table of up to one step is resized at once. */
    SLOTS_PER_INSERT = 64,
    SLOTS_PER_STEP = 1 << 16,
};

static size_t slot_count(wf_slot_table table) {
    return table.mask + 1 + ((table.mask + 1) >> WF_OVERFLOW_SHIFT);
}

static size_t table_size(wf_slot_table table) {
    return slot_count(table) * (sizeof(wf_slot) + 1);
}

/* For each slot, how many ids probed past it. A count that reaches UINT8_MAX stays there. */
static uint8_t *probe_counts(wf_slot_table table) {
    return (uint8_t *)(table.slots + slot_count(table));
}

/* A table grows when two thirds of its homes could be taken. */
static size_t capacity_of(size_t mask) {
    return (mask + 1) / 3 * 2;
}

static size_t mask_for(size_t count) {
    size_t mask = MIN_HOMES - 1;
    while (capacity_of(mask) < count)
        mask = 2 * mask + 1;
    return mask;
}

/* The slot that an id tries after `probe` others. */
static size_t probe_index(size_t mask, weft_entity id, size_t probe) {
    if (probe == 0) return id & mask;
    if (probe <= OVERFLOW_PROBES)
        return mask + 1 + ((wf_overflow_index(mask, id) + probe - 1) & mask >> WF_OVERFLOW_SHIFT);
    /* The step is odd, so that it reaches every home. It uses the high bits, since a provider's ids
     * may differ in those alone. */
    return (id + (probe - OVERFLOW_PROBES) * (wf_entity_hash(id ^ id >> 32) | 1)) & mask;
}

static wf_slot *search(wf_slot_table table, weft_entity id) {
    /* The bound is for a small table in which every slot has been probed past. */
    for (size_t probe = 0; probe <= table.mask + OVERFLOW_PROBES; probe++) {
        const size_t index = probe_index(table.mask, id, probe);
        if (table.slots[index].id == id) return &table.slots[index];
        if (!probe_counts(table)[index]) break;
    }
    return NULL;
}

wf_slot *wf_entity_search(const wf_entities *entities, weft_entity id) {
    if (id == WEFT_NO_ENTITY) return NULL;
    wf_slot *slot = wf_entity_find_near(entities->table, id);
    if (!slot) slot = search(entities->table, id);
    return slot || entities->resize != WF_DRAINING ? slot : search(entities->other, id);
}

static void add_probe(wf_slot_table table, size_t index, int change) {
    uint8_t *count = &probe_counts(table)[index];
    uint8_t seen = __atomic_load_n(count, __ATOMIC_RELAXED);
    while (seen != UINT8_MAX &&
           !__atomic_compare_exchange_n(count, &seen, (uint8_t)(seen + change), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

wf_slot *wf_slot_occupy_displaced(const wf_entities *entities, weft_entity id) {
    const wf_slot_table table = entities->table;
    for (size_t probe = 0;; probe++) {
        add_probe(table, probe_index(table.mask, id, probe), 1);
        wf_slot *slot = &table.slots[probe_index(table.mask, id, probe + 1)];
        if (wf_slot_try_occupy(slot, id, true)) return slot;
    }
}

void wf_slot_undo_probes(const wf_entities *entities, const wf_slot *slot) {
    const wf_slot_table table = entities->table;
    const size_t own = ((uintptr_t)slot - (uintptr_t)table.slots) / sizeof *slot;
    /* In a table that is being drained, a count that is too high does no harm for long. */
    if (own >= slot_count(table)) return;
    for (size_t probe = 0, index; (index = probe_index(table.mask, slot->id, probe)) != own;
         probe++)
        add_probe(table, index, -1);
}

static void clear_slots(wf_slot_table table, size_t first, size_t count) {
    memset(table.slots + first, 0, count * sizeof(wf_slot));
    memset(probe_counts(table) + first, 0, count);
}

void wf_entities_clear(wf_entities *entities) {
    clear_slots(entities->table, 0, slot_count(entities->table));
    if (entities->resize == WF_DRAINING)
        clear_slots(entities->other, 0, slot_count(entities->other));
    entities->count = 0;
}

static void drain_slots(const wf_entities *entities, size_t first, size_t count) {
    wf_slot *const start = entities->other.slots + first;
    for (wf_slot *slot = start; slot < start + count; slot++) {
        if (!slot->id) continue;
        *wf_slot_occupy(entities, slot->id, false) = *slot;
        slot->id = WEFT_NO_ENTITY;
    }
}

static void end_phase(wf_entities *entities, const weft_allocator *allocator) {
    const wf_slot_table other = entities->other;
    entities->resized_slots = 0;
    if (entities->resize == WF_CLEARING) {
        entities->other = entities->table;
        entities->table = other;
        entities->resize = WF_DRAINING;
        if (entities->other.slots) return;
    }
    wf_free(allocator, entities->other.slots, table_size(entities->other));
    entities->other = (wf_slot_table){0};
    entities->resize = WF_NOT_RESIZING;
    entities->limit = wf_min(capacity_of(entities->table.mask), WEFT_MAX_ENTITIES);
}

/* Clears or drains up to `most` slots. */
static void resize_some(wf_entities *entities, const weft_allocator *allocator, size_t most) {
    while (most && entities->resize != WF_NOT_RESIZING) {
        const size_t first = entities->resized_slots;
        const size_t count = wf_min(most, slot_count(entities->other) - first);
        if (entities->resize == WF_CLEARING)
            clear_slots(entities->other, first, count);
        else
            drain_slots(entities, first, count);
        most -= count;
        entities->resized_slots += count;
        if (first + count == slot_count(entities->other)) end_phase(entities, allocator);
    }
}

static bool begin_resize(wf_entities *entities, const weft_allocator *allocator, size_t mask) {
    resize_some(entities, allocator, SIZE_MAX);
    if (mask > SIZE_MAX / 2 / sizeof(wf_slot)) return false;
    wf_slot_table next = {.mask = mask};
    next.slots = wf_alloc(allocator, table_size(next), sizeof(wf_slot));
    if (!next.slots) return false;
    entities->other = next;
    entities->resize = WF_CLEARING;
    entities->limit = 0;
    if (wf_max(mask, entities->table.mask) < SLOTS_PER_STEP)
        resize_some(entities, allocator, SIZE_MAX);
    return true;
}

bool wf_entities_init(wf_entities *entities, const weft_allocator *allocator) {
    *entities = (wf_entities){.next_id = WF_FIRST_ID};
    return begin_resize(entities, allocator, MIN_HOMES - 1);
}

bool wf_entities_grow(wf_entities *entities, const weft_allocator *allocator, size_t extra) {
    const size_t needed = entities->count + extra;
    const wf_slot_table *newest =
        entities->resize == WF_CLEARING ? &entities->other : &entities->table;
    if (needed > capacity_of(newest->mask) && !begin_resize(entities, allocator, mask_for(needed)))
        return false;
    /* While the next table is cleared, this one takes more than its capacity, up to a point. */
    const bool crowded = needed > entities->table.mask / 4 * 3;
    resize_some(entities, allocator,
                crowded || extra > SIZE_MAX / SLOTS_PER_INSERT ? SIZE_MAX
                                                               : extra * SLOTS_PER_INSERT);
    return true;
}

void wf_entities_advance(wf_entities *entities, const weft_allocator *allocator) {
    resize_some(entities, allocator, SLOTS_PER_STEP);
}

void wf_entities_shrink(wf_entities *entities, const weft_allocator *allocator, size_t count) {
    const size_t mask = mask_for(2 * wf_max(count, entities->count));
    if (entities->resize == WF_NOT_RESIZING && mask <= entities->table.mask / 4)
        (void)begin_resize(entities, allocator, mask);
}

bool wf_entities_trim(wf_entities *entities, const weft_allocator *allocator) {
    const size_t mask = mask_for(entities->count);
    resize_some(entities, allocator, SIZE_MAX);
    if (mask < entities->table.mask && !begin_resize(entities, allocator, mask)) return false;
    resize_some(entities, allocator, SIZE_MAX);
    return true;
}

void wf_entities_release(wf_entities *entities, const weft_allocator *allocator) {
    wf_free(allocator, entities->table.slots, table_size(entities->table));
    wf_free(allocator, entities->other.slots, table_size(entities->other));
}

static size_t count_occupied(wf_slot_table table) {
    size_t count = 0;
    for (size_t i = 0; i < slot_count(table); i++)
        count += table.slots[i].id != WEFT_NO_ENTITY;
    return count;
}

size_t wf_entities_recount(const wf_entities *entities) {
    return count_occupied(entities->table) +
           (entities->resize == WF_DRAINING ? count_occupied(entities->other) : 0);
}

weft_status wf_refuse_id_in_use(const weft_world *world, const char *function) {
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the id provider gave an id that is in use; give each id once", function);
}

/* The provider gets the world only if that is safe to read: not while it is sealed or shared. */
static const weft_world *readable(const weft_world *world) {
    return wf_phase_of(world) <= WF_REPORTING ? world : NULL;
}

static weft_entity call_provider(weft_world *world, weft_entity suggested) {
    const weft_id_provider *provider = &world->provider;
    if (wf_phase_of(world) == WF_SHARED)
        return provider->create(NULL, suggested, provider->context);
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    const weft_entity id = provider->create(readable(world), suggested, provider->context);
    wf_read_only_end(world, read_only);
    return id;
}

weft_status wf_provide_id(weft_world *world, const char *function, weft_entity *id) {
    /* The spawn will be discarded, and a peer that did not load uses no id for it. */
    if (world->role == WF_DISCARDING) return WEFT_OK;
    *id = call_provider(world, *id);
    if (*id == WEFT_NO_ENTITY)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the id provider has no id to give; supply it with more", function);
    /* During a flush the entity table already has the coming spawns, and lacks the despawns. */
    if (wf_phase_of(world) == WF_SEALED || !wf_entity_find(&world->entities, *id)) return WEFT_OK;
    return wf_refuse_id_in_use(world, function);
}

static void notify_modules(weft_world *world, weft_entity entity) {
    WF_EACH_SUBSCRIBER(module, world, despawned) {
        module->type->despawned(module, entity);
    }
}

static void notify_provider(weft_world *world, weft_entity entity) {
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    world->provider.remove(readable(world), entity, world->provider.context);
    wf_read_only_end(world, read_only);
}

void wf_notify_despawns(weft_world *world, wf_despawn_list *list, const void *context) {
    if (world->subscribers) list(world, context, notify_modules);
    /* After a restore or a load, the program updates its provider itself. */
    const bool restoring = world->cause == WEFT_CAUSE_RESTORE || world->cause == WEFT_CAUSE_LOAD;
    if (world->provider.remove && !restoring) list(world, context, notify_provider);
}

void wf_provider_reset(weft_world *world) {
    if (!world->provider.reset) return;
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    world->provider.reset(readable(world), world->provider.context);
    wf_read_only_end(world, read_only);
}
