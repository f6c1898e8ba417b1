/* Which terms overrule which in the model: "Aspects" in docs/queries.md. */
#include "serial.h"

/* NOLINTBEGIN(misc-no-recursion): terms nest. */

struct demands {
    serial_mask needed, excluded;
};

static void overrule(struct serial_term *term) {
    if (term->access == WEFT_ACCESS_WITH || term->access == WEFT_ACCESS_WITHOUT) {
        term->access = WEFT_ACCESS_ALL;
    } else {
        term->access = WEFT_ACCESS_READ_OPTIONAL;
    }
}

/* The terms that stand beside one another, with no aspect between them. */
static void hear_peers(struct serial_term *term, struct demands above, struct demands *all) {
    if (term->access == WEFT_ACCESS_ALL) {
        for (size_t i = 0; i < term->child_count; i++)
            hear_peers(&term->children[i], above, all);
    } else if (term->children) {
        if (term->access != WEFT_ACCESS_ASPECT) serial_settle(term);
    } else {
        const serial_mask needed = serial_term_holds(term, 0) ? 0 : 1U << term->slot;
        const serial_mask excluded = serial_term_holds(term, ~0U) ? 0 : 1U << term->slot;
        if ((needed & above.excluded) || (excluded & above.needed)) {
            overrule(term);
        } else {
            all->needed |= needed;
            all->excluded |= excluded;
        }
    }
}

static void hear_list(struct serial_term *terms, size_t count, struct demands *all);

static void hear_aspects(struct serial_term *terms, size_t count, struct demands *all) {
    while (count-- > 0) {
        const struct serial_term *term = &terms[count];
        if (term->access == WEFT_ACCESS_ALL) hear_aspects(term->children, term->child_count, all);
        if (term->access == WEFT_ACCESS_ASPECT) hear_list(term->children, term->child_count, all);
    }
}

/* Terms are heard from the strongest down, and each yields to what was demanded before. */
static void hear_list(struct serial_term *terms, size_t count, struct demands *all) {
    const struct demands above = *all;
    for (size_t i = 0; i < count; i++)
        hear_peers(&terms[i], above, all);
    hear_aspects(terms, count, all);
}

void serial_settle(struct serial_term *group) {
    if (group->access != WEFT_ACCESS_ANY) {
        hear_list(group->children, group->child_count, &(struct demands){0});
        return;
    }
    for (size_t i = 0; i < group->child_count; i++)
        hear_list(&group->children[i], 1, &(struct demands){0});
}

/* NOLINTEND(misc-no-recursion) */
