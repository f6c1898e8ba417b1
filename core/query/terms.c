#include "core/query/terms.h"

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

/* Evaluating a tree. */

_Static_assert(WEFT_MAX_TERMS <= 32, "a result has one bit for each binding");

/* Trees are evaluated in three-valued logic, so that they can also be asked about one type alone.
 * In this order, "and" is the least of its operands and "or" the greatest. */
typedef enum truth { NO, MAYBE, YES } truth;

/* What a tree is evaluated against: an archetype, or without one only whether `key` is present. */
typedef struct facts {
    const wf_archetype *archetype;
    wf_key key;
    bool present;
} facts;

/* A result of NO has empty masks, so a branch that fails gives no columns. */
typedef struct evaluation {
    truth holds;
    uint32_t given;
    uint32_t changed;
} evaluation;

static evaluation evaluate(const wf_clause *clause, const facts *known);

static evaluation evaluate_leaf(const wf_clause *leaf, const facts *known) {
    const wf_term *term = &leaf->term;
    if (term->filter != WF_ANY) {
        if (!known->archetype && term->key != known->key) return (evaluation){.holds = MAYBE};
        const bool present =
            known->archetype ? wf_column_of(known->archetype, term->key) != NULL : known->present;
        if (present != (term->filter == WF_REQUIRED)) return (evaluation){.holds = NO};
    }
    return (evaluation){YES, leaf->binding, term->changed ? leaf->binding : 0};
}

static evaluation evaluate_all(const wf_clause *nested, const facts *known) {
    evaluation all = {.holds = YES};
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size) {
        const evaluation one = evaluate(child, known);
        if (one.holds == NO) return one;
        if (one.holds < all.holds) all.holds = one.holds;
        all.given |= one.given;
        all.changed |= one.changed;
    }
    return all;
}

static evaluation evaluate_any(const wf_clause *nested, const facts *known) {
    evaluation any = {.holds = NO};
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size) {
        const evaluation one = evaluate(child, known);
        if (one.holds > any.holds) any.holds = one.holds;
        any.given |= one.given;
        any.changed |= one.changed;
    }
    return any;
}

static evaluation evaluate(const wf_clause *clause, const facts *known) {
    if (!wf_is_nested(clause->access)) return evaluate_leaf(clause, known);
    if (clause->access == WEFT_ACCESS_ANY) return evaluate_any(clause, known);
    evaluation all = evaluate_all(clause, known);
    if (clause->access == WEFT_ACCESS_OPTIONAL) all.holds = YES;
    if (clause->access == WEFT_ACCESS_NOT_ALL) all.holds = (truth)(YES - all.holds);
    return all;
}

wf_tree_match_result wf_tree_match(const wf_clause *root, const wf_archetype *archetype) {
    const evaluation found = evaluate_all(root, &(facts){.archetype = archetype});
    return (wf_tree_match_result){found.holds == YES, found.given, found.changed};
}

bool wf_tree_rules_out(const wf_clause *root, wf_key key, bool present) {
    return evaluate_all(root, &(facts){.key = key, .present = present}).holds == NO;
}

/* Reading written terms into a tree. */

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

/* What a term inherits from the nested terms around it. */
typedef struct nesting {
    unsigned depth;
    uint16_t scope;
    uint16_t conjunction;
    bool negated;
    bool gives_access;
    const char *branch;     /* The nearest nested term that is not plain conjunction, or NULL. */
    const char *unfiltered; /* The nearest in which no block can be skipped, or NULL. */
} nesting;

#define REFUSE(state, status, format, ...) \
    WF_FAIL((state)->world, status, "%s: " format, (state)->subject, __VA_ARGS__)

static weft_status read_term(reader *state, const weft_term *written, nesting around);

static bool is_blank(const weft_term *term) {
    return !term->type && !term->access && !term->children && !term->inject && !term->reducer;
}

