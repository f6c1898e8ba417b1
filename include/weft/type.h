/** @file
 * Type descriptors, fields and typed values.
 *
 * Components, resources and events are all declared in the same way.
 */
#ifndef WEFT_TYPE_H
#define WEFT_TYPE_H

#include <weft/base.h>
#include <weft/repeat.h>

WEFT_BEGIN_

/** The data type of a field. */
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
    WEFT_KIND_STRING,   /**< An inline array of char. Bytes after its NUL are ignored. */
    WEFT_KIND_STRUCT    /**< A value of the field's `type`. */
} weft_kind;

/**
 * Describes one member of a struct. If `size` is a multiple of the size of `kind`, the member is an
 * array. Fields must not overlap.
 */
typedef struct weft_field {
    /** Unique in its type. Files, JSON and field paths identify the field by this name. */
    const char *name WEFT_ZERO_;
    size_t offset WEFT_ZERO_;  /**< In bytes, from the start of the value. */
    size_t size WEFT_ZERO_;    /**< The size of the whole member, in bytes. */
    weft_kind kind WEFT_ZERO_; /**< The member's kind; for an array, that of its elements. */
    /**
     * The nested type, for WEFT_KIND_STRUCT only. Weft uses its `hash`, `to_json`, `from_json`,
     * `save` and `load` for this member. Weft does not call its `init`, `copy` or `destroy`: the
     * outer type's callbacks must do that.
     */
    const struct weft_type *type WEFT_ZERO_;
    /**
     * The field's name in older save files, so that a load finds its values. No other field may use
     * this name.
     */
    const char *former_name WEFT_ZERO_;
    /** True if the member is a pointer, which cannot be saved. The macros set it. */
    bool is_pointer WEFT_ZERO_;
} weft_field;

/**
 * Writes the next `size` bytes of a file or a stream. `bytes` is valid during the call. Returns
 * false on failure, and is then not called again.
 */
typedef bool weft_write_fn(const void *bytes, size_t size, void *stream);

/** Internal: caches the lookup key of a descriptor. The macros fill it in; leave it zero. */
typedef struct weft_type_cache {
    /** The descriptor that this cache belongs to. A copy of it has another address. */
    const struct weft_type *owner WEFT_ZERO_;
    uint64_t *key WEFT_ZERO_; /**< The cached key, which Weft writes atomically. */
} weft_type_cache;

/** Internal: compile-time facts about a type. The macros and Weft fill it in; leave it zero. */
typedef struct weft_type_traits {
    size_t size WEFT_ZERO_; /**< The C type's size. The other members apply only to that size. */
    /** The kind of a number, an enum or an array of those; otherwise 0. */
    weft_kind kind WEFT_ZERO_;
    bool is_pointer WEFT_ZERO_; /**< True for a pointer or an array of pointers. */
    /** Zeroes the padding of a value. NULL if the compiler cannot do that. */
    void (*clear_padding)(void *value) WEFT_ZERO_;
    const char *file WEFT_ZERO_; /**< The source file that holds the declaration. */
    /** The declaration's source text, which gives the names of its callbacks. */
    const char *members WEFT_ZERO_;
    /** In Weft's copies: the padding found by `clear_padding`, whose code may then be unloaded. */
    const struct weft_padding *padding WEFT_ZERO_;
    uint64_t origin WEFT_ZERO_;   /**< In Weft's copies: a hash that replaces `file`. */
    uint64_t features WEFT_ZERO_; /**< In Weft's copies: the original's callbacks and flags. */
} weft_type_traits;

/**
 * Describes a component, resource or event type. The name identifies the type. Its size, alignment,
 * fields and kind are its layout. A world copies what it needs, so a descriptor only has to stay
 * valid during the call that takes it.
 *
 * A world refuses a second descriptor with the same name but a different layout, flags or
 * callbacks. Callbacks are compared by function name if the macros made the descriptor, and by
 * which ones are set if it was filled in by hand. A copy of a descriptor made by the macros is
 * treated as the original.
 *
 * Weft moves values by copying their bytes. All callbacks are optional, and their pointer arguments
 * are valid during the call. A callback may read resources and queue commands on the world's own
 * buffer; any other use of the world gives WEFT_ERR_BUSY.
 */
