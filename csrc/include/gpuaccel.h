/* The C API. Functions return a status; they never print or exit. */
#ifndef GPUACCEL_H
#define GPUACCEL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    GA_OK,
    GA_INVALID,   /* ga_call.problem says what is wrong */
    GA_NO_MEMORY, /* a working buffer could not be allocated */
    GA_CANCELLED, /* ga_call.poll asked to stop */
    GA_FORKED,    /* ga_call.poll forked, and this is the child: the helper threads are gone */
} ga_status;

typedef enum { GA_ISA_PORTABLE, GA_ISA_AVX2, GA_ISA_AVX512, GA_ISA_COUNT } ga_isa;
typedef enum { GA_GPU_NEVER, GA_GPU_AUTO, GA_GPU_ALWAYS } ga_gpu_mode;

/* How one call runs, and what it has to say afterwards. */
typedef struct {
    int threads;
    ga_isa isa;
    ga_gpu_mode gpu;
    /* Optional. Runs on the calling thread about every 50 ms; false cancels the call. */
    bool (*poll)(void *context, double fraction_done);
    void *poll_context;

    const char *problem;        /* set with GA_INVALID */
    const char *fallback_cause; /* set when a GPU was wanted and the CPU did the work */
} ga_call;

bool ga_isa_supported(ga_isa isa);
int ga_usable_cpus(void);
/* NULL when a GPU can be used. */
const char *ga_gpu_unavailable_reason(void);

/* Counters */

typedef enum { GA_OPERATION_RQA, GA_OPERATION_COUNT } ga_operation;
typedef enum { GA_BACKEND_CPU, GA_BACKEND_CUDA, GA_BACKEND_COUNT } ga_backend_id;

typedef struct {
    int64_t calls[GA_OPERATION_COUNT][GA_BACKEND_COUNT];
    int64_t nanoseconds[GA_OPERATION_COUNT][GA_BACKEND_COUNT];
    int64_t fallbacks;
} ga_stats;

void ga_read_stats(ga_stats *stats);

/* Recurrence quantification. docs/definitions.md defines every term. */

/* The most samples in a series, and the largest m or tau: cell coordinates stay within 32 bits. */
#define GA_MAX_LENGTH ((int64_t)1 << 30)

typedef enum { GA_MANHATTAN, GA_EUCLIDEAN, GA_CHEBYSHEV, GA_NORM_COUNT } ga_norm;

typedef enum {
    GA_RR,
    GA_DET,
    GA_L,
    GA_L_MAX,
    GA_ENT,
    GA_DIV,
    GA_LAM,
    GA_TT,
    GA_V_MAX,
    GA_V_ENT,
    GA_W,
    GA_W_MAX,
    GA_W_ENT,
    GA_MEASURE_COUNT
} ga_measure;

typedef struct {
    const double *samples; /* [length][channels]; a non-finite sample is missing */
    int64_t length;
    int64_t channels;
} ga_series;

typedef struct {
    const int64_t *values;
    int64_t count;
} ga_integers;

typedef struct {
    const double *values;
    int64_t count;
} ga_reals;

typedef struct {
    int64_t theiler; /* the band is the cells with |i - j| < theiler */
    bool strict;     /* recurrent means < eps rather than <= eps */
    bool band_in_rate_count;
    bool band_in_rate_denominator;
    bool band_in_vertical_lines;
    bool entropy_in_bits;
} ga_convention;

typedef struct {
    const ga_series *series;
    int64_t series_count;
    ga_integers m, tau, lmin; /* any order; repeats are allowed */
    ga_reals eps;
    int64_t vmin, wmin;
    ga_norm norm;
    ga_convention convention;
    /* Each is [series][m][tau][eps][lmin], or NULL for a measure that is not wanted. */
    double *results[GA_MEASURE_COUNT];
} ga_rqa_request;

ga_status ga_rqa(const ga_rqa_request *request, ga_call *call);

#endif
