#include "scheduler/tools/profile/history.h"

#include "core/base/memory.h"

#include <string.h>

size_t wf_history_entry_size(const wf_frame_record *frame) {
    return wf_round_up(sizeof(wf_history_entry) + frame->record_count * sizeof(wf_task_record) +
                           frame->system_count * sizeof(wf_command_counts) +
                           frame->hook_count * sizeof(wf_hook_totals) +
                           frame->vertex_count * sizeof(wf_vertex) +
                           frame->follower_count * sizeof(uint32_t),
                       _Alignof(wf_history_entry));
}

static void drop_oldest(wf_history *history) {
    history->oldest = history->oldest->newer;
    if (--history->count == 0) history->newest = NULL;
}

/* Returns where `size` bytes fit without overwriting a frame, or NULL. */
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

size_t wf_history_add(wf_history *history, const wf_frame_record *frame) {
    if (history->count == history->max_frames) drop_oldest(history);
    const size_t size = wf_history_entry_size(frame);
    WF_ASSERT(size <= history->size);
    size_t evicted = 0;
    char *room;
    for (; !(room = find_room(history, size)); evicted++)
        drop_oldest(history);

    wf_history_entry *entry = (wf_history_entry *)(void *)room;
    *entry = (wf_history_entry){*frame, NULL, size};
    char *cursor = (char *)(entry + 1);
    wf_frame_record *copy = &entry->frame;
    copy->records =
        copy_array(&cursor, frame->records, frame->record_count * sizeof(wf_task_record));
    copy->commands =
        copy_array(&cursor, frame->commands, frame->system_count * sizeof(wf_command_counts));
    copy->hooks = copy_array(&cursor, frame->hooks, frame->hook_count * sizeof(wf_hook_totals));
    copy->vertices = copy_array(&cursor, frame->vertices, frame->vertex_count * sizeof(wf_vertex));
    copy->followers =
        copy_array(&cursor, frame->followers, frame->follower_count * sizeof(uint32_t));
    *(history->newest ? &history->newest->newer : &history->oldest) = entry;
    history->count++;
    history->newest = entry;
    return evicted;
}
