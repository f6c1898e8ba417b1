/* Reads written terms into a tree. */
#include "core/query/terms.h"

static const wf_term meanings[] = {
    [WEFT_ACCESS_READ] = {.reach = WF_OWN_ROWS, .filter = WF_REQUIRED},
    [WEFT_ACCESS_WRITE] = {.reach = WF_OWN_ROWS, .filter = WF_REQUIRED, .writes = true},
    [WEFT_ACCESS_READ_OPTIONAL] = {.reach = WF_OWN_ROWS},
    [WEFT_ACCESS_WRITE_OPTIONAL] = {.reach = WF_OWN_ROWS, .writes = true},
    [WEFT_ACCESS_WITH] = {.filter = WF_REQUIRED},
    [WEFT_ACCESS_WITHOUT] = {.filter = WF_EXCLUDED},
    [WEFT_ACCESS_READ_OTHERS] = {.reach = WF_OTHERS},
    [WEFT_ACCESS_WRITE_OTHERS] = {.reach = WF_OTHERS, .writes = true},
    [WEFT_ACCESS_READ_RESOURCE] = {.reach = WF_RESOURCE},
    [WEFT_ACCESS_WRITE_RESOURCE] = {.reach = WF_RESOURCE, .writes = true},
    [WEFT_ACCESS_CHANGED] = {.reach = WF_OWN_ROWS, .filter = WF_REQUIRED, .changed = true},
    [WEFT_ACCESS_WRITE_PARTS] = {.reach = WF_PARTS, .writes = true},
    [WEFT_ACCESS_REDUCE] = {.reach = WF_PARTIAL},
    [WEFT_ACCESS_SEND_EVENTS] = {.reach = WF_SENT},
    [WEFT_ACCESS_READ_EVENTS] = {.reach = WF_RECEIVED},
    [WEFT_ACCESS_READ_INBOX] = {.reach = WF_INBOX},
    [WEFT_ACCESS_READ_PARENT] = {.reach = WF_PARENT},
};

static const char *const nested_names[] = {
    [WEFT_ACCESS_ALL] = "WEFT_ALL",           [WEFT_ACCESS_ANY] = "WEFT_ANY",
    [WEFT_ACCESS_OPTIONAL] = "WEFT_OPTIONAL", [WEFT_ACCESS_WITH_ALL] = "WEFT_WITH_ALL",
    [WEFT_ACCESS_NOT_ALL] = "WEFT_NOT_ALL",   [WEFT_ACCESS_ASPECT] = "WEFT_ASPECT",
};

typedef struct reader {
    const weft_world *world;
    const char *subject;
    wf_tree *tree;
    size_t outermost; /* The index of the written term that is being read, for messages. */
} reader;

/* What the nested terms around a term make of it. */
typedef struct setting {
    unsigned depth;
    uint16_t scope;
    uint16_t conjunction;
    bool negated;
    bool borrows;
    const char *branch;     /* The nearest nested term that is not plain conjunction, or NULL. */
    const char *unfiltered; /* The nearest in which no block can be skipped, or NULL. */
} setting;

#define REFUSE(state, status, format, ...) \
    WF_FAIL((state)->world, status, "%s: " format, (state)->subject, __VA_ARGS__)

static weft_status read_term(reader *state, const weft_term *written, setting around);

static bool is_blank(const weft_term *term) {
    return !term->type && !term->access && !term->children && !term->inject && !term->reducer;
}

