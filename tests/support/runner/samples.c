/* Tests with known outcomes, with which check_runner.sh checks the runner. */
#include <criterion/criterion.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static int counter;

static void increment(void) {
    counter++;
}

TestSuite(passes, .init = increment);

Test(passes, after_its_suites_init) {
    cr_assert_eq(counter++, 1);
}

Test(passes, with_fresh_globals) {
    cr_assert_eq(counter++, 1);
}

Test(fails, an_assertion) {
    cr_assert_eq(counter, 1, "the counter is %d", counter);
}

Test(fails, an_expectation) {
    cr_expect(counter);
}

static void require_zero(void) {
    cr_assert_not(counter);
}

Test(fails, in_fini, .fini = require_zero) {
    increment();
}

Test(fails, by_a_signal) {
    raise(SIGKILL);
}

Test(fails, by_exiting_early) {
    exit(EXIT_SUCCESS);
}

Test(fails, by_hanging, .timeout = 1) {
    pause();
}

Test(disabled, is_not_counted, .disabled = true) {
    cr_assert_eq(counter, 0);
}

/* Relaxed, so it puts the two increments in order without synchronising them. */
static atomic_bool incremented;

static void *increment_on_thread(void *unused) {
    increment();
    atomic_store_explicit(&incremented, true, memory_order_relaxed);
    return unused;
}

Test(races, on_a_global) {
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, increment_on_thread, NULL), 0);
    while (!atomic_load_explicit(&incremented, memory_order_relaxed))
        usleep(1000);
    increment();
    pthread_join(thread, NULL);
}
