#include "rqa_batches.h"

#include <math.h>
#include <stdlib.h>

#include "integers.h"
#include "pool.h"

enum { VALUE_BYTES = 8, MOST_STAGED_BYTES = 8 << 20 /* pinning is slow, so staging stays small */ };

static const double TERMS_PER_DEVICE = 2e7;
static const double BATCHES_PER_DEVICE = 4;

ga_pass_list ga_list_gpu_passes(const ga_rqa_plan *plan, int64_t bytes) {
    int64_t longest = 0;
    for (int64_t k = 0; k < plan->request->series_count; k++) {
        longest = ga_max(longest, plan->request->series[k].length);
    }
    const int64_t histograms = ga_max(1, bytes / ((longest + 1) * VALUE_BYTES));
    const int64_t levels = ga_min(ga_min(GA_WARP, plan->request->eps.count), histograms);
    const ga_pass_shape shape = {.most_m = ga_min(GA_GPU_MOST_M, histograms / levels),
                                 .most_levels = levels,
                                 .white_apart = true};
    return ga_list_passes(plan, shape);
}

int64_t ga_useful_devices(const ga_rqa_plan *plan) {
    const ga_pass_list passes = ga_list_gpu_passes(plan, INT64_MAX);
    const double terms = ga_measure_work(&passes).terms * (passes.is_grid ? GA_GRID_TERM_COST : 1);
    const int64_t pass_count = passes.per_series * plan->request->series_count;
    return ga_max(1, ga_min(pass_count, (int64_t)fmin(GA_MAX_GPUS, terms / TERMS_PER_DEVICE)));
}

ga_pass_size ga_size_of_pass(const ga_batch_list *list, int64_t number) {
    const ga_pass_list *passes = &list->passes;
    const ga_rqa_plan *plan = passes->plan;
    const ga_rqa_request *request = plan->request;
    const ga_rqa_pass pass =
        ga_pass_at(passes, number / passes->per_series, number % passes->per_series);
    ga_pass_size size = {.pass = pass, .measurable_m = ga_measurable_m(plan, &pass)};
    if (size.measurable_m == 0) {
        return size;
    }
    const ga_series *series = &request->series[pass.series];
    const int64_t *m = plan->m.values + pass.first_m;
    const bool diagonal = pass.direction == GA_DIAGONALS;
    size.end_line = ga_vector_count(series->length, m[0], request->tau.values[pass.tau_index]);
    if (diagonal && !(plan->wants_rate && request->convention.band_in_rate_count)) {
        size.first_line = ga_min(request->convention.theiler, size.end_line);
    }
    const int64_t lines = passes->is_grid ? GA_GRID_LINES_PER_BLOCK : GA_SINGLE_LINES_PER_BLOCK;
    size.blocks = ga_divide_up(size.end_line - size.first_line, lines);
    size.terms_per_block = (double)(lines * size.end_line) * (double)m[size.measurable_m - 1] *
                           (double)series->channels * (passes->is_grid ? GA_GRID_TERM_COST : 1);
    const int measures = __builtin_popcount(list->wanted & ga_measures_along((int)pass.direction));
    size.histogram_values = size.measurable_m * (size.end_line + 1) * pass.levels;
    size.output_values =
        size.measurable_m * measures * pass.levels * (diagonal ? plan->lmin.count : 1);
    return size;
}

int64_t ga_plane_values(const ga_batch_list *list, const ga_series *series) {
    const int64_t planes = list->passes.is_grid ? GA_LOWS : GA_PLANE_COUNT;
    return planes * series->channels * (series->length + 1);
}

bool ga_reads_in_place(const ga_series *series) {
    return ga_pool_find_managed(series->samples, ga_series_bytes(series)) != NULL;
}

static int64_t total_bytes(const ga_batch *batch) {
    int64_t total = 0;
    for (int buffer = 0; buffer < GA_BUFFER_COUNT; buffer++) {
        total += batch->bytes[buffer];
    }
    return total;
}

