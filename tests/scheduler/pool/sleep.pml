/*
 * Sleeping and waking in scheduler/pool, for Spin. The names are those of the C functions, and a
 * step is mostly one atomic operation. check_model.sh sets the sizes and plants the faults.
 *
 * A job may block for ever, as in a rendezvous. The claim is that when no thread can move, none
 * sleeps that has a reason to be awake.
 *
 * Left out: a crew's queues are one count; spinning, which only looks; the inside of ck's event
 * count; a host's job system, whose helpers never sleep; and weak memory, as these operations are
 * sequentially consistent in the code.
 */
#ifndef WORKERS
#define WORKERS 2 /* At most 3. */
#endif
#ifndef CREWS
#define CREWS 1 /* At most 2, each with a caller. */
#endif
#ifndef RUNS
#define RUNS 1 /* By each caller. */
#endif
#ifndef JOBS
#define JOBS 1 /* At the start of a run. */
#endif
#ifndef SUBMITS
#define SUBMITS 0 /* By jobs, in all. */
#endif
#ifndef JOBS_END
#define JOBS_END true /* If false all jobs block, which leaves room for more threads. */
#endif
#ifndef NESTED
#define NESTED false /* If true, the second crew's caller is inside a job of the first crew. */
#endif
#ifndef BACKGROUND
#define BACKGROUND 0 /* Jobs, which workers 1 and 2 may run. */
#endif
#define FAN_OUT 2

/* The first of two crews, or the second of two runs, is one seat narrower. */
#define WIDTH(crew, round) (WORKERS + 2 - CREWS + (crew) - (round))
#define FIRST_JOBS(crew) (NESTED && crew == 0 -> 1 : JOBS)

byte ready[2], pending[2], width[2];
bool open[2], mailbox[2], caller_asleep[2];
bool asleep[4], stopping;
byte submits = SUBMITS, backlog;

/* A bell has one sleeper, so reading the ticket is as good as clearing a flag. */
bool rung[4], caller_rung[2];

/* Not in the code: who is inside wf_bell_wait, and how many callers have finished. */
bool waiting[4], caller_waiting[2];
byte finished;

#define sleeps_within(seat, crew) (asleep[seat] && seat < width[crew])
#define first_sleeper(crew) \
    (sleeps_within(1, crew) -> 1 : \
    (sleeps_within(2, crew) -> 2 : \
    (sleeps_within(3, crew) -> 3 : 0)))
#define is_welcome(crew) (open[crew] && seat < width[crew])

#define WORKER_STATE byte credit, jobs, sleeper, other; bool owes_wakes, helped

inline wf_wake_caller(crew) {
    if
    :: atomic { caller_asleep[crew] -> caller_asleep[crew] = false }; caller_rung[crew] = true
    :: else
    fi
}

#ifdef FAULT_CALLER_NOT_WOKEN_FOR_JOBS
#define caller_to_wake(crew) false
#else
#define caller_to_wake(crew) caller_asleep[crew]
#endif

#ifdef FAULT_ENCLOSING_CALLER_NOT_WOKEN
#define enclosing_to_wake(crew) false
#else
#define enclosing_to_wake(crew) (NESTED && crew == 1 && caller_asleep[0])
#endif

/* Finding the first mark and clearing it are one step here; the code tries until it has both. */
inline wake_some(crew) {
    do
    :: jobs == 0 -> break
    :: atomic { jobs > 0 && caller_to_wake(crew) -> caller_asleep[crew] = false; jobs-- }
       caller_rung[crew] = true
    :: jobs > 0 && !caller_to_wake(crew) ->
       if
       :: atomic { enclosing_to_wake(crew) -> caller_asleep[0] = false; jobs-- }
          caller_rung[0] = true
       :: atomic {
              !enclosing_to_wake(crew) && first_sleeper(crew) > 0 ->
              sleeper = first_sleeper(crew); asleep[sleeper] = false
          }
          atomic { rung[sleeper] = true; sleeper = 0; jobs-- }
       :: atomic { !enclosing_to_wake(crew) && first_sleeper(crew) == 0 -> jobs = 0 }; break
       fi
    od
}

inline wf_wake_for_background() {
    if
    :: atomic { asleep[2] -> asleep[2] = false }; rung[2] = true
    :: else ->
       if
       :: atomic { asleep[1] -> asleep[1] = false }; rung[1] = true
       :: else
       fi
    fi
}

