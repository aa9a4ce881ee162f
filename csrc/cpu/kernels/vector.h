/* Vector types for the kernels. A file in isa/ defines VECTOR_WIDTH (doubles) and BYTE_WIDTH,
 * includes this, and defines the primitives declared below. */
#ifndef GA_KERNELS_VECTOR_H
#define GA_KERNELS_VECTOR_H

#include <stdint.h>
#include <string.h>

/* Inlining is what specialises a kernel for its norm and channel count. */
#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef double reals __attribute__((vector_size(VECTOR_WIDTH * 8)));
typedef uint64_t words __attribute__((vector_size(VECTOR_WIDTH * 8)));
typedef int8_t bytes __attribute__((vector_size(BYTE_WIDTH)));

/* A bit for each lane in which a <= b. */
INLINE unsigned at_most(reals a, reals b);
/* a > b ? a : b and a < b ? a : b, so each gives b where either is NaN. */
INLINE reals larger(reals a, reals b);
INLINE reals smaller(reals a, reals b);
/* Packs the selected lanes at `to`, and may overwrite a whole vector there. */
INLINE void store_selected(void *to, words values, unsigned lanes);
INLINE int lane_count(unsigned lanes);
/* A bit for each lane of a comparison. */
INLINE uint32_t byte_mask(bytes comparison);

INLINE reals load_reals(const double *from) {
    reals values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE bytes load_bytes(const int8_t *from) {
    bytes values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE reals broadcast(double value) {
    return value - (reals){0};
}

INLINE reals magnitude(reals values) {
    return (reals)((words)values & (uint64_t)INT64_MAX);
}

INLINE uint64_t low_bits(int64_t count) {
    return ((uint64_t)1 << count) - 1;
}

#endif
