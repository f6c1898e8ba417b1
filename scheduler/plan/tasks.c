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

/* One system's visits to one block range. */
typedef struct system_visits {
    const wf_visit *const *visits;
    size_t count;
    wf_system *system;
    const wf_node *node;
    wf_node_tasks *tasks;
    double cost_ns;
    size_t chunks;
} system_visits;

/* The block range's latest task, while later systems may still join it. */
typedef struct chain {
    uint32_t task;
    const wf_node *node; /* Of its first system; NULL if there is no such task. */
} chain;

static uint32_t add_task(wf_planner *planner, uint32_t epoch, bool main_thread) {
    wf_plan *plan = planner->plan;
    WF_PUT(&planner->estimates, (wf_task_estimate){.epoch = epoch, .latest_follower = WF_NO_INDEX});
    WF_PUT(&plan->tasks,
           (wf_task){.first_step = (uint32_t)planner->steps.count, .main_thread = main_thread});
    return (uint32_t)plan->tasks.count - 1;
}

static void add_edge(wf_planner *planner, uint32_t from, uint32_t to) {
    if (from == WF_NO_INDEX || to == WF_NO_INDEX || from == to ||
        planner->estimates.items[from].latest_follower == to)
        return;
    planner->estimates.items[from].latest_follower = to;
    WF_PUT(&planner->edges, (wf_edge){from, to});
}

