/* What a profile says apart from time: the systems, edges, sync points and archetypes. */
#include "stress/rng.h"
#include "tests/scheduler/tools/profile/profiling.h"

#include <stdio.h>

#define EACH_SYSTEM(text, ...) SYSTEM(.name = text, .each = idle, .terms = {__VA_ARGS__})
#define RUN_SYSTEM(text, ...) SYSTEM(.name = text, .run = idle, __VA_ARGS__)
#define SCHEDULE_TEST(name) FIXTURE_TEST(outline, name, .threads = 1)

static const char *node_name(const weft_profile *profile, size_t node) {
    static const char *const junctions[] = {"(0)", "(1)"};
    if (node < profile->system_count) return profile->systems[node].name;
    cr_assert_lt(node - profile->system_count, LENGTH(junctions));
    return junctions[node - profile->system_count];
}

/* There are exactly these edges, in any order: "->" is for each block, and "=>" for the whole. */
#define ASSERT_EDGES(...) check_edges(CHECK_SITE("the edges"), WORDS(__VA_ARGS__))
static void check_edges(const check_site *site, const char *const *expected) {
    const weft_profile *profile = read_profile();
    char text[1024] = "";
    for (const weft_edge *edge = profile->edges; edge < profile->edges + profile->edge_count;
         edge++)
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), "%s %s %s: %s\n",
                       node_name(profile, edge->from), edge->per_block ? "->" : "=>",
                       node_name(profile, edge->to), edge->reason);
    check_mentions(site, text, expected);
    size_t count = 0;
    while (expected[count])
        count++;
    cr_assert_eq(profile->edge_count, count, "line %d:\n%s", site->line, text);
}

SCHEDULE_TEST(systems_are_described_in_serial_order) {
    RUN_SYSTEM("alone", .exclusive = true, .layer = "end");
    EACH_SYSTEM("damage", WEFT_READ(Target), WEFT_WRITE_OTHERS(Health));
    RUN_SYSTEM("input", .layer = "begin");
    const weft_profile *profile = read_profile();
    const weft_system_profile *systems = profile->systems;
    ASSERT_TEXT(profile->name, "update");
    ASSERT_EQ(profile->system_count, 3);
    ASSERT_TEXT(systems[0].name, "input");
    ASSERT_TEXT(systems[0].layer, "begin");
    cr_assert(!systems[0].has_rows && !systems[0].exclusive && !systems[0].serial_reason);
    ASSERT_TEXT(systems[1].layer, "basic");
    ASSERT_TEXT(systems[1].serial_reason, "writes Health of other entities");
    cr_assert(systems[1].has_rows && systems[1].stage == 1);
    cr_assert(systems[2].exclusive && systems[2].stage == 2);
}

SCHEDULE_TEST(readers_of_rows_follow_the_writer_and_the_next_writer_follows_them) {
    EACH_SYSTEM("a", WEFT_WRITE(Position));
    EACH_SYSTEM("b", WEFT_READ(Position));
    EACH_SYSTEM("c", WEFT_READ_OPTIONAL(Position));
    EACH_SYSTEM("d", WEFT_WRITE(Position));
    EACH_SYSTEM("e", WEFT_WRITE(Position));
    ASSERT_EDGES("a -> b: rows of Position", "a -> c: rows of Position", "b -> d: rows of Position",
                 "c -> d: rows of Position", "d -> e: rows of Position");
}

SCHEDULE_TEST(systems_that_share_no_written_value_have_no_edge) {
    EACH_SYSTEM("a", WEFT_WRITE(Position), WEFT_READ(Target), WEFT_READ_RESOURCE(Score));
    EACH_SYSTEM("b", WEFT_WRITE(Health), WEFT_READ(Target), WEFT_READ_RESOURCE(Score));
    EACH_SYSTEM("c", WEFT_WITH(Position), WEFT_READ_OTHERS(Target));
    SYSTEM(.name = "d", .each = idle, .terms = {WEFT_WRITE(Position)}, .layer = "end");
    ASSERT_EQ(read_profile()->edge_count, 0);
}

SCHEDULE_TEST(writers_of_disjoint_rows_have_no_edge_and_hide_none) {
    EACH_SYSTEM("all", WEFT_WRITE(Position));
    EACH_SYSTEM("cold", WEFT_WRITE(Position), WEFT_WITH(Frozen));
    EACH_SYSTEM("warm", WEFT_WRITE(Position), WEFT_WITHOUT(Frozen));
    EACH_SYSTEM("look", WEFT_READ(Position));
    ASSERT_EDGES("all -> cold", "all -> warm", "cold -> look", "warm -> look");
}

