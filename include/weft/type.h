/** @file
 * Types, and the values that calls take.
 *
 * Components, resources and events are declared alike.
 */
#ifndef WEFT_TYPE_H
#define WEFT_TYPE_H

#include <weft/base.h>
#include <weft/repeat.h>

WEFT_BEGIN_

/** What a field holds. */
typedef enum weft_kind {
    WEFT_KIND_BOOL = 1, /**< `bool` */
    WEFT_KIND_I8,       /**< `int8_t` */
    WEFT_KIND_U8,       /**< `uint8_t` */
    WEFT_KIND_I16,      /**< `int16_t` */
    WEFT_KIND_U16,      /**< `uint16_t` */
    WEFT_KIND_I32,      /**< `int32_t` */
    WEFT_KIND_U32,      /**< `uint32_t` */
    WEFT_KIND_I64,      /**< `int64_t` */
    WEFT_KIND_U64,      /**< `uint64_t` */
    WEFT_KIND_F32,      /**< `float` */
    WEFT_KIND_F64,      /**< `double` */
    WEFT_KIND_ENTITY,   /**< `weft_entity` */
    WEFT_KIND_STRING,   /**< An array of char in the value. Bytes after its NUL never count. */
    WEFT_KIND_STRUCT    /**< A value of the field's `type`. */
} weft_kind;

/**
 * A member of a type. One whose size is a multiple of its kind's is an array. No two may overlap.
 */
typedef struct weft_field {
    const char *name WEFT_ZERO_; /**< Unique in its type. Files, JSON and paths go by it. */
    size_t offset WEFT_ZERO_;    /**< In bytes, from the start of the value. */
    size_t size WEFT_ZERO_;      /**< In bytes, of the whole member. */
    weft_kind kind WEFT_ZERO_;   /**< Of the member, or of each element of an array. */
    /**
     * For WEFT_KIND_STRUCT alone. Its `hash`, `to_json`, `from_json`, `save` and `load` count for
     * this member. Its `init`, `copy` and `destroy` are for the outer type's own to call.
     */
    const struct weft_type *type WEFT_ZERO_;
    /** Its name in older files, from which a load takes its values. No other field may have it. */
    const char *former_name WEFT_ZERO_;
    /** The member is a pointer, which a save refuses. The macros set it. */
    bool is_pointer WEFT_ZERO_;
} weft_field;

/**
 * Takes the next `size` bytes of a file or a stream, which last for the call. False: it failed, and
 * gets no more.
 */
typedef bool weft_write_fn(const void *bytes, size_t size, void *stream);

/** Where the library remembers a descriptor's key. The macros fill it in; leave it zero. */
typedef struct weft_type_cache {
    const struct weft_type *owner WEFT_ZERO_; /**< The descriptor that it is for, and not a copy. */
    uint64_t *key WEFT_ZERO_;                 /**< A cell that the library writes, atomically. */
} weft_type_cache;

/** What the compiler knows of a type. The macros and the library fill it in; leave it zero. */
typedef struct weft_type_traits {
    size_t size WEFT_ZERO_;     /**< Of the C type. The rest holds only for that size. */
    weft_kind kind WEFT_ZERO_;  /**< Of a number, an enum, or an array of those. Otherwise 0. */
    bool is_pointer WEFT_ZERO_; /**< Or an array of pointers. */
    /** Zeroes the padding of a value. NULL if the compiler cannot. */
    void (*clear_padding)(void *value) WEFT_ZERO_;
    const char *file WEFT_ZERO_;    /**< The source file that holds the declaration. */
    const char *members WEFT_ZERO_; /**< The declaration's text, for the names of its callbacks. */
    /** In the library's copies, what `clear_padding` showed, so that its code may be unloaded. */
    const struct weft_padding *padding WEFT_ZERO_;
    uint64_t origin WEFT_ZERO_;   /**< In the library's copies, a hash in place of `file`. */
    uint64_t features WEFT_ZERO_; /**< In those, the original's callbacks and flags. */
} weft_type_traits;

