#include "core/terms.h"

#include "core/errors.h"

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
};

static weft_status compile_term(weft_world *world, const char *subject, const weft_term *written,
                                size_t index, wf_term *term) {
    if (!written->type)
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the type of term %zu is NULL; name a type",
                       subject, index);
    if (wf_key_of(written->type) == WF_UNSOUND_KEY)
        return wf_report_unsound(world, subject, written->type);
    const size_t access = (size_t)written->access;
    if (!access || access >= sizeof meanings / sizeof meanings[0])
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the term on \"%s\" has no valid access; set .access to a WEFT_ACCESS_",
                       subject, written->type->name);
    if (written->children)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the term on \"%s\" takes no child terms; leave .children NULL", subject,
                       written->type->name);
    *term = meanings[access];
    term->key = wf_key_of(written->type);
    term->into = written->into;
    return wf_type_mention(world, subject, written->type, &term->type);
}

/* Two terms for one column would hand the callback two names for memory that it writes. */
static bool aliases(wf_terms earlier, const wf_term *term) {
    return term->reach == WF_OWN_ROWS &&
           wf_terms_grant(earlier, term->key, WF_OWN_ROWS, !term->writes);
}

weft_status wf_terms_compile(weft_world *world, const char *subject,
                             const weft_term written[WEFT_MAX_TERMS], wf_term terms[WEFT_MAX_TERMS],
                             size_t *count) {
    *count = 0;
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++) {
        if (!written[i].type && !written[i].access && !written[i].children && !written[i].into)
            continue;
        wf_term *term = &terms[*count];
        const weft_status status = compile_term(world, subject, &written[i], i, term);
        if (status != WEFT_OK) return status;
        if (aliases((wf_terms){terms, *count}, term))
            return WF_FAIL(world, WEFT_ERR_INVALID,
                           "%s: two terms name the column \"%s\", and one writes it; keep only "
                           "the write, which allows reading too",
                           subject, wf_type_name(term->type));
        ++*count;
    }
    return WEFT_OK;
}
