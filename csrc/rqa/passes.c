#include "rqa/passes.h"

#include "integers.h"

/* Up to this many pairs of m and eps, a pass for each beats one pass that shares the work. */
enum { MOST_SINGLE_RUNS = 3 };

ga_pass_list ga_list_passes(const ga_rqa_plan *plan, ga_pass_shape shape) {
    const int64_t eps_count = plan->request->eps.count;
    ga_pass_list list = {.plan = plan, .is_grid = plan->m.count * eps_count > MOST_SINGLE_RUNS};
    list.m_per_pass = list.is_grid ? ga_min(shape.most_m, plan->m.count) : 1;
    list.levels_per_pass = list.is_grid ? ga_min(shape.most_levels, eps_count) : 1;
    list.limit_groups = ga_divide_up(eps_count, list.levels_per_pass);

    int64_t ones = 0;
    while (ones < plan->m.count && plan->m.values[ones] == 1) {
        ones++;
    }
    list.first_m_above_one = ones;
    list.groups_at_one = ga_divide_up(ones, list.m_per_pass);
    list.groups_above_one = ga_divide_up(plan->m.count - ones, list.m_per_pass);

    if (plan->wants_rate || plan->wants_diagonal) {
        list.directions[list.direction_count++] = GA_DIAGONALS;
    }
    if (plan->wants_vertical || (plan->wants_white && !shape.white_apart)) {
        list.directions[list.direction_count++] = GA_COLUMNS;
    }
    if (plan->wants_white && shape.white_apart) {
        list.directions[list.direction_count++] = GA_WHITE_COLUMNS;
    }
    list.per_series = list.limit_groups * list.direction_count *
                      (list.groups_at_one + list.groups_above_one * plan->request->tau.count);
    return list;
}

/* Takes the lowest digit, in base `count`, off `number`. */
static int64_t next_digit(int64_t *number, int64_t count) {
    const int64_t digit = *number % count;
    *number /= count;
    return digit;
}

ga_rqa_pass ga_pass_at(const ga_pass_list *list, int64_t series, int64_t index) {
    const ga_rqa_plan *plan = list->plan;
    ga_rqa_pass pass = {.series = series};
    pass.direction = list->directions[next_digit(&index, list->direction_count)];
    pass.first_limit = next_digit(&index, list->limit_groups) * list->levels_per_pass;
    pass.levels = ga_min(list->levels_per_pass, plan->request->eps.count - pass.first_limit);

    int64_t end_m = list->first_m_above_one;
    if (index < list->groups_at_one) {
        pass.first_m = index * list->m_per_pass;
    } else {
        index -= list->groups_at_one;
        const int64_t group = next_digit(&index, list->groups_above_one);
        pass.first_m = list->first_m_above_one + group * list->m_per_pass;
        pass.tau_index = index;
        end_m = plan->m.count;
    }
    pass.m_count = ga_min(list->m_per_pass, end_m - pass.first_m);
    return pass;
}

int64_t ga_measurable_m(const ga_rqa_plan *plan, const ga_rqa_pass *pass) {
    const int64_t length = plan->request->series[pass->series].length;
    const int64_t tau = plan->request->tau.values[pass->tau_index];
    int64_t count = 0;
    while (count < pass->m_count &&
           ga_vector_count(length, plan->m.values[pass->first_m + count], tau) >= 2) {
        count++;
    }
    return count;
}

ga_rqa_work ga_measure_work(const ga_pass_list *list) {
    const ga_rqa_plan *plan = list->plan;
    const ga_rqa_request *request = plan->request;
    const double middle_m = (double)(plan->m.values[0] + plan->m.values[plan->m.count - 1]) / 2;
    double matrices = (double)list->per_series;
    if (list->direction_count > 0 && list->directions[0] == GA_DIAGONALS) {
        matrices -= matrices / (double)(2 * list->direction_count); /* they cover one triangle */
    }
    const double combinations =
        (double)(plan->m.count * request->tau.count * request->eps.count * plan->lmin.count);
    ga_rqa_work work = {0};
    for (int measure = 0; measure < GA_MEASURE_COUNT; measure++) {
        work.results +=
            request->results[measure] ? combinations * (double)request->series_count : 0;
    }
    for (int64_t k = 0; k < request->series_count; k++) {
        const double length = (double)request->series[k].length;
        const double channels = (double)request->series[k].channels;
        work.values += length * channels;
        work.cells += length * length * matrices;
        work.terms += length * length * matrices * channels * middle_m;
    }
    return work;
}
