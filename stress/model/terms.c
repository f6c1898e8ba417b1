#include "stress/model/terms.h"

#include <string.h>

/** A term, with the context that its enclosing groups give it. */
struct node {
    weft_term *term;
    const weft_term *conjunction, *aspect; /**< NULL at the top. */
    bool negated;
};

struct nodes {
    size_t count;
    struct node items[WEFT_MAX_TERMS + TERMS_NESTED + TERMS_SPARE];
};

/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static void add_nodes(struct nodes *nodes, struct terms *terms, struct node node) {
    nodes->items[nodes->count++] = node;
    const weft_term *group = node.term;
    if (!group->children) return;
    if (group->access == WEFT_ACCESS_ASPECT) {
        node.aspect = group;
    } else if (group->access != WEFT_ACCESS_ALL) {
        node.conjunction = group;
    }
    node.negated ^= group->access == WEFT_ACCESS_NOT_ALL;
    for (node.term = &terms->nested[group->children - terms->nested]; node.term->access;
         node.term++) {
        if (group->access == WEFT_ACCESS_ANY) node.conjunction = node.term;
        add_nodes(nodes, terms, node);
    }
}

static struct nodes flatten(struct terms *terms, weft_term *list, size_t count) {
    struct nodes nodes = {0};
    for (size_t i = 0; i < count; i++)
        if (list[i].access) add_nodes(&nodes, terms, (struct node){.term = &list[i]});
    return nodes;
}

static bool term_requires(const struct node *node, bool presence) {
    const weft_access access = node->term->access;
    if (presence == node->negated) return access == WEFT_ACCESS_WITHOUT;
    return access == WEFT_ACCESS_READ || access == WEFT_ACCESS_WRITE ||
           access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_CHANGED;
}

static bool is_contradicted(const struct nodes *nodes, const struct node *excluder) {
    for (const struct node *it = nodes->items; it < nodes->items + nodes->count; it++)
        if (it->term->type == excluder->term->type && term_requires(it, true) &&
            (it->conjunction != excluder->conjunction || it->aspect == excluder->aspect))
            return true;
    return false;
}

void terms_reconcile(struct terms *terms, weft_term *list, size_t count) {
    const struct nodes nodes = flatten(terms, list, count);
    /* Repeat, since an inverted term may contradict another. */
    for (bool changed = true; changed;) {
        changed = false;
        for (const struct node *it = nodes.items; it < nodes.items + nodes.count; it++) {
            if (!term_requires(it, false) || !is_contradicted(&nodes, it)) continue;
            it->term->access = it->negated ? WEFT_ACCESS_WITHOUT : WEFT_ACCESS_WITH;
            changed = true;
        }
    }
}

void terms_drop_filters(struct terms *terms, weft_term list[WEFT_MAX_TERMS]) {
    const weft_term nothing = terms_group(terms, WEFT_ACCESS_ALL, list, 0);
    const struct nodes nodes = flatten(terms, list, WEFT_MAX_TERMS);
    for (const struct node *it = nodes.items; it < nodes.items + nodes.count; it++) {
        const weft_access access = it->term->access;
        if (!it->aspect && (access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_WITHOUT ||
                            access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL))
            *it->term = nothing;
    }
}

enum { MAX_DEPTH = 4 };

struct generator {
    struct terms *terms;
    const struct catalog *catalog;
    const struct config *config;
    struct rng *rng;
    struct access access;
    bool is_presentation;
};

/** The types that the terms of one aspect, or those outside all aspects, have used so far. */
struct scope {
    type_set given[REACH_COUNT], written[REACH_COUNT];
};

/** The context that its enclosing groups give a term. */
struct nesting {
    struct scope *scope;
    size_t depth;
    bool rows_only, filter_only;
};

static struct term choose_leaf(const struct config *config, struct rng *rng, bool rows_only) {
    static const weft_access own_rows[] = {WEFT_ACCESS_READ,          WEFT_ACCESS_READ,
                                           WEFT_ACCESS_WRITE,         WEFT_ACCESS_WRITE,
                                           WEFT_ACCESS_READ_OPTIONAL, WEFT_ACCESS_WRITE_OPTIONAL,
                                           WEFT_ACCESS_WITH,          WEFT_ACCESS_WITHOUT};
    const bool writes = rng_one_in(rng, 3);
    enum type_id type = config_type(config, rng);
    if (!rows_only && config->resources != 0 && rng_one_in(rng, config->odds.resource)) {
        while (!(config->resources >> type & 1U))
            type = (enum type_id)rng_below(rng, TYPE_COUNT);
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_RESOURCE : WEFT_ACCESS_READ_RESOURCE};
    }
    if (!rows_only && rng_one_in(rng, config->odds.others))
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_OTHERS : WEFT_ACCESS_READ_OTHERS};
    return (struct term){type, RNG_PICK(rng, own_rows)};
}

