/* A thread's floating-point controls: rounding, flush-to-zero and denormals-are-zero. Writing a
 * control register stalls the processor, so one is written only when it differs. */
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

#if defined(__x86_64__)

#include <xmmintrin.h>

static inline wf_fp_mode wf_fp_mode_get(void) {
    /* The flags of past exceptions are not part of the mode. */
    wf_fp_mode mode = {.sse = _mm_getcsr() & ~(uint32_t)_MM_EXCEPT_MASK};
    __asm__ volatile("fnstcw %0" : "=m"(mode.x87));
    return mode;
}

static inline void wf_fp_mode_set(const wf_fp_mode *mode) {
    const wf_fp_mode current = wf_fp_mode_get();
    if (current.sse != mode->sse) _mm_setcsr(mode->sse);
    /* An old flag would trap as soon as its exception was unmasked. */
    if (current.x87 != mode->x87) __asm__ volatile("fnclex; fldcw %0" : : "m"(mode->x87));
}

#elif defined(__aarch64__)

static inline wf_fp_mode wf_fp_mode_get(void) {
    wf_fp_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode.fpcr));
    return mode;
}

static inline void wf_fp_mode_set(const wf_fp_mode *mode) {
    if (wf_fp_mode_get().fpcr != mode->fpcr) __asm__ volatile("msr fpcr, %0" : : "r"(mode->fpcr));
}

#else

static inline wf_fp_mode wf_fp_mode_get(void) {
    wf_fp_mode mode;
    fegetenv(&mode.environment);
    return mode;
}

static inline void wf_fp_mode_set(const wf_fp_mode *mode) {
    fesetenv(&mode->environment);
}

#endif

#endif
