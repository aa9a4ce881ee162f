/* What a device provides. Every back end gives the same counts for the same plan. */
#ifndef GA_BACKEND_H
#define GA_BACKEND_H

#include "gpuaccel.h"

struct ga_rqa_plan;

typedef struct {
    /* Predicted, with transfers and start-up. It starts nothing. */
    double (*rqa_seconds)(const struct ga_rqa_plan *plan, const ga_call *call);
    /* Fills every result. With GA_NO_GPU or GA_GPU_FAILED, it writes call->fallback_cause. */
    ga_status (*rqa)(const struct ga_rqa_plan *plan, ga_call *call);
    double (*statistic_seconds)(const ga_statistic *request, const ga_call *call);
    ga_status (*statistic)(const ga_statistic *request, ga_call *call);
} ga_backend;

extern const ga_backend ga_cpu_backend, ga_cuda_backend;

/* Like the table and the GPU functions of gpuaccel.h, these are in cuda/ or in core/no_cuda.c. */
void ga_read_pool_stats(ga_pool_stats *stats);
ga_status ga_cuda_allocate_managed(int64_t bytes, ga_access_pattern pattern, ga_call *call,
                                   void **memory, int *device);

#endif
