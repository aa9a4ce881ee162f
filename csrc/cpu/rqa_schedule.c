#include "cpu/rqa_schedule.h"

#include <math.h>
#include <stdlib.h>

#include "cpu/rqa_layout.h"
#include "integers.h"

/* Up to this many pairs of m and eps, the single kernel run for each beats the grid kernel. */
enum { MOST_SINGLE_RUNS = 3 };

/* Work is counted in cells of the matrix. */
static const double WORK_PER_THREAD = 2e5; /* less does not repay waking a thread */
static const double SMALLEST_PART = 1e5;   /* less does not repay merging the tallies */
static const double LARGEST_PART = 2e8;    /* more would stall the progress report */
static const double TASKS_PER_THREAD = 8;

static double pass_work(int64_t length) {
    const double fixed_cost = 2000;
    return (double)length * (double)length + fixed_cost;
}

static int compare_longest_first(const void *left, const void *right) {
    const ga_series_tasks *a = left;
    const ga_series_tasks *b = right;
    if (a->length != b->length) {
        return a->length < b->length ? 1 : -1;
    }
    return a->series > b->series ? 1 : -1;
}

static void group_passes(ga_schedule *schedule) {
    const ga_rqa_plan *plan = schedule->plan;
    const int64_t eps_count = plan->request->eps.count;
    const bool grid = plan->m.count * eps_count > MOST_SINGLE_RUNS;
    schedule->use_grid_kernel = grid;
    schedule->m_per_pass = grid ? ga_min(GA_MAX_PASS_M, plan->m.count) : 1;
    schedule->levels_per_pass = grid ? GA_MAX_LEVELS : 1;
    schedule->limit_groups = ga_divide_up(eps_count, schedule->levels_per_pass);

    int64_t ones = 0;
    while (ones < plan->m.count && plan->m.values[ones] == 1) {
        ones++;
    }
    schedule->first_m_above_one = ones;
    schedule->passes_at_one = ga_divide_up(ones, schedule->m_per_pass);
    schedule->m_groups_above_one = ga_divide_up(plan->m.count - ones, schedule->m_per_pass);
    schedule->directions =
        (plan->wants_rate || plan->wants_diagonal) + (plan->wants_vertical || plan->wants_white);
    schedule->passes_per_series =
        schedule->limit_groups * schedule->directions *
        (schedule->passes_at_one + schedule->m_groups_above_one * plan->request->tau.count);
}

bool ga_schedule_init(ga_schedule *schedule, const ga_rqa_plan *plan, int threads) {
    const ga_rqa_request *request = plan->request;
    *schedule = (ga_schedule){.plan = plan};
    group_passes(schedule);
    ga_series_tasks *order = calloc((size_t)request->series_count + 1, sizeof *order);
    if (!order) {
        return false;
    }
    schedule->order = order;
    for (int64_t k = 0; k < request->series_count; k++) {
        order[k] = (ga_series_tasks){.series = k, .length = request->series[k].length};
        schedule->work_per_pass += pass_work(order[k].length);
    }
    qsort(order, (size_t)request->series_count, sizeof *order, compare_longest_first);

    const double work = schedule->work_per_pass * (double)schedule->passes_per_series;
    schedule->threads = (int)fmax(1, fmin(threads, work / WORK_PER_THREAD));
    double part_work = LARGEST_PART;
    if (schedule->threads > 1) {
        const double balanced = work / (schedule->threads * TASKS_PER_THREAD);
        part_work = fmax(SMALLEST_PART, fmin(part_work, balanced));
    }
    for (int64_t k = 0; k < request->series_count; k++) {
        const int64_t strips = order[k].length / GA_TILE + 1;
        order[k].parts = ga_min(strips, (int64_t)ceil(pass_work(order[k].length) / part_work));
        order[k].first_task = schedule->task_count;
        schedule->task_count += order[k].parts * schedule->passes_per_series;
    }
    return true;
}

void ga_schedule_free(ga_schedule *schedule) {
    free(schedule->order);
}

static const ga_series_tasks *series_of_task(const ga_schedule *schedule, int64_t number) {
    int64_t low = 0;
    int64_t high = schedule->plan->request->series_count;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (schedule->order[middle].first_task <= number) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &schedule->order[low];
}

/* Takes the lowest digit, in base `count`, off `number`. */
static int64_t next_digit(int64_t *number, int64_t count) {
    const int64_t digit = *number % count;
    *number /= count;
    return digit;
}

ga_task ga_schedule_task(const ga_schedule *schedule, int64_t number) {
    const ga_rqa_plan *plan = schedule->plan;
    const ga_series_tasks *series = series_of_task(schedule, number);
    int64_t rest = number - series->first_task;
    ga_task task = {.pass.series = series->series, .parts = series->parts};
    task.part = next_digit(&rest, series->parts);
    task.pass_id = number - task.part;
    task.share = pass_work(series->length) / schedule->work_per_pass /
                 (double)(schedule->passes_per_series * series->parts);

    ga_rqa_pass *pass = &task.pass;
    const bool second_direction = next_digit(&rest, schedule->directions) == 1;
    const bool has_diagonals = plan->wants_rate || plan->wants_diagonal;
    pass->direction = has_diagonals && !second_direction ? GA_DIAGONALS : GA_COLUMNS;
    pass->first_limit = next_digit(&rest, schedule->limit_groups) * schedule->levels_per_pass;
    pass->levels = ga_min(schedule->levels_per_pass, plan->request->eps.count - pass->first_limit);

    int64_t end_m = schedule->first_m_above_one;
    if (rest < schedule->passes_at_one) {
        pass->first_m = rest * schedule->m_per_pass;
    } else {
        rest -= schedule->passes_at_one;
        const int64_t group = next_digit(&rest, schedule->m_groups_above_one);
        pass->first_m = schedule->first_m_above_one + group * schedule->m_per_pass;
        pass->tau_index = rest;
        end_m = plan->m.count;
    }
    pass->m_count = ga_min(schedule->m_per_pass, end_m - pass->first_m);
    return task;
}
