#include "tests/support/rendezvous.h"

#include <time.h>

enum { SLEEP_NS = 100000, SLEEPS_TO_DEADLINE = 200000, SLEEPS_IN_SHORT_WAIT = 100 };

static bool arrive_within(const rendezvous *point, unsigned count, unsigned sleeps) {
    for (; sleeps > 0 && point->arrived < count && !point->missed; sleeps--)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    return point->arrived >= count;
}

void rendezvous_arrive(rendezvous *point) {
    point->arrived++;
}

void rendezvous_await(rendezvous *point, unsigned count) {
    if (!arrive_within(point, count, SLEEPS_TO_DEADLINE)) point->missed = true;
}

void rendezvous_meet(rendezvous *point, unsigned count) {
    rendezvous_arrive(point);
    rendezvous_await(point, count);
}

bool rendezvous_met(const rendezvous *point, unsigned count) {
    return point->arrived >= count && !point->missed;
}

bool rendezvous_wait_briefly(rendezvous *point, unsigned count) {
    return arrive_within(point, count, SLEEPS_IN_SHORT_WAIT);
}
