#include "workloads/kernels.h"

/* Prevents inlining under link-time optimization too. */
#define KERNEL __attribute__((noinline))

enum { INVERSIONS = 100 };

KERNEL void kernel_accelerate(Velocity *restrict velocity, const Accel *restrict accel,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        velocity[i].x += accel[i].x * FRAME_DT;
        velocity[i].y += accel[i].y * FRAME_DT;
        velocity[i].z += accel[i].z * FRAME_DT;
    }
}

KERNEL void kernel_drag(Velocity *velocity, size_t count) {
    for (size_t i = 0; i < count; i++) {
        velocity[i].x *= 0.999F;
        velocity[i].y *= 0.999F;
        velocity[i].z *= 0.999F;
    }
}

static inline void advance(Position *restrict position, const Velocity *restrict velocity,
                           size_t count, float dt) {
    for (size_t i = 0; i < count; i++) {
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
        position[i].z += velocity[i].z * dt;
    }
}

KERNEL void kernel_move(Position *position, const Velocity *velocity, size_t count) {
    advance(position, velocity, count, FRAME_DT);
}

KERNEL void kernel_translate(Position *position, const Velocity *velocity, size_t count) {
    advance(position, velocity, count, 1);
}

static inline float clamped(float value) {
    const float edge = 1000;
    const float below = value < edge ? value : edge;
    return below > -edge ? below : -edge;
}

KERNEL void kernel_clamp(Position *position, size_t count) {
    for (size_t i = 0; i < count; i++) {
        position[i].x = clamped(position[i].x);
        position[i].y = clamped(position[i].y);
        position[i].z = clamped(position[i].z);
    }
}

KERNEL void kernel_hurt(Health *restrict health, const Damage *restrict damage, size_t count) {
    for (size_t i = 0; i < count; i++)
        health[i].current -= damage[i].rate * FRAME_DT;
}

KERNEL void kernel_place(Transform *restrict transform, const Position *restrict position,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Position at = position[i];
        transform[i] = (Transform){{{1, 0, 0, at.x}, {0, 1, 0, at.y}, {0, 0, 1, at.z}}};
    }
}

KERNEL void kernel_bound(Bounds *restrict bounds, const Transform *restrict transform,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            bounds[i].low[axis] = transform[i].m[axis][3] - 0.5F;
            bounds[i].high[axis] = transform[i].m[axis][3] + 0.5F;
        }
    }
}

KERNEL void kernel_xorshift(Work *work, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t state = work[i].state;
        for (uint32_t round = 0; round < work[i].rounds; round++) {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
        }
        work[i].state = state;
    }
}

KERNEL void kernel_increment(Scalar *scalar, size_t count) {
    for (size_t i = 0; i < count; i++)
        scalar[i].value += 1;
}

KERNEL void kernel_swap(Scalar *restrict left, Scalar *restrict right, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float held = left[i].value;
        left[i].value = right[i].value;
        right[i].value = held;
    }
}

KERNEL void kernel_age(Life *life, size_t count) {
    for (size_t i = 0; i < count; i++)
        life[i].left--;
}

KERNEL void kernel_double(Data *data, size_t count) {
    for (size_t i = 0; i < count; i++)
        data[i].bits = data[i].bits << 1 | data[i].bits >> 31;
}

/* Gauss-Jordan in place. The workload's matrices and their inverses need no pivoting. */
static inline void invert(float m[4][4]) {
    for (size_t pivot = 0; pivot < 4; pivot++) {
        const float scale = 1 / m[pivot][pivot];
        m[pivot][pivot] = 1;
        for (size_t column = 0; column < 4; column++)
            m[pivot][column] *= scale;
        for (size_t row = 0; row < 4; row++) {
            if (row == pivot) continue;
            const float factor = m[row][pivot];
            m[row][pivot] = 0;
            for (size_t column = 0; column < 4; column++)
                m[row][column] -= factor * m[pivot][column];
        }
    }
}

KERNEL void kernel_invert(Matrix *matrix, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Matrix value = matrix[i];
        for (int round = 0; round < INVERSIONS; round++)
            invert(value.m);
        /* An even number of inversions would leave no mark on the checksum. */
        value.m[0][0] += FRAME_DT;
        matrix[i] = value;
    }
}

KERNEL size_t kernel_next_ignited(const Seed *seed, size_t from, size_t count, uint32_t frame) {
    /*
     * The top bit selects the half that may ignite in this frame. A fresh draw picks a fifth of it.
     */
    const uint32_t draw = (uint32_t)scramble(frame) | 1;
    const uint64_t turn = (uint64_t)(frame & 1) << 63;
    for (; from < count; from++) {
        const uint64_t bits = seed[from].bits;
        const uint32_t ticket = (uint32_t)bits * draw;
        if ((((bits ^ turn) & UINT64_C(1) << 63) | ticket) < UINT32_MAX / 5) break;
    }
    return from;
}

KERNEL size_t kernel_next_expired(const Life *life, size_t from, size_t count) {
    while (from < count && life[from].left != 0)
        from++;
    return from;
}
