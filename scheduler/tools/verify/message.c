/* Puts a divergence into words: where it shows, what differs, the likely cause, and the replay. */
#include "scheduler/tools/verify/message.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void say(weft_divergence *found, const char *format,
                                                      ...) {
    const size_t length = strlen(found->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(found->message + length, sizeof found->message - length, format, arguments);
    va_end(arguments);
}

static void say_where(weft_divergence *found, bool in_setup) {
    if (in_setup)
        say(found, "weft_verify: set-up");
    else
        say(found, "weft_verify: frame %" PRIu64, found->frame);
    if (found->system[0]) say(found, ", system \"%s\"", found->system);
    say(found, ": ");
}

static void say_what(weft_divergence *found, wf_subject subject) {
    const char *type = found->type;
    if (found->field[0]) say(found, "the field \"%s\" in ", found->field);
    if (subject == WF_SUBJECT_COMPONENT)
        say(found, "\"%s\" of entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_RESOURCE)
        say(found, "the resource \"%s\"", type);
    else if (subject == WF_SUBJECT_EVENT && found->entity)
        say(found, "an event \"%s\" for entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_EVENT)
        say(found, "an event \"%s\"", type);
    else if (subject == WF_SUBJECT_COMMAND && type[0])
        say(found, "a command for \"%s\" of entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_COMMAND)
        say(found, "a command for entity %" PRIu64, found->entity);
    else if (found->entity)
        say(found, "entity %" PRIu64, found->entity);
    else
        say(found, "the result");

    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        say(found, " differs after a rollback. ");
    else if (found->kind == WEFT_DIVERGENCE_RELOAD)
        say(found, " differs after a save and a load. ");
    else if (found->threads == 1)
        say(found, " differs between two runs on one thread. ");
    else
        say(found, " differs between 1 thread and %u. ", found->threads);
}

static const char *likely_cause(const weft_divergence *found) {
    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        return "Look for state that no snapshot holds: a static, a context, a provided resource, a "
               "transient value that is not derived anew, or a write through a kept pointer. Keep "
               "it in a component or a resource";
    if (found->kind == WEFT_DIVERGENCE_RELOAD)
        return "Look for state that no file holds: a member that its type's .fields or .save leave "
               "out, a transient value that is not derived anew, a static or a context";
    if (found->kind != WEFT_DIVERGENCE_THREADS)
        return "Look for a static or a random seed that .setup does not reset, a clock, or a type "
               "whose padding or pointers are hashed for want of .fields or .hash";
    if (!found->system[0])
        return "No system's declared writes differ, so look for a write through a kept pointer, or "
               "for shared state that .run_frame or a type's callback reads";
    return "Look for state that the system shares without declaring it: a static, its context, or "
           "memory behind a pointer in a read-only resource or component. Keep that in a resource, "
           "and declare WEFT_WRITE_RESOURCE";
}

void wf_divergence_describe(weft_divergence *found, const wf_difference *difference,
                            const weft_verify_desc *desc) {
    (void)snprintf(found->system, sizeof found->system, "%s", difference->system);
    (void)snprintf(found->type, sizeof found->type, "%s", difference->type);
    if (difference->field)
        (void)snprintf(found->field, sizeof found->field, "%s", difference->field);
    found->entity = difference->entity;
    say_where(found, found->kind == WEFT_DIVERGENCE_SETUP);
    if (found->kind == WEFT_DIVERGENCE_READ_ONLY) {
        say(found,
            "it wrote through a pointer in the read-only resource \"%s\". Declare "
            "WEFT_WRITE_RESOURCE for it",
            found->type);
    } else {
        say_what(found, difference->subject);
        say(found, "%s", likely_cause(found));
    }
    say(found, ". Replay it with .threads = %u", found->threads);
    if (found->seed) say(found, ", .seed = %" PRIu64, found->seed);
    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        say(found, ", .rollback_depth = %u", desc->rollback_depth);
    if (found->kind == WEFT_DIVERGENCE_RELOAD)
        say(found, ", .reload_period = %u", desc->reload_period);
}
