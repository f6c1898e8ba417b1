/* The callbacks that the JSON calls make are held to the same rule as all others of a type. */
#include "tests/core/features/json/samples.h"

#include <stdio.h>

static weft_entity victim;
static unsigned meddled;

static void meddle(void) {
    if (!victim) return;
    meddled++;
    ASSERT_EQ(weft_despawn(world, victim), WEFT_ERR_BUSY);
}

static size_t write_meddling(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    meddle();
    return (size_t)snprintf(text, capacity, "%d", *(const uint8_t *)value);
}

static const char *read_meddling(void *value, const char *text, void *context) {
    (void)context;
    meddle();
    *(uint8_t *)value = 1;
    return text[0] == '1' ? NULL : "it is not 1";
}

static bool copy_meddling(void *to, const void *from, void *context) {
    (void)context;
    meddle();
    return memcpy(to, from, 1);
}

static void touch_meddling(void *value, void *context) {
    (void)value;
    (void)context;
    meddle();
}

static const weft_type meddler = {.name = "Meddler",
                                  .size = 1,
                                  .init = touch_meddling,
                                  .copy = copy_meddling,
                                  .destroy = touch_meddling,
                                  .to_json = write_meddling,
                                  .from_json = read_meddling};

static void check_refusals(unsigned count) {
    ASSERT_EQ(meddled, count);
    for (; meddled; meddled--)
        ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_despawn", "a type's callback");
}

WORLD_TEST(json_seal, no_callback_changes_the_world) {
    const weft_entity bare = spawn_health(1);
    victim = weft_spawn(world, &(weft_value){&meddler, NULL}, 1);
    char text[8];
    uint8_t value = 0;
    ASSERT_EQ(weft_json_get(world, victim, &meddler, text, sizeof text), 1);
    check_refusals(1);
    ASSERT_EQ(weft_json_write(world, &meddler, &value, text, sizeof text), 1);
    check_refusals(1);
    ASSERT_OK(weft_json_read(world, &meddler, &value, "1"));
    check_refusals(3);
    ASSERT_OK(weft_json_set(world, victim, &meddler, "1"));
    check_refusals(3);
    ASSERT_OK(weft_json_set(world, bare, &meddler, "1"));
    check_refusals(2);
    ASSERT_EQ(weft_json_read(world, &meddler, &value, "2"), WEFT_ERR_FORMAT);
    check_refusals(3);
    ASSERT_REPORTED(WEFT_ERR_FORMAT, "it is not 1");
    victim = WEFT_NO_ENTITY;
    ASSERT_OK(weft_despawn(world, bare));
}
