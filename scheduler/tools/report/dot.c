/* The schedule for Graphviz. Nodes go by their index, so names appear only inside labels. */
#include "scheduler/tools/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Graphviz refuses a quoted string of 16 KiB, and a node that is 65,535 points wide. This many
 * bytes stay below both, even if all are spelled out. */
enum { PIECE_SIZE = 512 };

/* Graphviz reads entities and backslash codes even in a quoted label. */
static void put_in_label(FILE *file, uint32_t character) {
    if (character == '&') {
        fputs("&amp;", file);
        return;
    }
    if (character == '"' || character == '\\') putc('\\', file);
    wf_put_utf8(file, character);
}

/* Graphviz reads a tooltip's backslash codes twice. */
static void put_in_tooltip(FILE *file, uint32_t character) {
    if (character == '\\') put_in_label(file, character);
    put_in_label(file, character);
}

static void put_in_pieces(FILE *file, const char *text, wf_put_fn *put, const char *separator) {
    while (*(text = wf_put_visible_part(file, text, strnlen(text, PIECE_SIZE), put)))
        fputs(separator, file);
}

/* Part of a label. Text that is longer than any name goes on in further lines. */
static void put_line(FILE *file, const char *prefix, const char *text) {
    fputs(prefix, file);
    put_in_pieces(file, text, put_in_label, "\\n");
}

static void put_time(FILE *file, const weft_profile *profile, const weft_times *time) {
    if (profile->frame_count) fprintf(file, "\\n%s ms", wf_fixed(time->p50_ms, 3).text);
}

static void write_heading(const weft_profile *profile, FILE *file) {
    put_line(file, "digraph schedule {\n  label=\"", profile->name);
    fputs("\\nsolid: waits for the whole system; dashed: each block waits for itself alone\";\n"
          "  labelloc=t; fontname=Helvetica; fontsize=12;\n"
          "  node [shape=box, style=\"rounded,filled\", fillcolor=white, color=\"#64748b\","
          " fontname=Helvetica, fontsize=11];\n"
          "  edge [color=\"#475569\", fontname=Helvetica, fontsize=9, arrowsize=0.7];\n",
          file);
}

static void write_sync(const weft_profile *profile, size_t index, FILE *file) {
    fprintf(file, "  sync%zu [label=\"sync point %zu", index, index);
    put_line(file, "\\n", profile->syncs[index].reason);
    put_time(file, profile, &profile->syncs[index].time);
    fputs("\", style=filled, fillcolor=\"#334155\", fontcolor=white];\n", file);
}

/* Further attributes of a node. They leave its fill alone, which shows whether the system is serial
 * or exclusive. */
static void write_meta(const weft_meta *meta, FILE *file) {
    if (meta->color) fprintf(file, ", color=\"#%08" PRIx32 "\", penwidth=3", meta->color);
    if (!meta->description) return;
    fputs(", tooltip=\"", file);
    put_in_pieces(file, meta->description, put_in_tooltip, "\" + \"");
    putc('"', file);
}

static void write_system(const weft_profile *profile, size_t index, FILE *file) {
    const weft_system_profile *system = &profile->systems[index];
    fprintf(file, "    n%zu", index);
    put_line(file, " [label=\"", wf_shown_name(system));
    if (system->meta && system->meta->group) put_line(file, "\\ngroup: ", system->meta->group);
    put_time(file, profile, &system->time);
    if (system->exclusive) fputs("\\nexclusive", file);
    if (system->serial_reason) put_line(file, "\\nserial: ", system->serial_reason);
    const bool alone = system->exclusive || system->serial_reason;
    fputs(alone ? "\", fillcolor=\"#fef3c7\", color=\"#b45309\"" : "\"", file);
    if (system->meta) write_meta(system->meta, file);
    fputs("];\n", file);
}

/* The stage whose systems begin at `first`. Returns where they end. */
static size_t write_stage(const weft_profile *profile, size_t stage, size_t first, FILE *file) {
    if (first == profile->system_count || profile->systems[first].stage != stage) {
        fprintf(file, "  sync%zu -> sync%zu;\n", stage, stage + 1);
        return first;
    }
    fprintf(file, "  subgraph cluster_%zu {\n    label=\"stage %zu", stage, stage);
    fputs("\"; labeljust=l; style=\"rounded,filled\"; color=\"#f1f5f9\";\n", file);
    size_t end = first;
    while (end < profile->system_count && profile->systems[end].stage == stage)
        write_system(profile, end++, file);
    fputs("  }\n", file);
    return end;
}

static void write_edge(const weft_profile *profile, const weft_edge *edge, FILE *file) {
    /* Only its edges tell a junction's stage. A cluster may be opened again to add a node. */
    if (edge->from < profile->system_count && edge->to >= profile->system_count)
        fprintf(file, "  subgraph cluster_%zu { n%zu [shape=point, fillcolor=\"#475569\"]; }\n",
                profile->systems[edge->from].stage, edge->to);
    fprintf(file, "  n%zu -> n%zu", edge->from, edge->to);
    put_line(file, " [label=\"", edge->reason);
    fputs(edge->per_block ? "\", style=dashed, color=\"#2563eb\"];\n" : "\"];\n", file);
}

/* Connects the first and the last systems of each stage to the sync points around it. */
static void write_sync_edges(const weft_profile *profile, FILE *file) {
    enum { WAITS = 1, IS_AWAITED = 2 };
    unsigned char roles[WEFT_MAX_SYSTEMS] = {0};
    for (size_t i = 0; i < profile->edge_count; i++) {
        const weft_edge *edge = &profile->edges[i];
        if (edge->to < profile->system_count) roles[edge->to] |= WAITS;
        if (edge->from < profile->system_count) roles[edge->from] |= IS_AWAITED;
    }
    fputs("  edge [color=\"#cbd5e1\"];\n", file);
    for (size_t i = 0; i < profile->system_count; i++) {
        const size_t stage = profile->systems[i].stage;
        if (!(roles[i] & WAITS)) fprintf(file, "  sync%zu -> n%zu;\n", stage, i);
        if (!(roles[i] & IS_AWAITED)) fprintf(file, "  n%zu -> sync%zu;\n", i, stage + 1);
    }
}

void wf_write_dot(const weft_profile *profile, FILE *file) {
    write_heading(profile, file);
    size_t system = 0;
    for (size_t i = 0; i < profile->sync_count; i++) {
        write_sync(profile, i, file);
        if (i + 1 < profile->sync_count) system = write_stage(profile, i, system, file);
    }
    for (size_t i = 0; i < profile->edge_count; i++)
        write_edge(profile, &profile->edges[i], file);
    write_sync_edges(profile, file);
    fputs("}\n", file);
}
