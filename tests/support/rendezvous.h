/* Shows that callbacks overlap by having each wait for the others, with no guess about speed. */
#ifndef TESTS_RENDEZVOUS_H
#define TESTS_RENDEZVOUS_H

#include <stdbool.h>

/* All zero is one that nobody has reached. */
typedef struct rendezvous {
    _Atomic unsigned arrived;
    _Atomic bool missed; /* Somebody gave up waiting. */
} rendezvous;

void rendezvous_arrive(rendezvous *point);

/* Waits until `count` have arrived. Only a failing test meets the deadline. */
void rendezvous_await(rendezvous *point, unsigned count);

/* Arrives, then waits. */
void rendezvous_meet(rendezvous *point, unsigned count);

/* Whether `count` arrived, and nobody gave up. */
bool rendezvous_met(const rendezvous *point, unsigned count);

/* Waits a moment for an arrival that must not come, and says whether it came. A slow machine can
 * make this miss a fault, but never invent one. */
bool rendezvous_lure(rendezvous *point, unsigned count);

#endif
