/*
 * Makes the tasks of a plan, and the edges between them. Within a block range, a system follows the
 * last writer of each column that it uses. If it writes the column, it also follows the readers
 * since that writer.
 */
#include "scheduler/plan/cost_model.h"
#include "scheduler/plan/planner.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

/* A chain up to this long stays in one task, since splitting it moves its block between caches. */
enum { CHAIN_NS = 10000 };

/* One system's work on one block range. */
typedef struct range_work {
    uint32_t system;         /* Its index in the graph. */
    wf_binding_set bindings; /* Those that have columns there. */
    double cost_ns;
} range_work;

/* The block range's latest task, while later systems may still join it. */
typedef struct chain {
    uint32_t task;
    const wf_node *node; /* Of its first system; NULL if there is no such task. */
} chain;

static uint32_t add_task(wf_planner *planner, uint32_t epoch, bool main_thread) {
    wf_plan *plan = planner->plan;
    WF_PUT(&planner->estimates, (wf_task_estimate){.epoch = epoch, .latest_follower = WF_NO_INDEX});
    WF_PUT(&plan->tasks, (wf_task){.main_thread = main_thread});
    return (uint32_t)plan->tasks.count - 1;
}

static void add_edge(wf_planner *planner, uint32_t from, uint32_t to) {
    if (from == WF_NO_INDEX || to == WF_NO_INDEX || from == to ||
        planner->estimates.items[from].latest_follower == to)
        return;
    planner->estimates.items[from].latest_follower = to;
    WF_PUT(&planner->edges, (wf_edge){from, to});
}

static void add_step_to(wf_planner *planner, uint32_t task, wf_step step) {
    step.task = task;
    WF_PUT(&planner->steps, step);
    planner->plan->tasks.items[task].step_count++;
}

/* Appends to the latest task. */
static void add_step(wf_planner *planner, wf_step step, double cost_ns) {
    const uint32_t task = (uint32_t)planner->plan->tasks.count - 1;
    add_step_to(planner, task, step);
    planner->estimates.items[task].cost_ns += cost_ns;
}

/* Makes `task` follow `*latest`, in a sequence of tasks that starts at the system's gate. */
static void append_in_sequence(wf_planner *planner, uint32_t *latest, uint32_t task) {
    add_edge(planner, *latest, task);
    *latest = task;
}

/* A tile waits only for the last tile that had one of its bands, so rounds need no barrier. */
static void add_rounds(wf_planner *planner, wf_system *system, uint32_t epoch,
                       const wf_node_tasks *tasks) {
    const wf_pairing *pairing = &system->pairs->pairing;
    const bool one_task = system->cost.units * tasks->unit_ns <= 2 * planner->plan->task_ns;
    const bool in_sequence = one_task || wf_system_is_serial(system);
    uint32_t latest[WF_MAX_BANDS];
    for (size_t band = 0; band < WF_MAX_BANDS; band++)
        latest[band] = tasks->gate;

    uint32_t task = WF_NO_INDEX;
    uint32_t chunk = 0;
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(pairing, &walk, &tile); chunk++) {
        if (!one_task || task == WF_NO_INDEX) task = add_task(planner, epoch, system->main_thread);
        add_step(planner,
                 (wf_step){.system = system, .tile = tile, .chunk = chunk, .kind = WF_PAIR_TILE},
                 wf_pair_tile_units(system->pairs, tile) * tasks->unit_ns);
        if (in_sequence) {
            append_in_sequence(planner, &latest[0], task);
            continue;
        }
        const bool low_written = wf_band_is_written(pairing, tile.low);
        const bool high_written = wf_band_is_written(pairing, tile.high);
        if (low_written) append_in_sequence(planner, &latest[tile.low], task);
        if (high_written) append_in_sequence(planner, &latest[tile.high], task);
        if (low_written || high_written) continue;
        add_edge(planner, tasks->gate, task);
        add_edge(planner, task, tasks->done);
    }
    for (size_t band = 0; band < pairing->band_count; band++)
        if (latest[band] != tasks->gate) add_edge(planner, latest[band], tasks->done);
}