#define has_background_job_for(seat) (seat > 0 && seat <= 2 && backlog > 0)

#ifdef FAULT_WAKES_PASSED_ON_IN_ONE_CREW
#define needs_wakes(other, crew) (open[other] && other == crew)
#else
#define needs_wakes(other, crew) open[other]
#endif
#define waiting_jobs(crew) (ready[crew] < FAN_OUT -> ready[crew] : FAN_OUT)

inline wf_pass_on_wakes(crew) {
    do
    :: atomic { other == CREWS -> other = 0; owes_wakes = false }; break
    :: atomic {
           other < CREWS -> jobs = (needs_wakes(other, crew) -> waiting_jobs(other) : 0); other++
       }
       wake_some(other - 1)
    od;
#if BACKGROUND && !defined(FAULT_BACKGROUND_WAKE_NOT_PASSED_ON)
    if
    :: has_background_job_for(seat) -> wf_wake_for_background()
    :: else
    fi
#endif
}

inline ensure_credit(crew) {
    if
    :: credit > 0 -> credit--
#ifdef FAULT_JOB_NOT_COUNTED
    :: else
#else
    :: else -> pending[crew]++
#endif
    fi
}

inline queue_and_wake(crew) {
#ifdef FAULT_WAKE_BEFORE_QUEUEING
    jobs = 1;
    wake_some(crew);
    ready[crew]++
#else
    atomic { ready[crew]++; jobs = 1 }
    wake_some(crew)
#endif
}

/* A job that finds the mailbox full does not send: the contract is the sender's to keep. */
inline wf_submit_to_caller(crew) {
    if
    :: atomic { !mailbox[crew] -> mailbox[crew] = true }
#ifndef FAULT_CALLER_NOT_WOKEN_FOR_MAIL
       wf_wake_caller(crew)
#endif
    :: atomic { mailbox[crew] -> credit++ }
    fi
}

inline run_job(crew) {
    do
    :: atomic { submits > 0 -> submits--; ensure_credit(crew) }; queue_and_wake(crew)
    :: atomic { submits > 0 -> submits--; ensure_credit(crew) }; wf_submit_to_caller(crew)
    :: atomic { JOBS_END -> assert(is_welcome(crew) && pending[crew] > 0); credit++ }; break
    :: true -> false /* It blocks. */
    od
}

/* Blocks if there is none. */
#define take(crew) \
    if \
    :: atomic { seat == 0 && mailbox[crew] -> mailbox[crew] = false } \
    :: atomic { ready[crew] > 0 -> ready[crew]-- } \
    fi

inline settle_credit(crew) {
    if
#ifndef FAULT_CALLER_NOT_WOKEN_AT_END
    :: atomic { pending[crew] == credit -> pending[crew] = 0; credit = 0 }; wf_wake_caller(crew)
#else
    :: atomic { pending[crew] == credit -> pending[crew] = 0; credit = 0 }
#endif
    :: atomic { pending[crew] > credit -> pending[crew] = pending[crew] - credit; credit = 0 }
    :: pending[crew] < credit -> assert(false)
    fi
}

inline run_until_dry(crew) {
    do
    :: run_job(crew);
       if
       :: take(crew)
       :: ready[crew] == 0 -> break
       fi
    od
}

inline wf_crew_help(crew) {
    if
    :: is_welcome(crew) ->
       if
       :: ready[crew] == 0
       :: take(crew);
          if
#ifndef FAULT_JOB_NOT_GIVEN_BACK
          :: !is_welcome(crew) -> queue_and_wake(crew)
#endif
          :: else ->
             if
             :: owes_wakes -> wf_pass_on_wakes(crew)
             :: else
             fi;
             run_until_dry(crew);
             settle_credit(crew)
          fi;
          helped = true
       fi
    :: else
    fi
}

/* The visitor's seat is 1 here, which says only that it is within the width and gets no mail. */
inline wf_visit_nested() {
    if
    :: open[1] && ready[1] > 0 ->
       if
       :: atomic { pending[1] > 0 -> pending[1]++; seat = 1 }
          wf_crew_help(1);
          atomic { seat = 0; credit = 1 }
          settle_credit(1)
       :: else
       fi
    :: else
    fi
}

inline wf_background_help() {
    if
    :: atomic { has_background_job_for(seat) -> backlog--; helped = true }
       if
       :: JOBS_END
       :: true -> false /* It blocks. */
       fi
    :: else
    fi
}

