#include "stress/cli/sweep.h"

#include <inttypes.h>

_Static_assert(1 << (SWEEP_MAX_ROWS - 1) >= WEFT_MAX_THREADS, "a sweep must reach any pool size");

static unsigned most_threads(const options *given) {
    if (given->threads) return (unsigned)given->threads;
    weft_pool *pool = weft_pool_create(NULL);
    const unsigned cores = weft_pool_threads(pool);
    weft_pool_destroy(pool);
    return cores > 2 ? cores : 2;
}

static void choose_rows(sweep_table *table, unsigned most) {
    *table = (sweep_table){0};
    for (unsigned threads = 1; threads < most; threads *= 2)
        table->rows[table->count++].threads = threads;
    table->rows[table->count++].threads = most;
}

static void note_predictions(sweep_table *table, const weft_profile *profile) {
    for (size_t i = 0; profile && i < profile->prediction_count; i++)
        for (size_t k = 0; k < table->count; k++)
            if (table->rows[k].threads == profile->predictions[i].cores)
                table->rows[k].predicted = profile->predictions[i].speedup;
}

bool sweep_scene(const options *given, simulation *sim, sweep_table *table) {
    choose_rows(table, most_threads(given));
    for (size_t i = 0; i < table->count; i++) {
        if (i > 0) simulation_stop(sim);
        if (!measure_scene(given, table->rows[i].threads, sim, &table->rows[i].run)) return false;
        if (i == 0) note_predictions(table, weft_profile_read(sim->schedule));
    }
    return true;
}

bool sweep_agrees(const sweep_table *table) {
    for (size_t i = 1; i < table->count; i++) {
        if (table->rows[i].run.hash == table->rows[0].run.hash) continue;
        fprintf(stderr,
                "weft-stress: the hash on %u threads differs from that on 1; try --verify\n",
                table->rows[i].threads);
        return false;
    }
    return true;
}

/* Of the median frame; 0 if no frame ran. */
static double speedup(const sweep_table *table, const sweep_row *row) {
    return row->run.ms.p50 > 0 ? table->rows[0].run.ms.p50 / row->run.ms.p50 : 0;
}

static void print_ratio_cell(double ratio) {
    if (ratio > 0)
        printf("%9.2fx  ", ratio);
    else
        printf("%10s  ", "-");
}

void sweep_print_text(const sweep_table *table) {
    printf("%7s  %10s  %10s  %10s  %10s  %s\n", "threads", "p50 ms", "p99 ms", "speed-up",
           "predicted", "hash");
    for (const sweep_row *row = table->rows; row < table->rows + table->count; row++) {
        printf("%7u  %10.3f  %10.3f  ", row->threads, row->run.ms.p50, row->run.ms.p99);
        print_ratio_cell(speedup(table, row));
        print_ratio_cell(row->predicted);
        printf("%016" PRIx64 "\n", row->run.hash);
    }
}

static void print_ratio_member(const char *name, double ratio) {
    if (ratio > 0)
        printf("\"%s\": %.6f, ", name, ratio);
    else
        printf("\"%s\": null, ", name);
}

void sweep_print_json(const sweep_table *table) {
    for (const sweep_row *row = table->rows; row < table->rows + table->count; row++) {
        printf("%s{\"threads\": %u, \"p50_ms\": %.6f, \"p99_ms\": %.6f, ",
               row == table->rows ? "[" : ", ", row->threads, row->run.ms.p50, row->run.ms.p99);
        print_ratio_member("speedup", speedup(table, row));
        print_ratio_member("predicted_speedup", row->predicted);
        printf("\"hash\": \"%016" PRIx64 "\"}", row->run.hash);
    }
    putchar(']');
}
