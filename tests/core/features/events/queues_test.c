/* The lists of queues and of ports, which are changed without a walk. */
#include "core/features/events/events.h"
#include "tests/support/fixture.h"

#include <string.h>

enum { COUNT = 41 };

static void check_queues(size_t expected) {
    const wf_events *events = wf_events_of(world);
    size_t count = 0;
    for (const wf_event_queue *queue = events->queues; queue; queue = queue->next) {
        cr_assert_eq(queue, events->by_name.items[count++]);
        cr_assert(!queue->next ||
                  strcmp(wf_type_name(queue->type), wf_type_name(queue->next->type)) < 0);
    }
    ASSERT_EQ(count, expected);
    ASSERT_EQ(events->by_name.count, expected);
}

WORLD_TEST(queues, stay_sorted_by_name_as_they_come_and_go) {
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT_OK(weft_event_set_limit(world, numbered_type(i * 17 % COUNT, 4), 1));
        check_queues(i + 1);
    }
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT_OK(weft_event_set_limit(world, numbered_type(i * 7 % COUNT, 4), 0));
        check_queues(COUNT - i - 1);
    }
}

static void add_reader(const char *name) {
    SYSTEM(.name = name, .run = idle, .terms = {WEFT_READ_EVENTS(Score)});
}

FIXTURE_TEST(queues, ports_stay_in_the_order_of_adding, .threads = 1) {
    const char *const names[] = {"a", "b", "c", "d", "e"};
    for (size_t i = 0; i < 5; i++)
        add_reader(names[i]);
    for (size_t i = 0; i < 5; i += 2)
        ASSERT_OK(weft_system_remove(schedule, names[i]));
    ASSERT_OK(run_frame());
    add_reader("f");
    char order[8] = "";
    size_t count = 0;
    for (const wf_port *port = wf_first_event_queue(world)->ports; port; port = port->next)
        order[count++] = port->system->name[0];
    cr_assert_str_eq(order, "bdf");
}
