#include "transcript.h"

#include <inttypes.h>
#include <stdio.h>

#define NOTE_FORMAT "%s %" PRIu64 " = %" PRIu64

void transcript_take(struct transcript *transcript, struct note note, char *difference,
                     size_t size) {
    if (!transcript->recorded) {
        LIST_PUSH(transcript->notes, note);
        return;
    }
    struct note expected = {"the end, after note", transcript->notes.count, 0};
    if (transcript->compared < transcript->notes.count)
        expected = transcript->notes.items[transcript->compared++];
    if (note.what == expected.what && note.subject == expected.subject &&
        note.value == expected.value)
        return;
    snprintf(difference, size, "Weft has \"" NOTE_FORMAT "\" where %s has \"" NOTE_FORMAT "\"",
             note.what, note.subject, note.value, transcript->author, expected.what,
             expected.subject, expected.value);
}

void transcript_rewind(struct transcript *transcript) {
    transcript->recorded = true;
    transcript->compared = 0;
}
