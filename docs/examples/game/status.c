/* Draws the score, the lives, the keys and the banners. */
#include <string.h>

#include "render.h"

static const Color shade = 0x070914E0;

static float text_width(const char *text, float dot) {
    return (float)strlen(text) * LETTER * dot;
}

static void draw_centred(Canvas *canvas, float y, float dot, Color color, const char *text) {
    draw_text(canvas, (Vec){(WIDTH - text_width(text, dot)) / 2, y}, dot, color, "%s", text);
}

static void draw_keys(Canvas *canvas) {
    static const char *const keys[][2] = {
        {"WASD", "move"},    {"mouse", "aim"},  {"click/space", "fire"}, {"hold R", "rewind"},
        {"tab", "profiler"}, {"N", "new game"}, {"esc", "quit"}};
    draw_box(canvas, (Vec){0, HEIGHT - 34}, (Vec){WIDTH, 34}, shade);
    Vec pen = {30, HEIGHT - 24};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        draw_text(canvas, pen, 2, WHITE, "%s", keys[i][0]);
        pen.x += text_width(keys[i][0], 2) + 10;
        draw_text(canvas, pen, 2, GREY, "%s", keys[i][1]);
        pen.x += text_width(keys[i][1], 2) + 48;
    }
}

void draw_status(weft_view *view) {
    Canvas *canvas = view->context;
    const Scene *scene = view->args;
    const Ship *ship = WEFT_RESOURCE(view, Ship);
    draw_box(canvas, (Vec){WIDTH - 216, 16}, (Vec){200, 112}, shade);
    draw_text(canvas, (Vec){WIDTH - 198, 32}, 4, WHITE, "%07u", *WEFT_RESOURCE(view, Score));
    draw_text(canvas, (Vec){WIDTH - 198, 74}, 2, GREY, "lives");
    for (uint32_t i = 0; i < LIVES; i++) {
        const Color color = faded(WHITE, i < ship->lives ? 1 : 0.15F);
        const float x = WIDTH - 104 + 30 * (float)i;
        draw_triangle(canvas, (Vec){x, 72}, (Vec){x - 10, 89}, (Vec){x + 10, 89}, color, color);
    }
    draw_text(canvas, (Vec){WIDTH - 198, 100}, 2, GREY, "rewind");
    draw_box(canvas, (Vec){WIDTH - 114, 102}, (Vec){80, 10}, faded(WHITE, 0.15F));
    draw_box(canvas, (Vec){WIDTH - 114, 102}, (Vec){80 * scene->history, 10}, GOLD);
    draw_keys(canvas);

    if (scene->rewinding) {
        draw_centred(canvas, 600, 6, GOLD, scene->history > 0 ? "rewinding" : "no further back");
    } else if (ship->lives == 0) {
        draw_box(canvas, (Vec){0, 500}, (Vec){WIDTH, 140}, shade);
        draw_centred(canvas, 524, 8, WHITE, "game over");
        draw_centred(canvas, 602, 2, GOLD, "hold R to undo it - or press N for a new game");
    }
}
