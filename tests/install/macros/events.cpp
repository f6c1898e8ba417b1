// Sends and reads events from C++17.
#include <weft/weft.h>

struct Hit {
    int damage;
};
WEFT_COMPONENT(Hit);
WEFT_TAG(Unit);

static const Hit eight{8};
static int broadcast, addressed, mailed;

static void shoot(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Hit, 1);
    WEFT_VIEW_SEND_FROM(view, WEFT_NO_ENTITY, Hit, &eight);
    WEFT_VIEW_SEND(view, view->entities[0], Hit, 2);
    WEFT_VIEW_SEND_FROM(view, view->entities[0], Hit, &eight);
}

static void suffer(weft_view *view) {
    size_t count = 0;
    const Hit *hits = WEFT_EVENTS(view, Hit, &count);
    const weft_entity *targets = WEFT_EVENT_TARGETS(view, Hit);
    for (size_t i = 0; i < count; i++)
        (targets[i] == WEFT_NO_ENTITY ? broadcast : addressed) += hits[i].damage;
    hits = WEFT_INBOX(view, view->entities[0], Hit, &count);
    for (size_t i = 0; i < count; i++)
        mailed += hits[i].damage;
    for (size_t row = 0; (hits = WEFT_INBOX_NEXT(view, &row, Hit, &count)); row++)
        mailed += hits[count - 1].damage;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    weft_schedule *schedule = weft_schedule_create(world, nullptr);
    const weft_entity unit = WEFT_SPAWN(world, WEFT_DEFAULT(Unit));

    weft_system_desc desc;
    desc.name = "shoot";
    desc.each = shoot;
    desc.terms[0] = WEFT_WITH(Unit);
    desc.terms[1] = WEFT_SEND_EVENTS(Hit);
    weft_system_add(schedule, &desc);
    desc.name = "suffer";
    desc.each = suffer;
    desc.terms[1] = WEFT_READ_EVENTS(Hit);
    desc.terms[2] = WEFT_READ_INBOX(Hit);
    weft_system_add(schedule, &desc);

    WEFT_EVENT_SET_LIMIT(world, Hit, 100);
    WEFT_SEND(world, WEFT_NO_ENTITY, Hit, 1);
    WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Hit, &eight);
    WEFT_SEND(world, unit, Hit, 2);
    WEFT_SEND_FROM(world, unit, Hit, &eight);
    const weft_status status = weft_schedule_run(schedule, 1, nullptr);
    weft_world_destroy(world);
    return status == WEFT_OK && broadcast == 18 && addressed == 20 && mailed == 28 ? 0 : 1;
}
