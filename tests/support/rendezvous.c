#include "tests/support/rendezvous.h"

#include <time.h>

enum { NAP_NS = 100000, NAPS_TO_DEADLINE = 200000, NAPS_TO_LURE = 100 };

static bool arrive_within(const rendezvous *point, unsigned count, unsigned naps) {
    for (; naps > 0 && point->arrived < count && !point->missed; naps--)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return point->arrived >= count;
}

void rendezvous_arrive(rendezvous *point) {
    point->arrived++;
}

void rendezvous_await(rendezvous *point, unsigned count) {
    if (!arrive_within(point, count, NAPS_TO_DEADLINE)) point->missed = true;
}

void rendezvous_meet(rendezvous *point, unsigned count) {
    rendezvous_arrive(point);
    rendezvous_await(point, count);
}

bool rendezvous_met(const rendezvous *point, unsigned count) {
    return point->arrived >= count && !point->missed;
}

bool rendezvous_lure(rendezvous *point, unsigned count) {
    return arrive_within(point, count, NAPS_TO_LURE);
}
