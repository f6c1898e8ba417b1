#include "harness/heat.h"

#include "harness/machine.h"
#include "workloads/support.h"

#include <stdlib.h>

enum { FEWEST_STEPS = 2, MOST_STEPS = 20000, IDLE_FRAMES_A_ROUND = 3 };

const char *const heat_kind_names[HEAT_KIND_COUNT] = {"speed", "sizes", "growth", "memory", "idle"};

static bool same_work(workload_size a, workload_size b) {
    return a.entities == b.entities && a.kinds == b.kinds;
}

const entrant *heat_entrant(const heat *self, contestant_id contestant, workload_size row) {
    for (const entrant *it = self->entrants; it < self->entrants + self->entrant_count; it++) {
        if (it->contestant != contestant || !same_work(it->size, row)) continue;
        if (it->size.threads == row.threads || !contestants[contestant]->threaded) return it;
    }
    return NULL;
}

double heat_ratio(const heat *self, contestant_id contestant, workload_size row) {
    const entrant *weft = heat_entrant(self, CONTESTANT_WEFT, row);
    const entrant *other = heat_entrant(self, contestant, row);
    return weft && other && weft->times.median > 0 ? other->times.median / weft->times.median : 0;
}

static bool may_enter(const heat *self, contestant_id id, workload_size row) {
    if (!(self->contestants >> id & 1)) return false;
    const bench_contestant *contestant = contestants[id];
    if (contestant->spins && row.threads > machine_processors()) return false;
    return !contestant->most_entities || row.entities <= contestant->most_entities;
}

static void start_entrants(heat *self) {
    for (size_t row = 0; row < self->row_count; row++) {
        for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
            if (!may_enter(self, id, self->rows[row]) || heat_entrant(self, id, self->rows[row]))
                continue;
            entrant *added = &self->entrants[self->entrant_count++];
            *added = (entrant){.contestant = id, .size = self->rows[row]};
            if (!contestants[id]->threaded) added->size.threads = 1;
            entrant_start(added, self->workload, self->kind == HEAT_GROWTH);
        }
    }
}

/**
 * Returns the timed steps in a turn, the same for all. This takes an odd number of steps and every
 * turn an even one, so that no workload's swaps and doublings cancel out of its checksum.
 */
static unsigned calibrate(const heat *self, double turn_seconds) {
    double slowest = turn_seconds / MOST_STEPS;
    for (size_t i = 0; i < self->entrant_count; i++) {
        const double seconds = entrant_turn(&self->entrants[i], 0, 3, 2);
        if (seconds > slowest) slowest = seconds;
    }
    const unsigned steps = self->kind == HEAT_GROWTH ? 0 : (unsigned)(turn_seconds / slowest);
    return steps < FEWEST_STEPS ? FEWEST_STEPS : steps & ~1U;
}

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static step_times quartiles(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_seconds);
    const double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    return (step_times){samples[count / 4], median, samples[count - 1 - count / 4]};
}

static void time_entrants(heat *self, heat_effort effort) {
    const unsigned timed = calibrate(self, effort.turn_seconds);
    const unsigned warm = self->kind == HEAT_GROWTH ? 0 : 2 + timed / 8 * 2;
    double *samples = bench_array(self->entrant_count * effort.rounds, sizeof *samples);
    for (size_t round = 0; round < effort.rounds; round++) {
        /* Every other round runs backwards, so that no entrant always follows the same one. */
        for (size_t place = 0; place < self->entrant_count; place++) {
            const size_t i = round % 2 ? self->entrant_count - 1 - place : place;
            samples[i * effort.rounds + round] =
                entrant_turn(&self->entrants[i], (unsigned)round, warm, timed);
        }
    }
    for (size_t i = 0; i < self->entrant_count; i++)
        self->entrants[i].times = quartiles(samples + i * effort.rounds, effort.rounds);
    free(samples);
}

static void idle_entrants(heat *self, heat_effort effort) {
    calibrate(self, effort.turn_seconds);
    for (size_t i = 0; i < self->entrant_count; i++)
        entrant_idle(&self->entrants[i], IDLE_FRAMES_A_ROUND * effort.rounds);
}

static bool checksums_agree(const heat *self) {
    for (const entrant *a = self->entrants; a < self->entrants + self->entrant_count; a++) {
        for (const entrant *b = self->entrants; b < a; b++) {
            if (same_work(a->size, b->size) && a->outcome.checksum != b->outcome.checksum)
                return false;
        }
    }
    return true;
}

void heat_run(heat *self, heat_effort effort) {
    /* Memory has peaked after a few steps. */
    if (self->kind == HEAT_MEMORY) effort.rounds = 1;
    start_entrants(self);
    if (self->kind == HEAT_IDLE)
        idle_entrants(self, effort);
    else
        time_entrants(self, effort);
    for (size_t i = 0; i < self->entrant_count; i++)
        entrant_finish(&self->entrants[i]);
    self->agreed = checksums_agree(self);
}