typedef struct weft_type {
    const char *name WEFT_ZERO_; /**< Required. */
    size_t size WEFT_ZERO_;      /**< In bytes. 0 for a tag, which must have no callbacks. */
    /** A power of two that divides `size`. 0: the largest such power, up to 16. */
    size_t align WEFT_ZERO_;
    weft_type_cache cache WEFT_ZERO_; /**< Set by the macros. Leave it zero. */
    /**
     * The struct's fields, ending with an all-zero one. Hashes, trackers, diffs, files and JSON
     * cover only these. A save refuses a struct with no fields, or with a member that is neither
     * here nor in `left_out`.
     */
    const weft_field *fields WEFT_ZERO_;
    /**
     * The destructor. It runs exactly once for each value, and must accept an all-zero value. It
     * runs on the thread that called Weft. That is a worker only when a system's command is
     * refused, or when a system uses a builder or weft_json_read.
     */
    void (*destroy)(void *value, void *context) WEFT_ZERO_;
    /**
     * Deep-copies `from` into `to`, which starts zeroed. Returns false on failure; `to` must then
     * own nothing. Systems that spawn from the same prefab call it on several threads at once.
     */
    bool (*copy)(void *to, const void *from, void *context) WEFT_ZERO_;
    /** Passed to each callback. It must stay valid as long as the world uses them. */
    void *context WEFT_ZERO_;
    /** Turns a zeroed value into the default one. It runs on the thread that called Weft. */
    void (*init)(void *value, void *context) WEFT_ZERO_;
    /** Hashes a value, instead of its fields. Use it when the content is behind a pointer. */
    uint64_t (*hash)(const void *value, void *context) WEFT_ZERO_;
    /**
     * Saves a value to a file, instead of its fields, by calling `write` any number of times.
     * Returns false on failure. Set both `save` and `load`, or neither. If there is no `hash`, and
     * the type has `destroy` or is a struct with no fields, hashes and comparisons also use these
     * bytes.
     */
    bool (*save)(const void *value, weft_write_fn *write, void *stream, void *context) WEFT_ZERO_;
    /**
     * Loads the bytes that `save` wrote into `value`, which starts as the default value. Returns
     * NULL on success, or a static error message. Either way, `value` must be safe to `destroy`
     * afterwards. The bytes come from a file: they may be invalid, and have any alignment.
     */
    const char *(*load)(void *value, const void *bytes, size_t size, void *context)WEFT_ZERO_;
    /**
     * Writes a value as one JSON value, instead of its fields (see json.h). Like snprintf, it
     * returns the full length, and is called again if the text and its NUL did not fit. Returns 0
     * on failure.
     */
    size_t (*to_json)(const void *value, char *text, size_t capacity, void *context) WEFT_ZERO_;
    /**
     * Updates `value` from JSON, instead of its fields (see json.h). `text` is well-formed, with
     * sorted keys and no white space. Returns NULL on success, or a static error message. Either
     * way, `value` must be safe to `destroy` afterwards.
     */
    const char *(*from_json)(void *value, const char *text, void *context)WEFT_ZERO_;
    /**
     * Stores the component as a struct of arrays: one array for each of the `fields`, and no whole
     * values. Access it with the `_field` functions and weft_get_copy. A member that is not a field
     * is not stored, and reads as zero. This flag is part of the layout. A resource of the type is
     * still stored whole.
     */
    bool split WEFT_ZERO_;
    /** A resource of this type is created with its default value on first access. */
    bool lazy WEFT_ZERO_;
    /** Marks derived data, such as a spatial grid. Snapshots, hashes and files omit its values. */
    bool transient WEFT_ZERO_;
    /**
     * Instead of `fields`: the whole value is one number, entity or string, or an array of numbers
     * or entities. WEFT_COMPONENT deduces this for numbers and enums.
     */
    weft_kind kind WEFT_ZERO_;
    /**
     * Instead of `fields`: the value is plain bytes, with no pointers and no unused bytes. They are
     * compared and saved as they are, so the members' offsets must never change.
     */
    bool plain_bytes WEFT_ZERO_;
    /**
     * Members that are deliberately not in `fields`; use WEFT_LEFT_OUT. A load gives them their
     * default values. Their kinds are ignored. The list ends with an all-zero field.
     */
    const weft_field *left_out WEFT_ZERO_;
    weft_type_traits traits WEFT_ZERO_; /**< Set by the macros. Leave it zero. */
} weft_type;

/**
 * Storage for a descriptor that weft_type_variant builds. It must not be moved while in use. Its
 * members are internal.
 */
