#include "contradictions.h"

/** A term, and what the groups above it make of it. */
struct site {
    weft_term *term;
    const weft_term *conjunction, *aspect; /**< NULL at the top. */
    bool negated;
};

struct sites {
    size_t count;
    struct site items[WEFT_MAX_TERMS + TERMS_NESTED + TERMS_SPARE];
};

/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static void gather(struct sites *sites, struct terms *terms, struct site site) {
    sites->items[sites->count++] = site;
    const weft_term *group = site.term;
    if (!group->children) return;
    if (group->access == WEFT_ACCESS_ASPECT) {
        site.aspect = group;
    } else if (group->access != WEFT_ACCESS_ALL) {
        site.conjunction = group;
    }
    site.negated ^= group->access == WEFT_ACCESS_NOT_ALL;
    for (site.term = &terms->nested[group->children - terms->nested]; site.term->access;
         site.term++) {
        if (group->access == WEFT_ACCESS_ANY) site.conjunction = site.term;
        gather(sites, terms, site);
    }
}

static struct sites sites_of(struct terms *terms, weft_term *list, size_t count) {
    struct sites sites = {0};
    for (size_t i = 0; i < count; i++)
        if (list[i].access) gather(&sites, terms, (struct site){.term = &list[i]});
    return sites;
}

static bool demands(const struct site *site, bool presence) {
    const weft_access access = site->term->access;
    if (presence == site->negated) return access == WEFT_ACCESS_WITHOUT;
    return access == WEFT_ACCESS_READ || access == WEFT_ACCESS_WRITE ||
           access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_CHANGED;
}

static bool is_contradicted(const struct sites *sites, const struct site *excluder) {
    for (const struct site *it = sites->items; it < sites->items + sites->count; it++)
        if (it->term->type == excluder->term->type && demands(it, true) &&
            (it->conjunction != excluder->conjunction || it->aspect == excluder->aspect))
            return true;
    return false;
}

void terms_reconcile(struct terms *terms, weft_term *list, size_t count) {
    const struct sites sites = sites_of(terms, list, count);
    /* A term that has been turned round may contradict another. */
    for (bool turned = true; turned;) {
        turned = false;
        for (const struct site *it = sites.items; it < sites.items + sites.count; it++) {
            if (!demands(it, false) || !is_contradicted(&sites, it)) continue;
            it->term->access = it->negated ? WEFT_ACCESS_WITHOUT : WEFT_ACCESS_WITH;
            turned = true;
        }
    }
}

void terms_drop_filters(struct terms *terms, weft_term list[WEFT_MAX_TERMS]) {
    const weft_term nothing = terms_group(terms, WEFT_ACCESS_ALL, list, 0);
    const struct sites sites = sites_of(terms, list, WEFT_MAX_TERMS);
    for (const struct site *it = sites.items; it < sites.items + sites.count; it++) {
        const weft_access access = it->term->access;
        if (!it->aspect && (access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_WITHOUT ||
                            access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL))
            *it->term = nothing;
    }
}
