/* Each limit of base.h, at it and past it. The heap's cap shows that a refusal costs little. */
#include "tests/support/fixture.h"

#include <string.h>

#define LIMIT_TEST(name) FIXTURE_TEST(limit, name, .threads = 2)

static void allow_mib(size_t mib) {
    heap.cap = heap.bytes + (mib << 20);
}

static const char *name_of_length(size_t length) {
    static char name[WEFT_MAX_NAME + 2];
    memset(name, 'n', length);
    name[length] = '\0';
    return name;
}

static const weft_type *registered(size_t number, size_t size) {
    const weft_type *type = numbered_type(number, size);
    ASSERT_OK(weft_type_register(world, type));
    return weft_type_find(world, type->name);
}

static void write_every_column(weft_view *view) {
    const weft_term *terms = view->context;
    for (int32_t i = 0; i < WEFT_MAX_TERMS; i++)
        *(int32_t *)weft_column_mut(view, terms[i].type) = i;
}

/* The next three are lengths of arrays, so that a program past them does not compile. */
LIMIT_TEST(the_number_of_terms_is_limited) {
    weft_system_desc desc = {.name = "wide", .each = write_every_column, .context = desc.terms};
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++) {
        desc.terms[i] = (weft_term){.type = registered(i, 4), .access = WEFT_ACCESS_WRITE};
        ASSERT_OK(weft_add(world, entity, desc.terms[i].type));
    }
    ASSERT_OK(weft_system_add(schedule, &desc));
    ASSERT_OK(run_frame());
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++)
        ASSERT_EQ(*(const int32_t *)weft_get(world, entity, desc.terms[i].type), i);
}

static void count_in_score(weft_view *view) {
    Score *total = WEFT_RESOURCE_MUT(view, Score);
    if (view->context) *(int64_t *)view->context = total->total;
    total->total++;
}

LIMIT_TEST(the_number_of_constraints_is_limited) {
    int64_t place = 0;
    weft_system_desc hub = {.name = "hub",
                            .run = count_in_score,
                            .context = &place,
                            .terms = {WEFT_WRITE_RESOURCE(Score)}};
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    for (size_t i = 0; i < 2 * WEFT_MAX_CONSTRAINTS; i++) {
        const char *name = registered(i, 0)->name;
        (i % 2 ? hub.after : hub.before)[i / 2] = name;
        SYSTEM(.name = name, .run = count_in_score, .terms = {WEFT_WRITE_RESOURCE(Score)});
    }
    ASSERT_OK(weft_system_add(schedule, &hub));
    ASSERT_OK(run_frame());
    ASSERT_EQ(place, WEFT_MAX_CONSTRAINTS);
}

static void run_every_query(weft_view *view) {
    weft_query *const *queries = view->context;
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        weft_view_each(view, queries[i], count_in_score, NULL);
}

LIMIT_TEST(the_number_of_queries_is_limited) {
    weft_system_desc desc = {.name = "curious", .run = run_every_query};
    desc.context = (void *)desc.queries;
    spawn_health(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        desc.queries[i] = QUERY(WEFT_WRITE_RESOURCE(Score));
    ASSERT_OK(weft_system_add(schedule, &desc));
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), WEFT_MAX_QUERIES);
}

static weft_status register_with_field(const char *name, const char *field_name) {
    const weft_field fields[] = {{field_name, 0, 1, WEFT_KIND_U8, NULL, NULL, false}, {0}};
    return weft_type_register(world, &(weft_type){.name = name, .size = 1, .fields = fields});
}

LIMIT_TEST(a_name_at_the_limit_is_accepted) {
    const char *name = name_of_length(WEFT_MAX_NAME);
    ASSERT_OK(register_with_field(name, name));
    ASSERT_TEXT(weft_type_find(world, name)->fields[0].name, name);
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.name = name});
    SYSTEM(.name = name, .run = idle);
    SYSTEM(.name = "next", .run = idle, .after = {name});
    ASSERT_OK(run_frame());
    ASSERT_FAILS(TRY_SYSTEM(.name = name, .run = idle), WEFT_ERR_INVALID, name);
}

LIMIT_TEST(a_name_past_the_limit_is_refused) {
    const char *name = name_of_length(WEFT_MAX_NAME + 1);
    ASSERT_FAILS(register_with_field(name, "field"), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_NAME));
    ASSERT_FAILS(register_with_field("Type", name), WEFT_ERR_LIMIT, "field", "Type");
    ASSERT_FAILS(weft_defer_add(commands, 1, &(weft_type){.name = name}), WEFT_ERR_LIMIT,
                 DIGITS(WEFT_MAX_NAME));
    ASSERT_REFUSED(weft_schedule_create(world, &(weft_schedule_desc){.name = name}), WEFT_ERR_LIMIT,
                   DIGITS(WEFT_MAX_NAME));
    ASSERT_FAILS(TRY_SYSTEM(.name = name, .run = idle), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_NAME));
    ASSERT_FAILS(TRY_SYSTEM(.name = "next", .run = idle, .after = {name}), WEFT_ERR_LIMIT,
                 DIGITS(WEFT_MAX_NAME));
}

