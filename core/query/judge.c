/* Evaluates a tree, in three values so that it can also be asked about one type alone. */
#include "core/query/tree.h"

_Static_assert(WEFT_MAX_TERMS <= 32, "a verdict has one bit for each binding");

/* In this order, so that "and" is the least of its operands and "or" the greatest. */
typedef enum truth { NO, MAYBE, YES } truth;

/* An archetype's types, or without one only whether `key` is present. */
typedef struct facts {
    const wf_archetype *archetype;
    wf_key key;
    bool present;
} facts;

/* One that is NO has empty masks, which is how a side that fails loses its columns. */
typedef struct finding {
    truth holds;
    uint32_t given;
    uint32_t changed;
} finding;

static finding judge(const wf_clause *clause, const facts *known);

static finding judge_leaf(const wf_clause *leaf, const facts *known) {
    const wf_term *term = &leaf->term;
    if (term->filter != WF_ANY) {
        if (!known->archetype && term->key != known->key) return (finding){.holds = MAYBE};
        const bool present =
            known->archetype ? wf_column_of(known->archetype, term->key) != NULL : known->present;
        if (present != (term->filter == WF_REQUIRED)) return (finding){.holds = NO};
    }
    return (finding){YES, leaf->binding, term->changed ? leaf->binding : 0};
}

static finding judge_all(const wf_clause *nested, const facts *known) {
    finding all = {.holds = YES};
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size) {
        const finding one = judge(child, known);
        if (one.holds == NO) return one;
        if (one.holds < all.holds) all.holds = one.holds;
        all.given |= one.given;
        all.changed |= one.changed;
    }
    return all;
}

static finding judge_any(const wf_clause *nested, const facts *known) {
    finding any = {.holds = NO};
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size) {
        const finding one = judge(child, known);
        if (one.holds > any.holds) any.holds = one.holds;
        any.given |= one.given;
        any.changed |= one.changed;
    }
    return any;
}

static finding judge(const wf_clause *clause, const facts *known) {
    if (!wf_is_nested(clause->access)) return judge_leaf(clause, known);
    if (clause->access == WEFT_ACCESS_ANY) return judge_any(clause, known);
    finding all = judge_all(clause, known);
    if (clause->access == WEFT_ACCESS_OPTIONAL) all.holds = YES;
    if (clause->access == WEFT_ACCESS_NOT_ALL) all.holds = (truth)(YES - all.holds);
    return all;
}

wf_verdict wf_tree_judge(const wf_clause *root, const wf_archetype *archetype) {
    const finding found = judge_all(root, &(facts){.archetype = archetype});
    return (wf_verdict){found.holds == YES, found.given, found.changed};
}

bool wf_tree_rules_out(const wf_clause *root, wf_key key, bool present) {
    return judge_all(root, &(facts){.key = key, .present = present}).holds == NO;
}
