/* page.html, with its styles and scripts inside it. The build makes these from this folder. */
#ifndef WF_REPORT_PAGE_H
#define WF_REPORT_PAGE_H

/* What comes before the profile's JSON, and what comes after. Each ends with a zero. */
extern const unsigned char wf_page_head[], wf_page_tail[];

#endif