typedef struct weft_variant {
    weft_type type WEFT_ZERO_; /**< The descriptor. */
    uint64_t key WEFT_ZERO_;   /**< Storage for the key in `type.cache`. */
    /** The descriptor's name, with a spare byte to detect a name that is too long. */
    char name[WEFT_MAX_NAME + 2] WEFT_ZERO_;
} weft_variant;

/**
 * A typed value, for a spawn or weft_set_many. Make one with WEFT_VALUE, WEFT_VALUE_FROM or
 * WEFT_DEFAULT.
 */
typedef struct weft_value {
    const weft_type *type WEFT_ZERO_; /**< Required. */
    /** NULL for a tag, or for the default value (zeroed, then passed to `init`). */
    const void *data WEFT_ZERO_;
} weft_value;

/**
 * Registers `type`, as the first write of it would. If the world already has the type, this
 * replaces its callbacks and their context, which is how a reloaded plugin reattaches to its data.
 *
 * If the new declaration has different callbacks or flags, the whole process treats the old and the
 * new as one type from then on. But if the macros made the two in different source files, Weft
 * assumes that they are unrelated types with the same name, and returns WEFT_ERR_INVALID. A copy of
 * a descriptor is accepted from any file.
 *
 * A different layout is WEFT_ERR_INVALID. A type with neither `destroy` nor `copy` cannot gain
 * either while a tracker holds its values.
 * Where: idle.
 */
WEFT_API_ weft_status weft_type_register(weft_world *world, const weft_type *type);

/**
 * Checks `type` without registering it. Fails where weft_type_register would: for an invalid
 * descriptor, or a name that `world` already has with a different layout. If `world` is NULL, any
 * thread may call this.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_type_check(const weft_world *world, const weft_type *type);

/**
 * Returns the world's copy of the registered type with this name, valid as long as the world.
 * Silently returns NULL if there is none.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const weft_type *weft_type_find(const weft_world *world, const char *name);

/**
 * Builds a variant in `storage` and returns it: a distinct type, named `Name<label>`, with the
 * layout and callbacks of `type`. It is valid as long as `storage` and the fields of `type` are.
 * `label` is copied.
 *
 * A NULL argument is reported on stderr. After that, or if the name is too long, the result is a
 * type that every call refuses.
 * Where: any thread.
 */
WEFT_API_ const weft_type *weft_type_variant(weft_variant *storage, const weft_type *type,
                                             const char *label);

/**
 * Finds a member by a path such as "hull.plates[2].armour", and describes it in `out`. Silently
 * returns false if there is none. `out->offset` is from the start of the whole value, and the
 * pointers in `out` are valid as long as `type`. Invalid arguments are reported on stderr.
 * Where: any thread.
 */
WEFT_API_ bool weft_field_find(const weft_type *type, const char *path, weft_field *out);

WEFT_END_

/**
 * `WEFT_COMPONENT(T, members...)` declares the typedef T as a Weft type. Use it at file scope, in a
 * source file or a header. The optional members are designated initializers for weft_type, from
 * `.fields` on.
 */
#define WEFT_COMPONENT(...) WEFT_COMPONENT_(#__VA_ARGS__, __VA_ARGS__, )
/**
 * `WEFT_COMPONENT_NAMED(T, "name", members...)` is WEFT_COMPONENT with an explicit type name, for
 * when the C name is not unique.
 */
#define WEFT_COMPONENT_NAMED(...) WEFT_NAMED_(#__VA_ARGS__, __VA_ARGS__, )
/** Declares a tag, which is a type with no data, at file scope. It needs no typedef. */
#define WEFT_TAG(T) WEFT_DECLARE_(T, #T, 0, 1, )
/** WEFT_TAG for each of 1 to 32 names. */
#define WEFT_TAGS(...) WEFT_REPEAT_(WEFT_TAG_OF_, WEFT_SEMICOLON_, ~, __VA_ARGS__)
/**
 * Declares Alias as a typedef of T whose Weft type is `WEFT_VARIANT(T, label)`. Use it at file
 * scope.
 */
#define WEFT_COMPONENT_VARIANT(Alias, T, label)  \
    static weft_variant weft_storage_of_##Alias; \
    WEFT_ALIAS_(Alias, T, label)                 \
    typedef T Alias
/** weft_type_variant of T and the string `label`. Valid at least to the end of the statement. */
#define WEFT_VARIANT(T, label) weft_type_variant(WEFT_VARIANT_ROOM_, WEFT_TYPE(T), label)
/** The `const weft_type *` of a declared type, in static storage. */
#define WEFT_TYPE(T) (&weft_type_of_##T)