SCHEDULE_TEST(a_writer_is_not_linked_to_readers_from_before_the_last_writer) {
    EACH_SYSTEM("a", WEFT_READ(Position));
    EACH_SYSTEM("b", WEFT_WRITE(Position), WEFT_WITH(Frozen));
    EACH_SYSTEM("c", WEFT_READ(Position), WEFT_READ_OPTIONAL(Position));
    EACH_SYSTEM("d", WEFT_WRITE(Position));
    ASSERT_EDGES("a -> b", "b -> c", "c -> d");
}

enum { RANDOM_SYSTEMS = 24 };

/* Access to Position, with a bit for each of two tags that is demanded or excluded. */
typedef struct row_access {
    bool writes;
    size_t with, without;
} row_access;

static row_access add_random_system(struct rng *rng, size_t number) {
    const weft_type *const tags[] = {WEFT_TYPE(Frozen), WEFT_TYPE(Burning)};
    row_access access = {.writes = rng_one_in(rng, 2)};
    weft_system_desc desc = {.name = DIGITS(number), .each = idle};
    desc.terms[0] = access.writes ? WEFT_WRITE(Position) : WEFT_READ(Position);
    for (size_t tag = 0; tag < LENGTH(tags); tag++) {
        if (rng_one_in(rng, 3)) continue;
        const bool with = rng_one_in(rng, 2);
        *(with ? &access.with : &access.without) |= 1U << tag;
        desc.terms[1 + tag] =
            (weft_term){.type = tags[tag], .access = with ? WEFT_ACCESS_WITH : WEFT_ACCESS_WITHOUT};
    }
    ASSERT_OK(weft_system_add(schedule, &desc));
    return access;
}

static bool conflict(row_access a, row_access b) {
    return (a.writes || b.writes) && !(a.with & b.without) && !(a.without & b.with);
}

SCHEDULE_TEST(every_edge_is_a_conflict_and_every_conflict_is_a_path) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct rng rng = {seed};
        row_access access[RANDOM_SYSTEMS];
        uint32_t ancestors[RANDOM_SYSTEMS] = {0};
        schedule = weft_schedule_create(world, NULL);
        for (size_t i = 0; i < RANDOM_SYSTEMS; i++)
            access[i] = add_random_system(&rng, i);
        const weft_profile *profile = read_profile();
        bool valid = true;
        for (size_t to = 0; to < RANDOM_SYSTEMS; to++) {
            for (size_t i = 0; i < profile->edge_count; i++) {
                const size_t from = profile->edges[i].from;
                if (profile->edges[i].to != to) continue;
                valid = valid && conflict(access[from], access[to]);
                ancestors[to] |= ancestors[from] | 1U << from;
            }
            for (size_t from = 0; from < to; from++)
                valid = valid && (!conflict(access[from], access[to]) || ancestors[to] >> from & 1);
        }
        cr_assert(valid, "seed %d", (int)seed);
    }
}

SCHEDULE_TEST(an_edge_for_whole_systems_names_its_cause) {
    static int context;
    EACH_SYSTEM("move", WEFT_WRITE(Position));
    EACH_SYSTEM("aim", WEFT_READ_OTHERS(Position));
    RUN_SYSTEM("count", .terms = {WEFT_WRITE_RESOURCE(Score)});
    RUN_SYSTEM("show", .terms = {WEFT_READ_RESOURCE(Score)});
    RUN_SYSTEM("open", .context = &context);
    RUN_SYSTEM("close", .context = &context);
    RUN_SYSTEM("draw", .main_thread = true);
    RUN_SYSTEM("swap", .main_thread = true);
    RUN_SYSTEM("lead", .before = {"follow"});
    RUN_SYSTEM("follow", .order = 0);
    RUN_SYSTEM("trail", .after = {"follow"});
    ASSERT_EDGES("move => aim: Position of other entities", "count => show: the resource Score",
                 "open => close: the same context", "draw => swap: the main thread",
                 "lead => follow: before", "follow => trail: after");
}

