/* Files by path, in a folder of each test's own. */
#include "tests/support/child.h"
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = P_tmpdir "/weft-disk-XXXXXX";

static void enter_folder(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static size_t visit_files(int (*visit)(const char *name)) {
    size_t count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        count++;
        if (visit) visit(entry->d_name);
    }
    if (listing) closedir(listing);
    return count;
}

static void remove_folder(void) {
    visit_files(remove);
    rmdir(folder);
}

TestSuite(disk, .init = enter_folder, .fini = remove_folder);

static size_t entities_in(const char *path) {
    ASSERT_OK(weft_world_load(world, path));
    return weft_entity_count(world);
}

static unsigned permissions_of(const char *path) {
    struct stat status;
    ASSERT_EQ(stat(path, &status), 0);
    return status.st_mode & 0777;
}

WORLD_TEST(disk, a_file_has_the_bytes_of_a_stream_and_no_other_file_is_left) {
    char path[sizeof folder + 256];
    snprintf(path, sizeof path, "%s/%0255d", folder, 1);
    spawn_crowd(20000);
    ASSERT_OK(weft_world_save(world, path));
    memory_stream streamed = {0};
    ASSERT_OK(stream_save(&streamed, world));
    memory_stream stored = stream_from_path(path);
    cr_assert(stored.size == streamed.size && !memcmp(stored.bytes, streamed.bytes, stored.size));
    stream_free(&stored);
    stream_free(&streamed);
    spawn_health(1);
    ASSERT_EQ(entities_in(path), 20000);
    ASSERT_EQ(visit_files(NULL), 1);
}

WORLD_TEST(disk, a_save_keeps_permissions_and_symbolic_links) {
    umask(027);
    ASSERT_OK(weft_world_save(world, "game"));
    ASSERT_EQ(permissions_of("game"), 0640);
    cr_assert(chmod("game", 0606) == 0 && symlink("game", "latest") == 0);
    spawn_health(1);
    ASSERT_OK(weft_world_save(world, "latest"));
    ASSERT_EQ(permissions_of("game"), 0606);
    ASSERT_EQ(entities_in("game"), 1);
}

WORLD_TEST(disk, a_symbolic_link_that_dangles_is_not_replaced) {
    ASSERT_EQ(symlink("unmounted/game", "latest"), 0);
    ASSERT_FAILS(weft_world_save(world, "latest"), WEFT_ERR_OS, "symbolic link");
    struct stat status;
    cr_assert(lstat("latest", &status) == 0 && S_ISLNK(status.st_mode));
}

/* A write past `bytes` then fails or, if `handler` is the default, ends the process. */
static void limit_file_size(rlim_t bytes, void (*handler)(int)) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    signal(SIGXFSZ, handler);
    setrlimit(RLIMIT_FSIZE, &limit);
}

WORLD_TEST(disk, a_full_disk_leaves_the_old_file) {
    spawn_health(1);
    ASSERT_OK(weft_world_save(world, "game"));
    spawn_crowd(1000);
    limit_file_size(4096, SIG_IGN);
    const weft_status status = weft_world_save(world, "game");
    limit_file_size(RLIM_INFINITY, SIG_DFL);
    ASSERT_FAILS(status, WEFT_ERR_OS, "weft_world_save", "\"game\"", "cannot write");
    ASSERT_EQ(visit_files(NULL), 1);
    ASSERT_EQ(entities_in("game"), 1);
}

static void die(int signal) {
    (void)signal;
    raise(SIGKILL);
}

static void die_while_saving(void) {
    limit_file_size(4096, die);
    weft_world_save(world, "game");
}

WORLD_TEST(disk, a_killed_save_leaves_the_old_file_and_the_next_save_removes_its_temporary_file) {
    spawn_health(1);
    ASSERT_OK(weft_world_save(world, "game"));
    spawn_crowd(1000);
    for (int i = 0; i < 3; i++) {
        ASSERT_EQ(in_child(die_while_saving), -SIGKILL);
        ASSERT_EQ(visit_files(NULL), 2);
    }
    ASSERT_EQ(entities_in("game"), 1);
    ASSERT_OK(weft_world_save(world, "another"));
    cr_assert(visit_files(NULL) == 2 && access("game", F_OK) == 0);
}

