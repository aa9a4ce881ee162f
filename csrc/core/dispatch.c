/* The entry points: check a request, choose its back end, and count what ran. */
#include <fenv.h>
#include <stdatomic.h>
#include <stddef.h>

#include "backend.h"
#include "core/validate.h"
#include "os/os.h"
#include "rqa/plan.h"

static _Atomic int64_t calls[GA_OPERATION_COUNT][GA_BACKEND_COUNT];
static _Atomic int64_t nanoseconds[GA_OPERATION_COUNT][GA_BACKEND_COUNT];
static _Atomic int64_t fallbacks;

void ga_read_stats(ga_stats *stats) {
    for (int operation = 0; operation < GA_OPERATION_COUNT; operation++) {
        for (int backend = 0; backend < GA_BACKEND_COUNT; backend++) {
            stats->calls[operation][backend] = calls[operation][backend];
            stats->nanoseconds[operation][backend] = nanoseconds[operation][backend];
        }
    }
    stats->fallbacks = fallbacks;
    ga_read_pool_stats(&stats->pool);
}

void ga_count_fallback(void) {
    fallbacks++;
}

/* Whether a GPU's status leaves the work to the CPU. Under auto, having no GPU is no event. */
static bool falls_back(ga_status status, ga_call *call) {
    if (status == GA_GPU_FAILED || (status == GA_NO_GPU && call->gpu == GA_GPU_ALWAYS)) {
        ga_count_fallback();
        return true;
    }
    call->fallback_cause[0] = '\0';
    return status == GA_NO_GPU;
}

void *ga_managed_allocate(int64_t bytes, ga_access_pattern pattern, ga_call *call, int *device) {
    void *memory = NULL;
    call->fallback_cause[0] = '\0';
    if (call->gpu == GA_GPU_NEVER || bytes <= 0 || (unsigned)pattern >= GA_PATTERN_COUNT) {
        return NULL;
    }
    const ga_status status = ga_cuda_allocate_managed(bytes, pattern, call, &memory, device);
    return falls_back(status, call) ? NULL : memory;
}

static ga_status run_rqa(const ga_rqa_plan *plan, ga_call *call, ga_backend_id *backend) {
    if (call->gpu == GA_GPU_ALWAYS ||
        (call->gpu == GA_GPU_AUTO &&
         ga_cuda_backend.rqa_seconds(plan, call) < ga_cpu_backend.rqa_seconds(plan, call))) {
        const ga_status status = ga_cuda_backend.rqa(plan, call);
        if (!falls_back(status, call)) {
            *backend = GA_BACKEND_CUDA;
            return status;
        }
    }
    *backend = GA_BACKEND_CPU;
    return ga_cpu_backend.rqa(plan, call);
}

ga_status ga_rqa(const ga_rqa_request *request, ga_call *call) {
    call->fallback_cause[0] = '\0';
    call->problem = ga_call_problem(call);
    if (!call->problem) {
        call->problem = ga_rqa_problem(request);
    }
    if (call->problem) {
        return GA_INVALID;
    }

    /* Another library may have changed the rounding mode or turned on flush-to-zero. */
    fenv_t callers_environment;
    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);

    const int64_t started = ga_nanoseconds();
    ga_backend_id backend = GA_BACKEND_CPU;
    ga_rqa_plan plan;
    ga_status status = ga_rqa_plan_init(&plan, request);
    if (status == GA_OK) {
        status = run_rqa(&plan, call, &backend);
    }
    ga_rqa_plan_free(&plan);
    if (status == GA_OK) {
        calls[GA_OPERATION_RQA][backend]++;
        nanoseconds[GA_OPERATION_RQA][backend] += ga_nanoseconds() - started;
    }

    fesetenv(&callers_environment);
    return status;
}