SCHEDULE_TEST(junctions_are_numbered_across_stages) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const weft_term half = i % 2 ? WEFT_WITH(Frozen) : WEFT_WITHOUT(Frozen);
        const bool writes = i % 4 < 2;
        SYSTEM(.name = names[i], .each = idle, .layer = i < 4 ? "begin" : "end",
               .terms = {writes ? WEFT_WRITE(Position) : WEFT_READ_OTHERS(Position), half});
    }
    ASSERT_EQ(read_profile()->junction_count, 2);
    ASSERT_EDGES("a => (0)", "b => (0)", "(0) => c", "(0) => d: Position of other entities",
                 "e => (1)", "f => (1)", "(1) => g", "(1) => h");
}

SCHEDULE_TEST(each_sync_point_says_why_it_is_there) {
    static const char *const reasons[] = {"start of the run",
                                          "end of the layer begin",
                                          "use waits for the commands of spawn",
                                          "before the exclusive system save",
                                          "after the exclusive system save",
                                          "end of the layer basic"};
    RUN_SYSTEM("input", .layer = "begin");
    RUN_SYSTEM("spawn", .defers = true);
    RUN_SYSTEM("use", .after = {"spawn"});
    RUN_SYSTEM("save", .exclusive = true);
    RUN_SYSTEM("rest", .order = 1);
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->sync_count, LENGTH(reasons));
    for (size_t i = 0; i < LENGTH(reasons); i++)
        ASSERT_TEXT(profile->syncs[i].reason, reasons[i]);
}

static const weft_archetype_profile *find_archetype(const weft_profile *profile,
                                                    const char *types) {
    size_t i = 0;
    while (i < profile->archetype_count && strcmp(profile->archetypes[i].types, types) != 0)
        i++;
    cr_assert_lt(i, profile->archetype_count, "no archetype is \"%s\"", types);
    return &profile->archetypes[i];
}

SCHEDULE_TEST(archetypes_are_counted_as_of_the_reading) {
    const weft_entity first = spawn_crowd(5000);
    cr_assert(weft_spawn(world, NULL, 0));
    profile_frames(1);
    ASSERT_OK(WEFT_ADD(world, first, Frozen));
    const weft_profile *profile = read_profile();
    const size_t row_bytes = sizeof(weft_entity) + sizeof(Health) + sizeof(Position);
    ASSERT_TEXT(profile->archetypes[0].types, "Health, Position");
    ASSERT_EQ(profile->archetypes[0].rows, 4999);
    ASSERT_EQ(profile->archetypes[0].used_bytes, 4999 * row_bytes);
    ASSERT_EQ(find_archetype(profile, "Frozen, Health, Position")->used_bytes, row_bytes);
    ASSERT_EQ(find_archetype(profile, "")->used_bytes, sizeof(weft_entity));
}

SCHEDULE_TEST(the_room_of_an_emptied_archetype_shows_until_a_trim) {
    const weft_entity first = spawn_crowd(5000);
    const size_t full = read_profile()->archetypes[0].reserved_bytes;
    for (weft_entity entity = first + 1; entity < first + 5000; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    const size_t before_trim = find_archetype(read_profile(), "Health, Position")->reserved_bytes;
    ASSERT_OK(weft_world_trim(world));
    const size_t after_trim = find_archetype(read_profile(), "Health, Position")->reserved_bytes;
    cr_assert(before_trim <= full && after_trim <= before_trim && after_trim < full);
}

enum { MANY = 10000 };

/* Every `stride`th system writes the column that the others read. */
static const weft_profile *profile_many_systems(size_t stride) {
    spawn_health(1);
    for (size_t i = 1; i <= MANY; i++)
        EACH_SYSTEM(DIGITS(i), i % stride ? WEFT_READ(Health) : WEFT_WRITE(Health));
    const weft_profile *profile = profile_frames(2);
    ASSERT_EQ(profile->frames_dropped, 0);
    ASSERT_EQ(count_tasks(&profile->frames[1], WEFT_TASK_SYSTEM), MANY);
    return profile;
}

FIXTURE_TEST(outline, ten_thousand_writers_make_one_chain, .threads = 2) {
    const weft_profile *profile = profile_many_systems(1);
    ASSERT_EQ(profile->edge_count, MANY - 1);
    ASSERT_NEAR(profile->span_ms, profile->work_ms);
}

FIXTURE_TEST(outline, ten_thousand_readers_have_at_most_two_edges_each, .threads = 2) {
    ASSERT_EQ(profile_many_systems(MANY / 2)->edge_count, 3 * (MANY / 2 - 1));
}

FIXTURE_TEST(outline, ten_thousand_that_read_and_write_in_turn_make_one_chain, .threads = 2) {
    ASSERT_EQ(profile_many_systems(2)->edge_count, MANY - 1);
}
