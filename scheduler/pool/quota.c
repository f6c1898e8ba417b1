#include "scheduler/pool/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum cgroup_version { CGROUP_V1, CGROUP_V2 } cgroup_version;

typedef struct cgroup_mount {
    cgroup_version version;
    const char *top;   /* The group that appears at the mount point. */
    const char *point; /* Where it is mounted. */
} cgroup_mount;

static unsigned tighter(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length > 0 && length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number in field `index` of a file, or 0. "max" and -1, for no limit, come to 0 or less. */
static long long read_number(const char *folder, const char *name, unsigned index) {
    FILE *file = open_in(folder, name);
    if (!file) return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    (void)fclose(file);
    while (index--)
        strsep(&rest, " ");
    return rest ? strtoll(rest, NULL, 10) : 0;
}

static unsigned quota_in(const char *folder, cgroup_version version) {
    const bool v2 = version == CGROUP_V2;
    const long long time = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const long long period = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_period_us", v2 ? 1 : 0);
    if (time <= 0 || period <= 0) return UINT_MAX;
    const long long cpus = (time - 1) / period + 1;
    return cpus < UINT_MAX ? (unsigned)cpus : UINT_MAX;
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
    return false;
}

/* A group's path below the mount point. A container may be told of a group that it cannot see
 * by that name; the mount point is then its own group. */
static const char *below_mount(const char *group, const cgroup_mount *mount) {
    const size_t length = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
    return strncmp(group, mount->top, length) == 0 && group[length] == '/' ? group + length : "";
}

static unsigned quota_with_ancestors(const char *root, const cgroup_mount *mount,
                                     const char *group) {
    char folder[PATH_MAX];
    const int length =
        snprintf(folder, sizeof folder, "%s%s%s", root, mount->point, below_mount(group, mount));
    if (length < 0 || length >= PATH_MAX) return UINT_MAX;
    char *below = folder + strlen(root) + strlen(mount->point);
    unsigned quota = quota_in(folder, mount->version);
    for (char *slash = strrchr(below, '/'); slash; slash = strrchr(below, '/')) {
        *slash = '\0';
        quota = tighter(quota, quota_in(folder, mount->version));
    }
    return quota;
}

/* Lines read "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static unsigned quota_under(const char *root, const cgroup_mount *mount) {
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups) return UINT_MAX;
    unsigned quota = UINT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (mount->version == CGROUP_V2 ? !*controllers : lists_cpu(controllers)))
            quota = tighter(quota, quota_with_ancestors(root, mount, group));
    }
    (void)fclose(groups);
    return quota;
}

/* Lines read "ID PARENT DEVICE TOP POINT OPTIONS [TAGS] - TYPE SOURCE CONTROLLERS". */
static bool parse_mount(char *line, cgroup_mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail) return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (unsigned skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    mount->top = strsep(&line, " ");
    mount->point = strsep(&line, " ");
    if (!mount->point) return false;

    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->version = strcmp(type, "cgroup2") == 0 ? CGROUP_V2 : CGROUP_V1;
    return mount->version == CGROUP_V2 ||
           (strcmp(type, "cgroup") == 0 && lists_cpu(strsep(&tail, "\n")));
}

unsigned wf_cpu_quota(const char *root) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts) return UINT_MAX;
    unsigned quota = UINT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
        cgroup_mount mount;
        if (parse_mount(line, &mount)) quota = tighter(quota, quota_under(root, &mount));
    }
    (void)fclose(mounts);
    return quota;
}