/* Appends to the latest task. */
static void add_step(wf_planner *planner, wf_step step, double cost_ns) {
    WF_PUT(&planner->steps, step);
    const size_t task = planner->plan->tasks.count - 1;
    planner->plan->tasks.items[task].step_count++;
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
    const bool one_task = tasks->units * tasks->unit_ns <= 2 * planner->plan->task_ns;
    const bool in_sequence = one_task || wf_system_is_serial(system);
    uint32_t latest[WF_MAX_BANDS];
    for (size_t band = 0; band < WF_MAX_BANDS; band++)
        latest[band] = tasks->gate;

    uint32_t task = WF_NO_INDEX;
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(pairing, &walk, &tile);) {
        if (!one_task || task == WF_NO_INDEX) task = add_task(planner, epoch, system->main_thread);
        add_step(
            planner,
            (wf_step){.system = system, .rows = WF_NO_ROWS, .tile = tile, .kind = WF_PAIR_TILE},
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
             (wf_step){.system = builder->system, .rows = WF_NO_ROWS, .kind = WF_WAVE_CHUNK},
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
    add_step(planner, (wf_step){.system = system, .rows = WF_NO_ROWS, .kind = kind & 0x7U}, 0);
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
    add_step(planner, (wf_step){.system = system, .rows = WF_NO_ROWS},
             wf_units(0, 1) * tasks->unit_ns);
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
static void use_column(wf_planner *planner, const wf_binding *binding, uint32_t first,
                       uint32_t last) {
    wf_column_use *use = &planner->uses.items[binding->column->type->id];
    if (use->block_range != planner->block_range)
        *use = (wf_column_use){planner->block_range, WF_NO_INDEX, WF_NO_INDEX};
    if (use->writer == last) return;
    add_edge(planner, use->writer, first);
    if (binding->writes) {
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

static void link_visits(wf_planner *planner, const system_visits *group, uint32_t first,
                        uint32_t last) {
    for (size_t i = 0; i < group->count; i++) {
        const wf_match *match = group->visits[i]->match;
        if (i && match == group->visits[i - 1]->match) continue;
        for (size_t k = 0; k < match->binding_count; k++)
            if (match->bindings[k].column) use_column(planner, &match->bindings[k], first, last);
    }
    add_edge(planner, group->tasks->gate, first);
    add_edge(planner, last, group->tasks->done);
    if (wf_system_is_serial(group->system)) add_edge(planner, group->tasks->latest, first);
    group->tasks->latest = last;
}

/* Appends `count` of a visit's chunks, from its chunk `first` on, to the latest task. */
static void add_chunks(wf_planner *planner, const system_visits *group, const wf_visit *visit,
                       size_t first, size_t count) {
    wf_plan *plan = planner->plan;
    const size_t block_rows = plan->extents.items[visit->extent].block_rows;
    const size_t grain = wf_min(group->system->grain, block_rows);
    const uint32_t row = visit->row + (uint32_t)(first * grain);
    const uint32_t end = visit->row + (uint32_t)wf_min((first + count) * grain, block_rows);
    WF_ASSERT(plan->columns.count + visit->match->binding_count <= plan->columns.capacity);
    char **columns = &plan->columns.items[plan->columns.count];
    const wf_rows rows = {group->system->query,
                          visit->match,
                          wf_match_locate(visit->match, row, columns),
                          columns,
                          row,
                          0};
    const wf_step step = {.system = group->system,
                          .rows = rows,
                          .max_rows = (uint16_t)(end - row),
                          .extent = visit->extent};
    plan->columns.count += visit->match->binding_count;
    add_step(planner, step, visit->cost_ns * (double)count / visit->chunks);
}

/* Splits a costly block that has a grain into pieces, between a fork and a join. */
static void add_in_pieces(wf_planner *planner, const system_visits *group, size_t pieces) {
    const wf_visit *visit = group->visits[0];
    const size_t per_piece = wf_divide_up(visit->chunks, pieces);
    const uint32_t fork = add_task(planner, 0, false);
    const uint32_t join = add_task(planner, 0, false);
    for (size_t first = 0; first < visit->chunks; first += per_piece) {
        const uint32_t piece = add_task(planner, group->node->epoch, false);
        add_chunks(planner, group, visit, first, wf_min(per_piece, visit->chunks - first));
        add_edge(planner, fork, piece);
        add_edge(planner, piece, join);
    }
    link_visits(planner, group, fork, join);
}

/* Joining must not make the task's earlier systems wait for anything new. */
static bool can_join(const wf_planner *planner, chain open, const system_visits *group) {
    if (!open.node || open.node->epoch != group->node->epoch) return false;
    if (group->system->has_prologue) return false;
    if (group->node->waits && group->node->waits_for != open.node->waits_for) return false;
    const double cost_ns = planner->estimates.items[open.task].cost_ns + group->cost_ns;
    return cost_ns <= CHAIN_NS || cost_ns <= 2 * planner->plan->task_ns;
}

static chain add_visits(wf_planner *planner, const system_visits *group, chain open) {
    const bool serial = wf_system_is_serial(group->system);
    const double pieces = group->cost_ns / planner->plan->task_ns;
    if (!serial && group->count == 1 && group->chunks > 1 && pieces >= 2) {
        add_in_pieces(planner, group,
                      pieces < (double)planner->max_pieces ? (size_t)pieces : planner->max_pieces);
        return (chain){0};
    }
    if (serial || !can_join(planner, open, group))
        open = (chain){add_task(planner, group->node->epoch, group->system->main_thread),
                       serial ? NULL : group->node};
    for (size_t i = 0; i < group->count; i++)
        add_chunks(planner, group, group->visits[i], 0, group->visits[i]->chunks);
    link_visits(planner, group, open.task, open.task);
    return open;
}

void wf_tasks_add_block_range(wf_planner *planner, const wf_visit *const *visits, size_t count) {
    planner->block_range++;
    planner->readers.count = 0;
    chain open = {0};
    for (size_t i = 0; i < count;) {
        const uint32_t system = visits[i]->system;
        system_visits group = {.visits = &visits[i],
                               .system = planner->graph->systems[system],
                               .node = &planner->graph->nodes.items[system],
                               .tasks = &planner->nodes.items[system]};
        for (; i < count && visits[i]->system == system; i++, group.count++) {
            group.cost_ns += visits[i]->cost_ns;
            group.chunks += visits[i]->chunks;
        }
        open = add_visits(planner, &group, open);
    }
}
