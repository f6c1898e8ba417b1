#include "core/snapshot/file/wire.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A draft is the file that a save writes, and then renames. Its name has the saver's process id and
 * a number between these two. */
#define TRANSACTION_PREFIX ".weft-save-"
#define TRANSACTION_SUFFIX ".tmp"

enum { MOST_DRAFTS = 10000, MOST_AT_ONCE = 1 << 30, PERMISSIONS = 0777 };

static bool refused(wf_failure *failure, int error, const char *step, const char *fix) {
    char room[128] = "";
#ifdef __GLIBC__
    const char *reason = strerror_r(error, room, sizeof room);
#else
    const char *reason = strerror_r(error, room, sizeof room) == 0 ? room : "unknown error";
#endif
    return wf_reject(failure, WEFT_ERR_OS, "%s: %s; %s", step, reason, fix);
}

static bool refused_writer(wf_failure *failure, const char *step) {
    return refused(failure, errno, step,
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
        return refused_writer(failure, "cannot look at the path");
    if (!to->exists && lstat(path, &status) == 0)
        return wf_reject(failure, WEFT_ERR_OS,
                         "the path is a symbolic link to a file that is not there; name that "
                         "file, or remove the link");
    if (to->exists && !S_ISREG(status.st_mode))
        return wf_reject(failure, WEFT_ERR_INVALID,
                         "the path is a folder, a device or a pipe; name a regular file, or use "
                         "weft_world_save_with");
    if (to->exists && (access(path, W_OK) != 0 || !realpath(path, to->path)))
        return refused_writer(failure, "cannot write to the file");
    if (to->exists)
        to->permissions = status.st_mode & PERMISSIONS;
    else
        memcpy(to->path, path, strlen(path) + 1);

    char *slash = strrchr(to->path, '/');
    to->name = slash ? slash + 1 : to->path;
    if (slash) *slash = '\0';
    const char *folder = !slash ? "." : slash == to->path ? "/" : to->path;
    to->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return to->folder >= 0 || refused_writer(failure, "cannot open the file's folder");
}

typedef enum claim { CLAIMED, TAKEN, NO_LOCKS } claim;

/* Only the holder of a draft's lock may rename or remove it. The lock is that of the open file, so
 * it tells threads apart, and it ends with its process, whose id may be given out again. */
static claim claim_transaction(int folder, const char *name, int transaction) {
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(transaction, F_OFD_SETLK, &whole) != 0)
        return errno == EAGAIN || errno == EACCES ? TAKEN : NO_LOCKS;
    /* The lock's last holder may have renamed or removed the file since it was opened here. */
    struct stat opened;
    struct stat named;
    if (fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) != 0 || fstat(transaction, &opened) != 0)
        return TAKEN;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino ? CLAIMED : TAKEN;
}

static bool is_transaction(int folder, const char *name) {
    if (strncmp(name, TRANSACTION_PREFIX, strlen(TRANSACTION_PREFIX)) != 0) return false;
    const char *numbers = name + strlen(TRANSACTION_PREFIX);
    struct stat status;
    return strcmp(numbers + strspn(numbers, "0123456789-"), TRANSACTION_SUFFIX) == 0 &&
           fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
}

/* Removes what killed saves have left. A draft that cannot be removed is no obstacle to this one.
 */
static void remove_abandoned_drafts(int folder) {
    const int copy = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return;
    DIR *listing = fdopendir(copy);
    if (!listing) {
        (void)close(copy);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (!is_transaction(folder, name)) continue;
        const int transaction =
            openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (transaction < 0) continue;
        if (claim_transaction(folder, name, transaction) == CLAIMED)
            (void)unlinkat(folder, name, 0);
        (void)close(transaction);
    }
    (void)closedir(listing);
}

/* Other threads may be saving to the same folder. */
static int create_transaction(const destination *to, char *name, size_t capacity) {
    for (unsigned attempt = 0; attempt < MOST_DRAFTS; attempt++) {
        (void)snprintf(name, capacity, TRANSACTION_PREFIX "%ld-%u" TRANSACTION_SUFFIX,
                       (long)getpid(), attempt);
        const int transaction = openat(to->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                       to->exists ? to->permissions : 0666);
        if (transaction < 0 && errno == EEXIST) continue;
        if (transaction < 0 || claim_transaction(to->folder, name, transaction) != TAKEN)
            return transaction;
        /* Another save found the empty file before it was locked, and removes it. */
        (void)close(transaction);
    }
    return -1;
}

static bool write_all(int descriptor, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, bytes + done, wf_min(size - done, MOST_AT_ONCE));
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

static bool replace_by_transaction(const wf_output *file, const destination *to) {
    wf_failure *failure = file->failure;
    char name[64];
    const int transaction = create_transaction(to, name, sizeof name);
    if (transaction < 0) return refused_writer(failure, "cannot create a file in the folder");
    /* Undoes the umask. Some file systems have no permissions to set. */
    if (to->exists) (void)fchmod(transaction, to->permissions);
    if (!write_all(transaction, file->bytes.items, file->bytes.count) || fsync(transaction) != 0)
        refused_writer(failure, "cannot write the file");
    if (failure->status == WEFT_OK && renameat(to->folder, name, to->folder, to->name) != 0)
        refused_writer(failure, "cannot put the file in place");
    if (failure->status != WEFT_OK) (void)unlinkat(to->folder, name, 0);
    /* Last, since it ends the lock. fsync has told of any failure to write. */
    (void)close(transaction);
    if (failure->status != WEFT_OK) return false;
    /* EINVAL: this file system does not sync folders. */
    return fsync(to->folder) == 0 || errno == EINVAL ||
           refused(failure, errno, "cannot sync the file's folder",
                   "the new file is in place, but a power cut may bring the old one back");
}

bool wf_disk_replace(const wf_output *file, const char *path) {
    destination to = {.folder = -1};
    if (!find_destination(&to, path, file->failure)) return false;
    remove_abandoned_drafts(to.folder); /* First, since they may be what fills the disk. */
    const bool replaced = replace_by_transaction(file, &to);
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
        got = read(from->descriptor, bytes, wf_min(capacity, MOST_AT_ONCE));
    while (got < 0 && errno == EINTR);
    if (got >= 0) return (size_t)got;
    refused(from->failure, errno, "cannot read the file", "check the path and the disk");
    return 0;
}

bool wf_disk_receive(wf_output *file, const char *path, size_t limit) {
    source from = {open(path, O_RDONLY | O_CLOEXEC), file->failure};
    if (from.descriptor < 0)
        return refused(file->failure, errno, "cannot open the file",
                       "check the path and its permissions");
    char further;
    if (wf_envelope_receive(file, read_some, &from, limit) && read_some(&further, 1, &from))
        wf_reject(file->failure, WEFT_ERR_FORMAT,
                  "the file is damaged: it has bytes after its checksum; get another copy");
    (void)close(from.descriptor);
    return file->failure->status == WEFT_OK;
}
