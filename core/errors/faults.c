#include "core/errors/faults.h"

#include "core/base/memory.h"

void wf_fault_free(wf_fault *fault, const weft_allocator *allocator) {
    if (fault->lender)
        fault->lender->spare_taken = false;
    else
        wf_free(allocator, fault, sizeof *fault);
}

static bool is_later(const wf_fault *a, const wf_fault *b) {
    return a->position != b->position ? a->position > b->position : a->chunk > b->chunk;
}

/* The link at which the faults of a fault's system begin, or would. */
static wf_fault **find_system(wf_fault_log *log, const wf_fault *fault) {
    if (log->bookmark && log->bookmark->position >= fault->position) log->bookmark = NULL;
    wf_fault **link = log->bookmark ? &log->bookmark->next : &log->faults;
    for (; *link && (*link)->position < fault->position; link = &(*link)->next)
        log->bookmark = *link;
    return link;
}

/* The link to the log's fault with the same system and cause, or NULL. */
static wf_fault **find_twin(wf_fault_log *log, const wf_fault *fault) {
    for (wf_fault **link = find_system(log, fault); *link && (*link)->position == fault->position;
         link = &(*link)->next)
        if (strcmp((*link)->message, fault->message) == 0) return link;
    return NULL;
}

bool wf_log_has(wf_fault_log *log, const wf_fault *fault) {
    return find_twin(log, fault);
}

static bool is_news(wf_fault_log *log, const wf_fault *fault) {
    wf_fault **twin = find_twin(log, fault);
    return !twin || is_later(*twin, fault);
}

/* Puts a fault that is news in its place, instead of its later twin. */
static void file_fault(wf_fault_log *log, const weft_allocator *allocator, wf_fault *fault) {
    wf_fault **link = find_twin(log, fault);
    if (link) {
        wf_fault *twin = *link;
        *link = twin->next;
        wf_fault_free(twin, allocator);
    }
    for (link = find_system(log, fault); *link && !is_later(*link, fault);)
        link = &(*link)->next;
    fault->next = *link;
    *link = fault;
}

bool wf_log_add(wf_fault_log *log, const weft_allocator *allocator, const wf_fault *fault) {
    if (log->status == WEFT_OK) log->status = fault->status;
    if (!is_news(log, fault)) return false;
    wf_fault *copy =
        log->spare_taken ? wf_alloc(allocator, sizeof *copy, _Alignof(wf_fault)) : &log->spare;
    if (!copy) return false;
    *copy = *fault;
    if (!log->spare_taken) copy->lender = log;
    log->spare_taken = true;
    file_fault(log, allocator, copy);
    return true;
}

wf_fault *wf_log_take(wf_fault_log *log) {
    wf_fault *faults = log->faults;
    log->faults = log->bookmark = NULL;
    return faults;
}

void wf_log_clear(wf_fault_log *log, const weft_allocator *allocator) {
    for (wf_fault *fault = wf_log_take(log), *next; fault; fault = next) {
        next = fault->next;
        wf_fault_free(fault, allocator);
    }
}

void wf_log_gather(wf_fault_log *log, const weft_allocator *allocator, wf_fault_log *other) {
    for (wf_fault *fault = wf_log_take(other), *next; fault; fault = next) {
        next = fault->next;
        if (is_news(log, fault))
            file_fault(log, allocator, fault);
        else
            wf_fault_free(fault, allocator);
    }
}
