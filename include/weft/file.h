/** @file
 * Saving a world, and loading one.
 *
 * A file holds what a snapshot does, in a form that outlasts the process and changes to its types.
 * docs/files.md has the rules and the format.
 *
 * While any buffer of the world holds commands, these calls are WEFT_ERR_BUSY. A stream's function
 * runs on the calling thread, and counts as a type's callback.
 */
#ifndef WEFT_FILE_H
#define WEFT_FILE_H

#include <weft/type.h>

/** The version of the format that this release writes. It opens all earlier ones too. */
#define WEFT_FILE_VERSION 2

WEFT_BEGIN_

/** Stores from 1 to `capacity` further bytes, and returns how many. 0: the end, or it failed. */
typedef size_t weft_read_fn(void *bytes, size_t capacity, void *stream);

/** For weft_world_save_with. Set either `path` or `write`. */
typedef struct weft_save_desc {
    const char *path WEFT_ZERO_; /**< The file to replace. */
    /** It gets no byte unless all could be made. */
    weft_write_fn *write WEFT_ZERO_;
    void *stream WEFT_ZERO_; /**< Handed to `write`. */
} weft_save_desc;

/** For weft_world_load_with. Set either `path` or `read`. */
typedef struct weft_load_desc {
    const char *path WEFT_ZERO_; /**< The file to open. */
    /** It is never asked for a byte past the world's last, so the stream may go on. */
    weft_read_fn *read WEFT_ZERO_;
    void *stream WEFT_ZERO_; /**< Handed to `read`. */
    /** Leaves out the values of types that the world does not know, in place of refusing them. */
    bool skip_unknown_types WEFT_ZERO_;
    /**
     * The most bytes that the file may have, and that its rows and events may take in the world.
     * 0: none for a path. A stream may then have any size, and its rows and events may take 64
     * times that and 32 MiB more.
     */
    size_t size_limit WEFT_ZERO_;
    /**
     * Passes over a field that its type has lost even where the type has gained a like one, in
     * place of refusing what may be a rename.
     */
    bool skip_unknown_fields WEFT_ZERO_;
} weft_load_desc;

/**
 * Replaces the file at `path` in one step: after a failure or a crash it is the old one or the new,
 * whole. One that cannot be written gives WEFT_ERR_OS, and a value that cannot be saved
 * WEFT_ERR_INVALID: a struct needs `fields` for all its members, and a type whose content lies
 * behind a pointer needs `save`, unless they are `transient`.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_world_save(weft_world *world, const char *path);

/** As weft_world_save, to a path or a stream. Where: between runs. */
WEFT_API_ weft_status weft_world_save_with(weft_world *world, const weft_save_desc *desc);

/**
 * Replaces the world's contents, as weft_snapshot_restore does, and calls every hook as a clear and
 * then spawns would. Types and their fields match by name, so the world must know each type: from
 * weft_type_register, a write, a query or a system. A file that cannot be read gives WEFT_ERR_OS,
 * and one that is cut short, damaged, foreign or newer WEFT_ERR_FORMAT, as does a field that seems
 * renamed and has no `former_name`. A failure changes nothing. Where: between runs.
 */
WEFT_API_ weft_status weft_world_load(weft_world *world, const char *path);

/** As weft_world_load, from a path or a stream, with options. Where: between runs. */
WEFT_API_ weft_status weft_world_load_with(weft_world *world, const weft_load_desc *desc);

WEFT_END_

#endif
