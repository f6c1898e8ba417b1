/*
 * Compares the journals of one frame in two runs. One thread ends each call before it starts any
 * that depends on it, so the first of its calls that differs had the same declared input in both.
 */
#include "scheduler/tools/verify/journal.h"

/* An entry with its book's offsets followed. It has no imprints past its account's end. */
typedef struct values {
    wf_subject subject;
    const char *type;
    const wf_imprint *imprints;
    size_t count;
} values;

static values values_at(const wf_account *account, size_t index) {
    if (!account || index >= account->entry_count) return (values){WF_SUBJECT_IDS, "", NULL, 0};
    const wf_book *book = account->book;
    const wf_book_entry *entry = &book->entries.items[account->first_entry + index];
    return (values){entry->subject, book->text.items + entry->type,
                    &book->imprints.items[entry->first_imprint], entry->imprint_count};
}

static size_t common_imprints(values a, values b) {
    if (a.subject != b.subject || strcmp(a.type, b.type) != 0) return 0;
    size_t count = 0;
    while (count < a.count && count < b.count &&
           a.imprints[count].entity == b.imprints[count].entity &&
           a.imprints[count].hash == b.imprints[count].hash)
        count++;
    return count;
}

static bool has_entity_at(values entry, size_t index) {
    return index < entry.count && entry.imprints[index].entity != WEFT_NO_ENTITY;
}

/* `other` is NULL for a call that only one run made. */
static wf_difference first_value(const wf_account *account, const wf_account *other) {
    const char *system = wf_account_system(account);
    for (size_t i = 0;; i++) {
        const values a = values_at(account, i);
        const values b = values_at(other, i);
        const size_t common = common_imprints(a, b);
        const values named = has_entity_at(a, common) || common == b.count ? a : b;
        if (common < named.count)
            return (wf_difference){system, named.type, named.imprints[common].entity, named.subject,
                                   NULL};
        if (!common) return (wf_difference){system, "", WEFT_NO_ENTITY, WF_SUBJECT_IDS, NULL};
    }
}

/* One call in both runs. Either is NULL if its run did not make it. */
typedef struct pair {
    const wf_account *serial;
    const wf_account *other;
} pair;

static const wf_account *account_at(const wf_journal *journal, size_t index) {
    return index < journal->sorted.count ? journal->sorted.items[index] : NULL;
}

static pair pair_up(const wf_account *serial, const wf_account *other) {
    const int order = serial && other ? wf_account_compare(serial, other) : 0;
    return (pair){order <= 0 ? serial : NULL, order >= 0 ? other : NULL};
}

/* A call that the serial run lacks comes after all that it made, but before the world's account. */
static uint64_t turn_of(pair call) {
    return call.serial ? call.serial->turn : UINT64_MAX - 1;
}

/* NULL unless `entry` has a field of the value that `found` names. */
static const wf_imprint *field_imprint(const wf_book *book, const wf_book_entry *entry,
                                       const wf_difference *found) {
    if (!entry->field || strcmp(book->text.items + entry->type, found->type) != 0) return NULL;
    const wf_imprint *imprints = &book->imprints.items[entry->first_imprint];
    for (size_t i = 0; i < entry->imprint_count; i++)
        if (imprints[i].entity == found->entity) return &imprints[i];
    return NULL;
}

/* Goes from `*index` past the entry of the value's next field. NULL if there is none. */
static const wf_imprint *next_field(const wf_book *book, size_t *index,
                                    const wf_difference *found) {
    const wf_imprint *imprint = NULL;
    while (!imprint && *index < book->entries.count)
        imprint = field_imprint(book, &book->entries.items[(*index)++], found);
    return imprint;
}

static const char *first_field(const wf_book *a, const wf_book *b, const wf_difference *found) {
    if (found->subject == WF_SUBJECT_EVENT) return NULL;
    for (size_t i = 0, k = 0;;) {
        const wf_imprint *left = next_field(a, &i, found);
        const wf_imprint *right = next_field(b, &k, found);
        if (!left || !right) return NULL;
        if (left->hash != right->hash) return a->text.items + a->entries.items[i - 1].field;
    }
}

bool wf_journals_differ(const wf_journal *serial, const wf_journal *other, wf_difference *found) {
    pair first = {NULL, NULL};
    for (size_t i = 0, k = 0; i < serial->sorted.count || k < other->sorted.count;) {
        const pair call = pair_up(account_at(serial, i), account_at(other, k));
        i += call.serial != NULL;
        k += call.other != NULL;
        if (call.serial && call.other && call.serial->digest == call.other->digest) continue;
        if ((!first.serial && !first.other) || turn_of(call) < turn_of(first)) first = call;
    }
    if (!first.serial && !first.other) return false;
    *found = first.serial ? first_value(first.serial, first.other) : first_value(first.other, NULL);
    found->field = first_field(serial->books, other->books, found);
    return true;
}