/* The state of turning a system's waves into tasks. */
typedef struct wave_builder {
    wf_system *system;
    uint32_t epoch;
    double unit_ns;
    uint32_t latest; /* The task that ends after all the waves so far. */
    uint32_t open;   /* The latest task, if further chunks may join it, or WF_NO_INDEX. */
} wave_builder;

static double chunk_cost_ns(const wave_builder *builder, size_t chunk) {
    return wf_units(builder->system->waves->chunks.items[chunk].rows, 1) * builder->unit_ns;
}

/* Starts a new task if the open one would exceed `max_ns` with this chunk. Returns whether it
 * did. */
static bool add_wave_chunk(wf_planner *planner, wave_builder *builder, size_t chunk,
                           double max_ns) {
    const double cost_ns = chunk_cost_ns(builder, chunk);
    const bool begins = builder->open == WF_NO_INDEX ||
                        planner->estimates.items[builder->open].cost_ns + cost_ns > max_ns;
    if (begins) builder->open = add_task(planner, builder->epoch, builder->system->main_thread);
    add_step(planner,
             (wf_step){.system = builder->system, .chunk = (uint32_t)chunk, .kind = WF_WAVE_CHUNK},
             cost_ns);
    return begins;
}

static void share_wave(wf_planner *planner, wave_builder *builder, size_t first, size_t end) {
    const uint32_t join = add_task(planner, 0, false);
    builder->open = WF_NO_INDEX;
    for (size_t chunk = first; chunk < end; chunk++) {
        if (!add_wave_chunk(planner, builder, chunk, planner->plan->task_ns)) continue;
        add_edge(planner, builder->latest, builder->open);
        add_edge(planner, builder->open, join);
    }
    builder->latest = join;
    builder->open = WF_NO_INDEX;
}

/* Consecutive waves that are not worth sharing go into one task, so a deep hierarchy costs few
 * handovers. */
static void add_waves(wf_planner *planner, wf_system *system, uint32_t epoch,
                      const wf_node_tasks *tasks) {
    const wf_waves *waves = system->waves;
    const double cheap_ns = 2 * planner->plan->task_ns;
    wave_builder builder = {system, epoch, tasks->unit_ns, tasks->gate, WF_NO_INDEX};
    for (size_t wave = 0; wave < waves->ends.count; wave++) {
        const size_t first = wave ? waves->ends.items[wave - 1] : 0;
        const size_t end = waves->ends.items[wave];
        double cost_ns = 0;
        for (size_t chunk = first; chunk < end; chunk++)
            cost_ns += chunk_cost_ns(&builder, chunk);
        if (end - first > 1 && cost_ns > cheap_ns && !wf_system_is_serial(system)) {
            share_wave(planner, &builder, first, end);
            continue;
        }
        for (size_t chunk = first; chunk < end; chunk++)
            if (add_wave_chunk(planner, &builder, chunk, cheap_ns))
                append_in_sequence(planner, &builder.latest, builder.open);
    }
    if (builder.latest != tasks->gate) add_edge(planner, builder.latest, tasks->done);
}

static uint32_t add_prologue_or_epilogue(wf_planner *planner, wf_system *system, wf_step_kind kind,
                                         uint32_t epoch) {
    const uint32_t task = add_task(planner, epoch, false);
    planner->plan->tasks.items[task].is_prologue_or_epilogue = true;
    add_step(planner, (wf_step){.system = system, .kind = kind}, 0);
    return task;
}

/* Prologues and epilogues are made before the tasks of any block range, and so come first in their
 * epochs. */
