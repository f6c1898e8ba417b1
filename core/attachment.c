#include "core/attachment.h"

#include "core/world.h"

/* Out of line, or gcc takes the marker below for a pointer that dangles. */
__attribute__((noinline)) static void attach_at(wf_attachment **link, wf_attachment *attachment) {
    attachment->next = *link;
    attachment->link = link;
    if (attachment->next) attachment->next->link = &attachment->next;
    *link = attachment;
}

void wf_attach(weft_world *world, wf_attachment *attachment) {
    attach_at(&world->attachments, attachment);
}

void wf_attach_last(weft_world *world, wf_attachment *attachment) {
    wf_attachment **link = &world->attachments;
    while (*link)
        link = &(*link)->next;
    attach_at(link, attachment);
}

void wf_detach(const wf_attachment *attachment) {
    *attachment->link = attachment->next;
    if (attachment->next) attachment->next->link = attachment->link;
}

void wf_visit_attachments(weft_world *world,
                          void (*visit)(wf_attachment *attachment, unsigned what), unsigned what) {
    /* The walk keeps its place with a link of its own, which no callback can take away. */
    wf_attachment marker = {0};
    wf_attach(world, &marker);
    while (marker.next) {
        wf_attachment *next = marker.next;
        wf_detach(&marker);
        attach_at(&next->next, &marker);
        visit(next, what);
    }
    wf_detach(&marker);
}
