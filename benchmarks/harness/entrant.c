#include "harness/entrant.h"

#include "harness/machine.h"
#include "harness/stopwatch.h"
#include "workloads/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct order {
    enum { ORDER_TURN, ORDER_IDLE, ORDER_FINISH } kind;
    unsigned warm, steps, round;
} order;

typedef struct reply {
    double seconds, loop_load, paused_load;
    entrant_outcome outcome;
} reply;

static bool send_all(int socket, const void *message, size_t size) {
    return send(socket, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_all(int socket, void *message, size_t size) {
    return recv(socket, message, size, MSG_WAITALL) == (ssize_t)size;
}

/** The child's whole life. It ends when it is told to, or when the parent has gone. */
static void serve(const entrant *self, const bench_play *play, bool cold) {
    const bench_contestant *contestant = contestants[self->contestant];
    if (cold) stopwatch_go_cold();
    const size_t resident_before = stopwatch_peak_resident();
    if (contestant->begin) contestant->begin();
    play->setup(&self->size);

    reply answer = {0};
    order next = {0};
    while (send_all(self->socket, &answer, sizeof answer) && next.kind != ORDER_FINISH &&
           receive_all(self->socket, &next, sizeof next)) {
        if (next.kind == ORDER_TURN) {
            if (self->size.threads == 1) machine_move_to(next.round);
            stopwatch_steps(play, next.warm);
            answer.seconds = stopwatch_steps(play, next.steps);
        } else if (next.kind == ORDER_IDLE) {
            answer.loop_load = stopwatch_loop_load(play, next.steps);
            answer.paused_load = stopwatch_paused_load(next.steps);
        } else {
            answer.outcome.peak_resident = stopwatch_peak_resident() - resident_before;
            if (contestant->peak_allocated)
                answer.outcome.peak_allocated = contestant->peak_allocated();
            answer.outcome.checksum = play->checksum();
        }
        if (contestant->park) contestant->park();
    }
}

__attribute__((noreturn)) static void report_loss(const entrant *self) {
    int status = 0;
    waitpid(self->process, &status, 0);
    bench_fail("%s failed with %zu entities on %u threads%s%s", contestant_names[self->contestant],
               self->size.entities, self->size.threads, WIFSIGNALED(status) ? ": " : "",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
}

static reply await_reply(const entrant *self) {
    reply answer;
    if (!receive_all(self->socket, &answer, sizeof answer)) report_loss(self);
    return answer;
}

static reply ask(const entrant *self, order next) {
    if (!send_all(self->socket, &next, sizeof next)) report_loss(self);
    return await_reply(self);
}

void entrant_start(entrant *self, workload_id workload, bool cold) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets)) bench_fail("socketpair: %s", strerror(errno));
    fflush(NULL);
    self->process = fork();
    if (self->process < 0) bench_fail("fork: %s", strerror(errno));
    const bool is_child = self->process == 0;
    self->socket = sockets[is_child];
    close(sockets[!is_child]);
    if (is_child) {
        serve(self, contestant_play(self->contestant, workload), cold);
        _exit(0);
    }
    await_reply(self);
}

double entrant_turn(const entrant *self, unsigned round, unsigned warm, unsigned timed) {
    return ask(self, (order){ORDER_TURN, warm, timed, round}).seconds / timed;
}

void entrant_idle(entrant *self, unsigned frames) {
    const reply answer = ask(self, (order){ORDER_IDLE, 0, frames, 0});
    self->loop_load = answer.loop_load;
    self->paused_load = answer.paused_load;
}

void entrant_finish(entrant *self) {
    self->outcome = ask(self, (order){ORDER_FINISH, 0, 0, 0}).outcome;
    close(self->socket);
    waitpid(self->process, NULL, 0);
}
