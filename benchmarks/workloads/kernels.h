/*
 * The kernels are the work inside the systems. They are compiled once and never inlined, so every
 * adapter runs the same machine code, and only the overhead around it differs.
 */
#ifndef BENCH_WORKLOADS_KERNELS_H
#define BENCH_WORKLOADS_KERNELS_H

#include "workloads/components.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FRAME_DT (1.0F / 60)

/* The seven systems of `frame`, in order. */
void kernel_accelerate(Velocity *velocity, const Accel *accel, size_t count);
void kernel_drag(Velocity *velocity, size_t count);
void kernel_move(Position *position, const Velocity *velocity, size_t count);
void kernel_clamp(Position *position, size_t count);
void kernel_hurt(Health *health, const Damage *damage, size_t count);
void kernel_place(Transform *transform, const Position *position, size_t count);
void kernel_bound(Bounds *bounds, const Transform *transform, size_t count);

void kernel_xorshift(Work *work, size_t count);
void kernel_increment(Scalar *scalar, size_t count);
void kernel_swap(Scalar *left, Scalar *right, size_t count);
void kernel_translate(Position *position, const Velocity *velocity, size_t count);
void kernel_age(Life *life, size_t count);

/** Doubles modulo 2^32 - 1. A float would reach infinity, and leave nothing to check. */
void kernel_double(Data *data, size_t count);

/** Inverts each matrix 100 times. */
void kernel_invert(Matrix *matrix, size_t count);

/**
 * The first row from `from` on that catches fire in `frame`, or `count`. A scattered tenth do, and
 * none of them did in the frame before.
 */
size_t kernel_next_ignited(const Seed *seed, size_t from, size_t count, uint32_t frame);

/** The first row from `from` on whose life has run out, or `count`. */
size_t kernel_next_expired(const Life *life, size_t from, size_t count);

#ifdef __cplusplus
}
#endif

#endif
