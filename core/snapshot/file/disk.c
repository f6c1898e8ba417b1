/* Reads a file by its path, and replaces one atomically. */
#include "core/snapshot/file/wire.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A save writes a temporary file, and then renames it. Its name has the process id and a number
 * between these two. */
#define TEMP_PREFIX ".weft-save-"
#define TEMP_SUFFIX ".tmp"

enum { MAX_TEMP_FILES = 10000, MAX_IO_SIZE = 1 << 30, PERMISSIONS = 0777 };

static bool reject_errno(wf_failure *failure, int error, const char *step, const char *fix) {
    char buffer[128] = "";
#ifdef __GLIBC__
    const char *reason = strerror_r(error, buffer, sizeof buffer);
#else
    const char *reason = strerror_r(error, buffer, sizeof buffer) == 0 ? buffer : "unknown error";
#endif
    return wf_reject(failure, WEFT_ERR_OS, "%s: %s; %s", step, reason, fix);
}

static bool reject_save(wf_failure *failure, const char *step) {
    return reject_errno(
        failure, errno, step,
        "nothing was replaced, so check the path, its permissions and the free space");
}

/* Where the file goes: behind any symbolic links, so that those stay. */
typedef struct destination {
    char path[PATH_MAX];
    const char *name;
    int folder;
    bool exists;
    mode_t permissions;
} destination;

static bool find_destination(destination *to, const char *path, wf_failure *failure) {
    struct stat status;
    to->exists = stat(path, &status) == 0;
    if (!to->exists && (errno != ENOENT || strlen(path) >= sizeof to->path))
        return reject_save(failure, "cannot look at the path");
    if (!to->exists && lstat(path, &status) == 0)
        return wf_reject(failure, WEFT_ERR_OS,
                         "the path is a symbolic link to a file that is not there; name that "
                         "file, or remove the link");
    if (to->exists && !S_ISREG(status.st_mode))
        return wf_reject(failure, WEFT_ERR_INVALID,
                         "the path is a folder, a device or a pipe; name a regular file, or use "
                         "weft_world_save_with");
    if (to->exists && (access(path, W_OK) != 0 || !realpath(path, to->path)))
        return reject_save(failure, "cannot write to the file");
    if (to->exists)
        to->permissions = status.st_mode & PERMISSIONS;
    else
        memcpy(to->path, path, strlen(path) + 1);

    char *slash = strrchr(to->path, '/');
    to->name = slash ? slash + 1 : to->path;
    if (slash) *slash = '\0';
    const char *folder = !slash ? "." : slash == to->path ? "/" : to->path;
    to->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return to->folder >= 0 || reject_save(failure, "cannot open the file's folder");
}

typedef enum lock_result { LOCKED, BUSY, LOCKS_UNSUPPORTED } lock_result;

/* Only the holder of a temporary file's lock may rename or remove it. The lock belongs to the open
 * file description, so it tells threads apart, and it ends with its process, whose id may be
 * reused. */
static lock_result lock_temp_file(int folder, const char *name, int temp) {
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(temp, F_OFD_SETLK, &whole) != 0)
        return errno == EAGAIN || errno == EACCES ? BUSY : LOCKS_UNSUPPORTED;
    /* The lock's last holder may have renamed or removed the file since it was opened here. */
    struct stat opened;
    struct stat named;
    if (fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) != 0 || fstat(temp, &opened) != 0)
        return BUSY;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino ? LOCKED : BUSY;
}

static bool is_temp_file(int folder, const char *name) {
    if (strncmp(name, TEMP_PREFIX, strlen(TEMP_PREFIX)) != 0) return false;
    const char *numbers = name + strlen(TEMP_PREFIX);
    struct stat status;
    return strcmp(numbers + strspn(numbers, "0123456789-"), TEMP_SUFFIX) == 0 &&
           fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
}

/* Removes the files that killed saves have left. One that cannot be removed does not hinder this
 * save. */
