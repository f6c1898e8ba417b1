#include "scheduler/tools/profile/history.h"

#include "core/base/memory.h"

size_t wf_kept_size(const wf_trace *trace) {
    return wf_round_up(
        sizeof(wf_kept) + trace->record_count * sizeof(wf_record) +
            trace->tally_count * sizeof(wf_tally) + trace->hook_count * sizeof(wf_hook_tally) +
            trace->vertex_count * sizeof(wf_vertex) + trace->follower_count * sizeof(uint32_t),
        _Alignof(wf_kept));
}

static void forget_oldest(wf_history *history) {
    history->oldest = history->oldest->newer;
    if (--history->count == 0) history->newest = NULL;
}

/* Where `size` bytes fit without touching a kept frame, or NULL. */
static char *find_room(const wf_history *history, size_t size) {
    if (!history->newest) return history->memory;
    char *oldest = (char *)history->oldest;
    char *after_newest = (char *)history->newest + history->newest->size;
    if (after_newest <= oldest)
        return (size_t)(oldest - after_newest) >= size ? after_newest : NULL;
    if ((size_t)(history->memory + history->size - after_newest) >= size) return after_newest;
    return (size_t)(oldest - history->memory) >= size ? history->memory : NULL;
}

static void *copy_array(char **cursor, const void *items, size_t size) {
    void *copy = *cursor;
    if (size) memcpy(copy, items, size);
    *cursor += size;
    return copy;
}

size_t wf_history_keep(wf_history *history, const wf_trace *trace) {
    if (history->count == history->most_frames) forget_oldest(history);
    const size_t size = wf_kept_size(trace);
    size_t pushed_out = 0;
    char *room;
    for (; !(room = find_room(history, size)); pushed_out++)
        forget_oldest(history);

    wf_kept *kept = (wf_kept *)(void *)room;
    *kept = (wf_kept){*trace, NULL, size};
    char *cursor = (char *)(kept + 1);
    wf_trace *copy = &kept->trace;
    copy->records = copy_array(&cursor, trace->records, trace->record_count * sizeof(wf_record));
    copy->tallies = copy_array(&cursor, trace->tallies, trace->tally_count * sizeof(wf_tally));
    copy->hooks = copy_array(&cursor, trace->hooks, trace->hook_count * sizeof(wf_hook_tally));
    copy->vertices = copy_array(&cursor, trace->vertices, trace->vertex_count * sizeof(wf_vertex));
    copy->followers =
        copy_array(&cursor, trace->followers, trace->follower_count * sizeof(uint32_t));
    *(history->newest ? &history->newest->newer : &history->oldest) = kept;
    history->count++;
    history->newest = kept;
    return pushed_out;
}
