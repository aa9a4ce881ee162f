/* The entry points: check a request, choose its back end, and count what ran. */
#include <fenv.h>
#include <stdatomic.h>
#include <stddef.h>

#include "backend.h"
#include "core/validate.h"
#include "os/os.h"
#include "rqa/plan.h"

static const ga_backend *const backends[GA_BACKEND_COUNT] = {[GA_BACKEND_CPU] = &ga_cpu_backend};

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
}

const char *ga_gpu_unavailable_reason(void) {
    const ga_backend *cuda = backends[GA_BACKEND_CUDA];
    return cuda ? cuda->unavailable_reason() : "this build of gpuaccel has no CUDA back end";
}

static ga_backend_id choose_backend(ga_call *call) {
    if (call->gpu != GA_GPU_ALWAYS) {
        return GA_BACKEND_CPU;
    }
    call->fallback_cause = ga_gpu_unavailable_reason();
    if (call->fallback_cause) {
        fallbacks++;
        return GA_BACKEND_CPU;
    }
    return GA_BACKEND_CUDA;
}

ga_status ga_rqa(const ga_rqa_request *request, ga_call *call) {
    call->fallback_cause = NULL;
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
    const ga_backend_id backend = choose_backend(call);
    ga_rqa_plan plan;
    ga_status status = ga_rqa_plan_init(&plan, request);
    if (status == GA_OK) {
        status = backends[backend]->rqa(&plan, call);
    }
    ga_rqa_plan_free(&plan);
    if (status == GA_OK) {
        calls[GA_OPERATION_RQA][backend]++;
        nanoseconds[GA_OPERATION_RQA][backend] += ga_nanoseconds() - started;
    }

    fesetenv(&callers_environment);
    return status;
}
