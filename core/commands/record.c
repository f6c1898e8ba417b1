/* A command that needs a new shape, batch or page, or is faulty; and a link, which has no shape. */
#include "core/commands/record.h"

/* Shapes are aligned so that a verb fits in the low bits of the distance to one. */
enum { SHAPE_ALIGN = 1 << WF_VERB_BITS };

/* Begins a batch with room for `size` bytes, in the pen's page if they fit there. */
static bool begin_batch(weft_commands *commands, size_t size) {
    weft_world *world = commands->world;
    wf_pen *pen = commands->pen;
    const size_t needed = sizeof(wf_batch) + size;
    wf_batch *batch = pen->latest ? (wf_batch *)(void *)pen->latest->end : NULL;
    wf_page *page = NULL;
    if (!batch || wf_pen_room(pen) < needed) {
        page = wf_page_take(&world->pages, &world->allocator, needed);
        if (!page) return false;
        batch = (wf_batch *)(void *)(page + 1);
        /* A large page takes one command, so that their number is the same on any threads. */
        pen->limit = page->size_class ? (char *)batch + needed : (char *)page + WF_PAGE_SIZE;
    }
    *batch = (wf_batch){
        .end = (wf_command *)(void *)(batch + 1), .page = page, .actor = commands->actor};
    wf_chain_append(&commands->lane.chain, (wf_chain){batch, batch});
    pen->latest = batch;
    /* A lane must not come by another's copy of a descriptor, as that would depend on timing. */
    memset(pen->shapes, 0, sizeof pen->shapes);
    return true;
}

static weft_status check_repeat(const weft_world *world, const char *call, const weft_value *values,
                                size_t index) {
    const weft_type *type = values[index].type;
    for (size_t i = 0; i < index; i++)
        if (strcmp(values[i].type->name, type->name) == 0)
            return wf_refuse_repeat(world, call, type);
    return WEFT_OK;
}

static size_t shape_size(size_t count) {
    return sizeof(wf_shape) + count * sizeof(wf_part);
}

static size_t copy_size(const weft_type *type) {
    return sizeof(wf_descriptor) + wf_descriptor_extra_size(type);
}

/* Checks the values, and sets `*size` to the most that their command takes with a new shape. */
static weft_status measure(const weft_world *world, const char *call, const weft_value *values,
                           size_t count, size_t *size) {
    uint64_t total = sizeof(wf_command) + shape_size(count) + SHAPE_ALIGN;
    uint64_t data = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = values[i].type;
        wf_type *known;
        weft_status status = wf_type_look_up(world, call, type, &known);
        if (status == WEFT_OK) status = check_repeat(world, call, values, i);
        if (status != WEFT_OK) return status;
        if (!known || !known->registered) total += copy_size(type) + SHAPE_ALIGN;
        if (!values[i].data) continue;
        data += type->size;
        /* Padding before the value, and perhaps for the data as a whole. */
        total += type->size + 2 * wf_align_of(type);
    }
    if (data > WEFT_MAX_SPAWN_SIZE)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the values pass the limit of %u bytes in one command; set some of them "
                       "in further commands",
                       call, WEFT_MAX_SPAWN_SIZE);
    *size = (size_t)(total < UINT32_MAX ? total : UINT32_MAX);
    return WEFT_OK;
}

static void *take_room(wf_pen *pen, size_t size) {
    pen->limit -= size;
    pen->limit -= (uintptr_t)pen->limit % SHAPE_ALIGN;
    return pen->limit;
}

/* The user's descriptor may be gone by the flush, and a worker cannot register it. */
static const weft_type *lasting_descriptor(const weft_world *world, wf_pen *pen,
                                           const weft_type *type) {
    const wf_type *known = wf_type_by_key(&world->types, wf_key_of(type));
    if (known && known->registered) return &known->own.type;
    wf_descriptor *copy = take_room(pen, copy_size(type));
    wf_descriptor_copy(copy, copy + 1, type);
    return &copy->type;
}

static wf_shape *write_shape(const weft_world *world, wf_pen *pen, const weft_value *values,
                             size_t count) {
    wf_shape *shape = take_room(pen, shape_size(count));
    *shape = (wf_shape){.count = (uint32_t)count, .data_align = 1};
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = lasting_descriptor(world, pen, values[i].type);
        const size_t offset = wf_round_up(shape->data_size, type->align);
        shape->parts[i] = (wf_part){wf_key_of(type), type, (uint32_t)offset, values[i].data};
        if (!values[i].data) continue;
        shape->data_size = (uint32_t)(offset + type->size);
        shape->data_align = wf_max(shape->data_align, type->align);
    }
    return shape;
}

weft_status wf_record_with_care(weft_commands *commands, const char *call, wf_verb verb,
                                weft_entity entity, const weft_value *values, size_t count) {
    const weft_world *world = commands->world;
    wf_pen *pen = commands->pen;
    const bool open = wf_open_batch(commands);
    wf_shape **kept = wf_shape_place(pen, values, count, true);
    if (verb != WF_DESPAWN && open && wf_shape_fits(*kept, values, count, true) &&
        wf_pen_room(pen) >= wf_command_size(*kept)) {
        wf_write_command(pen, verb, entity, *kept, values, count);
        return WEFT_OK;
    }
    size_t size = 0;
    const weft_status status = measure(world, call, values, count, &size);
    if (status != WEFT_OK) return status;
    if ((!open || wf_pen_room(pen) < size) && !begin_batch(commands, size))
        return WF_FAIL_MEMORY(world, call);
    if (verb != WF_DESPAWN) *kept = write_shape(world, pen, values, count);
    wf_write_command(pen, verb, entity, verb == WF_DESPAWN ? NULL : *kept, values, count);
    return WEFT_OK;
}

weft_status wf_record_link(weft_commands *commands, const char *call, weft_entity child,
                           weft_entity parent) {
    wf_pen *pen = commands->pen;
    const size_t size = sizeof(wf_command) + sizeof parent + SHAPE_ALIGN;
    if ((!wf_open_batch(commands) || wf_pen_room(pen) < size) && !begin_batch(commands, size))
        return WF_FAIL_MEMORY(commands->world, call);
    const char *data = memcpy(take_room(pen, sizeof parent), &parent, sizeof parent);
    wf_command *command = pen->latest->end++;
    *command = (wf_command){child, WF_LINK, (uint32_t)(data - (char *)command)};
    pen->latest->links++;
    return WEFT_OK;
}
