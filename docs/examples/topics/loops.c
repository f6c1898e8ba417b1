/* The ways to visit a query's entities without a system. */
#include <pthread.h>
#include <stdio.h>
#include <weft/weft.h>

typedef int Position, Velocity, Health;
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Velocity);
WEFT_COMPONENT(Health);

enum { MOVERS = 500 };

static void move_all(weft_query *movers) {
    WEFT_FOR(view, movers) {
        Position *position = WEFT_COLUMN_MUT(view, Position);
        const Velocity *velocity = WEFT_COLUMN(view, Velocity);
        for (size_t i = 0; i < view->count; i++)
            position[i] += velocity[i];
    }
}

static weft_entity first_fallen(weft_query *mortals) {
    WEFT_FOR(row, mortals, .grain = 1) {
        if (*WEFT_COLUMN(row, Health) <= 0) return row->entities[0];
    }
    return WEFT_NO_ENTITY;
}

static void wound(weft_query *mortals, weft_entity entity, int damage) {
    weft_iter iter;
    weft_view *target;
    weft_iter_begin(&iter, &(weft_iter_desc){.query = mortals});
    if (weft_iter_seek(&iter, entity, &target) == WEFT_OK)
        *WEFT_COLUMN_MUT(target, Health) -= damage;
    weft_iter_end(&iter);
}

static void print_last(weft_query *movers) {
    /* The query's terms are WEFT_WRITE(Position) and WEFT_READ(Velocity). */
    struct {
        Position position;
        Velocity velocity;
    } rows[MOVERS];
    const size_t count = weft_query_values(movers, NULL, rows, sizeof *rows, MOVERS);

    if (count == MOVERS) printf("the last mover is at %d\n", rows[count - 1].position);
}

static void move(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    const Velocity *velocity = WEFT_COLUMN(view, Velocity);
    for (size_t i = 0; i < view->count; i++)
        position[i] += velocity[i];
}

static void move_on_pool(weft_world *world, weft_query *movers) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_query_each_on(movers, pool, 0, move, NULL);
    weft_flush(world); /* Applies any commands that the batches queued. */
    weft_pool_destroy(pool);
}

typedef struct share {
    weft_batches *batches;
    size_t from, to;
} share;

static void *run_share(void *data) {
    const share *mine = data;
    for (size_t i = mine->from; i < mine->to; i++)
        weft_batch_run(mine->batches, i);
    return NULL;
}

static void on_two_threads(weft_batches *batches, size_t count, void *context) {
    (void)context;
    share first = {batches, 0, count / 2}, second = {batches, count / 2, count};
    pthread_t helper;
    if (pthread_create(&helper, NULL, run_share, &second)) return; /* Weft runs what is left. */
    run_share(&first);
    pthread_join(helper, NULL);
}

static void move_on_own_threads(weft_query *movers) {
    weft_query_each_batch(movers, on_two_threads, 64, move, NULL);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_query *movers = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}});
    weft_query *mortals =
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WRITE(Health)}});
    for (int i = 1; i <= MOVERS; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Position, 0), WEFT_VALUE(Velocity, i));

    move_all(movers);
    print_last(movers);
    move_on_pool(world, movers);
    print_last(movers);
    move_on_own_threads(movers);
    print_last(movers);

    WEFT_SPAWN(world, WEFT_VALUE(Health, 10));
    const weft_entity squire = WEFT_SPAWN(world, WEFT_VALUE(Health, 10));
    wound(mortals, squire, 10);
    printf("the first to fall is %s\n", first_fallen(mortals) == squire ? "the squire" : "another");

    weft_world_destroy(world);
    return 0;
}