/**
 * Describes a type. The name is its identity. Size, alignment, fields and kind are its layout.
 * Under one name a world refuses a second layout, and a declaration with other flags or callbacks:
 * the macros tell those by name, and a descriptor that is filled in by hand by which ones it has.
 * A copy of a descriptor from the macros counts as its original. A world copies what it needs, so
 * a descriptor has only to last for the call that takes it.
 *
 * Values move by byte copy. The callbacks are all optional, and their pointers last for the call.
 * They may read resources and queue commands on the world's own buffer; any other use of the world
 * from them is WEFT_ERR_BUSY.
 */
typedef struct weft_type {
    const char *name WEFT_ZERO_; /**< Required. */
    size_t size WEFT_ZERO_;      /**< 0 for a tag, which takes no callbacks. */
    size_t align WEFT_ZERO_; /**< A power of two that divides `size`. 0: the largest up to 16. */
    weft_type_cache cache WEFT_ZERO_; /**< For the macros. Leave it zero. */
    /**
     * Ends with an all-zero field. Hashes, trackers, diffs, files and JSON cover these alone. A
     * save refuses a struct that has none, and a member that is neither here nor in `left_out`.
     */
    const weft_field *fields WEFT_ZERO_;
    /**
     * Runs exactly once for each value, and must accept an all-zero one. It runs on the thread
     * that called Weft: a worker only when a system's command is refused, or a system uses a
     * builder or weft_json_read.
     */
    void (*destroy)(void *value, void *context) WEFT_ZERO_;
    /**
     * Makes a deep copy in `to`, which is zeroed. On false, `to` must own nothing. Systems that
     * spawn from one prefab call it on several threads at once.
     */
    bool (*copy)(void *to, const void *from, void *context) WEFT_ZERO_;
    /** Handed to each callback. It must last as long as the world uses them. */
    void *context WEFT_ZERO_;
    /** Turns a zeroed value into the default one. It runs on the thread that called Weft. */
    void (*init)(void *value, void *context) WEFT_ZERO_;
    /** Replaces the fields in hashes: for a value whose content lies behind a pointer. */
    uint64_t (*hash)(const void *value, void *context) WEFT_ZERO_;
    /**
     * Replaces the fields in a file: it hands the value to `write`, in any number of pieces. False:
     * it failed. Set both `save` and `load`, or neither. Without `hash`, what it writes also stands
     * for the value in hashes and comparisons, if the type has `destroy` or is a struct with no
     * fields.
     */
    bool (*save)(const void *value, weft_write_fn *write, void *stream, void *context) WEFT_ZERO_;
    /**
     * Updates a default `value` from what `save` wrote, and returns NULL, or else what is wrong, in
     * static storage. Either way it leaves `value` fit for `destroy`. The bytes come from a file:
     * they may be anything, at any alignment.
     */
    const char *(*load)(void *value, const void *bytes, size_t size, void *context)WEFT_ZERO_;
    /**
     * Replaces the fields when json.h writes a value. It works as snprintf does: it returns the
     * length of one JSON value, and is called again if that did not fit with its NUL. 0: it failed.
     */
    size_t (*to_json)(const void *value, char *text, size_t capacity, void *context) WEFT_ZERO_;
    /**
     * Replaces the fields when json.h reads a value. It updates `value` from well-formed JSON with
     * sorted keys and no white space, and returns NULL, or else what is wrong, in static storage.
     * Either way it leaves `value` fit for `destroy`.
     */
    const char *(*from_json)(void *value, const char *text, void *context)WEFT_ZERO_;
    /**
     * Entities keep one array for each of the `fields`, and no whole values: reach them with the
     * `_field` functions and weft_get_copy. A member that is no field is not kept, and reads as
     * zero. Part of the layout. A resource of the type stays whole.
     */
    bool split WEFT_ZERO_;
    /** As a resource, it is made with its default value when it is first asked for. */
    bool lazy WEFT_ZERO_;
    /** Derived data, such as a grid: snapshots, hashes and files leave its values out. */
    bool transient WEFT_ZERO_;
    /**
     * In place of `fields`: the value is one number, entity or string, or an array of numbers or
     * entities. WEFT_COMPONENT deduces it for numbers and enums.
     */
    weft_kind kind WEFT_ZERO_;
    /**
     * In place of `fields`: the value's bytes are its whole content, with no pointer and no unused
     * byte. They are compared and saved as they are, so its members can never move.
     */
    bool plain_bytes WEFT_ZERO_;
    /**
     * Members that are not among the `fields` on purpose, from WEFT_LEFT_OUT. A load gives them
     * their default. Their kinds do not count, and the list ends as `fields` does.
     */
    const weft_field *left_out WEFT_ZERO_;
    weft_type_traits traits WEFT_ZERO_; /**< For the macros. Leave it zero. */
} weft_type;

