/* A plugin is loaded, unloaded and loaded again. Its descriptors and state are freed with it. */
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

typedef struct plugin {
    char type_name[8], system_name[8];
    uint64_t key;
    weft_type type;
    int32_t step;
    int *destroyed;
} plugin;

static void count_destruction(void *value, void *context) {
    (void)value;
    ++*((const plugin *)context)->destroyed;
}

static void charge(weft_view *view) {
    const plugin *self = view->context;
    int32_t *mana = weft_column_mut(view, &self->type);
    for (size_t i = 0; i < view->count; i++)
        mana[i] += self->step;
}

/* The descriptor has a cache, as one from WEFT_COMPONENT does. */
static plugin *load(size_t size, int32_t step, int *destroyed) {
    plugin *self = malloc(sizeof *self);
    if (!self) abort();
    *self = (plugin){"Mana", "charge", .step = step};
    self->destroyed = destroyed;
    self->type = (weft_type){.name = self->type_name,
                             .size = size,
                             .cache = {&self->type, &self->key},
                             .destroy = count_destruction,
                             .context = self};
    return self;
}

static weft_status add_its_system(plugin *self) {
    return TRY_SYSTEM(.name = self->system_name, .each = charge, .context = self,
                      .terms = {{.type = &self->type, .access = WEFT_ACCESS_WRITE}});
}

static void attach(plugin *self) {
    ASSERT_OK(weft_type_register(world, &self->type));
    ASSERT_OK(add_its_system(self));
}

static void unload(plugin *self) {
    explicit_bzero(self, sizeof *self);
    free(self);
}

FRAME_TEST(plugin, takes_its_data_back_with_new_callbacks_but_not_with_a_new_layout) {
    int destroyed[3] = {0};
    plugin *old = load(sizeof(int32_t), 1, &destroyed[0]);
    attach(old);
    for (int i = 0; i < 300; i++)
        weft_spawn(world, &(weft_value){&old->type, NULL}, 1);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_system_remove(schedule, old->system_name));
    unload(old);

    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_OK(run_frame());

    plugin *changed = load(sizeof(int64_t), 100, &destroyed[1]);
    ASSERT_FAILS(weft_type_register(world, &changed->type), WEFT_ERR_INVALID, "Mana");
    ASSERT_FAILS(add_its_system(changed), WEFT_ERR_INVALID, "Mana");
    unload(changed);

    plugin *fresh = load(sizeof(int32_t), 10, &destroyed[2]);
    attach(fresh);
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= 300; entity++)
        ASSERT_EQ(*(const int32_t *)weft_get(world, entity, &fresh->type), 11);
    destroy_world();
    unload(fresh);
    cr_assert(destroyed[0] == 0 && destroyed[1] == 0 && destroyed[2] == 300);
}