static weft_status check_leaf(const reader *state, const weft_term *leaf, setting around) {
    if (!leaf->type)
        return REFUSE(state, WEFT_ERR_INVALID, "the type %s term %zu is NULL; name a type",
                      around.depth ? "of a child of" : "of", state->outermost);
    if (wf_key_of(leaf->type) == WF_INVALID_KEY)
        return wf_report_invalid_type(state->world, state->subject, leaf->type);
    const char *name = leaf->type->name;
    const size_t access = (size_t)leaf->access;
    if (!access || access >= sizeof meanings / sizeof meanings[0])
        return REFUSE(state, WEFT_ERR_INVALID,
                      "the term on \"%s\" has no valid access; set .access to a WEFT_ACCESS_",
                      name);
    if (leaf->children)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "the term on \"%s\" takes no child terms; leave .children NULL", name);
    const wf_term *meaning = &meanings[access];
    if (leaf->inject && meaning->reach != WF_RESOURCE)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "the term on \"%s\" has .inject, but names no resource; use WEFT_INJECT",
                      name);
    if (around.branch && (meaning->reach == WF_OTHERS || meaning->reach == WF_RESOURCE))
        return REFUSE(state, WEFT_ERR_INVALID,
                      "the %s term on \"%s\" does not depend on the rows; move it out of the %s",
                      meaning->reach == WF_OTHERS ? "_OTHERS" : "_RESOURCE", name, around.branch);
    if (around.branch && meaning->reach > WF_RESOURCE)
        return REFUSE(state, WEFT_ERR_INVALID, "%s(%s) matches all rows; move it out of the %s",
                      wf_term_macro(meaning), name, around.branch);
    if (!around.borrows && wf_term_needs_system(meaning))
        return REFUSE(state, WEFT_ERR_INVALID, "%s(%s) tests nothing; put it in a system's .terms",
                      wf_term_macro(meaning), name);
    if (leaf->reducer && meaning->reach != WF_PARTIAL)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "the term on \"%s\" has a .reducer, but reduces nothing; use WEFT_REDUCE",
                      name);
    if (around.unfiltered && meaning->changed)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "WEFT_CHANGED(%s) can skip no block in %s; use WEFT_READ or WEFT_WITH there",
                      name, around.unfiltered);
    return WEFT_OK;
}

static weft_status read_leaf(const reader *state, const weft_term *written, setting around,
                             wf_term *term) {
    const weft_status status = check_leaf(state, written, around);
    if (status != WEFT_OK) return status;
    *term = meanings[written->access];
    if (!around.borrows) *term = (wf_term){.filter = term->filter};
    term->key = wf_key_of(written->type);
    term->inject = written->inject;
    return WEFT_OK;
}

static weft_status check_nested(const reader *state, const weft_term *nested, setting around) {
    const char *name = nested_names[nested->access];
    if (nested->type || nested->inject)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "a %s in term %zu has a .type or an .inject; put those in its .children",
                      name, state->outermost);
    if (nested->reducer)
        return REFUSE(state, WEFT_ERR_INVALID, "a %s in term %zu has a .reducer; use WEFT_REDUCE",
                      name, state->outermost);
    if (!nested->children)
        return REFUSE(state, WEFT_ERR_INVALID,
                      "a %s in term %zu has no .children; give a list that ends in a zero term",
                      name, state->outermost);
    if (around.depth == WEFT_MAX_DEPTH)
        return REFUSE(state, WEFT_ERR_LIMIT,
                      "term %zu is nested more than %d deep, or contains itself; flatten it",
                      state->outermost, WEFT_MAX_DEPTH);
    return WEFT_OK;
}

static setting setting_within(weft_access nested, uint16_t index, setting inside) {
    inside.depth++;
    if (nested == WEFT_ACCESS_ASPECT) inside.scope = index;
    if (nested == WEFT_ACCESS_ASPECT || nested == WEFT_ACCESS_ALL) return inside;
    inside.conjunction = index;
    inside.branch = nested_names[nested];
    if (nested == WEFT_ACCESS_ANY) return inside;
    inside.unfiltered = nested_names[nested];
    inside.borrows &= nested == WEFT_ACCESS_OPTIONAL;
    inside.negated ^= nested == WEFT_ACCESS_NOT_ALL;
    return inside;
}

static weft_status read_nested(reader *state, const weft_term *nested, setting around,
                               uint16_t index) {
    weft_status status = check_nested(state, nested, around);
    setting inside = setting_within(nested->access, index, around);
    for (const weft_term *child = nested->children; status == WEFT_OK && !is_blank(child);
         child++) {
        if (nested->access == WEFT_ACCESS_ANY) inside.conjunction = (uint16_t)state->tree->count;
        status = read_term(state, child, inside);
    }
    return status;
}

static weft_status read_term(reader *state, const weft_term *written, setting around) {
    wf_tree *tree = state->tree;
    if (tree->count > WEFT_MAX_NESTED_TERMS)
        return REFUSE(
            state, WEFT_ERR_LIMIT,
            "there are more than %d terms, counting nested ones and their children; use fewer",
            WEFT_MAX_NESTED_TERMS);
    const uint16_t index = (uint16_t)tree->count++;
    wf_clause *clause = &tree->clauses[index];
    *clause = (wf_clause){.written = written->type,
                          .reducer = written->reducer,
                          .access = written->access,
                          .scope = around.scope,
                          .conjunction = around.conjunction,
                          .negated = around.negated};
    const weft_status status = wf_is_nested(written->access)
                                   ? read_nested(state, written, around, index)
                                   : read_leaf(state, written, around, &clause->term);
    clause->size = (uint16_t)(tree->count - index);
    return status;
}

