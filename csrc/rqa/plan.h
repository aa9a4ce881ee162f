/* A request in the form that every back end works from. */
#ifndef GA_RQA_PLAN_H
#define GA_RQA_PLAN_H

#include "gpuaccel.h"

/* Values in rising order, each with its index in the request. */
typedef struct {
    int64_t *values;
    int64_t *origins;
    int64_t count;
} ga_axis;

typedef struct ga_rqa_plan {
    const ga_rqa_request *request;
    ga_axis m, lmin;
    /* For each eps in rising order, the largest summed cost that recurs. */
    double *limits;
    int64_t *limit_origins;
    bool wants_rate, wants_diagonal, wants_vertical, wants_white;
} ga_rqa_plan;

/* Levels, and one more value for "never", fit a signed byte. */
enum { GA_MAX_LEVELS = 127 };

/* The plan needs ga_rqa_plan_free whatever this returns. */
ga_status ga_rqa_plan_init(ga_rqa_plan *plan, const ga_rqa_request *request);
void ga_rqa_plan_free(ga_rqa_plan *plan);

static inline int64_t ga_vector_count(int64_t length, int64_t m, int64_t tau) {
    return length - (m - 1) * tau;
}

/* Where a result's values for each lmin start. `m_index` and `limit_index` are the plan's. */
static inline int64_t ga_result_offset(const ga_rqa_plan *plan, int64_t series, int64_t m_index,
                                       int64_t tau_index, int64_t limit_index) {
    const ga_rqa_request *request = plan->request;
    const int64_t m_row = series * plan->m.count + plan->m.origins[m_index];
    const int64_t tau_row = m_row * request->tau.count + tau_index;
    return (tau_row * request->eps.count + plan->limit_origins[limit_index]) * plan->lmin.count;
}

#endif