/** Returns false if the term would alias another, or if `access` is full. */
static bool add_access(struct access *access, struct scope *scope, struct term term) {
    const enum reach reach = term_reach(term);
    const type_set bit = 1U << term.type;
    const type_set conflicts = term_writes(term) ? scope->given[reach] : scope->written[reach];
    if ((conflicts & bit) || access->count == TERMS_WITH_DATA) return false;
    scope->given[reach] |= bit;
    if (term_writes(term)) scope->written[reach] |= bit;
    access->terms[access->count++] = term;
    return true;
}

static weft_access for_presentation(const struct generator *gen, struct term term) {
    if (gen->catalog->types[term.type]->transient) return term.access;
    switch (term.access) {
    case WEFT_ACCESS_WRITE:
        return WEFT_ACCESS_READ;
    case WEFT_ACCESS_WRITE_OPTIONAL:
        return WEFT_ACCESS_READ_OPTIONAL;
    case WEFT_ACCESS_WRITE_OTHERS:
        return WEFT_ACCESS_READ_OTHERS;
    case WEFT_ACCESS_WRITE_RESOURCE:
        return gen->config->uses[FEATURE_RESOURCES] && term.type == TYPE_WORD
                   ? term.access
                   : WEFT_ACCESS_READ_RESOURCE;
    default:
        return term.access;
    }
}

static weft_term generate_leaf(struct generator *gen, struct nesting nesting) {
    struct term term = choose_leaf(gen->config, gen->rng, nesting.rows_only);
    if (gen->is_presentation) term.access = for_presentation(gen, term);
    /* Extra exclusions give aspects conflicts to resolve. */
    if (nesting.depth > 0 && rng_one_in(gen->rng, 8)) term.access = WEFT_ACCESS_WITHOUT;
    const bool has_data = !nesting.filter_only && term.access != WEFT_ACCESS_WITH &&
                          term.access != WEFT_ACCESS_WITHOUT;
    if (has_data && !add_access(&gen->access, nesting.scope, term)) return (weft_term){0};
    return (weft_term){.type = gen->catalog->types[term.type], .access = term.access};
}

/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static weft_term generate_term(struct generator *gen, struct nesting nesting, size_t group_odds) {
    static const weft_access groups[] = {
        WEFT_ACCESS_ALL,      WEFT_ACCESS_ANY,     WEFT_ACCESS_ANY,    WEFT_ACCESS_OPTIONAL,
        WEFT_ACCESS_WITH_ALL, WEFT_ACCESS_NOT_ALL, WEFT_ACCESS_ASPECT, WEFT_ACCESS_ASPECT};
    static const size_t sizes[] = {0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4};
    const size_t size = RNG_PICK(gen->rng, sizes);
    struct terms *terms = gen->terms;
    if (!rng_one_in(gen->rng, group_odds) || nesting.depth == MAX_DEPTH ||
        terms->used + size >= TERMS_NESTED)
        return generate_leaf(gen, nesting);

    const weft_access access = RNG_PICK(gen->rng, groups);
    struct scope own = {0};
    if (access == WEFT_ACCESS_ASPECT) nesting.scope = &own;
    nesting.depth++;
    nesting.rows_only |= access != WEFT_ACCESS_ALL && access != WEFT_ACCESS_ASPECT;
    nesting.filter_only |= access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL;

    weft_term *children = memset(&terms->nested[terms->used], 0, (size + 1) * sizeof *children);
    terms->used += size + 1;
    for (size_t i = 0, count = 0; i < size; i++) {
        children[count] = generate_term(gen, nesting, 4);
        if (children[count].access) count++;
    }
    return (weft_term){.access = access, .children = children};
}

struct access terms_choose(struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                           const struct catalog *catalog, const struct config *config,
                           struct rng *rng, bool is_presentation) {
    static const size_t counts[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
    struct generator gen = {terms, catalog, config, rng, {0}, is_presentation};
    struct scope scope = {0};
    terms->used = 0;
    const size_t count = RNG_PICK(rng, counts);
    for (size_t i = 0; i < count; i++)
        list[i] = generate_term(&gen, (struct nesting){.scope = &scope},
                                config->uses[FEATURE_NESTING] ? 2 : 0);
    terms_reconcile(terms, list, count);
    return gen.access;
}

weft_term terms_choose_predicate(struct terms *terms, const struct catalog *catalog,
                                 const struct config *config, struct rng *rng) {
    struct generator gen = {terms, catalog, config, rng, {0}, false};
    terms->used = 0;
    weft_term predicate =
        generate_term(&gen, (struct nesting){.rows_only = true, .filter_only = true}, 1);
    terms_reconcile(terms, &predicate, 1);
    return predicate;
}

weft_term terms_group(struct terms *terms, weft_access access, const weft_term *children,
                      size_t count) {
    weft_term *copies = memcpy(&terms->nested[terms->used], children, count * sizeof *children);
    copies[count] = (weft_term){0};
    terms->used += count + 1;
    return (weft_term){.access = access, .children = copies};
}