/* A scope outranks those within it and those before it: so it ends later, or else begins sooner. */
static bool outranks(const wf_tree *tree, size_t scope, size_t other) {
    const size_t end = scope + tree->clauses[scope].size;
    const size_t other_end = other + tree->clauses[other].size;
    return end != other_end ? end > other_end : scope < other;
}

/* The leaf that decides whether the type of `leaf` must be present in its conjunction. */
static const wf_clause *strongest_demand(const wf_tree *tree, const wf_clause *leaf) {
    const wf_clause *strongest = leaf;
    for (const wf_clause *rival = tree->clauses; rival < tree->clauses + tree->count; rival++)
        if (rival->term.key == leaf->term.key && rival->term.filter != WF_ANY &&
            rival->conjunction == leaf->conjunction &&
            outranks(tree, rival->scope, strongest->scope))
            strongest = rival;
    return strongest;
}

static void overrule_aspects(wf_tree *tree) {
    for (wf_clause *leaf = tree->clauses; leaf < tree->clauses + tree->count; leaf++) {
        if (!leaf->scope || leaf->term.filter == WF_ANY) continue;
        if (strongest_demand(tree, leaf)->term.filter == leaf->term.filter) continue;
        leaf->term.filter = WF_ANY;
        leaf->term.changed = false;
    }
}

static weft_status settle(const reader *state) {
    const wf_clause *leaf = wf_contradiction_in_list(state->tree);
    if (!leaf) {
        overrule_aspects(state->tree);
        leaf = wf_contradiction_in_tree(state->tree);
    }
    if (!leaf) return WEFT_OK;
    return REFUSE(state, WEFT_ERR_INVALID,
                  "the terms both require and exclude \"%s\", which no entity can meet; remove "
                  "one, or put the one that should yield in a WEFT_ASPECT",
                  leaf->written->name);
}

weft_status wf_tree_read(const weft_world *world, const char *subject, const weft_term *written,
                         size_t count, wf_tree_use use, wf_tree *tree) {
    const setting top = {.borrows = use == WF_FOR_QUERY,
                         .unfiltered = use == WF_FOR_TEST ? "a test of types" : NULL};
    reader state = {world, subject, tree, 0};
    tree->count = 1;
    for (; state.outermost < count; state.outermost++) {
        if (is_blank(&written[state.outermost])) continue;
        const weft_status status = read_term(&state, &written[state.outermost], top);
        if (status != WEFT_OK) return status;
    }
    tree->clauses[0] = (wf_clause){.access = WEFT_ACCESS_ALL, .size = (uint16_t)tree->count};
    return settle(&state);
}

const char *wf_term_macro(const wf_term *term) {
    static const char *const macros[][2] = {
        [WF_NOTHING] = {"WEFT_WITH"},
        [WF_OWN_ROWS] = {"WEFT_READ", "WEFT_WRITE"},
        [WF_OTHERS] = {"WEFT_READ_OTHERS", "WEFT_WRITE_OTHERS"},
        [WF_RESOURCE] = {"WEFT_READ_RESOURCE", "WEFT_WRITE_RESOURCE"},
        [WF_PARTS] = {[true] = "WEFT_WRITE_PARTS"},
        [WF_PARTIAL] = {"WEFT_REDUCE"},
        [WF_SENT] = {"WEFT_SEND_EVENTS"},
        [WF_RECEIVED] = {"WEFT_READ_EVENTS"},
        [WF_INBOX] = {"WEFT_READ_INBOX"},
        [WF_PARENT] = {"WEFT_READ_PARENT"},
    };
    return macros[term->reach][term->writes];
}

const wf_term *wf_terms_self_race(wf_terms terms) {
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->writes && (term->reach == WF_RESOURCE || term->reach == WF_OTHERS)) return term;
        if (term->reach == WF_OTHERS && wf_terms_grant(terms, term->key, WF_OWN_ROWS, true))
            return term;
    }
    return NULL;
}
