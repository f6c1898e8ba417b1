/* Files that are refused. Each time the world must stay as it was. */
#include "core/snapshot/file/wire.h"
#include "tests/core/snapshot/file/patch.h"
#include "tests/support/fixture.h"
#include "tests/support/sample_game.h"

#include <string.h>

static memory_stream file;
static uint64_t hash;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(damage, .fini = forget_file);

static void save_and_move_on(void) {
    ASSERT_OK(stream_save(&file, world));
    spawn_health(99);
    hash = weft_world_hash(world);
}

static void save_sample_game(void) {
    const sample_game game = sample_game_prepare(world, NULL);
    sample_game_populate(&game, 2);
    ASSERT_OK(sample_game_run(&game, VERSION1_FRAMES));
    save_and_move_on();
}

#define ASSERT_REJECTED(status, ...)                               \
    (ASSERT_FAILS(stream_load(&file, world), status, __VA_ARGS__), \
     ASSERT_EQ(weft_world_hash(world), hash))

/* Patches this number into the file, checks that a load refuses it, and restores the file. */
static void check_patch_refused(size_t at, size_t width, uint64_t number, const char *words) {
    uint8_t before[8];
    memcpy(before, file.bytes + at, width);
    patch_number(&file, at, width, number);
    ASSERT_REJECTED(WEFT_ERR_FORMAT, words);
    memcpy(file.bytes + at, before, width);
    patch_number(&file, at, 0, 0);
}

Test(damage, the_checksum_is_the_usual_crc32) {
    ASSERT_EQ(wf_crc32((const uint8_t *)"123456789", 9), 0xcbf43926);
    uint8_t ramp[1003];
    for (size_t i = 0; i < sizeof ramp; i++)
        ramp[i] = (uint8_t)(i * 7);
    ASSERT_EQ(wf_crc32(ramp, sizeof ramp), 0xd0c28ec4); /* From zlib. */
}

WORLD_TEST(damage, every_truncation_is_noticed) {
    save_sample_game();
    for (size_t whole = file.size; whole-- > 0;) {
        file.size = whole;
        ASSERT_REJECTED(WEFT_ERR_FORMAT, "weft_world_load_with", "truncated", DIGITS(whole));
    }
}

WORLD_TEST(damage, a_change_to_any_byte_is_noticed) {
    save_sample_game();
    for (size_t at = 0; at < file.size; at++) {
        file.bytes[at] ^= (uint8_t)(1 << at % 8);
        ASSERT_REJECTED(WEFT_ERR_FORMAT, at < 8 ? "not a Weft file" : "damaged");
        file.bytes[at] ^= (uint8_t)(1 << at % 8);
    }
    ASSERT_OK(stream_load(&file, world));
}

WORLD_TEST(damage, a_foreign_or_newer_file_is_recognized) {
    save_and_move_on();
    check_patch_refused(8, 4, WEFT_FILE_VERSION + 1, "newer");
    check_patch_refused(8, 4, 0, "malformed");
    stream_free(&file);
    stream_write("{}", 2, &file);
    ASSERT_REJECTED(WEFT_ERR_FORMAT, "not a Weft file");
}

WORLD_TEST(damage, a_later_release_may_add_sections) {
    spawn_health(1);
    save_and_move_on();
    patch_section(&file, "thumbnail", 0xfe, "pixels");
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_entity_count(world), 1);
    hash = weft_world_hash(world);
    patch_section(&file, "por\033tals", 1, "");
    ASSERT_REJECTED(WEFT_ERR_FORMAT, "newer", "\"por?tals\"");
    save_and_move_on();
    check_patch_refused(section_at(&file, "events") - 10, 2, 'x', "section is missing");
    patch_section(&file, "events", 1, "");
    ASSERT_REJECTED(WEFT_ERR_FORMAT, "section comes twice");
}

WORLD_TEST(damage, invalid_entities_are_refused) {
    const weft_entity first = spawn_health(1);
    spawn_health(2);
    save_and_move_on();
    const size_t table = section_at(&file, "entities") + 4;
    const size_t ids = table + 12;
    check_patch_refused(table - 4, 4, UINT32_MAX, "count is larger");
    check_patch_refused(table - 4, 4, 0, "left over");
    check_patch_refused(table + 4, 4, 1, "type's number");
    check_patch_refused(ids - 4, 4, 0, "no rows");
    check_patch_refused(ids, 8, 0, "id is 0");
    check_patch_refused(ids + 8, 8, first, "comes twice");
    check_patch_refused(ids + 16, 1, 64, "too many rows");
    check_patch_refused(ids + 17, 8, UINT64_MAX, "in the future");
    check_patch_refused(ids + 25, 8, 7, "past its end");
    check_patch_refused(section_at(&file, "counters"), 8, first, "yet to give out");
    check_patch_refused(section_at(&file, "counters"), 8, UINT64_MAX, "out of range");
    check_patch_refused(section_at(&file, "counters") + 8, 8, UINT64_MAX, "out of range");
}

