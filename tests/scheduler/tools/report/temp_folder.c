#include "tests/scheduler/tools/report/temp_folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

static char folder[] = "scratch-XXXXXX";
static char *last_read;

void temp_folder_enter(void) {
    cr_assert_not_null(mkdtemp(folder));
    ASSERT_EQ(chdir(folder), 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void temp_folder_leave(void) {
    ASSERT_EQ(chdir(".."), 0);
    /* What a browser's last processes still write there is no fault of the library's. */
    (void)nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot read %s", path);
    size_t capacity = 0;
    free(last_read);
    last_read = NULL;
    const ssize_t size = getdelim(&last_read, &capacity, '\0', file);
    cr_assert(feof(file), "%s holds a zero byte", path);
    fclose(file);
    return size > 0 ? last_read : "";
}

void write_file(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    cr_assert_not_null(file, "cannot write %s", path);
    fputs(text, file);
    ASSERT_EQ(fclose(file), 0);
}

int run_program(const char *const *words) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", flags, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "stderr", flags, S_IRUSR | S_IWUSR);
    pid_t child;
    ASSERT_EQ(posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    int status;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status), "%s was killed: %s", words[0], read_file("stderr"));
    return WEXITSTATUS(status);
}

const char *report_as(weft_profile_format format) {
    ASSERT_OK(weft_profile_write(schedule, format, "report"));
    return read_file("report");
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
