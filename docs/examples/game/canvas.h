/* Shapes and text, all made of triangles that go to SDL in batches. */
#ifndef CANVAS_H
#define CANVAS_H

#include <SDL.h>

#include "vec.h"

typedef uint32_t Color; /* 0xRRGGBBAA */
#define WHITE 0xF0F4FFFFU
#define GREY 0x8791B4FFU
#define GOLD 0xFFD166FFU

typedef struct Canvas {
    SDL_Renderer *renderer;
    int count;
    SDL_Vertex vertices[3 * 1024];
} Canvas;

/* A letter's width with its gap, in dots. It is 7 high. */
enum { LETTER = 6 };

static inline Color faded(Color color, float opacity) {
    return (color & ~0xFFU) | (Color)(255 * clamp(opacity, 0, 1));
}

/* The colour runs from `at_tip` to `at_base`. */
void draw_triangle(Canvas *canvas, Vec tip, Vec left, Vec right, Color at_tip, Color at_base);
void draw_box(Canvas *canvas, Vec corner, Vec size, Color color);
void draw_disc(Canvas *canvas, Vec centre, float radius, Color inside, Color at_rim);
/* Takes printf's arguments. Letters become capitals, with dots of the size `dot`. */
void draw_text(Canvas *canvas, Vec corner, float dot, Color color, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* The bars beside a picture that does not fill the window turn black. */
void canvas_clear(Canvas *canvas, Color color);
/* Submits the batched triangles to SDL. */
void canvas_flush(Canvas *canvas);

#endif