/**
 * Fields for WEFT_FIELDS, from 1 to 32 members of T or paths such as `place.x`. Deduces the kinds
 * of numbers, bools, enums and arrays of those. Any other member is a compile error, and so are an
 * array of plain char (which may be text) and an unsigned 64-bit integer (which may be an entity).
 * Use one of the macros below for those.
 */
#define WEFT_MEMBERS(T, ...) WEFT_REPEAT_(WEFT_DEDUCED_FIELD_, WEFT_COMMA_, T, __VA_ARGS__)
/**
 * `WEFT_FIELD(T, member, kind)` is a weft_field for WEFT_FIELDS: a member of T that has the
 * weft_kind `kind`, or is an array of it. `kind` must be a constant. If the member is a number, an
 * enum or a pointer, a kind that does not match it is a compile error. This macro and the next two
 * take the field's `former_name` as an optional last argument.
 */
#define WEFT_FIELD(T, ...) WEFT_KIND_FIELD_(T, __VA_ARGS__, NULL, )
/** `WEFT_STRING_FIELD(T, member)` is a field for an array of char; type-checked. */
#define WEFT_STRING_FIELD(T, ...) WEFT_STRING_FIELD_(T, __VA_ARGS__, NULL, )
/**
 * `WEFT_STRUCT_FIELD(T, member, Nested)` is a field for a value of the declared type Nested, or an
 * array of them; type-checked.
 */
#define WEFT_STRUCT_FIELD(T, ...) WEFT_STRUCT_FIELD_(T, __VA_ARGS__, NULL, )
/**
 * A descriptor's `.left_out`, from 1 to 32 members of T or paths. It has the same lifetime as
 * WEFT_FIELDS.
 */
#define WEFT_LEFT_OUT(T, ...) WEFT_FIELDS(WEFT_REPEAT_(WEFT_LEFT_OUT_, WEFT_COMMA_, T, __VA_ARGS__))

/** A weft_value of T from an initializer. Valid at least to the end of the statement. */
#define WEFT_VALUE(T, ...) WEFT_MAKE_(weft_value, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** A weft_value that points to an existing T, type-checked. */
#define WEFT_VALUE_FROM(T, pointer) WEFT_MAKE_(weft_value, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** A weft_value for a tag, or for T's default value: zeroed, then passed to `init`, in C++ too. */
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
/* The members, if any, end in a comma. `source` may exceed ISO C's minimum string length limit. */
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
 * A descriptor's `.fields`, from one or more of WEFT_MEMBERS, WEFT_FIELD, WEFT_STRING_FIELD and
 * WEFT_STRUCT_FIELD. At file scope it is valid for the whole program, and elsewhere at least to the
 * end of the block.
 */
#define WEFT_FIELDS(...) ((const weft_field[]){__VA_ARGS__, {0}})
/* The designator makes a forgotten WEFT_FIELDS an error instead of a warning. */
#define WEFT_FIELD_NAME_ .name =
#define WEFT_ALIGN_(T) _Alignof(T)
#define WEFT_LITERAL_(T, ...) (&(T){__VA_ARGS__})
#define WEFT_CHECK_(T, pointer) _Generic((pointer), T * : (pointer), const T * : (pointer))
/* Accepts any pointer that converts to `T *` without a cast, including NULL. */
#define WEFT_WRITABLE_(T, pointer) _Generic((pointer), T * : (pointer), void * : (pointer))
#define WEFT_SPAWN_(spawn, target, ...)              \
    spawn(target, (const weft_value[]){__VA_ARGS__}, \
          sizeof((const weft_value[]){__VA_ARGS__}) / sizeof(weft_value))
#define WEFT_DESIGNATED_
/* Within another initializer, gcc would want more braces around a plain {0}. */
#define WEFT_VARIANT_ROOM_ (&(weft_variant){.key = 0})
/* A static initializer cannot read another descriptor, so a constructor copies it. Priority 101
 * runs before the program's own constructors. */
#define WEFT_ALIAS_(Alias, T, label)                                                              \
    static weft_type weft_type_of_##Alias;                                                        \
    __attribute__((__constructor__(101))) static void weft_declare_##Alias(void) {                \
        weft_type_of_##Alias = *weft_type_variant(&weft_storage_of_##Alias, WEFT_TYPE(T), label); \
        weft_type_of_##Alias.cache.owner = &weft_type_of_##Alias;                                 \
    }
#endif

#endif
