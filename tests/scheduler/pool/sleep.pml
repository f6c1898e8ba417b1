/*
 * Sleeping and waking in scheduler/pool, for Spin. The names are those of the C functions, and a
 * step is mostly one atomic operation. check_model.sh sets the sizes and plants the faults.
 *
 * A job may block for ever, as in a rendezvous. The claim is that when no thread can move, none
 * sleeps that has a reason to be awake.
 *
 * Left out: a job group's queues are one count; spinning, which only reads; the inside of ck's
 * event count; a host's job system, whose helpers never sleep; and weak memory, as these operations
 * are sequentially consistent in the code.
 */
#ifndef WORKERS
#define WORKERS 2 /* At most 3. */
#endif
#ifndef GROUPS
#define GROUPS 1 /* At most 2, each with a caller. */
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
#define NESTED false /* If true, the second group's caller is inside a job of the first group. */
#endif
#ifndef BACKGROUND
#define BACKGROUND 0 /* Jobs, which workers 1 and 2 may run. */
#endif
#ifndef MISSES
#define MISSES false /* If true a take may miss a job, as it does while a hint is briefly clear. */
#endif
#define FAN_OUT 2 /* Less than in the code, so that three workers need wakes to be passed on. */

/* The first of two groups, or the second of two runs, is narrower by one worker. */
#define WIDTH(group, round) (WORKERS + 2 - GROUPS + (group) - (round))
#define FIRST_JOBS(group) (NESTED && group == 0 -> 1 : JOBS)

byte ready[2], pending[2], width[2];
bool open[2], mailbox[2], caller_asleep[2];
bool asleep[4], stopping;
byte submits = SUBMITS, background_jobs;

/* Each event count has one sleeper, so reading the key is the same as clearing a flag. */
bool signalled[4], caller_signalled[2];

/* Not in the code: who is inside wf_event_count_wait, and how many callers have finished. */
bool waiting[4], caller_waiting[2];
byte finished;

#define sleeps_within(index, group) (asleep[index] && index < width[group])
#define first_sleeper(group) \
    (sleeps_within(1, group) -> 1 : \
    (sleeps_within(2, group) -> 2 : \
    (sleeps_within(3, group) -> 3 : 0)))
#define may_run_jobs(group) (open[group] && index < width[group])

#define WORKER_STATE byte credit, jobs, sleeper, other; bool owes_wakes, helped

inline wf_wake_caller(group) {
    if
    :: atomic { caller_asleep[group] -> caller_asleep[group] = false }
       caller_signalled[group] = true
    :: else
    fi
}

#ifdef FAULT_CALLER_NOT_WOKEN_FOR_JOBS
#define caller_to_wake(group) false
#else
#define caller_to_wake(group) caller_asleep[group]
#endif

#ifdef FAULT_ENCLOSING_CALLER_NOT_WOKEN
#define enclosing_to_wake(group) false
#else
#define enclosing_to_wake(group) (NESTED && group == 1 && caller_asleep[0])
#endif

/* Finding the first mark and clearing it are one step here; the code tries until it has both. */
inline wake_some(group) {
    do
    :: jobs == 0 -> break
    :: atomic { jobs > 0 && caller_to_wake(group) -> caller_asleep[group] = false; jobs-- }
       caller_signalled[group] = true
    :: jobs > 0 && !caller_to_wake(group) ->
       if
       :: atomic { enclosing_to_wake(group) -> caller_asleep[0] = false; jobs-- }
          caller_signalled[0] = true
       :: atomic {
              !enclosing_to_wake(group) && first_sleeper(group) > 0 ->
              sleeper = first_sleeper(group); asleep[sleeper] = false
          }
          atomic { signalled[sleeper] = true; sleeper = 0; jobs-- }
       :: atomic { !enclosing_to_wake(group) && first_sleeper(group) == 0 -> jobs = 0 }; break
       fi
    od
}