#ifdef FAULT_WAKES_NOT_PASSED_ON
#define OWES_AFTER_SLEEP false
#else
#define OWES_AFTER_SLEEP true
#endif

/* wf_idle_worker and wf_idle_caller, which look for their reasons one after another. */
inline idle(bell, mark, inside, reason_1, reason_2, reason_3, reason_4) {
#ifndef FAULT_TICKET_READ_LATE
    bell = false;
#endif
#ifndef FAULT_LOOK_BEFORE_MARK
    mark = true;
#endif
    if
    :: reason_1
    :: else ->
       if
       :: reason_2
       :: else ->
          if
          :: reason_3
          :: else ->
             if
             :: reason_4
             :: else ->
#ifdef FAULT_LOOK_BEFORE_MARK
                mark = true;
#endif
#ifdef FAULT_TICKET_READ_LATE
                bell = false;
#endif
                atomic { inside = true; bell -> inside = false }
             fi
          fi
       fi
    fi;
    atomic { mark = false; owes_wakes = OWES_AFTER_SLEEP }
}

#define has_job_for_seat(crew) (is_welcome(crew) && ready[crew] > 0)

proctype wf_worker_main(byte seat) {
    WORKER_STATE;
    do
    :: stopping -> break
    :: else ->
       wf_crew_help(0);
#if CREWS > 1
       wf_crew_help(1);
#endif
#if BACKGROUND
       if
       :: !helped -> wf_background_help()
       :: else
       fi;
#endif
       if
       :: atomic { helped -> helped = false }
       :: else ->
          idle(rung[seat], asleep[seat], waiting[seat],
               has_job_for_seat(0), has_job_for_seat(1), has_background_job_for(seat), stopping)
       fi
    od
}

inline wf_stop_workers() {
    stopping = true;
#ifndef FAULT_WORKERS_NOT_WOKEN_TO_STOP
    atomic { rung[1] = true; rung[2] = true; rung[3] = true }
#endif
}

#ifdef FAULT_NESTED_JOBS_NOT_LOOKED_FOR
#define visitor_is_needed(crew) false
#else
#define visitor_is_needed(crew) (NESTED && crew == 0 && open[1] && ready[1] > 0)
#endif

proctype wf_pool_run(byte own) {
    WORKER_STATE;
    byte seat = 0, runs;
    if
    :: NESTED && own == 1 -> atomic { open[0] && ready[0] > 0 -> ready[0]-- }
    :: else
    fi;
    do
    :: runs == RUNS -> break
    :: atomic { runs < RUNS -> width[own] = WIDTH(own, runs); pending[own] = FIRST_JOBS(own) }
       ready[own] = FIRST_JOBS(own);
       atomic { open[own] = true; owes_wakes = true }
       do
       :: pending[own] == 0 -> break
       :: else ->
          wf_crew_help(own);
          if
          :: NESTED && own == 0 && !helped -> wf_visit_nested()
          :: else
          fi;
          if
          :: atomic { helped -> helped = false }
          :: else ->
             idle(caller_rung[own], caller_asleep[own], caller_waiting[own],
                  pending[own] == 0, mailbox[own], ready[own] > 0, visitor_is_needed(own))
          fi
       od;
       atomic { assert(ready[own] == 0 && !mailbox[own]); open[own] = false; runs++ }
    od;
    if
    :: atomic { NESTED && own == 1 -> credit = 1 }; settle_credit(0)
    :: else
    fi;
    if
    :: atomic { finished < CREWS - 1 -> finished++ }
    :: else -> wf_stop_workers()
    fi
}

proctype weft_job_submit() {
    backlog++;
    wf_wake_for_background()
}

init {
    byte i, crew;
    atomic {
        for (i : 1 .. WORKERS) { run wf_worker_main(i) }
        for (i : 0 .. CREWS - 1) { run wf_pool_run(i) }
#if BACKGROUND
        for (i : 1 .. BACKGROUND) { run weft_job_submit() }
#endif
    }
    timeout;
    atomic {
        for (crew : 0 .. CREWS - 1) {
            assert(!caller_waiting[crew] ||
                   pending[crew] > 0 && ready[crew] == 0 && !mailbox[crew]);
            for (i : 1 .. WORKERS) {
                assert(!waiting[i] || !stopping && (ready[crew] == 0 || i >= width[crew]));
                assert(!waiting[i] || !has_background_job_for(i))
            }
        }
        assert(!NESTED || !caller_waiting[0] || ready[1] == 0)
    }
}
