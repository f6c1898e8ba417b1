/* A system takes numbers from a static counter. weft_verify names it, and accepts the fix. */
#include <stdatomic.h>
#include <stdio.h>
#include <weft/weft.h>

typedef struct {
    int number;
} Ticket;
typedef struct {
    int next;
} Counter;
WEFT_COMPONENT(Ticket, .fields = WEFT_FIELDS(WEFT_MEMBERS(Ticket, number)));
WEFT_COMPONENT(Counter, .fields = WEFT_FIELDS(WEFT_MEMBERS(Counter, next)));

/* Atomic, so no sanitizer reports it, but which entity gets which number depends on timing. */
static atomic_int next_ticket;

static void issue_from_static(weft_view *view) {
    Ticket *ticket = WEFT_COLUMN_MUT(view, Ticket);
    for (size_t i = 0; i < view->count; i++)
        ticket[i].number = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
}

static void issue_from_resource(weft_view *view) {
    Ticket *ticket = WEFT_COLUMN_MUT(view, Ticket);
    Counter *counter = WEFT_RESOURCE_MUT(view, Counter);
    for (size_t i = 0; i < view->count; i++)
        ticket[i].number = counter->next++;
}

static weft_schedule *setup(weft_world *world, weft_pool *pool, void *issue) {
    next_ticket = 0;
    WEFT_RESOURCE_SET(world, Counter, 0);
    for (int i = 0; i < 1000; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Ticket));
    weft_schedule *schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    return weft_system_add(schedule, issue) == WEFT_OK ? schedule : NULL;
}

/* The message, which `found` has too, names a seed and an entity that vary with timing. */
static void keep_quiet(weft_status status, const char *message, void *context) {
    if (status != WEFT_ERR_DIVERGED) puts(message);
    (void)context;
}

static void verify(weft_system_desc issue) {
    const weft_verify_desc search = {
        .setup = setup, .context = &issue, .world = {.on_error = keep_quiet}};
    weft_divergence found;
    const weft_status status = weft_verify(&search, &found);
    printf("%s\n", weft_status_text(status));
    if (status == WEFT_ERR_DIVERGED) printf("  first in %s, on %s\n", found.system, found.type);
}

int main(void) {
    verify((weft_system_desc){
        .name = "issue", .each = issue_from_static, .terms = {WEFT_WRITE(Ticket)}});
    verify((weft_system_desc){.name = "issue",
                              .each = issue_from_resource,
                              .terms = {WEFT_WRITE(Ticket), WEFT_WRITE_RESOURCE(Counter)}});
    return 0;
}