static void add_node(wf_planner *planner, uint32_t index) {
    const wf_graph *graph = planner->graph;
    const wf_node *node = &graph->nodes.items[index];
    wf_system *system = index < graph->system_count ? graph->systems[index] : NULL;
    wf_node_tasks *tasks = &planner->nodes.items[index];
    tasks->gate = tasks->done = tasks->latest = WF_NO_INDEX;
    if (system && system->has_prologue)
        tasks->gate = add_prologue_or_epilogue(planner, system, WF_PROLOGUE, node->epoch);
    if (system && system->has_epilogue)
        tasks->done = add_prologue_or_epilogue(planner, system, WF_EPILOGUE, node->epoch + 1);
    if (system && (system->query || system->pairs)) {
        if (node->waits && !system->has_prologue) tasks->gate = add_task(planner, 0, false);
        if (node->awaited && !system->has_epilogue) tasks->done = add_task(planner, 0, false);
        /* A system that has no rows must still carry its dependencies. */
        add_edge(planner, tasks->gate, tasks->done);
        if (system->pairs) add_rounds(planner, system, node->epoch, tasks);
        if (system->waves) add_waves(planner, system, node->epoch, tasks);
        return;
    }
    const uint32_t task = add_task(planner, node->epoch, system && system->main_thread);
    if (tasks->gate == WF_NO_INDEX) tasks->gate = task;
    if (tasks->done == WF_NO_INDEX) tasks->done = task;
    add_edge(planner, tasks->gate, task);
    add_edge(planner, task, tasks->done);
    if (!system) return;
    add_step(planner, (wf_step){.system = system, .kind = WF_RUN}, wf_units(0, 1) * tasks->unit_ns);
}

void wf_tasks_begin(wf_planner *planner) {
    const wf_graph *graph = planner->graph;
    add_task(planner, 0, false);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        add_node(planner, i);
    for (size_t i = 0; i < graph->edges.count; i++)
        add_edge(planner, planner->nodes.items[graph->edges.items[i].from].done,
                 planner->nodes.items[graph->edges.items[i].to].gate);
}

/* Orders the tasks from `first` to `last` behind the column's earlier users. */
static void use_column(wf_planner *planner, const wf_term *term, uint32_t first, uint32_t last) {
    wf_column_use *use = &planner->uses.items[term->type->id];
    if (use->block_range != planner->block_range)
        *use = (wf_column_use){planner->block_range, WF_NO_INDEX, WF_NO_INDEX};
    if (use->writer == last) return;
    add_edge(planner, use->writer, first);
    if (term->writes) {
        for (uint32_t i = use->readers; i != WF_NO_INDEX; i = planner->readers.items[i].next)
            if (planner->readers.items[i].task != last)
                add_edge(planner, planner->readers.items[i].task, first);
        *use = (wf_column_use){planner->block_range, last, WF_NO_INDEX};
        return;
    }
    if (use->readers != WF_NO_INDEX && planner->readers.items[use->readers].task == last) return;
    WF_PUT(&planner->readers, (wf_column_reader){last, use->readers});
    use->readers = (uint32_t)planner->readers.count - 1;
}

static bool is_only_thread(const wf_planner *planner) {
    return !planner->plan->timed && !planner->ungrouped;
}

static void link_work(wf_planner *planner, range_work work, uint32_t first, uint32_t last) {
    /* One thread takes the steps in order, and reads no edge. */
    if (is_only_thread(planner)) return;
    const wf_system *system = planner->graph->systems[work.system];
    wf_node_tasks *tasks = &planner->nodes.items[work.system];
    for (wf_binding_set left = work.bindings; left; left &= left - 1)
        use_column(planner, &system->query->terms[__builtin_ctz(left)], first, last);
    add_edge(planner, tasks->gate, first);
    add_edge(planner, last, tasks->done);
    if (wf_system_is_serial(system)) add_edge(planner, tasks->latest, first);
    tasks->latest = last;
}

