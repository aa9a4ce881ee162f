/* Runs a schedule's tasks on a team of threads. */
#include <stdlib.h>

#include "cpu/isa.h"
#include "cpu/operations.h"
#include "cpu/rqa_schedule.h"
#include "integers.h"
#include "os/os.h"
#include "rqa/measures.h"

/* A series with more values is laid out once for all threads. Each thread lays out the smaller ones
 * as it meets them, so that a million short series do not all hold padding at once. */
enum { MOST_PRIVATE_VALUES = 8192 };

/* The tallies of a pass whose parts are still coming in. */
typedef struct open_pass {
    int64_t pass_id, parts_left;
    struct open_pass *next;
    ga_tally tallies[];
} open_pass;

typedef struct {
    const ga_rqa_plan *plan;
    const ga_kernels *kernels;
    ga_schedule schedule;
    int64_t largest_tau;
    ga_layout **shared_layouts; /* by series; NULL for the small ones */
    _Atomic int64_t next_task;
    ga_mutex mutex; /* guards open_passes */
    open_pass *open_passes;
} rqa_job;

typedef struct {
    rqa_job *job;
    ga_team *team;
    int member;
    int64_t layout_series, presence_series, presence_tau;
    ga_layout layout;
    ga_presence presence;
    ga_scratch scratch;
    ga_tally tallies[];
} rqa_worker;

/* Readies the worker for a pass, keeping what the last one left that still fits. */
static const ga_layout *prepare_worker(rqa_worker *worker, const ga_rqa_pass *pass) {
    const rqa_job *job = worker->job;
    const ga_series *series = &job->plan->request->series[pass->series];
    const int64_t tau = job->plan->request->tau.values[pass->tau_index];
    if (!ga_tallies_prepare(worker->tallies, job->plan, pass) ||
        !ga_scratch_reserve(&worker->scratch, series->length, job->schedule.passes.is_grid)) {
        return NULL;
    }
    if (job->schedule.passes.is_grid) {
        ga_scratch_set_limits(&worker->scratch, job->plan->limits + pass->first_limit,
                              pass->levels);
    }
    if (worker->presence_series != pass->series || worker->presence_tau != tau) {
        if (!ga_presence_find(&worker->presence, series, tau)) {
            return NULL;
        }
        worker->presence_series = pass->series;
        worker->presence_tau = tau;
    }
    if (job->shared_layouts[pass->series]) {
        return job->shared_layouts[pass->series];
    }
    if (worker->layout_series != pass->series) {
        if (!ga_layout_fill(&worker->layout, series, job->largest_tau)) {
            return NULL;
        }
        worker->layout_series = pass->series;
    }
    return &worker->layout;
}

static void scan_task(rqa_worker *worker, const ga_task *task, const ga_layout *layout) {
    const rqa_job *job = worker->job;
    const ga_rqa_plan *plan = job->plan;
    const ga_convention *convention = &plan->request->convention;
    const ga_rqa_pass *pass = &task->pass;
    ga_scan scan = {
        .layout = layout,
        .presence = &worker->presence,
        .norm = plan->request->norm,
        .tau = plan->request->tau.values[pass->tau_index],
        .m = plan->m.values + pass->first_m,
        .m_count = ga_measurable_m(plan, pass),
        .limits = plan->limits + pass->first_limit,
        .levels = pass->levels,
        .direction = pass->direction,
        .part = task->part,
        .parts = task->parts,
        .count_lines = ga_counts_lines(plan, pass->direction),
        .count_white_lines = ga_counts_white_lines(plan, pass->direction),
        .tallies = worker->tallies,
        .scratch = &worker->scratch,
        .team = worker->team,
        .member = worker->member,
    };
    if (scan.m_count == 0) {
        return;
    }
    void (*const kernel)(const ga_scan *) =
        job->schedule.passes.is_grid ? job->kernels->rqa_grid : job->kernels->rqa_single;
    scan.end_line = ga_vector_count(layout->length, scan.m[0], scan.tau);
    if (pass->direction == GA_COLUMNS) {
        scan.band = convention->band_in_vertical_lines ? 0 : convention->theiler;
        kernel(&scan);
        return;
    }
    scan.first_line = ga_max(convention->theiler, 1);
    kernel(&scan);
    if (plan->wants_rate && convention->band_in_rate_count) {
        scan.first_line = 1;
        scan.end_line = ga_min(convention->theiler, scan.end_line);
        scan.count_lines = false;
        kernel(&scan);
    }
}

static void free_open_pass(const rqa_job *job, open_pass *pass) {
    ga_tallies_free(pass->tallies, job->schedule.passes.m_per_pass);
    free(pass);
}