/**
 * Room for a descriptor that weft_type_variant builds. It must not be moved while in use, and its
 * members are the library's.
 */
typedef struct weft_variant {
    weft_type type WEFT_ZERO_; /**< The descriptor. */
    uint64_t key WEFT_ZERO_;   /**< The cell of its `cache`. */
    /** Its name, with room to tell one that is too long. */
    char name[WEFT_MAX_NAME + 2] WEFT_ZERO_;
} weft_variant;

/** A value for a spawn or weft_set_many. WEFT_VALUE and its kin make one. */
typedef struct weft_value {
    const weft_type *type WEFT_ZERO_; /**< Required. */
    const void *data WEFT_ZERO_; /**< NULL is a tag, or the default value: zero, after `init`. */
} weft_value;

/**
 * Registers `type`, as its first write would. For a known type it replaces the callbacks and their
 * context, which is how a reloaded plugin takes its data back. If the new declaration has other
 * callbacks or flags, the two count as one from then on, in the whole process. But if the macros
 * made them in different source files, they are taken for two modules' types: that is
 * WEFT_ERR_INVALID, as is a second layout. A copy of the descriptor is taken from any file.
 * A type that has neither `destroy` nor `copy` cannot gain one while a tracker holds its values.
 * Where: idle.
 */
WEFT_API_ weft_status weft_type_register(weft_world *world, const weft_type *type);

/**
 * Refuses what weft_type_register would: a faulty descriptor, or a second layout under a name that
 * `world` has. It registers nothing. `world` may be NULL, and then any thread may call it.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_type_check(const weft_world *world, const weft_type *type);

/**
 * The world's own copy of a registered type, which lasts as long as the world. NULL, silently, if
 * there is none.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const weft_type *weft_type_find(const weft_world *world, const char *name);

/**
 * A variant: a type of its own, named `Name<label>`, with the layout and callbacks of `type`. It
 * lasts while `storage` and the fields of `type` do; `label` is copied. A NULL argument is reported
 * on stderr; the result is then, as for a name that is too long, one that every call refuses.
 * Where: any thread.
 */
WEFT_API_ const weft_type *weft_type_variant(weft_variant *storage, const weft_type *type,
                                             const char *label);

/**
 * Finds a member by a path such as "hull.plates[2].armour", and returns false, silently, if there
 * is none. `out->offset` counts from the start of the whole value, and the pointers in `out` last
 * as long as `type`. Misuse is reported on stderr.
 * Where: any thread.
 */
WEFT_API_ bool weft_field_find(const weft_type *type, const char *path, weft_field *out);

WEFT_END_

/**
 * `WEFT_COMPONENT(T, members...)` declares the typedef T as a type, at file scope; it may stand in
 * a header. The members are those of weft_type from `.fields` on.
 */
#define WEFT_COMPONENT(...) WEFT_COMPONENT_(#__VA_ARGS__, __VA_ARGS__, )
/**
 * `WEFT_COMPONENT_NAMED(T, "name", members...)` is WEFT_COMPONENT where the C name is not unique.
 */
