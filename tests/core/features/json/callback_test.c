/* The callbacks `to_json` and `from_json`. */
#include "tests/core/features/json/samples.h"

#include <stdio.h>
#include <stdlib.h>

static char received[256];

static size_t write_context(const void *value, char *text, size_t capacity, void *context) {
    (void)value;
    return (size_t)snprintf(text, capacity, "%s", (const char *)context);
}

static const char *record_text(void *value, const char *text, void *context) {
    (void)context;
    ++*(uint8_t *)value;
    (void)snprintf(received, sizeof received, "%s", text);
    return NULL;
}

static weft_type echo_type = {
    .name = "Parrot", .size = 1, .to_json = write_context, .from_json = record_text};
static const weft_field cage_fields[] = {{"birds", 0, 2, WEFT_KIND_STRUCT, &echo_type, NULL, false},
                                         {"bars", 2, 1, WEFT_KIND_U8, NULL, NULL, false},
                                         {0}};
static const weft_type cage = {.name = "Cage", .size = 3, .fields = cage_fields};
static const uint8_t five_bars[3] = {0, 0, 5};

static size_t write_cage_with(const char *text) {
    echo_type.context = (void *)text;
    return weft_json_write(world, &cage, five_bars, NULL, 0);
}

WORLD_TEST(json_callback, to_json_replaces_the_fields) {
    ASSERT_TEXT(json_of(WEFT_TYPE(Ticket), &(Ticket){.payload = 7}), "7");
}

WORLD_TEST(json_callback, to_json_counts_for_a_nested_type_and_loses_its_white_space) {
    echo_type.context = " [ 1.50,\n\"a b\" ] ";
    ASSERT_TEXT(json_of(&cage, five_bars),
                "{\"birds\":[[1.50,\"a b\"],[1.50,\"a b\"]],\"bars\":5}");
}

WORLD_TEST(json_callback, to_json_is_called_again_for_a_long_text) {
    char digits[600] = "";
    echo_type.context = digits;
    for (size_t length = 0; length + 1 < sizeof digits; length++) {
        digits[length] = '7';
        ASSERT_TEXT(json_of(&echo_type, five_bars), digits);
    }
}

WORLD_TEST(json_callback, to_json_must_give_one_json_value) {
    ASSERT_REFUSED(write_cage_with(""), WEFT_ERR_INVALID, "\"birds[0]\"", ".to_json", "failed");
    ASSERT_REFUSED(write_cage_with("{\"a\":nan}"), WEFT_ERR_INVALID, "\"birds[0].a\"", ".to_json");
    ASSERT_REFUSED(write_cage_with("1,2"), WEFT_ERR_INVALID, "\"birds[0]\"", "malformed");
}

static size_t return_wrong_length(const void *value, char *text, size_t capacity, void *context) {
    (void)value;
    (void)snprintf(text, capacity, "1");
    return *(const size_t *)context ? *(const size_t *)context : capacity;
}

WORLD_TEST(json_callback, to_json_must_give_the_right_length) {
    size_t length = 2;
    const weft_type liar = {
        .name = "Liar", .size = 1, .to_json = return_wrong_length, .context = &length};
    ASSERT_REFUSED(weft_json_write(world, &liar, "", NULL, 0), WEFT_ERR_INVALID, "wrong length");
    length = 0;
    ASSERT_REFUSED(weft_json_write(world, &liar, "", NULL, 0), WEFT_ERR_INVALID, "wrong length");
    length = SIZE_MAX;
    ASSERT_REFUSED(weft_json_write(world, &liar, "", NULL, 0), WEFT_ERR_LIMIT,
                   "WEFT_MAX_JSON_SIZE");
}

WORLD_TEST(json_callback, nesting_from_to_json_counts_towards_the_limit) {
    char *deepest = nested_arrays(WEFT_MAX_JSON_DEPTH - 2);
    char *too_deep = nested_arrays(WEFT_MAX_JSON_DEPTH - 1);
    echo_type.context = deepest;
    ASSERT_OK(weft_json_read(world, &cage, (uint8_t[3]){0}, json_of(&cage, five_bars)));
    ASSERT_TEXT(received, deepest);
    ASSERT_REFUSED(write_cage_with(too_deep), WEFT_ERR_LIMIT, "birds[0]", "WEFT_MAX_JSON_DEPTH");
    free(deepest);
    free(too_deep);
}

