/* Draws the arena. SDL wants the main thread, and systems that ask for it run in their order. */
#include "render.h"

static const Color breed_colors[BREEDS] = {0xFF4D8DFF, 0x9D7BFFFF, 0xFF9447FF};
static const Color ship_color = 0x5CF2E0FF;

static Vec place_now(const weft_view *view, const Body *body) {
    const Scene *scene = view->args;
    return mix(body->before, body->place, scene->alpha);
}

/* A triangle that points along `heading`, or against it if `length` is negative. */
static void draw_dart(Canvas *canvas, Vec base, Vec heading, float length, float width,
                      Color at_tip, Color at_base) {
    draw_triangle(canvas, add(base, along(heading, length, 0)),
                  add(base, along(heading, 0, -width / 2)), add(base, along(heading, 0, width / 2)),
                  at_tip, at_base);
}

static void draw_floor(weft_view *view) {
    Canvas *canvas = view->context;
    const Scene *scene = view->args;
    const Color line = scene->rewinding ? 0x1C4466FF : 0x151A33FF;
    for (int x = 0; x <= WIDTH; x += 2 * CELL)
        draw_box(canvas, (Vec){(float)x - 1, 0}, (Vec){2, HEIGHT}, line);
    for (int y = CELL; y <= HEIGHT; y += 2 * CELL)
        draw_box(canvas, (Vec){0, (float)y - 1}, (Vec){WIDTH, 2}, line);
}

static void draw_drones(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    const Drone *drone = WEFT_COLUMN(view, Drone);
    for (size_t i = 0; i < view->count; i++) {
        const Vec place = place_now(view, &body[i]), heading = unit(body[i].velocity);
        const Color color = breed_colors[drone[i].breed];
        draw_dart(view->context, place, heading, -15, 4, faded(color, 0.25F), faded(color, 0.25F));
        draw_dart(view->context, place, heading, 7, 4.5F, color, color);
    }
}

static void draw_sparks(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    const Spark *spark = WEFT_COLUMN(view, Spark);
    const Fuse *fuse = WEFT_COLUMN(view, Fuse);
    for (size_t i = 0; i < view->count; i++) {
        const float heat = (float)fuse[i] / 20;
        draw_dart(view->context, place_now(view, &body[i]), unit(body[i].velocity), -16, 2.5F,
                  faded(breed_colors[spark[i].breed], heat), faded(0xFFF2C0FF, heat));
    }
}

static void draw_shots(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    for (size_t i = 0; i < view->count; i++) {
        const Vec place = place_now(view, &body[i]), heading = unit(body[i].velocity);
        draw_disc(view->context, place, 14, faded(ship_color, 0.4F), faded(ship_color, 0));
        draw_dart(view->context, place, heading, -30, 5, faded(ship_color, 0), ship_color);
        draw_dart(view->context, place, heading, 8, 5, WHITE, WHITE);
    }
}

static void draw_ship(weft_view *view) {
    Canvas *canvas = view->context;
    const Ship *ship = WEFT_RESOURCE(view, Ship);
    if (ship->lives == 0) return;
    const Vec place = place_now(view, &ship->body), heading = ship->heading;
    const Vec velocity = ship->body.velocity;
    draw_disc(canvas, place, 70, faded(ship_color, 0.3F), faded(ship_color, 0));
    draw_dart(canvas, place, unit(velocity), -sqrtf(square(velocity)) / 6, 12, faded(GOLD, 0),
              GOLD);
    const Vec nose = add(place, along(heading, 21, 0)), tail = add(place, along(heading, -7, 0));
    draw_triangle(canvas, nose, tail, add(place, along(heading, -15, -14)), WHITE, WHITE);
    draw_triangle(canvas, nose, tail, add(place, along(heading, -15, 14)), ship_color, ship_color);
    if (ship->shield > 0)
        draw_disc(canvas, place, 32, faded(ship_color, 0),
                  faded(ship_color, (float)ship->shield / 200));
}

weft_schedule *render_create(weft_world *world, weft_pool *pool, Canvas *canvas) {
    const weft_system_desc systems[] = {
        {.name = "floor", .run = draw_floor},
        {.name = "drones", .each = draw_drones, .terms = {WEFT_READ(Body), WEFT_READ(Drone)}},
        {.name = "sparks",
         .each = draw_sparks,
         .terms = {WEFT_READ(Body), WEFT_READ(Spark), WEFT_READ(Fuse)}},
        {.name = "shots", .each = draw_shots, .terms = {WEFT_READ(Body), WEFT_WITH(Shot)}},
        {.name = "ship", .run = draw_ship, .terms = {WEFT_READ_RESOURCE(Ship)}},
        {.name = "status",
         .run = draw_status,
         .terms = {WEFT_READ_RESOURCE(Ship), WEFT_READ_RESOURCE(Score)}},
        {.name = "overlay", .run = draw_overlay},
    };
    weft_schedule *render = weft_schedule_create(
        world, &(weft_schedule_desc){.name = "render", .pool = pool, .presentation = true});
    for (size_t i = 0; render && i < sizeof systems / sizeof *systems; i++) {
        weft_system_desc system = systems[i];
        system.main_thread = true;
        system.context = canvas;
        if (weft_system_add(render, &system) != WEFT_OK) return NULL;
    }
    return render;
}
