/* Like any callback of a type, those that the JSON functions call cannot change the world. */
#include "tests/core/features/json/samples.h"

#include <stdio.h>

static weft_entity victim;
static unsigned attempts;

static void try_despawn(void) {
    if (!victim) return;
    attempts++;
    ASSERT_EQ(weft_despawn(world, victim), WEFT_ERR_BUSY);
}

static size_t write_and_despawn(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    try_despawn();
    return (size_t)snprintf(text, capacity, "%d", *(const uint8_t *)value);
}

static const char *read_and_despawn(void *value, const char *text, void *context) {
    (void)context;
    try_despawn();
    *(uint8_t *)value = 1;
    return text[0] == '1' ? NULL : "it is not 1";
}

static bool copy_and_despawn(void *to, const void *from, void *context) {
    (void)context;
    try_despawn();
    return memcpy(to, from, 1);
}

static void touch_and_despawn(void *value, void *context) {
    (void)value;
    (void)context;
    try_despawn();
}

static const weft_type despawning_type = {.name = "Reentrant",
                                          .size = 1,
                                          .init = touch_and_despawn,
                                          .copy = copy_and_despawn,
                                          .destroy = touch_and_despawn,
                                          .to_json = write_and_despawn,
                                          .from_json = read_and_despawn};

static void check_refusals(unsigned count) {
    ASSERT_EQ(attempts, count);
    for (; attempts; attempts--)
        ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_despawn", "a type's callback");
}

WORLD_TEST(json_callback, no_callback_changes_the_world) {
    const weft_entity bare = spawn_health(1);
    victim = weft_spawn(world, &(weft_value){&despawning_type, NULL}, 1);
    char text[8];
    uint8_t value = 0;
    ASSERT_EQ(weft_json_get(world, victim, &despawning_type, text, sizeof text), 1);
    check_refusals(1);
    ASSERT_EQ(weft_json_write(world, &despawning_type, &value, text, sizeof text), 1);
    check_refusals(1);
    ASSERT_OK(weft_json_read(world, &despawning_type, &value, "1"));
    check_refusals(3);
    ASSERT_OK(weft_json_set(world, victim, &despawning_type, "1"));
    check_refusals(3);
    ASSERT_OK(weft_json_set(world, bare, &despawning_type, "1"));
    check_refusals(2);
    ASSERT_EQ(weft_json_read(world, &despawning_type, &value, "2"), WEFT_ERR_FORMAT);
    check_refusals(3);
    ASSERT_REPORTED(WEFT_ERR_FORMAT, "it is not 1");
    victim = WEFT_NO_ENTITY;
    ASSERT_OK(weft_despawn(world, bare));
}
