/* Files by path. */
#ifndef WF_DISK_H
#define WF_DISK_H

#include "core/file/wire.h"

/* Puts the bytes at `path`. Whenever it fails or is stopped, the old file or the new one is whole.
 */
bool wf_disk_replace(const wf_output *file, const char *path);

/* wf_envelope_receive for a path, where nothing may follow the world. */
bool wf_disk_receive(wf_output *file, const char *path, size_t limit);

#endif
