/** @file
 * Includes every header but json.h, and states the rules that all of them follow.
 */
/** @mainpage Weft's API
 *
 * Weft is an archetype ECS whose frames run on every core, with the result that one would give.
 * Include `<weft/weft.h>`, from C11 or C++17. The rules here hold wherever a declaration does not
 * say otherwise.
 *
 * @section headers Headers
 *
 * | for                   | see                                                        |
 * |-----------------------|------------------------------------------------------------|
 * | worlds and types      | base.h, world.h, type.h, meta.h                            |
 * | entities and data     | entity.h, bulk.h, builder.h, commands.h, resource.h        |
 * | sets and families     | group.h, hierarchy.h                                       |
 * | queries and loops     | query.h, view.h, iter.h, pairs.h                           |
 * | systems and threads   | schedule.h, event.h, parallel.h, pool.h, background.h      |
 * | reacting to changes   | hook.h, tracker.h                                          |
 * | rollback and saving   | snapshot.h, file.h, json.h                                 |
 * | finding what is wrong | profile.h, verify.h                                        |
 *
 * @section where Where a function may be called
 *
 * One thread at a time uses a world and what was made on it. Each function's comment ends with the
 * places that may call it. A call from any other place is a mistake, which as a rule gives
 * WEFT_ERR_BUSY. Two of your own threads in one world at once are not caught.
 *
 * | place               | is                                                                     |
 * |---------------------|------------------------------------------------------------------------|
 * | between runs        | outside every run, loop and callback of the world                      |
 * | idle                | that, an exclusive system, or an `init` or `dispose` called from those |
 * | loop                | a loop over a query on the caller, or an open iterator, begun in idle  |
 * | hook                | a hook or a watcher, with the loops within it                          |
 * | world readable      | idle, loop, hook, `on_error`, or an id provider that was given a world |
 * | a type's callback   | one of weft_type, `compute` in weft_meta, or a file's stream           |
 * | the world's thread  | all of the above                                                       |
 * | system              | one that is not exclusive, or a batch or a range, on any thread        |
 * | the view's callback | the callback or iterator that got the view, on its own thread          |
 * | buffer open         | wherever the buffer takes commands: see commands.h                     |
 * | any thread          | anywhere                                                               |
 *
 * @section failure Failure
 *
 * - A call that can fail returns a weft_status, or else NULL, 0 or false. Weft never aborts.
 * - The message goes to the world's `on_error`, and stays in weft_last_error. A pool has its own
 *   handler. With neither to tell, it goes to stderr.
 * - "Silently" marks an answer that is not an error, such as an absent component. It has no
 *   message.
 * - Any call may give WEFT_ERR_INVALID for a NULL or a faulty descriptor, WEFT_ERR_LIMIT past a
 *   `WEFT_MAX_` limit, and WEFT_ERR_NO_MEMORY if it allocates.
 * - A failed call changes nothing, unless it is a run, a loop, a flush or a trim. An error in a
 *   callback does not end the run or the loop, which returns the first.
 * - A callback must return. Neither a C++ exception nor `longjmp` may leave it.
 *
 * @section ownership Ownership
 *
 * - What a `_create` returns is the caller's, until the matching `_destroy`. A world destroys all
 *   that is left of what was made on it, but for snapshots.
 * - Descriptors, types, names and arrays are only read during the call. Weft copies what it keeps.
 * - A `context` is never copied or freed. It must last as long as its callbacks may be called.
 * - A call that *consumes* a value copies its bytes, and takes over what it owns. It does so on
 *   every path: if the call fails, the type's `destroy` runs.
 * - Any other pointer that Weft returns is borrowed, and its function says for how long. One that
 *   a callback gets lasts for that call.
 *
 * @section names Names and arguments
 *
 * | in a name            | means                                             |
 * |----------------------|---------------------------------------------------|
 * | `defer_`             | at the next flush, and not at once                |
 * | `view_`              | the form for a view, of a call that takes a world |
 * | `_mut`               | for writing                                       |
 * | `_field`             | one field of a value, by its offset               |
 * | `_many`              | several in one call                               |
 * | `_desc`, `_fn`       | a descriptor, the type of a callback              |
 * | a final underscore   | not for programs; nor is `weft_detail` in C++     |
 *
 * Arguments go from the whole to the part: the world, view or buffer, then the entity, the type and
 * the data. A count follows its array, and a `context` its callback.
 *
 * @section descriptors Descriptors
 *
 * Fill a descriptor with designated initializers. Zero means the default, and NULL stands for an
 * all-zero descriptor. C++ wants the members in their order.
 *
 * Structs and enums grow only at their end. So a program for this release compiles against every
 * later one, and its binary works with any library of the same soname.
 *
 * @section macros Macros
 *
 * Every lower-case call is an exported function, so bindings can reach everything. An upper-case
 * macro is the typed form of the function of the same name. It takes a type's name T in place of a
 * `const weft_type *`, and evaluates each argument once. A `_FROM` macro takes a pointer to a T in
 * place of an initializer.
 */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/background.h>
#include <weft/base.h>
#include <weft/builder.h>
#include <weft/bulk.h>
#include <weft/commands.h>
#include <weft/entity.h>
#include <weft/event.h>
#include <weft/file.h>
#include <weft/group.h>
#include <weft/hierarchy.h>
#include <weft/hook.h>
#include <weft/iter.h>
#include <weft/meta.h>
#include <weft/pairs.h>
#include <weft/parallel.h>
#include <weft/pool.h>
#include <weft/profile.h>
#include <weft/query.h>
#include <weft/resource.h>
#include <weft/schedule.h>
#include <weft/snapshot.h>
#include <weft/tracker.h>
#include <weft/type.h>
#include <weft/verify.h>
#include <weft/view.h>
#include <weft/world.h>

#endif
