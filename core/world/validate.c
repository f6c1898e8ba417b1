/* weft_world_validate. Each check returns the first invariant that it finds broken, or NULL. */
#include "core/commands/commands.h"
#include "core/state/module.h"
#include "core/storage/catalog.h"

#include <string.h>

static const char *check_types(const wf_types *types) {
    WF_REQUIRE(types->by_key.count == types->all.count && types->by_name.count == types->all.count,
               "the types and their indexes differ in number");
    for (size_t i = 0; i < types->all.count; i++) {
        const wf_type *type = types->all.items[i];
        WF_REQUIRE(type->id == i && wf_type_by_key(types, type->descriptor.key) == type,
                   "a type cannot be found by its key");
        WF_REQUIRE(type->registered || !type->resource, "a resource's type is not registered");
    }
    return NULL;
}

static const char *check_columns(const wf_archetype *archetype) {
    uint64_t signature = 0;
    for (size_t i = 0; i < archetype->column_count; i++) {
        const wf_column *column = &archetype->columns[i];
        const wf_type *type = column->type;
        WF_REQUIRE(type->registered && column->key == type->descriptor.key &&
                       column->size == (column->split ? 0 : type->descriptor.type.size) &&
                       wf_column_of(archetype, column->key) == column,
                   "a column does not agree with its type");
        WF_REQUIRE(i == 0 || strcmp(wf_type_name(column[-1].type), wf_type_name(type)) < 0,
                   "an archetype's columns are out of order");
        const size_t align = wf_max(type->descriptor.type.align, WF_CACHE_LINE);
        for (size_t row = 0; column->size && row < archetype->count; row += archetype->row_mask + 1)
            WF_REQUIRE((uintptr_t)wf_value_at(wf_place_of(archetype, row), column) % align == 0,
                       "a column is misaligned, which the allocator must not allow");
        signature += column->key;
    }
    WF_REQUIRE(signature == archetype->signature, "an archetype's signature is wrong");
    return NULL;
}

static bool is_indexed(const wf_catalog *catalog, const wf_archetype *archetype) {
    size_t probe = 0;
    const wf_archetype *found;
    do
        found = wf_hash_table_next(&catalog->by_signature, archetype->signature, &probe);
    while (found && found != archetype);
    return found;
}

static const char *check_archetype(const weft_world *world, const wf_archetype *archetype) {
    WF_REQUIRE(is_indexed(&world->catalog, archetype), "an archetype cannot be found by its types");
    WF_REQUIRE(archetype->count <= archetype->capacity, "an archetype has more rows than room");
    WF_REQUIRE(wf_directory_is_current(&world->catalog.directory, archetype),
               "a segment is listed wrongly");

    WF_REQUIRE(archetype->dirty || archetype->had_rows == (archetype->count != 0),
               "an archetype was emptied or filled without notice");
    for (uint32_t row = 0; row < archetype->count; row++) {
        const wf_slot *slot =
            wf_entity_find(&world->entities, *wf_id_at(wf_place_of(archetype, row)));
        WF_REQUIRE(slot && slot->segment == archetype->segments[row >> archetype->row_shift].id &&
                       slot->row == row,
                   "a row's entity does not lead back to that row");
        WF_REQUIRE(slot->id < world->entities.next_id || world->provider.create,
                   "an entity's id was never given out");
    }
    return check_columns(archetype);
}

static const char *check_entities(const weft_world *world) {
    const wf_entities *entities = &world->entities;
    size_t rows = 0;
    size_t occupied = 0;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        WF_REQUIRE(archetype->id == i, "an archetype has the wrong id");
        const char *broken = check_archetype(world, archetype);
        if (broken) return broken;
        rows += archetype->count;
        occupied += archetype->count != 0;
    }
    WF_REQUIRE(rows == entities->count && wf_entities_recount(entities) == rows,
               "entities and rows differ in number");
    WF_REQUIRE(occupied == world->catalog.occupied, "the archetypes with rows are miscounted");
    return NULL;
}

static const char *check_commands(const weft_commands *commands) {
    for (wf_command_packet *packet = commands->lane.chain.first; packet; packet = packet->next) {
        size_t spawns = 0;
        WF_EACH_COMMAND(command, packet) {
            WF_REQUIRE(wf_opcode_of(command) <= WF_LINK, "a queued command is damaged");
            spawns += wf_opcode_of(command) == WF_SPAWN;
        }
        WF_REQUIRE(spawns == packet->spawns &&
                       (packet->next || packet == commands->lane.chain.last),
                   "queued commands are lost");
    }
    return NULL;
}

weft_status weft_world_validate(const weft_world *world) {
    const weft_status status = wf_enter(world, WF_REPORTING, __func__);
    if (status != WEFT_OK) return status;
    const char *broken = check_types(&world->types);
    if (!broken) broken = check_entities(world);
    if (!broken) broken = check_commands(&world->commands);
    WF_EACH_MODULE(module, world, validate) {
        if (!broken) broken = module->type->validate(module);
    }
    if (!broken) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_CORRUPT, "%s: %s; look for a stray write with a .checked world",
                   __func__, broken);
}