/* The link to a task's open pass, which is added if this is its first part. NULL without memory. */
static open_pass **find_open_pass(rqa_job *job, const ga_task *task) {
    open_pass **link = &job->open_passes;
    while (*link && (*link)->pass_id != task->pass_id) {
        link = &(*link)->next;
    }
    if (*link) {
        return link;
    }
    open_pass *pass =
        calloc(1, sizeof *pass + (size_t)job->schedule.passes.m_per_pass * sizeof(ga_tally));
    if (!pass) {
        return NULL;
    }
    if (!ga_tallies_prepare(pass->tallies, job->plan, &task->pass)) {
        free_open_pass(job, pass);
        return NULL;
    }
    pass->pass_id = task->pass_id;
    pass->parts_left = task->parts;
    *link = pass;
    return link;
}

/* Counts are integers, so the order in which parts arrive changes nothing. */
static ga_status hand_in_part(rqa_worker *worker, const ga_task *task) {
    rqa_job *job = worker->job;
    open_pass *finished = NULL;
    ga_lock(&job->mutex);
    open_pass **link = find_open_pass(job, task);
    if (link) {
        ga_tallies_move((*link)->tallies, worker->tallies, &task->pass);
        if (--(*link)->parts_left == 0) {
            finished = *link;
            *link = finished->next;
        }
    }
    ga_unlock(&job->mutex);
    if (!finished) {
        return link ? GA_OK : GA_NO_MEMORY;
    }
    const ga_status status =
        ga_write_measures(job->plan, &task->pass, &worker->presence, finished->tallies);
    free_open_pass(job, finished);
    return status;
}

static ga_status run_tasks(rqa_worker *worker) {
    rqa_job *job = worker->job;
    ga_status status = GA_OK;
    for (int64_t number;
         status == GA_OK && (number = job->next_task++) < job->schedule.task_count;) {
        const ga_task task = ga_schedule_task(&job->schedule, number);
        const ga_layout *layout = prepare_worker(worker, &task.pass);
        if (!layout) {
            return GA_NO_MEMORY;
        }
        scan_task(worker, &task, layout);
        if (ga_team_should_stop(worker->team, worker->member)) {
            break;
        }
        status = task.parts > 1
                     ? hand_in_part(worker, &task)
                     : ga_write_measures(job->plan, &task.pass, &worker->presence, worker->tallies);
        ga_team_add_progress(worker->team, task.share);
    }
    return status;
}

static void work_on_job(void *context, ga_team *team, int member) {
    rqa_job *job = context;
    const int64_t tallies = job->schedule.passes.m_per_pass;
    rqa_worker *worker = calloc(1, sizeof *worker + (size_t)tallies * sizeof(ga_tally));
    if (!worker) {
        ga_team_fail(team, GA_NO_MEMORY);
        return;
    }
    worker->job = job;
    worker->team = team;
    worker->member = member;
    worker->layout_series = worker->presence_series = -1;
    const ga_status status = run_tasks(worker);
    if (status != GA_OK) {
        ga_team_fail(team, status);
    }
    ga_tallies_free(worker->tallies, tallies);
    ga_scratch_free(&worker->scratch);
    ga_presence_free(&worker->presence);
    ga_layout_free(&worker->layout);
    free(worker);
}

static bool share_large_layouts(rqa_job *job) {
    const ga_rqa_request *request = job->plan->request;
    job->shared_layouts = calloc((size_t)request->series_count + 1, sizeof(ga_layout *));
    for (int64_t k = 0; job->shared_layouts && k < request->series_count; k++) {
        const ga_series *series = &request->series[k];
        if (series->length * series->channels > MOST_PRIVATE_VALUES) {
            job->shared_layouts[k] = calloc(1, sizeof(ga_layout));
            if (!job->shared_layouts[k] ||
                !ga_layout_fill(job->shared_layouts[k], series, job->largest_tau)) {
                return false;
            }
        }
    }
    return job->shared_layouts;
}

static void free_job(rqa_job *job) {
    for (int64_t k = 0; job->shared_layouts && k < job->plan->request->series_count; k++) {
        if (job->shared_layouts[k]) {
            ga_layout_free(job->shared_layouts[k]);
            free(job->shared_layouts[k]);
        }
    }
    free(job->shared_layouts);
    while (job->open_passes) {
        open_pass *pass = job->open_passes;
        job->open_passes = pass->next;
        free_open_pass(job, pass);
    }
    ga_schedule_free(&job->schedule);
    ga_mutex_destroy(&job->mutex);
}

ga_status ga_cpu_rqa(const ga_rqa_plan *plan, ga_call *call) {
    rqa_job job = {.plan = plan, .kernels = ga_kernels_for(call->isa)};
    ga_mutex_init(&job.mutex);
    for (int64_t k = 0; k < plan->request->tau.count; k++) {
        job.largest_tau = ga_max(job.largest_tau, plan->request->tau.values[k]);
    }
    ga_status status = GA_NO_MEMORY;
    if (ga_schedule_init(&job.schedule, plan, call->threads) && share_large_layouts(&job)) {
        status = ga_team_run(call, job.schedule.threads, work_on_job, &job);
    }
    if (status != GA_FORKED) { /* else a vanished thread may have left the job half changed */
        free_job(&job);
    }
    return status;
}