static weft_status check_leaf(const reader *state, const weft_term *leaf, nesting around) {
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
    if (!around.gives_access && wf_term_needs_system(meaning))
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

static weft_status read_leaf(const reader *state, const weft_term *written, nesting around,
                             wf_term *term) {
    const weft_status status = check_leaf(state, written, around);
    if (status != WEFT_OK) return status;
    *term = meanings[written->access];
    if (!around.gives_access) *term = (wf_term){.filter = term->filter};
    term->key = wf_key_of(written->type);
    term->inject = written->inject;
    return WEFT_OK;
}

static weft_status check_nested(const reader *state, const weft_term *nested, nesting around) {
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

static nesting nesting_within(weft_access nested, uint16_t index, nesting inside) {
    inside.depth++;
    if (nested == WEFT_ACCESS_ASPECT) inside.scope = index;
    if (nested == WEFT_ACCESS_ASPECT || nested == WEFT_ACCESS_ALL) return inside;
    inside.conjunction = index;
    inside.branch = nested_names[nested];
    if (nested == WEFT_ACCESS_ANY) return inside;
    inside.unfiltered = nested_names[nested];
    inside.gives_access &= nested == WEFT_ACCESS_OPTIONAL;
    inside.negated ^= nested == WEFT_ACCESS_NOT_ALL;
    return inside;
}

static weft_status read_nested(reader *state, const weft_term *nested, nesting around,
                               uint16_t index) {
    weft_status status = check_nested(state, nested, around);
    nesting inside = nesting_within(nested->access, index, around);
    for (const weft_term *child = nested->children; status == WEFT_OK && !is_blank(child);
         child++) {
        if (nested->access == WEFT_ACCESS_ANY) inside.conjunction = (uint16_t)state->tree->count;
        status = read_term(state, child, inside);
    }
    return status;
}

static weft_status read_term(reader *state, const weft_term *written, nesting around) {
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

static bool excludes(const wf_clause *leaf) {
    return leaf->term.filter == (leaf->negated ? WF_REQUIRED : WF_EXCLUDED);
}

static bool opposes(const wf_clause *other, const wf_clause *excluder) {
    return other->term.key == excluder->term.key && other->term.filter != WF_ANY &&
           !excludes(other);
}

/* Finds two terms that require and exclude one type, and must hold together with no aspect between
 * them. Returns one, or NULL. It runs before aspects are overruled, so that an invalid aspect is
 * invalid wherever it is used. */
static const wf_clause *contradiction_in_list(const wf_tree *tree) {
    const wf_clause *end = tree->clauses + tree->count;
    for (const wf_clause *leaf = tree->clauses; leaf < end; leaf++) {
        if (!excludes(leaf)) continue;
        for (const wf_clause *other = tree->clauses; other < end; other++)
            if (opposes(other, leaf) && other->conjunction == leaf->conjunction &&
                other->scope == leaf->scope)
                return leaf;
    }
    return NULL;
}

static bool has_opposite(const wf_tree *tree, const wf_clause *excluder) {
    for (const wf_clause *other = tree->clauses; other < tree->clauses + tree->count; other++)
        if (opposes(other, excluder)) return true;
    return false;
}

/* Finds a term on a type with which the tree cannot match, nor without it; or returns NULL. It runs
 * after aspects are overruled. It tries one type at a time, since deciding whether any set of types
 * matches is an unbounded search. */
static const wf_clause *contradiction_in_tree(const wf_tree *tree) {
    const wf_clause *root = tree->clauses;
    for (const wf_clause *leaf = root; leaf < root + tree->count; leaf++) {
        if (!excludes(leaf) || !has_opposite(tree, leaf)) continue;
        if (!wf_tree_rules_out(root, leaf->term.key, true) ||
            !wf_tree_rules_out(root, leaf->term.key, false))
            continue;
        /* The type is not the cause if one that no term names fails too, as under an empty ANY. */
        return wf_tree_rules_out(root, WF_INVALID_KEY, false) ? NULL : leaf;
    }
    return NULL;
}

/* A scope outranks those within it and those before it: it ends later, or else begins sooner. */
static bool outranks(const wf_tree *tree, size_t scope, size_t other) {
    const size_t end = scope + tree->clauses[scope].size;
    const size_t other_end = other + tree->clauses[other].size;
    return end != other_end ? end > other_end : scope < other;
}

/* The leaf that decides whether the type of `leaf` must be present in its conjunction. */
static const wf_clause *deciding_leaf(const wf_tree *tree, const wf_clause *leaf) {
    const wf_clause *strongest = leaf;
    for (const wf_clause *other = tree->clauses; other < tree->clauses + tree->count; other++)
        if (other->term.key == leaf->term.key && other->term.filter != WF_ANY &&
            other->conjunction == leaf->conjunction &&
            outranks(tree, other->scope, strongest->scope))
            strongest = other;
    return strongest;
}

static void overrule_aspects(wf_tree *tree) {
    for (wf_clause *leaf = tree->clauses; leaf < tree->clauses + tree->count; leaf++) {
        if (!leaf->scope || leaf->term.filter == WF_ANY) continue;
        if (deciding_leaf(tree, leaf)->term.filter == leaf->term.filter) continue;
        leaf->term.filter = WF_ANY;
        leaf->term.changed = false;
    }
}

static weft_status resolve_conflicts(const reader *state) {
    const wf_clause *leaf = contradiction_in_list(state->tree);
    if (!leaf) {
        overrule_aspects(state->tree);
        leaf = contradiction_in_tree(state->tree);
    }
    if (!leaf) return WEFT_OK;
    return REFUSE(state, WEFT_ERR_INVALID,
                  "the terms both require and exclude \"%s\", which no entity can meet; remove "
                  "one, or put the one that should yield in a WEFT_ASPECT",
                  leaf->written->name);
}

weft_status wf_tree_read(const weft_world *world, const char *subject, const weft_term *written,
                         size_t count, wf_tree_use use, wf_tree *tree) {
    const nesting top = {.gives_access = use == WF_FOR_QUERY,
                         .unfiltered = use == WF_FOR_TEST ? "a test of types" : NULL};
    reader state = {world, subject, tree, 0};
    tree->count = 1;
    for (; state.outermost < count; state.outermost++) {
        if (is_blank(&written[state.outermost])) continue;
        const weft_status status = read_term(&state, &written[state.outermost], top);
        if (status != WEFT_OK) return status;
    }
    tree->clauses[0] = (wf_clause){.access = WEFT_ACCESS_ALL, .size = (uint16_t)tree->count};
    return resolve_conflicts(&state);
}

/* Compiling a tree into the flat list. */

typedef struct compiler {
    weft_world *world;
    const char *subject;
    wf_compiled *compiled;
    size_t binding_count;
    wf_term *bindings[WEFT_MAX_TERMS];
} compiler;

/* A CHANGED term only filters, so the same column may have a write term too. */
static bool gives_column(const wf_clause *leaf) {
    return leaf->term.reach == WF_OWN_ROWS && leaf->access != WEFT_ACCESS_CHANGED;
}

/* Two terms for one column would give the callback two aliases of memory that it writes. Aspects
 * are written independently of each other, and so may overlap. */
static bool aliases_earlier(const wf_tree *tree, const wf_clause *leaf) {
    if (!gives_column(leaf)) return false;
    for (const wf_clause *earlier = tree->clauses; earlier < leaf; earlier++)
        if (earlier->term.key == leaf->term.key && earlier->scope == leaf->scope &&
            gives_column(earlier) && (earlier->term.writes || leaf->term.writes))
            return true;
    return false;
}

/* The leaf's filter if the whole tree implies it, or else WF_ANY. */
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
    /* Sending writes values, which needs the type's callbacks, and a stage cannot register it. */
    const weft_status status = (leaf->term.reach == WF_SENT ? wf_type_register : wf_type_declare)(
        state->world, state->subject, leaf->written, &leaf->term.type);
    if (status != WEFT_OK) return status;
    leaf->written = &leaf->term.type->descriptor.type;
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
