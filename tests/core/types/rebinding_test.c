/* A type that only a query has named keeps that descriptor's callbacks through a call that fails.
 */
#include "core/state/module.h"
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

static void init_to_nine(void *value, void *context) {
    (void)context;
    ((Health *)value)->points = 9;
}

/* A copy counts as its original, whatever callbacks and flags it is given. */
static weft_type lazy_health;

static void make_lazy_health(void) {
    lazy_health = *WEFT_TYPE(Health);
    lazy_health.init = init_to_nine;
    lazy_health.lazy = true;
}

TestSuite(rebinding, .init = make_lazy_health);

static void add_reader(void) {
    SYSTEM(.name = "read", .run = idle, .terms = {WEFT_READ_RESOURCE(Health)});
}

static void check_not_lazy(void) {
    ASSERT_OK(run_frame());
    cr_assert_null(WEFT_RESOURCE_GET(world, Health));
}

FIXTURE_TEST(rebinding, a_failed_query_leaves_no_type_lazy, .threads = 1) {
    add_reader();
    ASSERT_REFUSED(QUERY({.type = &lazy_health, .access = WEFT_ACCESS_READ}, WEFT_WRITE(Health)),
                   WEFT_ERR_INVALID, "two terms");
    check_not_lazy();
}

FIXTURE_TEST(rebinding, a_failed_write_leaves_no_type_lazy, .threads = 1) {
    add_reader();
    heap_fail_permanently(&heap, 0);
    ASSERT_FAILS(weft_resource_set(world, &lazy_health, NULL), WEFT_ERR_NO_MEMORY, "memory");
    heap_recover(&heap);
    ASSERT_FAILS(weft_resource_provide(world, &lazy_health, (char *)&(Score){0} + 1),
                 WEFT_ERR_INVALID, "not aligned");
    check_not_lazy();
}

FIXTURE_TEST(rebinding, a_failed_write_leaves_a_lazy_type_lazy, .threads = 1) {
    add_reader();
    QUERY({.type = &lazy_health, .access = WEFT_ACCESS_READ});
    ASSERT_FAILS(weft_resource_provide(world, WEFT_TYPE(Health), (char *)&(Score){0} + 1),
                 WEFT_ERR_INVALID, "not aligned");
    ASSERT_OK(run_frame());
    const Health *made = WEFT_RESOURCE_GET(world, Health);
    cr_assert(made && made->points == 9);
}

WORLD_TEST(rebinding, a_load_is_not_affected_by_a_failed_write) {
    const weft_entity entity = spawn_health(7);
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
    QUERY(WEFT_READ(Health));
    weft_type transient = *WEFT_TYPE(Health);
    transient.transient = true;
    ASSERT_FAILS(weft_resource_provide(world, &transient, (char *)&(Score){0} + 1),
                 WEFT_ERR_INVALID, "not aligned");
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(health_of(entity), 7);
    stream_free(&file);
}

/* The commands stay queued, and name the world's record in place of their own descriptor. */
WORLD_TEST(rebinding, a_flush_without_memory_keeps_the_destroy_of_its_values) {
    weft_type plain = *WEFT_TYPE(Owned);
    plain.destroy = NULL;
    plain.copy = NULL;
    for (size_t successes = 0;; successes++) {
        fixture_reopen((fixture_desc){0});
        QUERY({.type = &plain, .access = WEFT_ACCESS_READ});
        cr_assert(weft_defer_spawn(commands, (weft_value[]){NEW_OWNED(1)}, 1));
        heap_fail_permanently(&heap, successes);
        const weft_status status = weft_flush(world);
        heap_recover(&heap);
        if (status == WEFT_OK) return;
        ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "memory");
    }
}

static size_t rebinds;

static void count_rebind(wf_module *module, const wf_type *type) {
    (void)module, (void)type;
    rebinds++;
}

WORLD_TEST(rebinding, registering_a_new_type_does_not_walk_the_modules_that_the_user_made) {
    static const wf_module_type counting = {.rebind = count_rebind};
    wf_module module;
    wf_module_attach(world, &module, &counting);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_EQ(rebinds, 0);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_EQ(rebinds, 1);
    wf_module_detach(&module);
}