static void remove_abandoned_temp_files(int folder) {
    const int copy = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return;
    DIR *listing = fdopendir(copy);
    if (!listing) {
        (void)close(copy);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (!is_temp_file(folder, name)) continue;
        const int temp = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (temp < 0) continue;
        if (lock_temp_file(folder, name, temp) == LOCKED) (void)unlinkat(folder, name, 0);
        (void)close(temp);
    }
    (void)closedir(listing);
}

/* Other threads may be saving to the same folder. */
static int create_temp_file(const destination *to, char *name, size_t capacity) {
    for (unsigned attempt = 0; attempt < MAX_TEMP_FILES; attempt++) {
        (void)snprintf(name, capacity, TEMP_PREFIX "%ld-%u" TEMP_SUFFIX, (long)getpid(), attempt);
        const int temp = openat(to->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                to->exists ? to->permissions : 0666);
        if (temp < 0 && errno == EEXIST) continue;
        if (temp < 0 || lock_temp_file(to->folder, name, temp) != BUSY) return temp;
        /* Another save found the empty file before it was locked, and removes it. */
        (void)close(temp);
    }
    return -1;
}

static bool write_all(int descriptor, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, bytes + done, wf_min(size - done, MAX_IO_SIZE));
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

static bool write_and_rename(const wf_output *file, const destination *to) {
    wf_failure *failure = file->failure;
    char name[64];
    const int temp = create_temp_file(to, name, sizeof name);
    if (temp < 0) return reject_save(failure, "cannot create a file in the folder");
    /* Undoes the umask. Some file systems have no permissions to set. */
    if (to->exists) (void)fchmod(temp, to->permissions);
    if (!write_all(temp, file->bytes.items, file->bytes.count) || fsync(temp) != 0)
        reject_save(failure, "cannot write the file");
    if (failure->status == WEFT_OK && renameat(to->folder, name, to->folder, to->name) != 0)
        reject_save(failure, "cannot put the file in place");
    if (failure->status != WEFT_OK) (void)unlinkat(to->folder, name, 0);
    /* Last, since it releases the lock. fsync has already reported any failure to write. */
    (void)close(temp);
    if (failure->status != WEFT_OK) return false;
    /* EINVAL: this file system does not sync folders. */
    return fsync(to->folder) == 0 || errno == EINVAL ||
           reject_errno(failure, errno, "cannot sync the file's folder",
                        "the new file is in place, but a power cut may bring the old one back");
}

bool wf_disk_replace(const wf_output *file, const char *path) {
    destination to = {.folder = -1};
    if (!find_destination(&to, path, file->failure)) return false;
    remove_abandoned_temp_files(to.folder); /* First, since they may be what fills the disk. */
    const bool replaced = write_and_rename(file, &to);
    (void)close(to.folder);
    return replaced;
}

typedef struct source {
    int descriptor;
    wf_failure *failure;
} source;

static size_t read_some(void *bytes, size_t capacity, void *stream) {
    const source *from = stream;
    ssize_t got;
    do
        got = read(from->descriptor, bytes, wf_min(capacity, MAX_IO_SIZE));
    while (got < 0 && errno == EINTR);
    if (got >= 0) return (size_t)got;
    reject_errno(from->failure, errno, "cannot read the file", "check the path and the disk");
    return 0;
}

bool wf_disk_read(wf_output *file, const char *path, size_t limit) {
    source from = {open(path, O_RDONLY | O_CLOEXEC), file->failure};
    if (from.descriptor < 0)
        return reject_errno(file->failure, errno, "cannot open the file",
                            "check the path and its permissions");
    char extra;
    if (wf_envelope_read(file, read_some, &from, limit) && read_some(&extra, 1, &from))
        wf_reject(file->failure, WEFT_ERR_FORMAT,
                  "the file is damaged: it has bytes after its checksum; get another copy");
    (void)close(from.descriptor);
    return file->failure->status == WEFT_OK;
}
