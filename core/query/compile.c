#include "core/query/terms.h"

typedef struct compiler {
    weft_world *world;
    const char *subject;
    wf_compiled *compiled;
    size_t binding_count;
    wf_term *bindings[WEFT_MAX_TERMS];
} compiler;

/* A CHANGED term is there to filter, so it may stand beside a write. */
static bool borrows_column(const wf_clause *leaf) {
    return leaf->term.reach == WF_OWN_ROWS && leaf->access != WEFT_ACCESS_CHANGED;
}

/* Two terms for one column would hand the callback two names for memory that it writes. Aspects
 * are written apart from each other, and so may overlap. */
static bool aliases_earlier(const wf_tree *tree, const wf_clause *leaf) {
    if (!borrows_column(leaf)) return false;
    for (const wf_clause *earlier = tree->clauses; earlier < leaf; earlier++)
        if (earlier->term.key == leaf->term.key && earlier->scope == leaf->scope &&
            borrows_column(earlier) && (earlier->term.writes || leaf->term.writes))
            return true;
    return false;
}

/* What a leaf asks, if the whole tree asks it too. */
static wf_filter implied_filter(const wf_tree *tree, const wf_clause *leaf) {
    if (leaf->term.filter == WF_ANY || !leaf->conjunction) return leaf->term.filter;
    const bool present = (leaf->term.filter == WF_REQUIRED) != leaf->negated;
    if (!wf_tree_rules_out(tree->clauses, leaf->term.key, !present)) return WF_ANY;
    return present ? WF_REQUIRED : WF_EXCLUDED;
}

static wf_term *append(wf_compiled *compiled, wf_term term) {
    compiled->terms[compiled->count] = term;
    return &compiled->terms[compiled->count++];
}

static weft_status bind(compiler *state, wf_clause *leaf, wf_term term) {
    size_t index = 0;
    while (index < state->binding_count && state->bindings[index]->key != term.key)
        index++;
    if (index == WEFT_MAX_TERMS)
        return WF_FAIL(state->world, WEFT_ERR_LIMIT,
                       "%s: with \"%s\" the terms give more than %d columns; use WEFT_WITH for "
                       "those that are not read",
                       state->subject, wf_type_name(term.type), WEFT_MAX_TERMS);
    if (index == state->binding_count)
        state->bindings[state->binding_count++] = append(state->compiled, term);
    wf_term *merged = state->bindings[index];
    merged->writes |= term.writes;
    merged->changed |= term.changed;
    if (term.filter == WF_REQUIRED) merged->filter = WF_REQUIRED;
    leaf->binding = (uint32_t)1 << index;
    return WEFT_OK;
}

static weft_status compile_leaf(compiler *state, wf_clause *leaf) {
    const wf_tree *tree = &state->compiled->tree;
    /* To send is to write, and a stage, where the callbacks are needed, cannot register. */
    const weft_status status = (leaf->term.reach == WF_SENT ? wf_type_register : wf_type_declare)(
        state->world, state->subject, leaf->written, &leaf->term.type);
    if (status != WEFT_OK) return status;
    leaf->written = &leaf->term.type->own.type;
    if (aliases_earlier(tree, leaf))
        return WF_FAIL(state->world, WEFT_ERR_INVALID,
                       "%s: two terms name the column \"%s\", and one writes it; keep only the "
                       "write, which allows reading too",
                       state->subject, wf_type_name(leaf->term.type));
    wf_term term = leaf->term;
    term.filter = implied_filter(tree, leaf);
    if (term.reach == WF_OWN_ROWS) return bind(state, leaf, term);
    append(state->compiled, term);
    return WEFT_OK;
}

weft_status wf_compile(weft_world *world, const char *subject,
                       const weft_term written[WEFT_MAX_TERMS], wf_compiled *compiled) {
    wf_tree *tree = &compiled->tree;
    compiler state = {.world = world, .subject = subject, .compiled = compiled};
    compiled->count = 0;
    weft_status status = wf_tree_read(world, subject, written, WEFT_MAX_TERMS, WF_FOR_QUERY, tree);
    for (size_t i = 0; status == WEFT_OK && i < tree->count; i++)
        if (!wf_is_nested(tree->clauses[i].access))
            status = compile_leaf(&state, &tree->clauses[i]);
    return status;
}

/* It takes one type at a time: whether any set of types fits a tree is a search with no bound. */

static bool excludes(const wf_clause *leaf) {
    return leaf->term.filter == (leaf->negated ? WF_REQUIRED : WF_EXCLUDED);
}

static bool opposes(const wf_clause *rival, const wf_clause *excluder) {
    return rival->term.key == excluder->term.key && rival->term.filter != WF_ANY &&
           !excludes(rival);
}

const wf_clause *wf_contradiction_in_list(const wf_tree *tree) {
    const wf_clause *end = tree->clauses + tree->count;
    for (const wf_clause *leaf = tree->clauses; leaf < end; leaf++) {
        if (!excludes(leaf)) continue;
        for (const wf_clause *rival = tree->clauses; rival < end; rival++)
            if (opposes(rival, leaf) && rival->conjunction == leaf->conjunction &&
                rival->scope == leaf->scope)
                return leaf;
    }
    return NULL;
}

static bool has_rival(const wf_tree *tree, const wf_clause *excluder) {
    for (const wf_clause *rival = tree->clauses; rival < tree->clauses + tree->count; rival++)
        if (opposes(rival, excluder)) return true;
    return false;
}

const wf_clause *wf_contradiction_in_tree(const wf_tree *tree) {
    const wf_clause *root = tree->clauses;
    for (const wf_clause *leaf = root; leaf < root + tree->count; leaf++) {
        if (!excludes(leaf) || !has_rival(tree, leaf)) continue;
        if (!wf_tree_rules_out(root, leaf->term.key, true) ||
            !wf_tree_rules_out(root, leaf->term.key, false))
            continue;
        /* No type is to blame where one that no term names fares alike, as under an empty ANY. */
        return wf_tree_rules_out(root, WF_INVALID_KEY, false) ? NULL : leaf;
    }
    return NULL;
}
