#include "core/features/json/habits.h"

bool wf_habits_suspend(wf_habits *habits) {
    habits->neutral = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!habits->neutral) return false;
    habits->locale = uselocale(habits->neutral);
    fegetenv(&habits->mode);
    fesetenv(FE_DFL_ENV);
    return true;
}

void wf_habits_resume(const wf_habits *habits) {
    fesetenv(&habits->mode);
    uselocale(habits->locale);
    freelocale(habits->neutral);
}
