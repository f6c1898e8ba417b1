/* A chart with a line per row and a panel per rival. Its bars start at 1, on a log scale. */
#include "report/report.h"

#include "harness/platform.h"
#include "workloads/workloads.h"

#include <math.h>

enum {
    MARGIN = 24,
    ENTITIES_X = 215,
    THREADS_X = 275,
    FORM_X = 292,
    TIME_X = 455,
    PANELS_X = 477,
    PANEL_WIDTH = 200,
    PANEL_GAP = 124, /* It holds the name of the panel's form. */
    DOUBLINGS = 4,   /* A bar ends at 16 times, either way. */
    DOUBLING_WIDTH = 22,
    TABLE_Y = 128,
    LINE_HEIGHT = 20,
    FOOTER_HEIGHT = 62,
};

static const struct {
    unsigned rivals;
    const char *title;
} baselines[] = {
    {PEER_ADAPTERS, "the best peer"},
    {ADAPTER_BIT(ARRAYS) | ADAPTER_BIT(LIMIT), "hand-written C"},
};

static const char style[] =
    "<style>text{font:12px system-ui,'Segoe UI',Helvetica,Arial,sans-serif;fill:#1f2933}"
    ".title{font-size:20px;font-weight:600}.head{font-weight:600}.note{fill:#616e7c}"
    ".tick{font-size:10px;fill:#616e7c}.band{fill:#f3f5f7}.faster{fill:#1f8a8a}"
    ".slower{fill:#e08a3c}.grid{stroke:#dde2e7}.axis{stroke:#616e7c}</style>\n";

static void text(FILE *out, double x, int y, const char *anchor, const char *class,
                 const char *words) {
    fprintf(out, "<text x='%.1f' y='%d' text-anchor='%s' class='%s'>%s</text>\n", x, y, anchor,
            class, words);
}

static void box(FILE *out, double x, int y, double width, int height, const char *class) {
    fprintf(out, "<rect x='%.1f' y='%d' width='%.1f' height='%d' rx='2' class='%s'/>\n", x, y,
            width, height, class);
}

static void vertical_line(FILE *out, double x, int y, int height, const char *class) {
    fprintf(out, "<path d='M%.1f %dv%d' class='%s'/>\n", x, y, height, class);
}

static double x_of(size_t panel, double ratio) {
    const double middle = PANELS_X + (double)panel * (PANEL_WIDTH + PANEL_GAP) + PANEL_WIDTH / 2.0;
    return middle + DOUBLING_WIDTH * fmax(-DOUBLINGS, fmin(DOUBLINGS, log2(ratio)));
}

/* Omits rows with more threads than processors, which measure oversubscription. */
static bool is_drawn(const benchmark *ran, size_t row) {
    return ran->group == GROUP_SPEED && benchmark_best_weft(ran, ran->rows[row]) &&
           (row == 0 || ran->rows[row].threads <= machine_processors());
}

static int lines_of(const benchmark *ran) {
    int lines = 0;
    for (size_t row = 0; row < ran->row_count; row++)
        lines += is_drawn(ran, row);
    return lines;
}

static void draw_heading(FILE *out) {
    text(out, MARGIN, 38, "start", "title", "The fastest rival's time, as a multiple of Weft's");
    box(out, MARGIN, 52, 18, 12, "faster");
    text(out, MARGIN + 24, 62, "start", "note", "Weft is faster");
    box(out, MARGIN + 130, 52, 18, 12, "slower");
    text(out, MARGIN + 154, 62, "start", "note", "Weft is slower");
    text(out, MARGIN, TABLE_Y - 8, "start", "head", "workload");
    text(out, ENTITIES_X, TABLE_Y - 8, "end", "head", "entities");
    text(out, THREADS_X, TABLE_Y - 8, "end", "head", "threads");
    text(out, FORM_X, TABLE_Y - 8, "start", "head", "Weft's best");
    text(out, TIME_X, TABLE_Y - 8, "end", "head", "step");
}

