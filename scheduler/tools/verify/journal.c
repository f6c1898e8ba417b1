#include "scheduler/tools/verify/journal.h"

#include "core/base/hash.h"
#include "core/base/sort.h"

void wf_journal_init(wf_journal *journal, const weft_allocator *allocator) {
    journal->allocator = allocator;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++)
        journal->books[i].allocator = allocator;
}

void wf_journal_clear(wf_journal *journal) {
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        wf_book *book = &journal->books[i];
        book->accounts.count = book->entries.count = 0;
        book->imprints.count = book->text.count = 0;
    }
}

int wf_account_compare(const wf_account *a, const wf_account *b) {
    const int by_name = strcmp(wf_account_system(a), wf_account_system(b));
    return by_name ? by_name : (a->chunk > b->chunk) - (a->chunk < b->chunk);
}

/* A frame may run a schedule several times, and two schedules may use one name. */
static int compare_with_turns(const void *left, const void *right) {
    const wf_account *a = *(const wf_account *const *)left;
    const wf_account *b = *(const wf_account *const *)right;
    const int order = wf_account_compare(a, b);
    return order ? order : (a->turn > b->turn) - (a->turn < b->turn);
}

static bool sort_accounts(wf_journal *journal) {
    journal->sorted.count = 0;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        const wf_book *book = &journal->books[i];
        const size_t count = journal->sorted.count + book->accounts.count;
        if (book->failed || !WF_RESERVE(journal->allocator, &journal->sorted, 2 * count))
            return false;
        for (size_t k = 0; k < book->accounts.count; k++)
            WF_PUT(&journal->sorted, &book->accounts.items[k]);
    }
    wf_sort_pointers(journal->sorted.items, journal->sorted.count, compare_with_turns);
    return true;
}

static bool sum_systems(wf_journal *journal) {
    const wf_account *const *accounts = journal->sorted.items;
    journal->totals.count = 0;
    for (size_t i = 0; i < journal->sorted.count;) {
        const char *name = wf_account_system(accounts[i]);
        wf_total total = {name, wf_mix_text(0, name), 0};
        for (; i < journal->sorted.count && !strcmp(wf_account_system(accounts[i]), name); i++) {
            total.digest = wf_mix(total.digest, accounts[i]->digest);
            if (accounts[i]->turn > total.last_turn) total.last_turn = accounts[i]->turn;
        }
        if (!WF_PUSH(journal->allocator, &journal->totals, total)) return false;
    }
    return true;
}

bool wf_journal_close(wf_journal *journal) {
    return sort_accounts(journal) && sum_systems(journal);
}

void wf_journal_release(wf_journal *journal) {
    const weft_allocator *allocator = journal->allocator;
    for (size_t i = 0; i < WEFT_MAX_THREADS; i++) {
        wf_book *book = &journal->books[i];
        WF_RELEASE(allocator, &book->accounts);
        WF_RELEASE(allocator, &book->entries);
        WF_RELEASE(allocator, &book->imprints);
        WF_RELEASE(allocator, &book->text);
        WF_RELEASE(allocator, &book->archetypes);
    }
    WF_RELEASE(allocator, &journal->sorted);
    WF_RELEASE(allocator, &journal->totals);
}