inline wf_wake_for_background() {
    if
    :: atomic { asleep[2] -> asleep[2] = false }; signalled[2] = true
    :: else ->
       if
       :: atomic { asleep[1] -> asleep[1] = false }; signalled[1] = true
       :: else
       fi
    fi
}

#define has_background_job_for(index) (index > 0 && index <= 2 && background_jobs > 0)

#ifdef FAULT_WAKES_PASSED_ON_IN_ONE_GROUP
#define needs_wakes(other, group) (open[other] && other == group)
#else
#define needs_wakes(other, group) open[other]
#endif
#define waiting_jobs(group) (ready[group] < FAN_OUT -> ready[group] : FAN_OUT)

inline wf_pass_on_wakes(group) {
    do
    :: atomic { other == GROUPS -> other = 0; owes_wakes = false }; break
    :: atomic {
           other < GROUPS -> jobs = (needs_wakes(other, group) -> waiting_jobs(other) : 0); other++
       }
       wake_some(other - 1)
    od;
#if BACKGROUND && !defined(FAULT_BACKGROUND_WAKE_NOT_PASSED_ON)
    if
    :: has_background_job_for(index) -> wf_wake_for_background()
    :: else
    fi
#endif
}

inline ensure_credit(group) {
    if
    :: credit > 0 -> credit--
#ifdef FAULT_JOB_NOT_COUNTED
    :: else
#else
    :: else -> pending[group]++
#endif
    fi
}

inline queue_and_wake(group) {
#ifdef FAULT_WAKE_BEFORE_QUEUEING
    jobs = 1;
    wake_some(group);
    ready[group]++
#else
    atomic { ready[group]++; jobs = 1 }
    wake_some(group)
#endif
}

/* A job that finds the mailbox full does not send: the contract is the sender's to keep. */
inline wf_submit_to_caller(group) {
    if
    :: atomic { !mailbox[group] -> mailbox[group] = true }
#ifndef FAULT_CALLER_NOT_WOKEN_FOR_MAIL
       wf_wake_caller(group)
#endif
    :: atomic { mailbox[group] -> credit++ }
    fi
}

inline run_job(group) {
    do
    :: atomic { submits > 0 -> submits--; ensure_credit(group) }; queue_and_wake(group)
    :: atomic { submits > 0 -> submits--; ensure_credit(group) }; wf_submit_to_caller(group)
    :: atomic { JOBS_END -> assert(may_run_jobs(group) && pending[group] > 0); credit++ }; break
    :: true -> false /* It blocks. */
    od
}

/* Blocks if there is none. */
#define take(group) \
    if \
    :: atomic { index == 0 && mailbox[group] -> mailbox[group] = false } \
    :: atomic { ready[group] > 0 -> ready[group]-- } \
    fi

inline settle_credit(group) {
    if
#ifndef FAULT_CALLER_NOT_WOKEN_AT_END
    :: atomic { pending[group] == credit -> pending[group] = 0; credit = 0 }; wf_wake_caller(group)
#else
    :: atomic { pending[group] == credit -> pending[group] = 0; credit = 0 }
#endif
    :: atomic { pending[group] > credit -> pending[group] = pending[group] - credit; credit = 0 }
    :: pending[group] < credit -> assert(false)
    fi
}

inline run_until_empty(group) {
    do
    :: run_job(group);
       if
       :: take(group)
       :: ready[group] == 0 || MISSES -> break
       fi
    od
}

inline wf_job_group_help(group) {
    if
    :: may_run_jobs(group) ->
       if
       :: ready[group] == 0 || MISSES
       :: take(group);
          if
#ifndef FAULT_JOB_NOT_GIVEN_BACK
          :: !may_run_jobs(group) -> queue_and_wake(group)
#endif
          :: else ->
             if
             :: owes_wakes -> wf_pass_on_wakes(group)
             :: else
             fi;
             run_until_empty(group);
             settle_credit(group)
          fi;
          helped = true
       fi
    :: else
    fi
}