WORLD_TEST(json_callback, from_json_gets_compact_text_with_sorted_keys_and_exact_numbers) {
    uint8_t value[3] = {10, 20, 0};
    ASSERT_OK(weft_json_read(world, &cage, value,
                             "{\"birds\": [1, {\"z\": 18446744073709551616,\r\n"
                             "\"a\": [0.10, \"\\u0041 2\", null]}], \"bars\": 3}"));
    ASSERT_TEXT(received, "{\"a\":[0.10,\"A 2\",null],\"z\":18446744073709551616}");
    cr_assert(value[0] == 11 && value[1] == 21 && value[2] == 3);
}

WORLD_TEST(json_callback, what_from_json_did_is_undone_by_a_later_error) {
    uint8_t value[3] = {0};
    ASSERT_FAILS(weft_json_read(world, &cage, value, "{\"birds\":[1,2],\"bars\":-1}"),
                 WEFT_ERR_FORMAT, "\"bars\"");
    cr_assert(is_zeroed(value, sizeof value));
}

WORLD_TEST(json_callback, from_json_updates_a_deep_copy_of_an_owning_value) {
    const Ticket first = owned_new(1);
    Ticket ticket = first;
    ASSERT_FAILS(WEFT_JSON_READ(world, Ticket, &ticket, "[2]"), WEFT_ERR_FORMAT, "Ticket", "[2]",
                 "a ticket is a number");
    ASSERT_EQ(ticket.identity, first.identity);
    ASSERT_EQ(times_destroyed(first), 0);
    ASSERT_OK(WEFT_JSON_READ(world, Ticket, &ticket, "2"));
    ASSERT_EQ(ticket.payload, 2);
    ASSERT_EQ(times_destroyed(first), 1);
    owned_destroy(&ticket, NULL);
}

WORLD_TEST(json_callback, a_nested_from_json_makes_the_outer_value_need_its_copy) {
    const weft_field fields[] = {
        {"ticket", 0, sizeof(Ticket), WEFT_KIND_STRUCT, WEFT_TYPE(Ticket), NULL, false}, {0}};
    weft_type wallet = {
        .name = "Wallet", .size = sizeof(Ticket), .fields = fields, .destroy = owned_destroy};
    Ticket ticket = owned_new(UNCOPYABLE);
    ASSERT_FAILS(weft_json_read(world, &wallet, &ticket, "{}"), WEFT_ERR_INVALID, "Wallet",
                 "no .copy");
    wallet.copy = owned_copy;
    ASSERT_FAILS(weft_json_read(world, &wallet, &ticket, "{}"), WEFT_ERR_NO_MEMORY, "Wallet",
                 ".copy that failed");
    ticket.payload = 1;
    ASSERT_OK(weft_json_read(world, &wallet, &ticket, "{\"ticket\":2}"));
    ASSERT_EQ(ticket.payload, 2);
    owned_destroy(&ticket, NULL);
}

WORLD_TEST(json_callback, either_callback_can_be_given_without_the_other) {
    weft_type half = *WEFT_TYPE(Ticket);
    half.from_json = NULL;
    Ticket ticket = {0};
    ASSERT_OK(weft_json_read(world, &half, &ticket, "{\"payload\":4}"));
    ASSERT_TEXT(json_of(&half, &ticket), "4");
}

static const char *demand_alignment(void *value, const char *text, void *context) {
    (void)text, (void)context;
    return is_aligned(value, WEFT_MAX_ALIGN) ? NULL : "misaligned";
}

WORLD_TEST(json_callback, from_json_gets_an_aligned_value) {
    const weft_type page = {.name = "Page",
                            .size = WEFT_MAX_ALIGN,
                            .align = WEFT_MAX_ALIGN,
                            .from_json = demand_alignment};
    ASSERT_OK(weft_json_set(world, weft_spawn(world, NULL, 0), &page, "0"));
}

/* Like any callback of a type, those that the JSON functions call cannot change the world. */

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