#define WEFT_COMPONENT_NAMED(...) WEFT_NAMED_(#__VA_ARGS__, __VA_ARGS__, )
/** Declares a tag, which is a type with no data, at file scope. It needs no typedef. */
#define WEFT_TAG(T) WEFT_DECLARE_(T, #T, 0, 1, )
/** WEFT_TAG for each of 1 to 32 names. */
#define WEFT_TAGS(...) WEFT_REPEAT_(WEFT_TAG_OF_, WEFT_SEMICOLON_, ~, __VA_ARGS__)
/** Declares, at file scope, the typedef Alias of T, as the type `WEFT_VARIANT(T, label)`. */
#define WEFT_COMPONENT_VARIANT(Alias, T, label)  \
    static weft_variant weft_storage_of_##Alias; \
    WEFT_ALIAS_(Alias, T, label)                 \
    typedef T Alias
/** weft_type_variant of T; `label` is a string. It lasts at least to the end of the statement. */
#define WEFT_VARIANT(T, label) weft_type_variant(WEFT_VARIANT_ROOM_, WEFT_TYPE(T), label)
/** The `const weft_type *` of a declared type, in static storage. */
#define WEFT_TYPE(T) (&weft_type_of_##T)

/**
 * Fields for WEFT_FIELDS, from 1 to 32 members of T or paths such as `place.x`. It deduces the
 * kinds of numbers, bools, enums and arrays of those. Any other member does not compile, nor does
 * an array of plain char or 64 unsigned bits: those need one of the macros below.
 */
#define WEFT_MEMBERS(T, ...) WEFT_REPEAT_(WEFT_DEDUCED_FIELD_, WEFT_COMMA_, T, __VA_ARGS__)
/**
 * `WEFT_FIELD(T, member, kind)` is a weft_field for WEFT_FIELDS: a member of T, of a weft_kind or
 * an array of one. `kind` is a constant, and one that does not fit a number, an enum or a pointer
 * does not compile. A further argument, here and in the next two, is the field's `former_name`.
 */
#define WEFT_FIELD(T, ...) WEFT_KIND_FIELD_(T, __VA_ARGS__, NULL, )
/** `WEFT_STRING_FIELD(T, member)` is an array of char. Any other member does not compile. */
#define WEFT_STRING_FIELD(T, ...) WEFT_STRING_FIELD_(T, __VA_ARGS__, NULL, )
/**
 * `WEFT_STRUCT_FIELD(T, member, Nested)` is a value of the declared type Nested, or an array of
 * them; type-checked.
 */
#define WEFT_STRUCT_FIELD(T, ...) WEFT_STRUCT_FIELD_(T, __VA_ARGS__, NULL, )
/** A descriptor's `.left_out`, from 1 to 32 members of T or paths. It lasts as WEFT_FIELDS does. */
#define WEFT_LEFT_OUT(T, ...) WEFT_FIELDS(WEFT_REPEAT_(WEFT_LEFT_OUT_, WEFT_COMMA_, T, __VA_ARGS__))

/** A weft_value of T from its initializer. It lasts at least to the end of the statement. */
#define WEFT_VALUE(T, ...) WEFT_MAKE_(weft_value, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** A weft_value that points to an existing T, type-checked. */
#define WEFT_VALUE_FROM(T, pointer) WEFT_MAKE_(weft_value, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** A weft_value that is a tag, or T's default value: zero, after `init`, in C++ too. */
#define WEFT_DEFAULT(T) WEFT_MAKE_(weft_value, WEFT_TYPE(T), NULL)

