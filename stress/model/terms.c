#include "terms.h"

#include "contradictions.h"

#include <string.h>

enum { DEEPEST = 4 };

struct author {
    struct terms *terms;
    const struct catalog *catalog;
    const struct style *style;
    struct rng *rng;
    struct access access;
    bool presents;
};

/** What the terms of one aspect, or those outside all aspects, have named so far. */
struct scope {
    type_set given[REACH_COUNT], written[REACH_COUNT];
};

/** What the groups above a term make of it. */
struct setting {
    struct scope *scope;
    size_t depth;
    bool rows_only, gives_nothing;
};

static struct term choose_leaf(const struct style *style, struct rng *rng, bool rows_only) {
    static const weft_access own_rows[] = {WEFT_ACCESS_READ,          WEFT_ACCESS_READ,
                                           WEFT_ACCESS_WRITE,         WEFT_ACCESS_WRITE,
                                           WEFT_ACCESS_READ_OPTIONAL, WEFT_ACCESS_WRITE_OPTIONAL,
                                           WEFT_ACCESS_WITH,          WEFT_ACCESS_WITHOUT};
    const bool writes = rng_one_in(rng, 3);
    enum type_id type = style_type(style, rng);
    if (!rows_only && style->resources != 0 && rng_one_in(rng, style->odds.resource)) {
        while (!(style->resources >> type & 1U))
            type = (enum type_id)rng_below(rng, TYPE_COUNT);
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_RESOURCE : WEFT_ACCESS_READ_RESOURCE};
    }
    if (!rows_only && rng_one_in(rng, style->odds.others))
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_OTHERS : WEFT_ACCESS_READ_OTHERS};
    return (struct term){type, RNG_PICK(rng, own_rows)};
}

/** False if the term would alias another, or there is no room for it. */
static bool claim(struct access *access, struct scope *scope, struct term term) {
    const enum reach reach = term_reach(term);
    const type_set bit = 1U << term.type;
    const type_set rivals = term_writes(term) ? scope->given[reach] : scope->written[reach];
    if ((rivals & bit) || access->count == TERMS_GIVING) return false;
    scope->given[reach] |= bit;
    if (term_writes(term)) scope->written[reach] |= bit;
    access->terms[access->count++] = term;
    return true;
}

static weft_access for_presentation(const struct author *author, struct term term) {
    if (author->catalog->types[term.type]->transient) return term.access;
    switch (term.access) {
    case WEFT_ACCESS_WRITE:
        return WEFT_ACCESS_READ;
    case WEFT_ACCESS_WRITE_OPTIONAL:
        return WEFT_ACCESS_READ_OPTIONAL;
    case WEFT_ACCESS_WRITE_OTHERS:
        return WEFT_ACCESS_READ_OTHERS;
    case WEFT_ACCESS_WRITE_RESOURCE:
        return author->style->uses[FEATURE_RESOURCES] && term.type == TYPE_WORD
                   ? term.access
                   : WEFT_ACCESS_READ_RESOURCE;
    default:
        return term.access;
    }
}

static weft_term write_leaf(struct author *author, struct setting setting) {
    struct term term = choose_leaf(author->style, author->rng, setting.rows_only);
    if (author->presents) term.access = for_presentation(author, term);
    /* Aspects need conflicts. */
    if (setting.depth > 0 && rng_one_in(author->rng, 8)) term.access = WEFT_ACCESS_WITHOUT;
    const bool gives = !setting.gives_nothing && term.access != WEFT_ACCESS_WITH &&
                       term.access != WEFT_ACCESS_WITHOUT;
    if (gives && !claim(&author->access, setting.scope, term)) return (weft_term){0};
    return (weft_term){.type = author->catalog->types[term.type], .access = term.access};
}

/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static weft_term write_term(struct author *author, struct setting setting, size_t group_odds) {
    static const weft_access groups[] = {
        WEFT_ACCESS_ALL,      WEFT_ACCESS_ANY,     WEFT_ACCESS_ANY,    WEFT_ACCESS_OPTIONAL,
        WEFT_ACCESS_WITH_ALL, WEFT_ACCESS_NOT_ALL, WEFT_ACCESS_ASPECT, WEFT_ACCESS_ASPECT};
    static const size_t sizes[] = {0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4};
    const size_t size = RNG_PICK(author->rng, sizes);
    struct terms *terms = author->terms;
    if (!rng_one_in(author->rng, group_odds) || setting.depth == DEEPEST ||
        terms->used + size >= TERMS_NESTED)
        return write_leaf(author, setting);

    const weft_access access = RNG_PICK(author->rng, groups);
    struct scope own = {0};
    if (access == WEFT_ACCESS_ASPECT) setting.scope = &own;
    setting.depth++;
    setting.rows_only |= access != WEFT_ACCESS_ALL && access != WEFT_ACCESS_ASPECT;
    setting.gives_nothing |= access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL;

    weft_term *children = memset(&terms->nested[terms->used], 0, (size + 1) * sizeof *children);
    terms->used += size + 1;
    for (size_t i = 0, count = 0; i < size; i++) {
        children[count] = write_term(author, setting, 4);
        if (children[count].access) count++;
    }
    return (weft_term){.access = access, .children = children};
}

struct access terms_choose(struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                           const struct catalog *catalog, const struct style *style,
                           struct rng *rng, bool presents) {
    static const size_t counts[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
    struct author author = {terms, catalog, style, rng, {0}, presents};
    struct scope scope = {0};
    terms->used = 0;
    const size_t count = RNG_PICK(rng, counts);
    for (size_t i = 0; i < count; i++)
        list[i] = write_term(&author, (struct setting){.scope = &scope},
                             style->uses[FEATURE_NESTING] ? 2 : 0);
    terms_reconcile(terms, list, count);
    return author.access;
}

weft_term terms_question(struct terms *terms, const struct catalog *catalog,
                         const struct style *style, struct rng *rng) {
    struct author author = {terms, catalog, style, rng, {0}, false};
    terms->used = 0;
    weft_term question =
        write_term(&author, (struct setting){.rows_only = true, .gives_nothing = true}, 1);
    terms_reconcile(terms, &question, 1);
    return question;
}

weft_term terms_group(struct terms *terms, weft_access access, const weft_term *children,
                      size_t count) {
    weft_term *copies = memcpy(&terms->nested[terms->used], children, count * sizeof *children);
    copies[count] = (weft_term){0};
    terms->used += count + 1;
    return (weft_term){.access = access, .children = copies};
}