static void draw_panel(FILE *out, size_t panel, int height) {
    static const char *const ticks[] = {"1/16", "1/4", "1", "4", "16"};
    text(out, x_of(panel, 1), TABLE_Y - 26, "middle", "head", baselines[panel].title);
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        const double x = x_of(panel, pow(4, (double)i - 2));
        text(out, x, TABLE_Y - 8, "middle", "tick", ticks[i]);
        vertical_line(out, x, TABLE_Y, height, i == 2 ? "axis" : "grid");
    }
}

static void draw_bar(FILE *out, size_t panel, int y, double ratio) {
    const double start = x_of(panel, 1);
    const double end = x_of(panel, ratio);
    const bool faster = ratio >= 1;
    char label[32];
    snprintf(label, sizeof label, "%.16s&#215;", format_ratio(ratio).text);
    box(out, fmin(start, end), y + 4, fabs(end - start), LINE_HEIGHT - 8,
        faster ? "faster" : "slower");
    text(out, faster ? start - 6 : start + 6, y + 14, faster ? "end" : "start", "value", label);
}

static void draw_row(FILE *out, const benchmark *ran, size_t row, int y) {
    const workload_size size = ran->rows[row];
    const runner *weft = benchmark_best_weft(ran, size);
    if (row == 0) {
        text(out, MARGIN, y + 14, "start", "name", workloads[ran->workload].name);
        text(out, ENTITIES_X, y + 14, "end", "note", format_count(size.entities).text);
    }
    text(out, THREADS_X, y + 14, "end", "note", format_count(size.threads).text);
    text(out, FORM_X, y + 14, "start", "note", format_runner(weft, size).text);
    text(out, TIME_X, y + 14, "end", "value", format_time(weft->times.median).text);
    for (size_t panel = 0; panel < COUNT_OF(baselines); panel++) {
        const runner *rival = benchmark_best_rival(ran, baselines[panel].rivals, size);
        if (!rival) continue;
        draw_bar(out, panel, y, time_ratio(rival, weft));
        text(out, x_of(panel, 1) + PANEL_WIDTH / 2.0, y + 14, "start", "note",
             format_runner(rival, size).text);
    }
}

static void draw_bands(FILE *out, const benchmark_list *ran, int width) {
    int y = TABLE_Y;
    for (size_t i = 0; i < ran->count; i++) {
        const int height = LINE_HEIGHT * lines_of(&ran->benchmarks[i]);
        if (i % 2 == 0 && height) box(out, MARGIN - 8, y, width - 2 * MARGIN + 16, height, "band");
        y += height;
    }
}

static void draw_rows(FILE *out, const benchmark_list *ran) {
    int y = TABLE_Y;
    for (const benchmark *it = ran->benchmarks; it < ran->benchmarks + ran->count; it++) {
        for (size_t row = 0; row < it->row_count; row++) {
            if (!is_drawn(it, row)) continue;
            draw_row(out, it, row, y);
            y += LINE_HEIGHT;
        }
    }
}

void report_svg(FILE *out, const benchmark_list *ran) {
    int table_height = 0;
    for (size_t i = 0; i < ran->count; i++)
        table_height += LINE_HEIGHT * lines_of(&ran->benchmarks[i]);
    const int width = PANELS_X + (int)COUNT_OF(baselines) * (PANEL_WIDTH + PANEL_GAP) + MARGIN;
    const int height = TABLE_Y + table_height + FOOTER_HEIGHT;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'>\n",
            width, height, width, height);
    fprintf(out, "%s<rect width='100%%' height='100%%' fill='#fff'/>\n", style);
    draw_heading(out);
    draw_bands(out, ran, width);
    for (size_t panel = 0; panel < COUNT_OF(baselines); panel++)
        draw_panel(out, panel, table_height);
    draw_rows(out, ran);
    text(out, MARGIN, height - 36, "start", "note",
         "Medians of one run in which all alternate, on a logarithmic scale. "
         "(1) marks a form that ran on one thread.");
    text(out, MARGIN, height - 18, "start", "note", format_environment().text);
    fputs("</svg>\n", out);
}
