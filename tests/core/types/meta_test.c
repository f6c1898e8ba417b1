#include "tests/support/fixture.h"

#include <stdio.h>
#include <string.h>

#define SET_META(T, ...) weft_type_set_meta(world, WEFT_TYPE(T), &(weft_meta){__VA_ARGS__})
#define META(T) weft_type_meta(world, WEFT_TYPE(T))

static void set_health_meta(void) {
    ASSERT_OK(SET_META(Health, .name = "Hit points", .color = 0xFF0000FF, .group = "combat",
                       .description = "What is left", .tags = {"saved", NULL, "shown"}));
}

WORLD_TEST(meta, holds_a_name_colour_group_description_and_tags) {
    cr_assert_null(META(Health));
    set_health_meta();
    const weft_meta *meta = META(Health);
    ASSERT_TEXT(meta->name, "Hit points");
    ASSERT_EQ(meta->color, 0xFF0000FF);
    ASSERT_TEXT(meta->group, "combat");
    ASSERT_TEXT(meta->description, "What is left");
    ASSERT_TEXT(meta->tags[0], "saved");
    ASSERT_TEXT(meta->tags[1], "shown");
    cr_assert_null(meta->tags[2]);
    cr_assert_not_null(weft_type_find(world, "Health"));
}

WORLD_TEST(meta, is_copied_and_outlasts_a_trim) {
    char name[] = "first";
    ASSERT_OK(SET_META(Frozen, .name = name));
    name[0] = 'x';
    const weft_meta *meta = META(Frozen);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_eq(META(Frozen), meta);
    ASSERT_TEXT(meta->name, "first");
}

WORLD_TEST(meta, is_replaced_as_a_whole_or_taken_away) {
    set_health_meta();
    ASSERT_OK(SET_META(Health, .group = META(Health)->name));
    ASSERT_TEXT(META(Health)->group, "Hit points");
    cr_assert_null(META(Health)->name);
    ASSERT_OK(weft_type_set_meta(world, WEFT_TYPE(Health), NULL));
    cr_assert_null(META(Health));
    set_health_meta();
    ASSERT_OK(SET_META(Health, 0));
    cr_assert_null(META(Health));
}

WORLD_TEST(meta, is_inherited_member_by_member_and_once) {
    set_health_meta();
    ASSERT_OK(SET_META(Score, .name = "Points", .base = WEFT_TYPE(Health)));
    ASSERT_OK(SET_META(Target, .color = 1, .tags = {NULL, "own"}, .base = WEFT_TYPE(Score)));
    ASSERT_OK(SET_META(Health, .group = "other", .base = WEFT_TYPE(Health)));
    ASSERT_TEXT(META(Health)->name, "Hit points");

    ASSERT_EQ(META(Score)->color, 0xFF0000FF);
    ASSERT_TEXT(META(Score)->tags[1], "shown");
    const weft_meta *target = META(Target);
    ASSERT_TEXT(target->name, "Points");
    ASSERT_EQ(target->color, 1);
    ASSERT_TEXT(target->group, "combat");
    ASSERT_TEXT(target->description, "What is left");
    ASSERT_TEXT(target->tags[0], "own");
    cr_assert(!target->tags[1] && !target->base);
}

enum { LABEL_SIZE = 32 };

static void label_with_group(weft_meta *meta, void *context) {
    (void)snprintf(context, LABEL_SIZE, "%s/%s", meta->group, meta->name);
    meta->name = context;
    meta->tags[0] = NULL;
}

WORLD_TEST(meta, is_computed_after_it_is_inherited) {
    char label[LABEL_SIZE];
    set_health_meta();
    ASSERT_OK(SET_META(Score, .name = "Points", .base = WEFT_TYPE(Health),
                       .compute = label_with_group, .context = label));
    label[0] = '\0';
    ASSERT_TEXT(META(Score)->name, "combat/Points");
    ASSERT_TEXT(META(Score)->tags[0], "shown");
    cr_assert(!META(Score)->compute && !META(Score)->context);
}