LIMIT_TEST(the_number_of_fields_is_limited) {
    static weft_field fields[WEFT_MAX_FIELDS + 2];
    for (size_t i = 0; i <= WEFT_MAX_FIELDS; i++)
        fields[i] = (weft_field){registered(i, 0)->name, i, 1, WEFT_KIND_U8, NULL, NULL, false};
    const weft_type type = {.name = "Record", .size = LENGTH(fields), .fields = fields};
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_LIMIT, "Record", "WEFT_MAX_FIELDS");
    fields[WEFT_MAX_FIELDS] = (weft_field){0};
    ASSERT_OK(weft_type_register(world, &type));
}

LIMIT_TEST(a_type_size_at_the_limit_is_accepted) {
    allow_mib(8 * (WEFT_MAX_TYPE_SIZE >> 20));
    const weft_type *type = numbered_type(0, WEFT_MAX_TYPE_SIZE);
    char *first = weft_get_mut(world, weft_spawn(world, &(weft_value){type, NULL}, 1), type);
    cr_assert_not_null(first);
    first[WEFT_MAX_TYPE_SIZE - 1] = 7;
    const weft_entity second = weft_defer_spawn(commands, &(weft_value){type, first}, 1);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(((const char *)weft_get(world, second, type))[WEFT_MAX_TYPE_SIZE - 1], 7);
}

static void ask_for_column(weft_view *view) {
    cr_assert_null(weft_column(view, view->context));
}

LIMIT_TEST(a_type_size_past_the_limit_or_overflowing_is_refused) {
    const weft_entity entity = spawn_crowd(2);
    allow_mib(1);
    const size_t sizes[] = {WEFT_MAX_TYPE_SIZE + 1, (size_t)UINT32_MAX + 5, SIZE_MAX / 2 + 2,
                            SIZE_MAX};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        weft_type type = {.name = "Vast", .size = sizes[i]};
        ASSERT_FAILS(weft_add(world, entity, &type), WEFT_ERR_LIMIT, "Vast", "WEFT_MAX_TYPE_SIZE");
        ASSERT_FAILS(weft_resource_set(world, &type, NULL), WEFT_ERR_LIMIT, "Vast");
        ASSERT_FAILS(weft_defer_set(commands, entity, &type, &entity), WEFT_ERR_LIMIT, "Vast");
        ASSERT_REFUSED(weft_defer_spawn(commands, &(weft_value){&type, &entity}, 1), WEFT_ERR_LIMIT,
                       "Vast");
        cr_assert_neq(EACH(ask_for_column, &type, WEFT_READ(Health)), WEFT_OK);
        errors_clear(&errors);
    }
}

LIMIT_TEST(alignment_is_limited) {
    weft_type type = {.name = "Page", .size = 2 * WEFT_MAX_ALIGN, .align = 2 * WEFT_MAX_ALIGN};
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_LIMIT, "Page", "WEFT_MAX_ALIGN");
    type.align = WEFT_MAX_ALIGN;
    const weft_entity entity = weft_spawn(world, &(weft_value){&type, NULL}, 1);
    cr_assert(is_aligned(weft_get(world, entity, &type), WEFT_MAX_ALIGN));
}

LIMIT_TEST(spawn_size_is_limited) {
    enum { COUNT = WEFT_MAX_SPAWN_SIZE / WEFT_MAX_TYPE_SIZE };
    static char zeroes[WEFT_MAX_TYPE_SIZE];
    weft_value values[COUNT + 1];
    for (size_t i = 0; i <= COUNT; i++)
        values[i] = (weft_value){registered(i, i < COUNT ? WEFT_MAX_TYPE_SIZE : 1), zeroes};
    allow_mib(1);
    ASSERT_REFUSED(weft_defer_spawn(commands, values, COUNT + 1), WEFT_ERR_LIMIT,
                   DIGITS(WEFT_MAX_SPAWN_SIZE));
    allow_mib(2 * (WEFT_MAX_SPAWN_SIZE >> 20) + 1);
    ASSERT_EQ(weft_defer_spawn(commands, values, COUNT), 1);
}

LIMIT_TEST(the_number_of_types_is_limited) {
    allow_mib(32);
    for (size_t i = 0; i < WEFT_MAX_TYPES; i++)
        registered(i, 4);
    const weft_type *last = numbered_type(WEFT_MAX_TYPES - 1, 4);
    const weft_entity entity = weft_spawn(world, &(weft_value){last, &(int32_t){7}}, 1);
    ASSERT_FAILS(weft_type_register(world, WEFT_TYPE(Health)), WEFT_ERR_LIMIT,
                 DIGITS(WEFT_MAX_TYPES));
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_TYPES));
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, entity, Owned, (Owned[]){owned_new(2)}));
    ASSERT_OK(weft_defer_set(commands, entity, last, &(int32_t){8}));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_TYPES));
    ASSERT_EQ(*(const int32_t *)weft_get(world, entity, last), 8);
}

