/*
 * Random programs of senders and readers, on Weft and on a plain serial model. In the model each
 * reader has a queue of its own, to which every send appends. Each row folds what it reads into its
 * state and sends according to that, so one event out of place changes all that follows.
 */
#include "tests/support/fixture.h"

#include <inttypes.h>

enum { TYPES = 2, SYSTEMS = 8, MOST_ROWS = 400, MOST_QUEUED = 1 << 16, STEPS = 25, SEEDS = 12 };

typedef struct State {
    uint64_t bits;
} State;
WEFT_COMPONENT(State, .fields = WEFT_FIELDS(WEFT_FIELD(State, bits, WEFT_KIND_U64)));

/* Type 0 is Health, and type 1 is Owned. */
typedef struct sent_event {
    weft_entity to;
    int32_t payload;
} sent_event;

typedef struct queue {
    size_t count;
    sent_event events[MOST_QUEUED];
} queue;

typedef struct role {
    bool sends, receives, has_inbox;
} role;

typedef struct participant {
    char name[DIGITS_BYTES];
    bool present, enabled;
    bool once;    /* A .run system, with a state of its own. */
    size_t place; /* Its schedule and layer; within one, systems run by index. */
    role roles[TYPES];
    uint64_t state; /* On Weft. */
    uint64_t modelled_state;
    queue queues[TYPES];
} participant;

static participant participants[SYSTEMS];
static weft_schedule *schedules[2];
static uint64_t states[MOST_ROWS + 1]; /* By id, which is one more than the row. */
static size_t rows;
static uint64_t rng;

static uint64_t fold(uint64_t state, uint64_t word) {
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (state ^ state >> 29) + 1;
}

static size_t roll(size_t sides) {
    rng = fold(rng, 0);
    return (rng >> 20) % sides;
}

/* Mostly few, and now and then enough to fill a page. */
static size_t event_count_for(uint64_t state) {
    return (state >> 8) % 4001 == 0 ? 2100 : (state >> 8) % 3;
}

/* For nobody, a row, or an id that is not alive. */
static sent_event event_for(uint64_t state, size_t type, size_t index) {
    const uint64_t bits = fold(state, 2 * index + type);
    return (sent_event){(bits >> 32) % (rows + 3), (int32_t)(bits & 0xffff)};
}

/* On Weft. */

static const weft_type *type_at(size_t type) {
    return type ? WEFT_TYPE(Owned) : WEFT_TYPE(Health);
}

static uint64_t payload_at(const void *values, size_t type, size_t index) {
    if (!type) return (uint64_t)((const Health *)values)[index].points;
    const Owned value = ((const Owned *)values)[index];
    return times_destroyed(value) ? UINT64_MAX : (uint64_t)value.payload;
}

static void send_event(weft_view *view, size_t type, sent_event sent) {
    const Health plain = {sent.payload};
    const Owned owned = type ? owned_new(sent.payload) : (Owned){0};
    const void *data = type ? (const void *)&owned : &plain;
    if (view)
        weft_view_send(view, sent.to, type_at(type), data);
    else
        ASSERT_OK(weft_send(world, sent.to, type_at(type), data));
}

/* Cheap, since every chunk does it; but it depends on the order. */
static uint64_t read_broadcast(const weft_view *view, const participant *self) {
    uint64_t digest = 0;
    for (size_t type = 0; type < TYPES; type++) {
        if (!self->roles[type].receives) continue;
        size_t count;
        const void *values = weft_events(view, type_at(type), &count);
        const weft_entity *to = weft_event_targets(view, type_at(type));
        for (size_t i = 0; i < count; i++)
            digest = digest * 31 + (to[i] << 16) + payload_at(values, type, i);
    }
    return digest;
}

static uint64_t act(weft_view *view, const participant *self, weft_entity entity, uint64_t state) {
    for (size_t type = 0; type < TYPES; type++) {
        size_t count = 0;
        const void *received =
            self->roles[type].has_inbox ? weft_inbox(view, entity, type_at(type), &count) : NULL;
        for (size_t i = 0; i < count; i++)
            state = fold(state, payload_at(received, type, i));
    }
    for (size_t i = 0; i < event_count_for(state); i++)
        for (size_t type = 0; type < TYPES; type++)
            if (self->roles[type].sends) send_event(view, type, event_for(state, type, i));
    return state;
}

static void act_on_rows(weft_view *view) {
    const uint64_t digest = read_broadcast(view, view->context);
    State *own = WEFT_COLUMN_MUT(view, State);
    for (size_t i = 0; i < view->count; i++)
        own[i].bits = act(view, view->context, view->entities[i], fold(own[i].bits, digest));
}

static void act_once(weft_view *view) {
    participant *self = view->context;
    self->state = act(view, self, WEFT_NO_ENTITY, fold(self->state, read_broadcast(view, self)));
}

/* On the model. */

static void post(size_t type, sent_event sent) {
    for (participant *reader = participants; reader < participants + SYSTEMS; reader++) {
        if (!reader->present || !(reader->roles[type].receives || reader->roles[type].has_inbox))
            continue;
        queue *waiting = &reader->queues[type];
        if (waiting->count == MOST_QUEUED) cr_assert_fail("the model's queue is too short");
        waiting->events[waiting->count++] = sent;
    }
}

static void model_sends(const participant *self, uint64_t state) {
    for (size_t i = 0; i < event_count_for(state); i++)
        for (size_t type = 0; type < TYPES; type++)
            if (self->roles[type].sends) post(type, event_for(state, type, i));
}

