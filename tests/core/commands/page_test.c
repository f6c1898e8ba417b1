/* Commands of awkward sizes and alignments, at every distance from the end of their page; and the
 * spare pages. */
#include "core/commands/commands.h"
#include "core/state/world.h"
#include "tests/support/storage.h"

#include <stdalign.h>

enum { PAGE_BYTES = 16 << 10 };

static alignas(WEFT_MAX_ALIGN) unsigned char data[2 * PAGE_BYTES];
static size_t destroyed;

static void check_and_count(void *value, void *context) {
    ASSERT_EQ(is_aligned(value, *(const size_t *)context), true);
    destroyed++;
}

/* The world's own descriptor, which takes the same fast path as those of the macros. */
static const weft_type *registered(const weft_type *type) {
    ASSERT_OK(weft_type_register(world, type));
    return weft_type_find(world, type->name);
}

/* Takes up about `words` of 8 bytes, with commands that the flush drops. */
static void pad(size_t words) {
    enum { SET_WORDS = 5, DESPAWN_WORDS = 2 };
    if (words % 2) ASSERT_OK(WEFT_DEFER_SET(commands, WEFT_NO_ENTITY, Health, 0));
    for (size_t done = words % 2 * SET_WORDS; done < words; done += DESPAWN_WORDS)
        ASSERT_OK(weft_defer_despawn(commands, WEFT_NO_ENTITY));
}

static void queue_after_padding(const weft_type *type, size_t words) {
    pad(words);
    fill_pattern(data, type->size, words);
    const weft_value values[] = {WEFT_VALUE(Health, 7), {type, data}, WEFT_VALUE(Target, words)};
    const weft_entity spawned = weft_defer_spawn(commands, values, LENGTH(values));
    ASSERT_OK(weft_defer_set(commands, WEFT_NO_ENTITY, type, data));
    fill_pattern(data, type->size, words + 1);
    ASSERT_OK(weft_defer_set(commands, 1, type, data));
    ASSERT_OK(weft_flush(world));

    ASSERT_EQ(has_pattern(weft_get(world, spawned, type), type->size, words), true);
    ASSERT_EQ(has_pattern(weft_get(world, 1, type), type->size, words + 1), true);
    ASSERT_EQ(health_of(spawned), 7);
    ASSERT_EQ(WEFT_GET(world, spawned, Target)->entity, words);
    ASSERT_OK(weft_despawn(world, spawned));
}

/*
 * Shifts the commands a word at a time, through every offset at which they could reach the end of a
 * page.
 */
static void slide_over_end_of(size_t page_bytes, size_t size, size_t align) {
    const weft_type *type = registered(&(weft_type){.name = "Awkward",
                                                    .size = size,
                                                    .align = align,
                                                    .destroy = check_and_count,
                                                    .context = &align});
    weft_spawn(world, &(weft_value){type, NULL}, 1);
    world->pages.outgrew_small = page_bytes == PAGE_BYTES;
    const size_t reach = 3 * (size + align) + 512;
    const size_t first = reach < page_bytes ? (page_bytes - reach) / 8 : 0;
    for (size_t words = first; words <= page_bytes / 8; words++) {
        destroyed = 0;
        queue_after_padding(type, words);
        ASSERT_EQ(destroyed, 3);
    }
    fixture_reopen((fixture_desc){0});
}

static void slide_over_page_end(size_t size, size_t align) {
    slide_over_end_of(PAGE_BYTES, size, align);
    slide_over_end_of(WF_SMALL_PAGE_SIZE, size, align);
}

WORLD_TEST(page, takes_values_of_odd_sizes) {
    const size_t sizes[] = {1, 3, 7, 8, 9, 15, 17, 33, 65, 1021};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        slide_over_page_end(sizes[i], 1);
}

WORLD_TEST(page, keeps_every_alignment) {
    for (size_t align = 2; align <= WEFT_MAX_ALIGN; align *= 2)
        slide_over_page_end(align < 256 ? 3 * align : align, align);
}

WORLD_TEST(page, takes_values_of_about_its_own_size) {
    spawn_health(0);
    for (size_t size = PAGE_BYTES - 200; size <= PAGE_BYTES + 8; size++)
        queue_after_padding(registered(numbered_type(size, size)), size % 8);
}

WORLD_TEST(page, a_spawn_that_is_refused_halfway_leaves_nothing_in_it) {
    const weft_entity entity = spawn_crowd(1);
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, 5));
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1), WEFT_VALUE(Position, 2, 3),
                                    WEFT_VALUE(Health, 4)),
                   WEFT_ERR_INVALID, "Health", "twice");
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Position, 6, 7));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 1);
    ASSERT_EQ(health_of(entity), 5);
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 7);
}

static size_t count_stack(const wf_page *page) {
    size_t count = 0;
    for (; page; page = page->next_free)
        count++;
    return count;
}

static size_t count_full(const wf_pages *pages) {
    size_t count = 0;
    for (size_t i = 0; i < WF_PAGE_STACKS; i++)
        count += count_stack(pages->stacks[i].top);
    return count;
}

WORLD_TEST(page, small_ones_give_way_to_full_ones_that_hold_as_much) {
    static wf_pages pages;
    wf_page *taken[10];
    for (size_t i = 0; i < LENGTH(taken); i++) {
        taken[i] = wf_page_take(&pages, &world->allocator, 1);
        ASSERT_EQ(taken[i]->size, i < 8 ? WF_SMALL_PAGE_SIZE : WF_PAGE_SIZE);
    }
    for (size_t i = 0; i < LENGTH(taken); i++)
        wf_page_recycle(&pages, taken[i]);
    wf_pages_add_spares(&pages, &world->allocator, 1);
    ASSERT_EQ(count_stack(pages.small), 0);
    cr_assert_geq(count_full(&pages), 3);
    wf_pages_release(&pages, &world->allocator);
}

WORLD_TEST(page, there_is_one_for_each_thread_that_could_have_a_chunk_to_write_for) {
    static wf_pages pages;
    static const size_t chains[] = {1, 3, 2, 20, 1000};
    static const size_t expected[] = {1, 3, 3, 20, 40};
    wf_page_recycle(&pages, wf_page_take(&pages, &world->allocator, 1));
    for (size_t i = 0; i < LENGTH(chains); i++) {
        wf_pages_note_chains(&pages, chains[i]);
        wf_pages_add_spares(&pages, &world->allocator, 40);
        ASSERT_EQ(count_stack(pages.small), expected[i]);
    }
    wf_pages_release(&pages, &world->allocator);
}