#define WEFT_FIELD_(T, member, bytes, kind, nested, former_name, is_pointer) \
    { WEFT_FIELD_NAME_ #member, offsetof(T, member), bytes, kind, nested, former_name, is_pointer }
#define WEFT_DEDUCED_FIELD_(T, member)                              \
    WEFT_FIELD_(T, member, WEFT_SIZE_IF_DEDUCED_(((T *)0)->member), \
                WEFT_DEDUCE_KIND_(((T *)0)->member), NULL, NULL, false)
#define WEFT_KIND_FIELD_(T, member, kind, former_name, ...)                                \
    WEFT_FIELD_(T, member, WEFT_SIZE_AS_(((T *)0)->member, kind), kind, NULL, former_name, \
                WEFT_HOLDS_POINTERS_(((T *)0)->member))
#define WEFT_STRING_FIELD_(T, member, former_name, ...) \
    WEFT_KIND_FIELD_(T, member, WEFT_KIND_STRING, former_name, )
#define WEFT_STRUCT_FIELD_(T, member, Nested, former_name, ...)                              \
    WEFT_FIELD_(T, member, WEFT_SIZE_AS_NESTED_(((T *)0)->member, Nested), WEFT_KIND_STRUCT, \
                WEFT_TYPE(Nested), former_name, false)
#define WEFT_LEFT_OUT_(T, member)                                                          \
    WEFT_FIELD_(T, member, sizeof(__typeof__(((T *)0)->member)), WEFT_KIND_U8, NULL, NULL, \
                WEFT_HOLDS_POINTERS_(((T *)0)->member))
#define WEFT_TAG_OF_(unused, T) WEFT_TAG(T)
#define WEFT_COMPONENT_(source, T, ...) WEFT_NAMED_(source, T, #T, __VA_ARGS__)
/* The members end in a comma, if there are any. `source` may be longer than ISO C promises. */
#define WEFT_NAMED_(source, T, text, ...)             \
    WEFT_INSPECT_(T)                                  \
    WEFT_DECLARE_(T, text, sizeof(T), WEFT_ALIGN_(T), \
                  __VA_ARGS__.traits = WEFT_TRAITS_(T, __extension__ source))
#define WEFT_DECLARE_(T, text, bytes, alignment, ...)                       \
    static uint64_t weft_key_of_##T;                                        \
    WEFT_DESIGNATED_                                                        \
    __attribute__((__unused__)) static const weft_type weft_type_of_##T = { \
        .name = text,                                                       \
        .size = bytes,                                                      \
        .align = alignment,                                                 \
        .cache = {&weft_type_of_##T, &weft_key_of_##T},                     \
        __VA_ARGS__}

#include <weft/fit.h>
#include <weft/traits.h>

#ifdef __cplusplus
#include <weft/cpp.h>
#else
/**
 * A descriptor's `.fields`, from one or more of WEFT_FIELD and its kin. At file scope it lasts as
 * long as the program, and elsewhere at least to the end of the block.
 */
#define WEFT_FIELDS(...) ((const weft_field[]){__VA_ARGS__, {0}})
/* The designator makes it an error, and no mere warning, to forget WEFT_FIELDS. */
#define WEFT_FIELD_NAME_ .name =
#define WEFT_ALIGN_(T) _Alignof(T)
#define WEFT_LITERAL_(T, ...) (&(T){__VA_ARGS__})
#define WEFT_CHECK_(T, pointer) _Generic((pointer), T * : (pointer), const T * : (pointer))
/* Takes what converts to a `T *` without a cast, so NULL too. */
#define WEFT_WRITABLE_(T, pointer) _Generic((pointer), T * : (pointer), void * : (pointer))
#define WEFT_SPAWN_(spawn, target, ...)              \
    spawn(target, (const weft_value[]){__VA_ARGS__}, \
          sizeof((const weft_value[]){__VA_ARGS__}) / sizeof(weft_value))
#define WEFT_DESIGNATED_
/* Within another initializer, gcc would want more braces around a plain {0}. */
#define WEFT_VARIANT_ROOM_ (&(weft_variant){.key = 0})
/* A static initializer cannot read another descriptor, so this runs before the program's own. */
#define WEFT_ALIAS_(Alias, T, label)                                                              \
    static weft_type weft_type_of_##Alias;                                                        \
    __attribute__((__constructor__(101))) static void weft_declare_##Alias(void) {                \
        weft_type_of_##Alias = *weft_type_variant(&weft_storage_of_##Alias, WEFT_TYPE(T), label); \
        weft_type_of_##Alias.cache.owner = &weft_type_of_##Alias;                                 \
    }
#endif

#endif