/* Joining must not make the task's earlier systems wait for anything new. */
static bool can_join(const wf_planner *planner, chain open, range_work work) {
    const wf_system *system = planner->graph->systems[work.system];
    const wf_node *node = &planner->graph->nodes.items[work.system];
    if (!open.node || open.node->epoch != node->epoch || planner->ungrouped) return false;
    if (is_only_thread(planner)) return true;
    if (wf_system_is_serial(system) || system->has_prologue) return false;
    if (node->waits && node->waits_for != open.node->waits_for) return false;
    const double cost_ns = planner->estimates.items[open.task].cost_ns + work.cost_ns;
    return cost_ns <= CHAIN_NS || cost_ns <= 2 * planner->plan->task_ns;
}

/* Returns the task for the work, which has no step for it yet. */
static uint32_t place_work(wf_planner *planner, range_work work, chain *open) {
    const wf_system *system = planner->graph->systems[work.system];
    const wf_node *node = &planner->graph->nodes.items[work.system];
    if (!can_join(planner, *open, work)) {
        const bool stays_alone = wf_system_is_serial(system) && !is_only_thread(planner);
        *open =
            (chain){add_task(planner, node->epoch, system->main_thread), stays_alone ? NULL : node};
    }
    planner->estimates.items[open->task].cost_ns += work.cost_ns;
    link_work(planner, work, open->task, open->task);
    return open->task;
}

static chain begin_block_range(wf_planner *planner) {
    planner->block_range++;
    planner->readers.count = 0;
    return (chain){0};
}

static double cost_of(const wf_planner *planner, uint32_t system, wf_amount amount) {
    return wf_units(wf_rows_in(amount), wf_chunks_in(amount)) *
           planner->nodes.items[system].unit_ns;
}

/* Adds a step for each run of an extent's visits that lie in one task. */
static void add_visits(wf_planner *planner, uint32_t index, uint32_t first_share) {
    const wf_extent *extent = &planner->coverage->extents.items[index];
    const wf_visit *visits = &planner->coverage->visits.items[extent->first_visit];
    const uint32_t *tasks = planner->share_tasks.items;
    for (uint32_t first = 0, end; first < extent->visit_count; first = end) {
        const uint32_t task = tasks[visits[first].share - first_share];
        for (end = first + 1;
             end < extent->visit_count && tasks[visits[end].share - first_share] == task;)
            end++;
        add_step_to(planner, task,
                    (wf_step){.first_extent = index,
                              .end_extent = index + 1,
                              .first_visit = first,
                              .end_visit = end,
                              .kind = WF_VISITS});
    }
}

void wf_tasks_add_bundle(wf_planner *planner, uint32_t first_extent, uint32_t end_extent) {
    const wf_coverage *coverage = planner->coverage;
    const wf_bundle *bundle =
        &coverage->bundles.items[coverage->extents.items[first_extent].bundle];
    uint32_t *tasks = planner->share_tasks.items;
    chain open = begin_block_range(planner);
    for (uint32_t i = 0; i < bundle->share_count; i++) {
        const wf_share *share = &coverage->shares.items[bundle->first_share + i];
        const range_work work = {share->index, share->bindings,
                                 cost_of(planner, share->index, share->size)};
        tasks[i] = place_work(planner, work, &open);
    }
    if (tasks[0] == open.task) {
        add_step_to(planner, open.task,
                    (wf_step){.first_extent = first_extent,
                              .end_extent = end_extent,
                              .end_visit = WF_ALL,
                              .kind = WF_VISITS});
        return;
    }
    for (uint32_t extent = first_extent; extent < end_extent; extent++)
        add_visits(planner, extent, bundle->first_share);
}

