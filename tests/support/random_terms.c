#include "tests/support/random_terms.h"

#include "core/base/hash.h"

enum { MOST_CHILDREN = 3, DEEPEST = 3 };

const weft_type letters[LETTERS] = {{.name = "A", .size = 4},
                                    {.name = "B", .size = 4},
                                    {.name = "C", .size = 4},
                                    {.name = "D", .size = 4},
                                    {.name = "E", .size = 4}};

static unsigned bit_of(const weft_term *leaf) {
    return 1U << (leaf->type - letters);
}

static bool writes(weft_access access) {
    return access == WEFT_ACCESS_WRITE || access == WEFT_ACCESS_WRITE_OPTIONAL;
}

static bool gives(weft_access access) {
    return access != WEFT_ACCESS_WITH && access != WEFT_ACCESS_WITHOUT;
}

/* What the terms of one aspect have taken, which further ones must not alias. */
typedef struct borrowed {
    unsigned read, written;
} borrowed;

typedef struct drawing {
    random_terms *terms;
    uint64_t *state;
    borrowed *taken; /* NULL where terms borrow nothing. */
    unsigned depth;
    bool changed;
} drawing;

static unsigned draw(drawing at, size_t bound) {
    *at.state = wf_mix(*at.state, bound);
    return (unsigned)((*at.state >> 32) % bound);
}

static weft_term draw_leaf(drawing at) {
    static const weft_access kinds[] = {WEFT_ACCESS_READ,          WEFT_ACCESS_WRITE,
                                        WEFT_ACCESS_READ_OPTIONAL, WEFT_ACCESS_WRITE_OPTIONAL,
                                        WEFT_ACCESS_WITH,          WEFT_ACCESS_WITHOUT,
                                        WEFT_ACCESS_WITHOUT,       WEFT_ACCESS_CHANGED};
    weft_term leaf = {.type = &letters[draw(at, LETTERS)]};
    leaf.access = kinds[draw(at, sizeof kinds / sizeof kinds[0] - !at.changed)];
    if (!at.taken || !gives(leaf.access)) return leaf;
    const unsigned bit = bit_of(&leaf);
    if (leaf.access != WEFT_ACCESS_CHANGED) {
        if (bit & (at.taken->written | (writes(leaf.access) ? at.taken->read : 0)))
            return (weft_term){.type = leaf.type, .access = WEFT_ACCESS_WITH};
        *(writes(leaf.access) ? &at.taken->written : &at.taken->read) |= bit;
    }
    at.terms->readable |= bit;
    if (writes(leaf.access)) at.terms->writable |= bit;
    return leaf;
}

static const weft_term *draw_list(drawing at);

static weft_term draw_group(drawing at) {
    static const weft_access kinds[] = {
        WEFT_ACCESS_ALL,      WEFT_ACCESS_ANY,     WEFT_ACCESS_ANY,    WEFT_ACCESS_OPTIONAL,
        WEFT_ACCESS_WITH_ALL, WEFT_ACCESS_NOT_ALL, WEFT_ACCESS_ASPECT, WEFT_ACCESS_ASPECT};
    const weft_access access = kinds[draw(at, sizeof kinds / sizeof kinds[0])];
    const bool tests = access == WEFT_ACCESS_WITH_ALL || access == WEFT_ACCESS_NOT_ALL;
    borrowed own = {0};
    if (access == WEFT_ACCESS_ASPECT && at.taken) at.taken = &own;
    if (tests) at.taken = NULL;
    if (tests || access == WEFT_ACCESS_OPTIONAL) at.changed = false;
    at.depth++;
    return (weft_term){.access = access, .children = draw_list(at)};
}

static const weft_term *draw_list(drawing at) {
    const size_t count = draw(at, 32) ? 1 + draw(at, MOST_CHILDREN) : 0;
    weft_term *list = &at.terms->room[at.terms->used];
    at.terms->used += count + 1;
    for (size_t i = 0; i < count; i++)
        list[i] = at.depth < DEEPEST && draw(at, at.depth + 3) < 2 ? draw_group(at) : draw_leaf(at);
    list[count] = (weft_term){0};
    return list;
}

void draw_any_terms(random_terms *terms, uint64_t seed, bool changed) {
    borrowed taken = {0};
    terms->used = terms->readable = terms->writable = 0;
    terms->top = draw_list((drawing){terms, &seed, &taken, 0, changed});
}

void draw_terms(random_terms *terms, uint64_t seed, bool changed) {
    for (;; seed += UINT64_C(1) << 32) {
        draw_any_terms(terms, seed, changed);
        if (!has_opposite_peers(terms->top) && can_match(terms->top)) return;
    }
}

