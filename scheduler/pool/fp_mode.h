/* A thread's floating-point controls: rounding, flush-to-zero and denormals-are-zero. */
#ifndef WF_POOL_FP_MODE_H
#define WF_POOL_FP_MODE_H

#include <fenv.h>
#include <stdint.h>

typedef struct wf_fp_mode {
#if defined(__x86_64__)
    uint32_t sse;
    uint16_t x87;
#elif defined(__aarch64__)
    uint64_t fpcr;
#else
    fenv_t environment;
#endif
} wf_fp_mode;

wf_fp_mode wf_fp_mode_get(void);
void wf_fp_mode_set(const wf_fp_mode *mode);

#endif
