/* The process's CPU quota, which hwloc does not read. */
#ifndef WF_POOL_QUOTA_H
#define WF_POOL_QUOTA_H

/* The tightest quota of the process's control groups and their ancestors, in CPUs, rounded up;
 * UINT_MAX if there is none. `root` is put before every path: "" for the real files. */
unsigned wf_cpu_quota(const char *root);

#endif
