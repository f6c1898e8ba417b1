/* Shows that callbacks overlap by having each wait for the others, with no guess about speed. */
#ifndef TESTS_RENDEZVOUS_H
#define TESTS_RENDEZVOUS_H

#include <stdbool.h>

/* A zeroed rendezvous has no arrivals. */
typedef struct rendezvous {
    _Atomic unsigned arrived;
    _Atomic bool missed; /* A waiter timed out. */
} rendezvous;

void rendezvous_arrive(rendezvous *point);

/* Waits until `count` have arrived. It times out only in a failing test. */
void rendezvous_await(rendezvous *point, unsigned count);

/* Arrives, then waits. */
void rendezvous_meet(rendezvous *point, unsigned count);

/* Whether `count` arrived, and no waiter timed out. */
bool rendezvous_met(const rendezvous *point, unsigned count);

/*
 * Waits briefly for an arrival that must not happen, and returns whether it did. On a slow machine
 * this can miss a bug, but never reports a false one.
 */
bool rendezvous_wait_briefly(rendezvous *point, unsigned count);

#endif
