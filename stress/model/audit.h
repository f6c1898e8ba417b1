/* Checks the invariants of a profile, which hold for any schedule and any task durations. */
#ifndef STRESS_MODEL_AUDIT_H
#define STRESS_MODEL_AUDIT_H

#include <weft/profile.h>

/** Returns the first invariant that the profile breaks, in static storage, or NULL. */
const char *audit_profile(const weft_profile *profile);

/** audit_profile for schedules whose fixed steps may run a stage several times in a frame. */
const char *audit_stepped_profile(const weft_profile *profile);

/** Whether two sums of the same times differ by rounding alone. */
bool audit_same_ms(double left, double right);

#endif
