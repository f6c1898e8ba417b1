/** @file
 * Includes every header except json.h, and states the rules that all of them follow.
 */
/** @mainpage Weft's API
 *
 * Weft is an archetype ECS whose frames run on every core and give the same result as on one.
 * Include `<weft/weft.h>`, from C11 or C++17. The rules on this page apply unless a declaration
 * says otherwise. docs/concepts.md has a glossary.
 *
 * @section headers Headers
 *
 * | for                   | see                                                        |
 * |-----------------------|------------------------------------------------------------|
 * | worlds and types      | base.h, world.h, type.h, meta.h                            |
 * | entities and data     | entity.h, accessor.h, bulk.h, builder.h, commands.h,       |
 * |                       | resource.h                                                 |
 * | groups and hierarchy  | group.h, hierarchy.h                                       |
 * | queries and loops     | query.h, view.h, iter.h, pairs.h                           |
 * | systems and threads   | schedule.h, event.h, parallel.h, pool.h, background.h      |
 * | reacting to changes   | hook.h, tracker.h                                          |
 * | rollback and saving   | snapshot.h, file.h, json.h                                 |
 * | profiling, debugging  | profile.h, verify.h                                        |
 *
 * @section where Where a function may be called
 *
 * Only one thread at a time may use a world and the objects created on it. Weft does not detect two
 * of your own threads using one world at once.
 *
 * Each function's comment ends with the places from which it may be called. A call from any other
 * place is an error, usually WEFT_ERR_BUSY.
 *
 * | place               | meaning                                                                |
 * |---------------------|------------------------------------------------------------------------|
 * | between runs        | outside every run, loop and callback of the world                      |
 * | idle                | between runs, an exclusive system, or `init`/`dispose` from either     |
 * | loop                | in a single-threaded query loop or an open iterator, begun while idle  |
 * | hook                | in a hook or a watcher, including loops inside it                      |
 * | world readable      | idle, loop, hook, `on_error`, or an id provider that was given a world |
 * | a type's callback   | in a callback of weft_type, `compute` of weft_meta, or a file stream   |
 * | the world's thread  | any of the above                                                       |
 * | system              | in a non-exclusive system, a batch or a parallel-for, on any thread    |
 * | the view's callback | in the callback or iterator that received the view, on its thread      |
 * | buffer open         | wherever the command buffer accepts commands: see commands.h           |
 * | any thread          | anywhere                                                               |
 *
 * @section failure Failure
 *
 * - A call that can fail returns a weft_status, or else NULL, 0 or false. Weft never aborts.
 * - The error message goes to the world's `on_error`, and weft_last_error returns it afterwards. A
 *   pool has its own handler. If there is no handler, the message goes to stderr.
 * - "Silently" marks a result that is not reported as an error, such as an absent component. It has
 *   no message.
 * - Any call may give WEFT_ERR_INVALID for a NULL argument or an invalid descriptor, WEFT_ERR_LIMIT
 *   if it exceeds a `WEFT_MAX_` limit, and WEFT_ERR_NO_MEMORY if it allocates.
 * - A failed call changes nothing, unless it is a run, a loop, a flush or a trim. An error in a
 *   callback does not stop the run or the loop, which returns the first error.
 * - A callback must return normally: it must not exit by a C++ exception or `longjmp`.
 *
 * @section ownership Ownership
 *
 * - The caller owns what a `_create` function returns, until the matching `_destroy`. Destroying a
 *   world destroys all remaining objects that were created on it, except snapshots.
 * - Descriptors, types, names and arrays are only read during the call. Weft copies what it keeps.
 * - A `context` is never copied or freed. It must stay valid while its callbacks may be called.
 * - A call that *consumes* a value copies its bytes and takes ownership of whatever it owns. This
 *   happens even if the call fails: the type's `destroy` then runs.
 * - Any other pointer that Weft returns is borrowed, and its function says how long it is valid. A
 *   pointer passed to a callback is valid during that call.
 *
 * @section names Names and arguments
 *
 * | in a name          | meaning                                         |
 * |--------------------|-------------------------------------------------|
 * | `defer_`           | takes effect at the next flush, not immediately |
 * | `view_`            | takes a view instead of a world                 |
 * | `_mut`             | for writing                                     |
 * | `_field`           | one field of a value, by its offset             |
 * | `_many`            | several in one call                             |
 * | `_desc`, `_fn`     | a descriptor, the type of a callback            |
 * | a final underscore | internal, as is `weft_detail` in C++            |
 *
 * Arguments come in this order: the world, view or buffer, then the entity, the type and the data.
 * A count follows its array, and a `context` follows its callback.
 *
 * @section descriptors Descriptors
 *
 * Fill a descriptor with designated initializers. Zero means the default, and NULL stands for an
 * all-zero descriptor. C++ requires the members in declaration order.
 *
 * Structs and enums grow only at their end. So a program written for this release compiles against
 * every later one, and its binary works with any library of the same soname.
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

#include <weft/accessor.h>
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
