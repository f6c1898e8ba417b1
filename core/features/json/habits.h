/* A thread's locale and floating-point mode, which the C library's conversions heed. */
#ifndef WF_JSON_HABITS_H
#define WF_JSON_HABITS_H

#include <fenv.h>
#include <locale.h>
#include <stdbool.h>

/* The caller's, while the thread has the defaults. */
typedef struct wf_habits {
    locale_t neutral;
    locale_t locale;
    fenv_t mode;
} wf_habits;

/* False if there is no memory for it. */
bool wf_habits_suspend(wf_habits *habits);
void wf_habits_resume(const wf_habits *habits);

#endif
