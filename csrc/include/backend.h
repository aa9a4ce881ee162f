/* What a device provides. Every back end gives the same counts for the same plan. */
#ifndef GA_BACKEND_H
#define GA_BACKEND_H

#include "gpuaccel.h"

struct ga_rqa_plan;

typedef struct {
    /* NULL when the back end can take work. */
    const char *(*unavailable_reason)(void);
    /* Fills every result of the plan's request. */
    ga_status (*rqa)(const struct ga_rqa_plan *plan, ga_call *call);
} ga_backend;

extern const ga_backend ga_cpu_backend;

#endif
