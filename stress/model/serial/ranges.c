/* The model's loops over ranges, and its scratch: parallel.h. */
#include "serial.h"

weft_status serial_parallel_for(weft_view *view, size_t count, size_t grain, weft_view_fn *each,
                                void *context) {
    if (grain == 0) grain = (count + 63) / 64;
    for (size_t first = 0; first < count; first += grain) {
        /* The model finds its world through `commands`. */
        each(&(weft_view){.first = first,
                          .count = count - first < grain ? count - first : grain,
                          .total = count,
                          .context = context,
                          .dt = view->dt,
                          .args = view->args,
                          .clock = view->clock,
                          .commands = view->commands});
    }
    return WEFT_OK;
}

void *serial_scratch(weft_view *view, size_t count, size_t size, size_t align) {
    if (align < 64) align = 64;
    char *memory = serial_keep(view->commands->world, count * size + align);
    return memory + align - (uintptr_t)memory % align;
}