WORLD_TEST(damage, invalid_links_are_refused) {
    spawn_crowd(4);
    ASSERT_OK(weft_set_parent(world, 2, 1));
    ASSERT_OK(weft_set_parent(world, 3, 2));
    save_and_move_on();
    const size_t second = section_at(&file, "hierarchy") + 4 + 24;
    check_patch_refused(second, 8, 9, "parent is dead");
    check_patch_refused(second, 8, 1, "listed twice");
    check_patch_refused(second + 16, 8, 9, "child is dead");
    check_patch_refused(second + 16, 8, 2, "listed twice");
    check_patch_refused(second + 16, 8, 1, "cycle");
    check_patch_refused(second, 8, 3, "cycle");
}

static size_t find(const char *text) {
    const uint8_t *found = memmem(file.bytes, file.size, text, strlen(text));
    cr_assert_not_null(found, "%s", text);
    return (size_t)(found - file.bytes);
}

WORLD_TEST(damage, invalid_types_and_values_are_refused) {
    save_sample_game();
    const long notes = notes_alive();
    check_patch_refused(find("Buoy"), 1, 'Z', "does not know");
    check_patch_refused(find("Buoy"), 4, 'B' | 'e' << 8 | 'l' << 16 | 'l' << 24, "out of order");
    check_patch_refused(find("Buoy"), 1, 0, "NUL");
    check_patch_refused(find("Buoy") + 4, 1, 5, "no form");
    check_patch_refused(find("Buoy") + 5, 4, 0, "nothing in it");
    check_patch_refused(find("Buoy") + 10, 1, 'y', "comes twice");
    check_patch_refused(find("afloat") + 6, 1, 0, "no kind");
    check_patch_refused(find("Resolute") + 8, 4, UINT32_MAX, "no NUL");
    check_patch_refused(find("Resolute") - 55, 1, 2, "bool");
    check_patch_refused(find("Hold fast"), 1, 0, "\"motto\" of the type \"Captain\"");
    check_patch_refused(find("Log of"), 1, 0, "a note has a NUL in it");
    check_patch_refused(find("calm"), 1, 0, ".load refused");
    check_patch_refused(section_at(&file, "ledger") + 4, 8, UINT64_MAX, "ledger is out of order");
    ASSERT_EQ(notes_alive(), notes);
}

WORLD_TEST(damage, a_size_in_the_header_allocates_nothing) {
    save_and_move_on();
    memset(file.bytes + 12, 0x7f, 8);
    const uint32_t checksum = wf_crc32(file.bytes, 20);
    for (size_t i = 0; i < 4; i++)
        file.bytes[20 + i] = (uint8_t)(checksum >> 8 * i);
    heap.cap = heap.bytes + (128 << 10);
    ASSERT_REJECTED(WEFT_ERR_FORMAT, "truncated");
}

WORLD_TEST(damage, a_small_file_cannot_ask_for_much_memory) {
    for (size_t i = 0; i < 40; i++)
        weft_spawn(world, &(weft_value){&(weft_type){.name = "Huge"}, NULL}, 1);
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
    ASSERT_OK(weft_type_register(world,
                                 &(weft_type){.name = "Huge", .size = 1 << 20, .transient = true}));
    hash = weft_world_hash(world);
    heap.cap = heap.bytes + (64 << 10);
    ASSERT_REJECTED(WEFT_ERR_LIMIT, ".size_limit");
    ASSERT_FAILS(stream_load_with(&file, world, (weft_load_desc){.size_limit = file.size - 1}),
                 WEFT_ERR_LIMIT, DIGITS(file.size), ".size_limit");
    heap.cap = 0;
    ASSERT_OK(stream_load_with(&file, world, (weft_load_desc){.size_limit = 41 << 20}));
    ASSERT_EQ(weft_entity_count(world), 40);
}

WORLD_TEST(damage, a_world_that_has_run_out_of_stamps_writes_no_file_that_cannot_be_read) {
    cr_assert(QUERY(WEFT_CHANGED(Health)));
    save_and_move_on();
    patch_number(&file, section_at(&file, "counters") + 8, 8, UINT64_C(1) << 62);
    ASSERT_OK(stream_load(&file, world));
    ASSERT_OK(EACH(idle, NULL, WEFT_CHANGED(Health)));
    ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_LIMIT, "change stamps");
}

/* Otherwise the world could not restore its own snapshots or load its own files. */
FIXTURE_TEST(damage, a_loaded_clock_stays_valid, .threads = 1) {
    save_and_move_on();
    const size_t frame = section_at(&file, "ledger") + 20;
    const size_t alpha = frame + 24;
    check_patch_refused(alpha, 8, 0x3fefffffffffffff, "damaged"); /* As a float it is 1. */
    patch_number(&file, frame, 8, INT64_MAX);
    ASSERT_OK(stream_load(&file, world));
    ASSERT_OK(run_frame());
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(stream_load(&file, world));
}

WORLD_TEST(damage, too_many_archetypes_are_refused_before_any_is_read) {
    /* Large enough that its size alone does not rule such a count out. */
    const weft_type *bulky = numbered_type(0, 1 << 16);
    for (int i = 0; i < 128; i++)
        cr_assert(weft_spawn(world, &(weft_value){bulky, NULL}, 1));
    save_and_move_on();
    const size_t at = section_at(&file, "entities");
    const size_t bytes = heap.bytes;
    check_patch_refused(at, 4, WEFT_MAX_ARCHETYPES + 1, "too many archetypes");
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_OK(stream_load(&file, world));
}
