/* The first difference in what two snapshots hold beside their values: groups, clocks, systems and
 * change filters. Each step returns whether it has found it. */
#include "core/snapshot/diff.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* One entry, as both images have it. `words` is empty in one that lacks it. */
typedef struct comparison {
    weft_difference *out;
    const wf_image *images[2];
    wf_words words[2];
    const wf_schema *schema;
    const char *name;
} comparison;

__attribute__((format(printf, 2, 3))) static bool found(const comparison *entry, const char *format,
                                                        ...) {
    weft_difference *out = entry->out;
    out->kind = entry->schema->kind;
    (void)snprintf(out->name, sizeof out->name, "%s", entry->name);
    const size_t length = (size_t)snprintf(
        out->message, sizeof out->message,
        entry->name[0] ? "the %s \"%s\": " : "a %s%s with no name: ", entry->schema->noun,
        entry->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message + length, sizeof out->message - length, format, arguments);
    va_end(arguments);
    return true;
}

static const char *ordinal(bool first) {
    return first ? "first" : "second";
}

static bool has_member(wf_words members, weft_entity entity) {
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i] == entity) return true;
    return false;
}

static bool members_differ(const comparison *group) {
    const wf_words *members = group->words;
    for (size_t i = 0; i < wf_max(members[0].count, members[1].count); i++) {
        const weft_entity here[2] = {wf_word(members[0], i), wf_word(members[1], i)};
        if (here[0] == here[1]) continue;
        for (size_t k = 0; k < 2; k++) {
            group->out->entity = here[k];
            if (here[k] && !has_member(members[!k], here[k]))
                return found(group, "entity %" PRIu64 " is a member only in the %s", here[k],
                             ordinal(k == 0));
        }
        group->out->entity = here[0];
        return found(group,
                     "member %zu is entity %" PRIu64 " in the first and %" PRIu64 " in the second",
                     i, here[0], here[1]);
    }
    /* weft_group_find tells an empty group from none. */
    return group->name[0] && !members[0].items != !members[1].items &&
           found(group, "it exists only in the %s", ordinal(members[0].items));
}

static bool words_differ(const comparison *entry) {
    for (size_t i = 0; i < entry->schema->word_count; i++) {
        const wf_word_name *word = &entry->schema->words[i];
        uint64_t bits[2];
        for (size_t k = 0; k < 2; k++)
            bits[k] = entry->words[k].items ? wf_word(entry->words[k], i) : word->default_value;
        if (!word->name || bits[0] == bits[1]) continue;
        (void)snprintf(entry->out->field, sizeof entry->out->field, "%s", word->name);
        double numbers[2];
        memcpy(numbers, bits, sizeof numbers);
        return word->is_double
                   ? found(entry, "%s is %.17g in the first and %.17g in the second", word->name,
                           numbers[0], numbers[1])
                   : found(entry, "%s is %" PRIu64 " in the first and %" PRIu64 " in the second",
                           word->name, bits[0], bits[1]);
    }
    return false;
}

/* The first of the filter's types that is changed in these rows, or NULL. */
static const wf_type *first_changed(const wf_archetype *table, wf_words filter, size_t first,
                                    size_t count) {
    for (size_t i = 1; i < filter.count; i++) {
        const wf_column *column = wf_column_of(table, filter.items[i]);
        if (column && wf_written_since(table, column, first, count, filter.items[0]))
            return column->type;
    }
    return NULL;
}

static bool blocks_differ(const comparison *filter, const wf_archetype *const tables[2]) {
    const size_t rows = tables[0]->count;
    const size_t block = wf_block_rows(tables[0], rows);
    for (size_t first = 0; first < rows; first += block) {
        const size_t count = wf_min(block, rows - first);
        const wf_type *a = first_changed(tables[0], filter->words[0], first, count);
        const wf_type *b = first_changed(tables[1], filter->words[1], first, count);
        if (!a == !b) continue;
        weft_difference *out = filter->out;
        out->entity = *wf_id_at(wf_place_of(tables[0], first));
        (void)snprintf(out->type, sizeof out->type, "%s", wf_type_name(a ? a : b));
        return found(filter, "\"%s\" is changed in the block of entity %" PRIu64 " only in the %s",
                     out->type, out->entity, ordinal(a));
    }
    return false;
}

/* Stamps count a world's own history, so only what they mean to the filter is compared. */
static bool changes_differ(const comparison *filter) {
    const wf_image *image = filter->images[0];
    if (!filter->words[0].items || !filter->words[1].items) return false;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        const wf_archetype *const tables[2] = {table,
                                               wf_image_find_table(filter->images[1], table)};
        if (table->count && blocks_differ(filter, tables)) return true;
    }
    return false;
}

static bool entries_differ(comparison *entry, const wf_saved_state *saved_state,
                           const wf_saved_entry *own) {
    entry->schema = own->schema;
    entry->name = saved_state->names.items + own->name;
    for (size_t k = 0; k < 2; k++)
        entry->words[k] = wf_saved_state_find(&entry->images[k]->saved_state, own->key);
    if (own->schema->kind == WEFT_DIFFERENCE_GROUP) return members_differ(entry);
    return own->schema->words ? words_differ(entry) : changes_differ(entry);
}

static bool kind_differs(comparison *entry, weft_difference_kind kind) {
    for (size_t k = 0; k < 2; k++) {
        const wf_saved_state *saved_state = &entry->images[k]->saved_state;
        for (size_t i = 0; i < saved_state->entries.count; i++) {
            const wf_saved_entry *own = &saved_state->entries.items[i];
            if (!own->schema || own->schema->kind != kind) continue;
            const bool compared =
                k == 1 && wf_saved_state_find(&entry->images[0]->saved_state, own->key).items;
            if (!compared && entries_differ(entry, saved_state, own)) return true;
        }
    }
    return false;
}

void wf_diff_saved_states(weft_difference *out, const wf_image *a, const wf_image *b) {
    comparison entry = {.out = out, .images = {a, b}};
    for (int kind = WEFT_DIFFERENCE_GROUP; kind <= WEFT_DIFFERENCE_CHANGES; kind++)
        if (kind_differs(&entry, (weft_difference_kind)kind)) return;
}