static void stop(int signal) {
    (void)signal;
    raise(SIGSTOP);
}

WORLD_TEST(disk, the_temporary_file_of_a_live_process_stays_until_that_is_killed) {
    spawn_crowd(1000);
    const pid_t child = child_fork();
    if (child == 0) {
        limit_file_size(4096, stop);
        _exit((int)weft_world_save(world, "game"));
    }
    int status;
    cr_assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    const weft_status saved = weft_world_save(world, "game");
    const size_t files = visit_files(NULL);
    kill(child, SIGKILL);
    ASSERT_EQ(child_result(child), -SIGKILL);
    ASSERT_OK(saved);
    ASSERT_EQ(files, 2);
    ASSERT_OK(weft_world_save(world, "game"));
    ASSERT_EQ(visit_files(NULL), 1);
}

static void *save_often(void *failures) {
    weft_world *own = weft_world_create(NULL);
    for (int i = 0; i < 50; i++)
        *(_Atomic int *)failures +=
            weft_world_save(own, "game") != WEFT_OK || weft_world_load(own, "game") != WEFT_OK;
    weft_world_destroy(own);
    return NULL;
}

WORLD_TEST(disk, threads_that_save_at_once_leave_each_others_temporary_files_alone) {
    _Atomic int failures = 0;
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        ASSERT_EQ(pthread_create(&threads[i], NULL, save_often, (void *)&failures), 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    ASSERT_EQ(failures, 0);
    ASSERT_EQ(visit_files(NULL), 1);
}

static void make_file(const char *name) {
    FILE *file = fopen(name, "w");
    cr_assert(file && fclose(file) == 0);
}

WORLD_TEST(disk, only_a_stale_temporary_file_is_removed_even_if_its_process_id_is_in_use) {
    char name[64];
    make_file(".weft-save-notes.tmp");
    make_file(".weft-save-1-0.tmp.kept");
    snprintf(name, sizeof name, ".weft-save-%ld-0.tmp", (long)getpid());
    ASSERT_EQ(symlink(".weft-save-notes.tmp", name), 0);
    snprintf(name, sizeof name, ".weft-save-%ld-1.tmp", (long)getpid());
    make_file(name);
    ASSERT_OK(weft_world_save(world, "game"));
    ASSERT_EQ(access(name, F_OK), -1);
    ASSERT_EQ(visit_files(NULL), 4);
}

WORLD_TEST(disk, a_bad_path_is_named_with_the_reason) {
    ASSERT_FAILS(weft_world_load(world, "absent"), WEFT_ERR_OS, "weft_world_load", "\"absent\"",
                 "No such file");
    ASSERT_FAILS(weft_world_load(world, folder), WEFT_ERR_OS, "Is a directory");
    ASSERT_FAILS(weft_world_save(world, "absent/game"), WEFT_ERR_OS, "folder", "No such file");
    ASSERT_FAILS(weft_world_save(world, folder), WEFT_ERR_INVALID, "regular file");
    ASSERT_EQ(mkfifo("pipe", 0600), 0);
    ASSERT_FAILS(weft_world_save(world, "pipe"), WEFT_ERR_INVALID, "regular file");
    char endless[5000] = "";
    memset(endless, 'x', sizeof endless - 1);
    ASSERT_FAILS(weft_world_save(world, endless), WEFT_ERR_OS, "...xxx", "too long");
    ASSERT_EQ(visit_files(NULL), 1);
}

WORLD_TEST(disk, bytes_after_the_checksum_are_damage) {
    ASSERT_OK(weft_world_save(world, "game"));
    FILE *file = fopen("game", "ab");
    cr_assert(file && fputc('\n', file) == '\n' && fclose(file) == 0);
    ASSERT_FAILS(weft_world_load(world, "game"), WEFT_ERR_FORMAT, "\"game\"", "after its checksum");
}
