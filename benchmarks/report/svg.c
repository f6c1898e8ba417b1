/* A line for each row and a panel for each rival, with bars on a log scale that start at 1. */
#include "report/report.h"

#include "harness/machine.h"
#include "workloads/support.h"

#include <math.h>

enum {
    MARGIN = 24,
    ENTITIES_X = 215,
    THREADS_X = 275,
    TIME_X = 350,
    PANELS_X = 372,
    PANEL_WIDTH = 200,
    PANEL_GAP = 12,
    DOUBLINGS = 4, /* A bar ends at 16 times, either way. */
    DOUBLING_WIDTH = 22,
    TABLE_Y = 128,
    LINE_HEIGHT = 20,
    FOOTER_HEIGHT = 62,
};

static const struct {
    contestant_id id;
    const char *title;
} rivals[] = {
    {CONTESTANT_FLECS, "flecs"},
    {CONTESTANT_ENTT, "EnTT, one thread"},
    {CONTESTANT_ARRAYS, "plain arrays, one thread"},
    {CONTESTANT_LIMIT, "hand-blocked limit"},
};

static const char style[] =
    "<style>text{font:12px system-ui,'Segoe UI',Helvetica,Arial,sans-serif;fill:#1f2933}"
    ".title{font-size:20px;font-weight:600}.head{font-weight:600}.note{fill:#616e7c}"
    ".tick{font-size:10px;fill:#616e7c}.band{fill:#f3f5f7}.faster{fill:#1f8a8a}"
    ".slower{fill:#e08a3c}.grid{stroke:#dde2e7}.axis{stroke:#616e7c}"
    ".target{stroke:#1f2933;stroke-width:2}</style>\n";

static void text(FILE *out, double x, int y, const char *anchor, const char *class,
                 const char *words) {
    fprintf(out, "<text x='%.1f' y='%d' text-anchor='%s' class='%s'>%s</text>\n", x, y, anchor,
            class, words);
}

static void box(FILE *out, double x, int y, double width, int height, const char *class) {
    fprintf(out, "<rect x='%.1f' y='%d' width='%.1f' height='%d' rx='2' class='%s'/>\n", x, y,
            width, height, class);
}

static void upright(FILE *out, double x, int y, int height, const char *class) {
    fprintf(out, "<path d='M%.1f %dv%d' class='%s'/>\n", x, y, height, class);
}

static double x_of(size_t panel, double ratio) {
    const double middle = PANELS_X + (double)panel * (PANEL_WIDTH + PANEL_GAP) + PANEL_WIDTH / 2.0;
    return middle + DOUBLING_WIDTH * fmax(-DOUBLINGS, fmin(DOUBLINGS, log2(ratio)));
}

/* A row with more threads than processors shows crowding, not how the contestants compare. */
static bool is_drawn(const heat *ran, size_t row) {
    return ran->kind == HEAT_SPEED && heat_entrant(ran, CONTESTANT_WEFT, ran->rows[row]) &&
           (row == 0 || ran->rows[row].threads <= machine_processors());
}

static int lines_of(const heat *ran) {
    int lines = 0;
    for (size_t row = 0; row < ran->row_count; row++)
        lines += is_drawn(ran, row);
    return lines;
}

static void draw_heading(FILE *out) {
    text(out, MARGIN, 38, "start", "title", "Each contestant's time, as a multiple of Weft's");
    box(out, MARGIN, 52, 18, 12, "faster");
    text(out, MARGIN + 24, 62, "start", "note", "Weft is faster");
    box(out, MARGIN + 130, 52, 18, 12, "slower");
    text(out, MARGIN + 154, 62, "start", "note", "Weft is slower");
    upright(out, MARGIN + 266, 50, 16, "target");
    text(out, MARGIN + 276, 62, "start", "note", "Weft's target");
    text(out, MARGIN, TABLE_Y - 8, "start", "head", "workload");
    text(out, ENTITIES_X, TABLE_Y - 8, "end", "head", "entities");
    text(out, THREADS_X, TABLE_Y - 8, "end", "head", "threads");
    text(out, TIME_X, TABLE_Y - 8, "end", "head", "Weft");
}