/* Splits a costly block that has a grain into pieces, between a fork and a join. */
static void add_in_pieces(wf_planner *planner, range_work work, wf_step whole, size_t chunks) {
    const double worth = work.cost_ns / planner->plan->task_ns;
    const size_t pieces = worth < (double)planner->max_pieces ? (size_t)worth : planner->max_pieces;
    const size_t per_piece = wf_divide_up(chunks, pieces);
    const size_t grain = planner->graph->systems[work.system]->grain;
    const uint32_t fork = add_task(planner, 0, false);
    const uint32_t join = add_task(planner, 0, false);
    for (size_t first = 0; first < chunks; first += per_piece) {
        const size_t end = wf_min(first + per_piece, chunks);
        const uint32_t piece =
            add_task(planner, planner->graph->nodes.items[work.system].epoch, false);
        wf_step step = whole;
        step.first_row = whole.first_row + (uint32_t)(first * grain);
        if (end < chunks) step.end_row = whole.first_row + (uint32_t)(end * grain);
        add_step(planner, step, work.cost_ns * (double)(end - first) / (double)chunks);
        add_edge(planner, fork, piece);
        add_edge(planner, piece, join);
    }
    link_work(planner, work, fork, join);
}

/* `step` has the extent and the rows, of which `rows` are planned for. */
static void add_block_range(wf_planner *planner, wf_step step, size_t rows) {
    const wf_extent *extent = &planner->coverage->extents.items[step.first_extent];
    const uint32_t end_row = step.end_row;
    chain open = begin_block_range(planner);
    for (uint32_t i = 0; i < extent->visit_count; i++) {
        const wf_visit *visit = &planner->coverage->visits.items[extent->first_visit + i];
        const wf_system *system = planner->graph->systems[visit->system];
        const wf_amount amount = wf_amount_up_to(rows, extent->block_rows, system->grain);
        const size_t chunks = wf_chunks_in(amount);
        const range_work work = {visit->system, wf_given_bindings(visit->match),
                                 cost_of(planner, visit->system, amount)};
        step.first_visit = i;
        step.end_visit = i + 1;
        /* A further chunk would seem to wait for the last one. */
        if (planner->ungrouped)
            step.end_row = (uint32_t)wf_min(
                end_row, step.first_row + chunks * wf_min(system->grain, extent->block_rows));
        if (!wf_system_is_serial(system) && rows <= extent->block_rows && chunks > 1 &&
            work.cost_ns >= 2 * planner->plan->task_ns) {
            add_in_pieces(planner, work, step, chunks);
            open = (chain){0};
            continue;
        }
        const uint32_t task = place_work(planner, work, &open);
        if (planner->plan->tasks.items[task].step_count)
            planner->steps.items[planner->steps.count - 1].end_visit++;
        else
            add_step_to(planner, task, step);
    }
}

void wf_tasks_add_divided(wf_planner *planner, uint32_t index) {
    const wf_extent *extent = &planner->coverage->extents.items[index];
    const size_t block_rows = extent->block_rows;
    const size_t rows = wf_planned_rows(planner, extent);
    const size_t blocks = wf_divide_up(rows, block_rows);
    const double block_ns = wf_cost_of_rows(planner, extent, block_rows);
    size_t most = wf_max(WF_MAX_BLOCK_RANGE_BYTES / (block_rows * extent->archetype->row_size), 1);
    if (block_ns * (double)most > planner->plan->task_ns)
        most = wf_max((size_t)(planner->plan->task_ns / block_ns), 1);
    const size_t ranges = wf_divide_up(blocks, most);
    for (size_t i = 0; i < ranges; i++) {
        const size_t first = (size_t)((uint64_t)blocks * i / ranges) * block_rows;
        const size_t end = (size_t)((uint64_t)blocks * (i + 1) / ranges) * block_rows;
        const bool is_open = i + 1 == ranges && !planner->ungrouped;
        add_block_range(planner,
                        (wf_step){.first_extent = index,
                                  .end_extent = index + 1,
                                  .first_row = (uint32_t)first,
                                  .end_row = is_open ? WF_ALL : (uint32_t)end,
                                  .block_rows = extent->block_rows,
                                  .kind = WF_ROWS},
                        wf_min(end, rows) - first);
    }
}