/* The index 1 here says only that the thread is within the width, and has no mailbox. */
inline wf_help_nested_groups() {
    if
    :: open[1] && ready[1] > 0 ->
       if
       :: atomic { pending[1] > 0 -> pending[1]++; index = 1 }
          wf_job_group_help(1);
          atomic { index = 0; credit = 1 }
          settle_credit(1)
       :: else
       fi
    :: else
    fi
}

inline wf_background_help() {
    if
    :: atomic { has_background_job_for(index) -> background_jobs--; helped = true }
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

/* wf_idle_worker and wf_idle_caller, which check their reasons to stay awake one after another. */
inline idle(wakeup, mark, inside, reason_1, reason_2, reason_3, reason_4) {
#ifndef FAULT_KEY_READ_LATE
    wakeup = false;
#endif
#ifndef FAULT_CHECK_BEFORE_MARK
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
#ifdef FAULT_CHECK_BEFORE_MARK
                mark = true;
#endif
#ifdef FAULT_KEY_READ_LATE
                wakeup = false;
#endif
                atomic { inside = true; wakeup -> inside = false }
             fi
          fi
       fi
    fi;
    atomic { mark = false; owes_wakes = OWES_AFTER_SLEEP }
}

#define has_job_for_worker(group) (may_run_jobs(group) && ready[group] > 0)

proctype worker_main(byte index) {
    WORKER_STATE;
    do
    :: stopping -> break
    :: else ->
       wf_job_group_help(0);
#if GROUPS > 1
       wf_job_group_help(1);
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
          idle(signalled[index], asleep[index], waiting[index],
               has_job_for_worker(0), has_job_for_worker(1), has_background_job_for(index),
               stopping)
       fi
    od
}

inline wf_stop_workers() {
    stopping = true;
#ifndef FAULT_WORKERS_NOT_WOKEN_TO_STOP
    atomic { signalled[1] = true; signalled[2] = true; signalled[3] = true }
#endif
}

#ifdef FAULT_NESTED_JOBS_NOT_LOOKED_FOR
#define nested_job_waits(group) false
#else
#define nested_job_waits(group) (NESTED && group == 0 && open[1] && ready[1] > 0)
#endif

proctype wf_pool_run(byte own) {
    WORKER_STATE;
    byte index = 0, runs;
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
          wf_job_group_help(own);
          if
          :: NESTED && own == 0 && !helped -> wf_help_nested_groups()
          :: else
          fi;
          if
          :: atomic { helped -> helped = false }
          :: else ->
             idle(caller_signalled[own], caller_asleep[own], caller_waiting[own],
                  pending[own] == 0, mailbox[own], ready[own] > 0, nested_job_waits(own))
          fi
       od;
       atomic { assert(ready[own] == 0 && !mailbox[own]); open[own] = false; runs++ }
    od;
    if
    :: atomic { NESTED && own == 1 -> credit = 1 }; settle_credit(0)
    :: else
    fi;
    if
    :: atomic { finished < GROUPS - 1 -> finished++ }
    :: else -> wf_stop_workers()
    fi
}

proctype weft_job_submit() {
    background_jobs++;
    wf_wake_for_background()
}

init {
    byte i, group;
    atomic {
        for (i : 1 .. WORKERS) { run worker_main(i) }
        for (i : 0 .. GROUPS - 1) { run wf_pool_run(i) }
#if BACKGROUND
        for (i : 1 .. BACKGROUND) { run weft_job_submit() }
#endif
    }
    timeout;
    atomic {
        for (group : 0 .. GROUPS - 1) {
            assert(!caller_waiting[group] ||
                   pending[group] > 0 && ready[group] == 0 && !mailbox[group]);
            for (i : 1 .. WORKERS) {
                assert(!waiting[i] || !stopping && (ready[group] == 0 || i >= width[group]));
                assert(!waiting[i] || !has_background_job_for(i))
            }
        }
        assert(!NESTED || !caller_waiting[0] || ready[1] == 0)
    }
}