static void model_turn(participant *self) {
    uint64_t digest = 0;
    for (size_t type = 0; type < TYPES; type++) {
        const queue *waiting = &self->queues[type];
        for (size_t i = 0; self->roles[type].receives && i < waiting->count; i++)
            digest =
                digest * 31 + (waiting->events[i].to << 16) + (uint64_t)waiting->events[i].payload;
    }
    if (self->once) self->modelled_state = fold(self->modelled_state, digest);
    for (size_t id = 1; !self->once && id <= rows; id++)
        states[id] = fold(states[id], digest);
    for (size_t type = 0; type < TYPES; type++) {
        queue *waiting = &self->queues[type];
        for (size_t i = 0; self->roles[type].has_inbox && i < waiting->count; i++) {
            const sent_event received = waiting->events[i];
            if (received.to && received.to <= rows)
                states[received.to] = fold(states[received.to], (uint64_t)received.payload);
        }
        waiting->count = 0;
    }
    if (self->once) model_sends(self, self->modelled_state);
    for (size_t id = 1; !self->once && id <= rows; id++)
        model_sends(self, states[id]);
}

/* On both. */

static weft_schedule *schedule_of(const participant *self) {
    return schedules[self->place / 2];
}

static void add_participant(participant *self) {
    self->present = self->enabled = true;
    self->once = roll(3) == 0;
    self->place = roll(2) ? 0 : roll(4);
    weft_system_desc desc = {.name = write_digits(self->name, (uint64_t)(self - participants)),
                             .context = self,
                             .order = (int)(self - participants),
                             .layer = self->place % 2 ? "end" : NULL,
                             .exclusive = self->once && roll(3) == 0,
                             .run = self->once ? act_once : NULL,
                             .each = self->once ? NULL : act_on_rows,
                             .grain = self->once || roll(2) ? 0 : 20 + roll(100)};
    weft_term *term = desc.terms;
    if (!self->once) *term++ = WEFT_WRITE(State);
    for (size_t type = 0; type < TYPES; type++) {
        role *part = &self->roles[type];
        part->sends = roll(2);
        part->receives = roll(3) == 0;
        part->has_inbox = !self->once && roll(2);
        self->queues[type].count = 0;
        if (part->sends)
            *term++ = (weft_term){.type = type_at(type), .access = WEFT_ACCESS_SEND_EVENTS};
        if (part->receives)
            *term++ = (weft_term){.type = type_at(type), .access = WEFT_ACCESS_READ_EVENTS};
        if (part->has_inbox)
            *term++ = (weft_term){.type = type_at(type), .access = WEFT_ACCESS_READ_INBOX};
    }
    ASSERT_OK(weft_system_add(schedule_of(self), &desc));
}

static void change_a_system(void) {
    participant *some = &participants[roll(SYSTEMS)];
    const size_t action = roll(6);
    if (action == 0) {
        ASSERT_OK(weft_system_remove(schedule_of(some), some->name));
        add_participant(some);
    } else if (action == 1) {
        ASSERT_OK(weft_world_trim(world));
    } else if (action == 2) {
        const size_t type = roll(TYPES);
        const sent_event sent = event_for(rng, type, 0);
        send_event(NULL, type, sent);
        post(type, sent);
    } else {
        some->enabled = !some->enabled || roll(2);
        ASSERT_OK(weft_system_enable(schedule_of(some), some->name, some->enabled));
    }
}

static void run_both(size_t which) {
    ASSERT_OK(weft_schedule_run(schedules[which], 1, NULL));
    for (size_t place = 2 * which; place < 2 * which + 2; place++)
        for (participant *self = participants; self < participants + SYSTEMS; self++)
            if (self->enabled && self->place == place) model_turn(self);
}

static bool both_agree(void) {
    bool agree = true;
    for (size_t id = 1; id <= rows; id++)
        agree = agree && WEFT_GET(world, id, State)->bits == states[id];
    for (size_t i = 0; i < SYSTEMS; i++)
        agree = agree && participants[i].state == participants[i].modelled_state;
    return agree;
}

static uint64_t play(uint64_t seed, fixture_desc desc) {
    fixture_reopen(desc);
    rng = seed;
    rows = roll(4) ? roll(MOST_ROWS) : roll(3);
    schedules[0] = schedule;
    schedules[1] = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    for (size_t id = 1; id <= rows; id++)
        ASSERT_EQ(WEFT_SPAWN(world, WEFT_VALUE(State, states[id] = id)), id);
    for (participant *self = participants; self < participants + SYSTEMS; self++) {
        self->state = self->modelled_state = seed;
        add_participant(self);
    }
    for (int step = 0; step < STEPS; step++) {
        change_a_system();
        run_both(roll(3) == 0);
        ASSERT_OK(weft_world_validate(world));
        cr_assert(both_agree(), "seed %" PRIu64 " on %u threads differs at step %d", seed,
                  desc.threads, step);
    }
    return weft_world_hash(world);
}

WORLD_TEST(event_property, random_programs_match_the_model_and_have_one_hash) {
    static const unsigned threads[] = {2, 3, 8};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const uint64_t serial = play(seed, (fixture_desc){.threads = 1, .checked = seed % 4 == 0});
        ASSERT_EQ(play(seed, (fixture_desc){.threads = threads[seed % 3], .shake = seed}), serial);
    }
}
