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