static void draw_panel(FILE *out, size_t panel, int height) {
    static const char *const ticks[] = {"1/16", "1/4", "1", "4", "16"};
    text(out, x_of(panel, 1), TABLE_Y - 26, "middle", "head", rivals[panel].title);
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        const double x = x_of(panel, pow(4, (double)i - 2));
        text(out, x, TABLE_Y - 8, "middle", "tick", ticks[i]);
        upright(out, x, TABLE_Y, height, i == 2 ? "axis" : "grid");
    }
}

static void draw_bar(FILE *out, size_t panel, int y, double ratio, double target) {
    const double start = x_of(panel, 1);
    const double end = x_of(panel, ratio);
    const bool faster = ratio >= 1;
    char label[32];
    snprintf(label, sizeof label, "%.*f&#215;", ratio < 0.01 ? 3 : ratio < 10 ? 2 : 0, ratio);
    box(out, fmin(start, end), y + 4, fabs(end - start), LINE_HEIGHT - 8,
        faster ? "faster" : "slower");
    if (target > 1) upright(out, x_of(panel, target), y + 2, LINE_HEIGHT - 4, "target");
    text(out, faster ? start - 6 : x_of(panel, target) + 6, y + 14, faster ? "end" : "start",
         "value", label);
}

static void draw_row(FILE *out, const heat *ran, size_t row, int y) {
    const workload_size size = ran->rows[row];
    const entrant *weft = heat_entrant(ran, CONTESTANT_WEFT, size);
    const verdicts judged = targets_judge(ran, row);
    if (row == 0) {
        text(out, MARGIN, y + 14, "start", "name", workloads[ran->workload].name);
        text(out, ENTITIES_X, y + 14, "end", "note", phrase_count(size.entities).text);
    }
    text(out, THREADS_X, y + 14, "end", "note", phrase_count(size.threads).text);
    text(out, TIME_X, y + 14, "end", "value", phrase_time(weft->times.median).text);
    for (size_t panel = 0; panel < COUNT_OF(rivals); panel++) {
        const double ratio = heat_ratio(ran, rivals[panel].id, size);
        double target = 1;
        for (const verdict *it = judged.items; it < judged.items + judged.count; it++) {
            if (it->rival == rivals[panel].id) target = it->bound;
        }
        if (ratio > 0) draw_bar(out, panel, y, ratio, target);
    }
}

static void draw_bands(FILE *out, const plan *ran, int width) {
    int y = TABLE_Y;
    for (size_t i = 0; i < ran->count; i++) {
        const int height = LINE_HEIGHT * lines_of(&ran->heats[i]);
        if (i % 2 == 0 && height) box(out, MARGIN - 8, y, width - 2 * MARGIN + 16, height, "band");
        y += height;
    }
}

static void draw_rows(FILE *out, const plan *ran) {
    int y = TABLE_Y;
    for (const heat *it = ran->heats; it < ran->heats + ran->count; it++) {
        for (size_t row = 0; row < it->row_count; row++) {
            if (!is_drawn(it, row)) continue;
            draw_row(out, it, row, y);
            y += LINE_HEIGHT;
        }
    }
}

void report_svg(FILE *out, const plan *ran) {
    int table_height = 0;
    for (size_t i = 0; i < ran->count; i++)
        table_height += LINE_HEIGHT * lines_of(&ran->heats[i]);
    const int width = PANELS_X + (int)COUNT_OF(rivals) * (PANEL_WIDTH + PANEL_GAP) + PANEL_GAP;
    const int height = TABLE_Y + table_height + FOOTER_HEIGHT;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'>\n",
            width, height, width, height);
    fprintf(out, "%s<rect width='100%%' height='100%%' fill='#fff'/>\n", style);
    draw_heading(out);
    draw_bands(out, ran, width);
    for (size_t panel = 0; panel < COUNT_OF(rivals); panel++)
        draw_panel(out, panel, table_height);
    draw_rows(out, ran);
    text(out, MARGIN, height - 36, "start", "note",
         "Medians of one run in which the contestants take turns. The scale is logarithmic.");
    text(out, MARGIN, height - 18, "start", "note", phrase_setting().text);
    fputs("</svg>\n", out);
}