LIMIT_TEST(the_number_of_archetypes_is_limited) {
    allow_mib(512);
    weft_query *query = QUERY(WEFT_WITHOUT(Frozen));
    for (uint32_t bits = 0; bits < WEFT_MAX_ARCHETYPES; bits++)
        ASSERT_EQ(spawn_combination(bits), bits + 1);
    ASSERT_EQ(weft_query_count(query), WEFT_MAX_ARCHETYPES);
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));
    ASSERT_FAILS(WEFT_ADD(world, 1, Frozen), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));

    const weft_entity invalid = WEFT_DEFER_SPAWN(commands, NEW_OWNED(2));
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, 1, Owned, (Owned[]){owned_new(3)}));
    ASSERT_OK(weft_defer_despawn(commands, 2));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));
    errors_clear(&errors);
    cr_assert(weft_alive(world, 1) && !weft_alive(world, 2) && !weft_alive(world, invalid));

    /* Only archetypes with entities count, whether or not the empty ones have been freed. */
    ASSERT_OK(WEFT_ADD(world, 3, Frozen));
    ASSERT_EQ(spawn_combination(1), WEFT_MAX_ARCHETYPES + 2);
    ASSERT_REFUSED(spawn_combination(2), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(2, WEFT_DEFAULT_ARRAY(Owned))),
                 WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));
    ASSERT_OK(weft_despawn(world, 1));
    const weft_entity first = weft_defer_spawn(commands, NULL, 0);
    const weft_entity second = WEFT_DEFER_SPAWN(commands, NEW_OWNED(4));
    const weft_entity third = weft_defer_spawn(commands, NULL, 0);
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_ARCHETYPES));
    cr_assert(weft_alive(world, first) && !weft_alive(world, second) && weft_alive(world, third));
}

static void heal(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points++;
}

LIMIT_TEST(the_number_of_systems_is_limited) {
    allow_mib(128);
    spawn_health(0);
    for (size_t i = 0; i < WEFT_MAX_SYSTEMS; i++)
        SYSTEM(.name = numbered_type(i, 0)->name, .each = heal, .terms = {WEFT_WRITE(Health)});
    ASSERT_FAILS(TRY_SYSTEM(.name = "extra", .run = idle), WEFT_ERR_LIMIT,
                 DIGITS(WEFT_MAX_SYSTEMS));
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(1), WEFT_MAX_SYSTEMS);
}

/* Each system moves the next in front of itself, as deep as a chain of constraints can go. */
LIMIT_TEST(a_chain_and_a_cycle_through_all_systems_are_handled) {
    allow_mib(128);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    int64_t place = 0;
    weft_system_desc desc = {.run = count_in_score, .terms = {WEFT_WRITE_RESOURCE(Score)}};
    for (size_t i = 0; i < WEFT_MAX_SYSTEMS - 1; i++) {
        desc.before[0] = desc.name;
        desc.name = registered(i, 0)->name;
        desc.context = i == 0 ? &place : NULL;
        ASSERT_OK(weft_system_add(schedule, &desc));
    }
    ASSERT_OK(run_frame());
    ASSERT_EQ(place, WEFT_MAX_SYSTEMS - 2);
    SYSTEM(.name = "loop", .run = idle, .after = {"Type00000"}, .before = {desc.name});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle");
}

static void spawn_one(weft_view *view) {
    weft_defer_spawn(view->commands, NULL, 0);
}

FIXTURE_TEST(limit, the_number_of_threads_is_limited, .threads = WEFT_MAX_THREADS, .shake = 1) {
    spawn_crowd(1000);
    SYSTEM(.name = "spawn", .each = spawn_one, .defers = true, .grain = 1);
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_entity_count(world), 2000);
    const weft_pool_desc past = {
        .threads = WEFT_MAX_THREADS + 1, .on_error = record_error, .error_context = &errors};
    ASSERT_REFUSED(weft_pool_create(&past), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_THREADS));
}

LIMIT_TEST(a_count_of_values_that_overflows_is_refused) {
    const weft_value value = WEFT_DEFAULT(Health);
    allow_mib(1);
    ASSERT_REFUSED(weft_spawn(world, &value, SIZE_MAX), WEFT_ERR_LIMIT, "weft_spawn");
    ASSERT_REFUSED(weft_defer_spawn(commands, &value, SIZE_MAX), WEFT_ERR_LIMIT,
                   "weft_defer_spawn");
}
