/** @file
 * Saving and loading a world.
 *
 * A file holds the same state as a snapshot, in a form that another process can load even after the
 * types have changed. docs/files.md has the rules and the format.
 *
 * These calls give WEFT_ERR_BUSY while any of the world's buffers holds commands. A stream's `read`
 * or `write` runs on the calling thread, under the rules for a type's callback.
 */
#ifndef WEFT_FILE_H
#define WEFT_FILE_H

#include <weft/type.h>

/** The format version that this release writes. It also reads all earlier versions. */
#define WEFT_FILE_VERSION 2

WEFT_BEGIN_

/**
 * Reads the next 1 to `capacity` bytes of a stream, and returns how many. Returns 0 at the end or
 * on failure.
 */
typedef size_t weft_read_fn(void *bytes, size_t capacity, void *stream);

/** Options for weft_world_save_with. Set either `path` or `write`. */
typedef struct weft_save_desc {
    const char *path WEFT_ZERO_; /**< The file to create or replace. */
    /** Receives the file's bytes. It is called only after the whole file has been built. */
    weft_write_fn *write WEFT_ZERO_;
    void *stream WEFT_ZERO_; /**< Passed to `write`. */
} weft_save_desc;

/** Options for weft_world_load_with. Set either `path` or `read`. */
typedef struct weft_load_desc {
    const char *path WEFT_ZERO_; /**< The file to open. */
    /**
     * Supplies the file's bytes. Weft never reads past the end of the saved world, so other data
     * may follow it in the stream.
     */
    weft_read_fn *read WEFT_ZERO_;
    void *stream WEFT_ZERO_; /**< Passed to `read`. */
    /** Skips the values of types that the world does not know, instead of failing. */
    bool skip_unknown_types WEFT_ZERO_;
    /**
     * The limit, in bytes, on the file's size and on the memory that its rows and events take in
     * the world. With 0, a load from a path has no limit; a stream may have any size, but its rows
     * and events may take only 64 times that size plus 32 MiB.
     */
    size_t size_limit WEFT_ZERO_;
    /**
     * By default, a load fails if a type has lost a saved field and gained one of the same kind and
     * length, because that may be a rename. This flag skips the saved field instead.
     */
    bool skip_unknown_fields WEFT_ZERO_;
} weft_load_desc;

/**
 * Saves the world to `path`, replacing the file atomically: after a failure or a crash, it is
 * either the complete old file or the complete new one.
 *
 * Returns WEFT_ERR_OS if the file cannot be written, and WEFT_ERR_INVALID if a value cannot be
 * saved. Unless a type is `transient`, a struct needs `fields` for all its members, and a type
 * whose content is behind a pointer needs `save`.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_world_save(weft_world *world, const char *path);

/** As weft_world_save, to a path or a stream. Where: between runs. */
WEFT_API_ weft_status weft_world_save_with(weft_world *world, const weft_save_desc *desc);

/**
 * Replaces the world's contents with those of a file, as weft_snapshot_restore does. Calls every
 * hook, as if the world were cleared and the entities then spawned. Types and fields are matched by
 * name, so the world must already know each type, from weft_type_register, a write, a query or a
 * system.
 *
 * Returns WEFT_ERR_OS if the file cannot be read. Returns WEFT_ERR_FORMAT if it is truncated,
 * damaged, not a Weft file or of a newer version, or if a field appears to be renamed and has no
 * `former_name`. A failed load changes nothing.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_world_load(weft_world *world, const char *path);

/** As weft_world_load, from a path or a stream, with options. Where: between runs. */
WEFT_API_ weft_status weft_world_load_with(weft_world *world, const weft_load_desc *desc);

WEFT_END_

#endif
