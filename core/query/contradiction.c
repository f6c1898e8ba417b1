/* It takes one type at a time: whether any set of types fits a tree is a search with no bound. */
#include "core/query/contradiction.h"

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
        return wf_tree_rules_out(root, WF_UNSOUND_KEY, false) ? NULL : leaf;
    }
    return NULL;
}