/* `batch` with the next pass, and with that pass's series if it is new to the batch. */
static ga_batch with_pass(const ga_batch_list *list, ga_batch batch, const ga_pass_size *size) {
    const ga_rqa_plan *plan = list->passes.plan;
    const bool empty = batch.end_pass == batch.first_pass;
    if (empty) {
        batch.bytes[GA_INPUT] += 2 * plan->lmin.count * VALUE_BYTES;
    }
    if (empty || batch.end_pass % list->passes.per_series == 0) {
        const ga_series *series = &plan->request->series[size->pass.series];
        batch.bytes[GA_INPUT] += (int64_t)sizeof(ga_gpu_series);
        batch.bytes[GA_INPUT] += ga_reads_in_place(series) ? 0 : ga_series_bytes(series);
        batch.bytes[GA_PLANES] += ga_plane_values(list, series) * VALUE_BYTES;
    }
    batch.bytes[GA_INPUT] += (int64_t)sizeof(ga_gpu_pass);
    batch.bytes[GA_HISTOGRAMS] += size->histogram_values * VALUE_BYTES;
    batch.bytes[GA_OUTPUT] += size->output_values * VALUE_BYTES;
    batch.terms += (double)size->blocks * size->terms_per_block;
    batch.end_pass++;
    return batch;
}

static ga_error append(ga_batch_list *list, const ga_batch *batch) {
    if ((list->count & (list->count - 1)) == 0) { /* full at each power of two */
        const size_t capacity = (size_t)ga_max(1, 2 * list->count);
        ga_batch *batches = realloc(list->batches, capacity * sizeof *batches);
        if (!batches) {
            return GA_ERROR_HOST_MEMORY;
        }
        list->batches = batches;
    }
    list->batches[list->count++] = *batch;
    list->largest_bytes = ga_max(list->largest_bytes, total_bytes(batch));
    list->terms += batch->terms;
    return 0;
}

static bool line_is_too_long(const ga_rqa_plan *plan, const ga_pass_size *size) {
    const ga_series *series = &plan->request->series[size->pass.series];
    const int64_t m = plan->m.values[size->pass.first_m + ga_max(size->measurable_m - 1, 0)];
    const double lags = size->measurable_m > 0 ? (double)m : 1;
    return (double)(series->length + 1) * (double)series->channels * lags > GA_MOST_TERMS_PER_LINE;
}

ga_error ga_list_batches(ga_batch_list *list, const ga_rqa_plan *plan, int64_t most_bytes,
                         int devices) {
    *list = (ga_batch_list){.passes = ga_list_gpu_passes(plan, most_bytes)};
    for (int measure = 0; measure < GA_MEASURE_COUNT; measure++) {
        list->wanted |= (unsigned)(plan->request->results[measure] != NULL) << measure;
    }
    const int64_t pass_count = list->passes.per_series * plan->request->series_count;
    double most_terms = INFINITY;
    if (devices > 1) {
        most_terms = 0;
        for (int64_t number = 0; number < pass_count; number++) {
            const ga_pass_size size = ga_size_of_pass(list, number);
            most_terms +=
                (double)size.blocks * size.terms_per_block / (devices * BATCHES_PER_DEVICE);
        }
    }

    ga_batch batch = {0};
    for (int64_t number = 0; number < pass_count; number++) {
        const ga_pass_size size = ga_size_of_pass(list, number);
        if (line_is_too_long(plan, &size)) {
            return GA_ERROR_LINE_TOO_LONG;
        }
        list->largest_block_terms = fmax(list->largest_block_terms, size.terms_per_block);
        ga_batch grown = with_pass(list, batch, &size);
        if (number > 0 && (total_bytes(&grown) > most_bytes || grown.terms > most_terms ||
                           grown.bytes[GA_INPUT] + grown.bytes[GA_OUTPUT] > MOST_STAGED_BYTES)) {
            GA_TRY(append(list, &batch));
            grown = with_pass(list, (ga_batch){.first_pass = number, .end_pass = number}, &size);
        }
        batch = grown;
    }
    return pass_count > 0 ? append(list, &batch) : 0;
}

void ga_free_batches(ga_batch_list *list) {
    free(list->batches);
}
