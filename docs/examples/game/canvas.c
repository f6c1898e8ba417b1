#include "canvas.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

/* Seven rows of five dots, with the top left one in bit 34. */
static const uint64_t font[256] = {
    ['-'] = 0x000070000, ['.'] = 0x000000004, ['/'] = 0x042222210, ['0'] = 0x3A33AE62E,
    ['1'] = 0x11842108E, ['2'] = 0x3A213221F, ['3'] = 0x78217043E, ['4'] = 0x4631F8421,
    ['5'] = 0x7E1E0862E, ['6'] = 0x3A10F462E, ['7'] = 0x7C2221084, ['8'] = 0x3A317462E,
    ['9'] = 0x3A317842E, ['A'] = 0x3A31FC631, ['B'] = 0x7A31F463E, ['C'] = 0x3E108420F,
    ['D'] = 0x7A318C63E, ['E'] = 0x7E10F421F, ['F'] = 0x7E10F4210, ['G'] = 0x3E109C62F,
    ['H'] = 0x4631FC631, ['I'] = 0x38842108E, ['J'] = 0x04210862E, ['K'] = 0x4654C5251,
    ['L'] = 0x42108421F, ['M'] = 0x4775AC631, ['N'] = 0x47359C631, ['O'] = 0x3A318C62E,
    ['P'] = 0x7A31F4210, ['Q'] = 0x3A318D64D, ['R'] = 0x7A31F4A31, ['S'] = 0x3E107043E,
    ['T'] = 0x7C8421084, ['U'] = 0x46318C62E, ['V'] = 0x46318A944, ['W'] = 0x4631AD771,
    ['X'] = 0x462A22A31, ['Y'] = 0x462A21084, ['Z'] = 0x7C222221F};

static SDL_Color channels(Color color) {
    return (SDL_Color){(Uint8)(color >> 24), (Uint8)(color >> 16), (Uint8)(color >> 8),
                       (Uint8)color};
}

void canvas_clear(Canvas *canvas, Color color) {
    const SDL_Color fill = channels(color);
    SDL_SetRenderDrawColor(canvas->renderer, 0, 0, 0, 255);
    SDL_RenderClear(canvas->renderer);
    SDL_SetRenderDrawColor(canvas->renderer, fill.r, fill.g, fill.b, fill.a);
    SDL_RenderFillRect(canvas->renderer, NULL);
}

void canvas_flush(Canvas *canvas) {
    SDL_RenderGeometry(canvas->renderer, NULL, canvas->vertices, canvas->count, NULL, 0);
    canvas->count = 0;
}

static SDL_Vertex vertex(Vec place, Color color) {
    return (SDL_Vertex){.position = {place.x, place.y}, .color = channels(color)};
}

void draw_triangle(Canvas *canvas, Vec tip, Vec left, Vec right, Color at_tip, Color at_base) {
    if (canvas->count == SDL_arraysize(canvas->vertices)) canvas_flush(canvas);
    canvas->vertices[canvas->count++] = vertex(tip, at_tip);
    canvas->vertices[canvas->count++] = vertex(left, at_base);
    canvas->vertices[canvas->count++] = vertex(right, at_base);
}

void draw_box(Canvas *canvas, Vec corner, Vec size, Color color) {
    const Vec far = add(corner, size);
    draw_triangle(canvas, corner, (Vec){far.x, corner.y}, far, color, color);
    draw_triangle(canvas, corner, far, (Vec){corner.x, far.y}, color, color);
}

void draw_disc(Canvas *canvas, Vec centre, float radius, Color inside, Color at_rim) {
    Vec spoke = {radius, 0};
    for (int i = 0; i < 24; i++) {
        const Vec next = along(spoke, 0.9659258F, 0.258819F); /* A 24th of a turn. */
        draw_triangle(canvas, centre, add(centre, spoke), add(centre, next), inside, at_rim);
        spoke = next;
    }
}

void draw_text(Canvas *canvas, Vec corner, float dot, Color color, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 0; text[i]; i++) {
        const uint64_t dots = font[toupper((unsigned char)text[i])];
        for (int bit = 0; bit < 35; bit++) {
            const int x = i * LETTER + bit % 5, y = bit / 5;
            if (dots >> (34 - bit) & 1)
                draw_box(canvas, add(corner, scale((Vec){(float)x, (float)y}, dot)),
                         (Vec){dot, dot}, color);
        }
    }
}