void copy_top_terms(const random_terms *terms, weft_term into[WEFT_MAX_TERMS]) {
    for (size_t i = 0; terms->top[i].access; i++)
        into[i] = terms->top[i];
}

/* The masks of a conjunction. */
typedef struct demands {
    unsigned present, absent;
} demands;

static demands lay_over(demands below, demands above) {
    const unsigned kept = ~(above.present | above.absent);
    return (demands){(below.present & kept) | above.present, (below.absent & kept) | above.absent};
}

static demands demands_of(const weft_term *list);

static void gather_demands(const weft_term *list, demands *own, demands *included) {
    for (const weft_term *term = list; term->access; term++) {
        const weft_access access = term->access;
        if (access == WEFT_ACCESS_ALL) gather_demands(term->children, own, included);
        if (access == WEFT_ACCESS_ASPECT)
            *included = lay_over(*included, demands_of(term->children));
        if (access == WEFT_ACCESS_WITHOUT) own->absent |= bit_of(term);
        if (access == WEFT_ACCESS_READ || access == WEFT_ACCESS_WRITE ||
            access == WEFT_ACCESS_WITH || access == WEFT_ACCESS_CHANGED)
            own->present |= bit_of(term);
    }
}

/* Each aspect's masks are laid over those of the ones before, and the list's own over all. */
static demands demands_of(const weft_term *list) {
    demands own = {0};
    demands included = {0};
    gather_demands(list, &own, &included);
    return lay_over(included, own);
}

bool has_opposite_peers(const weft_term *list) {
    demands own = {0};
    gather_demands(list, &own, &(demands){0});
    for (const weft_term *term = list; term->access; term++) {
        if (!term->children) continue;
        if (term->access != WEFT_ACCESS_ANY && has_opposite_peers(term->children)) return true;
        for (const weft_term *side = term->children;
             term->access == WEFT_ACCESS_ANY && side->access; side++)
            if (has_opposite_peers((const weft_term[]){*side, {0}})) return true;
    }
    return own.present & own.absent;
}

static void take_columns(outcome *into, outcome from) {
    if (!from.fits) return;
    into->given |= from.given;
    into->watched |= from.watched;
}

static bool any_side_fits(const weft_term *sides, unsigned set, outcome *result) {
    bool fits = false;
    for (; sides->access; sides++) {
        const outcome side = evaluate_terms((const weft_term[]){*sides, {0}}, set);
        take_columns(result, side);
        fits |= side.fits;
    }
    return fits;
}

/* All that the masks leave out: the columns, and the groups that are not conjunction. */
static void evaluate_rest(const weft_term *list, unsigned set, outcome *result) {
    for (const weft_term *term = list; term->access; term++) {
        switch (term->access) {
        case WEFT_ACCESS_ALL:
        case WEFT_ACCESS_ASPECT:
            evaluate_rest(term->children, set, result);
            break;
        case WEFT_ACCESS_ANY:
            if (!any_side_fits(term->children, set, result)) result->fits = false;
            break;
        case WEFT_ACCESS_OPTIONAL:
            take_columns(result, evaluate_terms(term->children, set));
            break;
        case WEFT_ACCESS_WITH_ALL:
            result->fits &= evaluate_terms(term->children, set).fits;
            break;
        case WEFT_ACCESS_NOT_ALL:
            result->fits &= !evaluate_terms(term->children, set).fits;
            break;
        default:
            if (gives(term->access)) result->given |= bit_of(term) & set;
            if (term->access == WEFT_ACCESS_CHANGED) result->watched |= bit_of(term) & set;
        }
    }
}

outcome evaluate_terms(const weft_term *list, unsigned set) {
    const demands masks = demands_of(list);
    outcome result = {.fits = !(masks.present & ~set) && !(masks.absent & set)};
    evaluate_rest(list, set, &result);
    return result.fits ? result : (outcome){.fits = false};
}

bool can_match(const weft_term *list) {
    for (unsigned set = 0; set < LETTER_SETS; set++)
        if (evaluate_terms(list, set).fits) return true;
    return false;
}

weft_entity spawn_letters(weft_world *world, unsigned set, uint32_t value) {
    weft_value values[LETTERS];
    size_t count = 0;
    for (size_t i = 0; i < LETTERS; i++)
        if (set >> i & 1) values[count++] = (weft_value){&letters[i], &value};
    return weft_spawn(world, values, count);
}
