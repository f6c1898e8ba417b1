/* What must hold of every profile, whatever the schedule and however long its tasks took. */
#ifndef STRESS_MODEL_AUDIT_H
#define STRESS_MODEL_AUDIT_H

#include <weft/profile.h>

/** The first claim that is false of the profile, in static storage, or NULL. */
const char *audit_profile(const weft_profile *profile);

/** The same where fixed steps may take a frame through a stage several times. */
const char *audit_stepped_profile(const weft_profile *profile);

/** Whether two sums of the same times differ by rounding alone. */
bool audit_same_ms(double left, double right);

#endif