static void take_the_base_away(weft_meta *meta, void *context) {
    (void)meta, (void)context;
    ASSERT_FAILS(weft_type_set_meta(world, WEFT_TYPE(Health), NULL), WEFT_ERR_BUSY,
                 "weft_type_set_meta");
}

WORLD_TEST(meta, compute_cannot_change_what_it_inherits_from) {
    set_health_meta();
    ASSERT_OK(SET_META(Score, .base = WEFT_TYPE(Health), .compute = take_the_base_away));
    ASSERT_TEXT(META(Score)->name, "Hit points");
}

WORLD_TEST(meta, has_no_part_in_the_hash) {
    spawn_health(1);
    const uint64_t before = weft_world_hash(world);
    set_health_meta();
    ASSERT_OK(SET_META(Score, .color = 1));
    ASSERT_EQ(weft_world_hash(world), before);
}

WORLD_TEST(meta, a_base_must_have_metadata) {
    ASSERT_FAILS(SET_META(Score, .base = WEFT_TYPE(Health)), WEFT_ERR_INVALID, "weft_type_set_meta",
                 "Health", "first");
    spawn_crowd(1);
    ASSERT_FAILS(SET_META(Score, .base = WEFT_TYPE(Health)), WEFT_ERR_INVALID, "no metadata");
    ASSERT_FAILS(SET_META(Score, .base = CLASHING_POSITION), WEFT_ERR_INVALID, "clashes");
    cr_assert_null(weft_type_find(world, "Score"));
}

WORLD_TEST(meta, only_the_description_may_be_long) {
    char text[WEFT_MAX_NAME + 2] = "";
    memset(text, 'x', WEFT_MAX_NAME + 1);
    ASSERT_OK(SET_META(Health, .name = text + 1, .description = text));
    ASSERT_FAILS(SET_META(Health, .name = text), WEFT_ERR_LIMIT, "metadata", "shorten");
    ASSERT_FAILS(SET_META(Health, .group = text), WEFT_ERR_LIMIT, "metadata");
    ASSERT_FAILS(SET_META(Health, .tags = {"a", text}), WEFT_ERR_LIMIT, "metadata");
    ASSERT_TEXT(META(Health)->description, text);
}

static void count_computation(weft_meta *meta, void *context) {
    meta->color = ++*(uint32_t *)context;
}

WORLD_TEST(meta, a_bad_type_is_refused_before_anything_is_computed) {
    uint32_t calls = 0;
    const weft_meta meta = {.compute = count_computation, .context = &calls};
    spawn_crowd(1);
    ASSERT_FAILS(weft_type_set_meta(world, NULL, &meta), WEFT_ERR_INVALID, "type is NULL");
    ASSERT_FAILS(weft_type_set_meta(world, CLASHING_POSITION, &meta), WEFT_ERR_INVALID, "clashes");
    ASSERT_EQ(calls, 0);
    ASSERT_REFUSED(weft_type_meta(world, NULL), WEFT_ERR_INVALID, "weft_type_meta", "NULL");
}

static void use_no_world(void) {
    ASSERT_EQ(weft_type_set_meta(NULL, WEFT_TYPE(Health), NULL), WEFT_ERR_INVALID);
    cr_assert_null(weft_type_meta(NULL, WEFT_TYPE(Health)));
}

Test(meta, a_null_world_is_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(use_no_world), "weft_type_set_meta", "weft_type_meta");
}

static void set_meta_in_a_loop(weft_view *view) {
    ASSERT_TEXT(weft_type_meta(view->world, WEFT_TYPE(Health))->group, "combat");
    ASSERT_EQ(SET_META(Health, .color = 1), WEFT_ERR_BUSY);
}

WORLD_TEST(meta, can_be_read_but_not_replaced_during_iteration) {
    set_health_meta();
    spawn_health(1);
    ASSERT_FAILS(EACH(set_meta_in_a_loop, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY,
                 "weft_type_set_meta");
}
