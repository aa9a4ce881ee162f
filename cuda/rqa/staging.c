#include "cuda/rqa/staging.h"

#include <math.h>
#include <string.h>

#include "cuda/rqa/counts.h"
#include "cuda/rqa/rough.h"
#include "integers.h"

/* A place in the input, which is written on the host and read on the device. */
typedef struct {
    char *host, *device;
} place;

static place take(place *next, int64_t bytes) {
    const place taken = *next;
    next->host += bytes;
    next->device += bytes;
    return taken;
}

static void *copy_in(place *next, const void *values, int64_t bytes) {
    const place to = take(next, bytes);
    if (bytes > 0) {
        memcpy(to.host, values, (size_t)bytes);
    }
    return to.device;
}

static ga_gpu_rounding pack_rounding(const ga_rqa_request *request, int64_t index, place *next) {
    const ga_series *own[] = {ga_series_at(request, index)};
    const ga_series *both[] = {request->series, &request->partner.series};
    const bool cross = request->partner.relation == GA_CROSS;
    const place centres = take(next, own[0]->channels * (int64_t)sizeof(double));
    ga_gpu_rounding rounding =
        ga_choose_rounding(cross ? both : own, cross ? 2 : 1, (double *)centres.host);
    rounding.centres = (const double *)centres.device;
    return rounding;
}

/* Returns the host's copy of the table of series. */
static const ga_gpu_series *pack_series(const ga_batch_list *list, int64_t first_series,
                                        void *first_plane, place *next, ga_packed_batch *packed) {
    double *planes = first_plane;
    const int count = packed->arguments.series_count;
    const place table = take(next, count * (int64_t)sizeof(ga_gpu_series));
    packed->arguments.series = (ga_gpu_series *)table.device;
    for (int k = 0; k < count; k++) {
        const ga_series *series = ga_series_at(list->passes.plan->request, first_series + k);
        ((ga_gpu_series *)table.host)[k] = (ga_gpu_series){
            .samples = ga_reads_in_place(series)
                           ? series->samples
                           : copy_in(next, series->samples, ga_series_bytes(series)),
            .planes = planes,
            .length = (int)series->length,
            .channels = (int)series->channels,
            .first_block = packed->layout_blocks,
        };
        ((ga_gpu_series *)table.host)[k].rounding =
            pack_rounding(list->passes.plan->request, first_series + k, next);
        planes += ga_plane_values(series);
        packed->layout_blocks += ga_layout_blocks(series);
    }
    return (const ga_gpu_series *)table.host;
}

static ga_gpu_pass describe_pass(const ga_rqa_plan *plan, const ga_pass_size *size) {
    const ga_rqa_pass *pass = &size->pass;
    /* Only m = 1 can be measured with a longer tau, and it does not use tau. */
    const int64_t longest_tau = ga_max(plan->request->series[pass->series].length, 1);
    ga_gpu_pass described = {
        .direction = (int)pass->direction,
        .tau = (int)ga_min(plan->request->tau.values[pass->tau_index], longest_tau),
        .m_count = (int)size->measurable_m,
        .levels = (int)pass->levels,
        .first_line = (int)size->first_line,
        .end_lower_line = (int)size->end_lower_line,
        .rows = (int)size->matrix.rows,
        .columns = (int)size->matrix.columns,
        .counts_lines = pass->counts_lines,
        .finishes_on_host = size->finishes_on_host,
        .end_line = (int)size->end_line,
        .lengths = (int)size->lengths,
        .segment_steps = (int)size->segment_steps,
        .segments = (int)size->segments,
        .tile_side = (int)size->tile_side,
    };
    for (int64_t k = 0; k < size->measurable_m; k++) {
        described.m[k] = (int)plan->m.values[pass->first_m + k];
    }
    const double *limits = ga_limits_of(plan, pass);
    for (int64_t level = 0; level < GA_WARP; level++) {
        described.limits[level] = limits[ga_min(level, pass->levels - 1)];
    }
    return described;
}

static void set_margins(ga_norm norm, const ga_gpu_series *series, ga_gpu_pass *pass) {
    for (int level = 0; pass->m_count > 0 && level < GA_WARP; level++) {
        const double limit = pass->limits[level];
        pass->margins[level] =
            level < pass->levels
                ? ga_gpu_margin(norm, series, pass->m[pass->m_count - 1], limit, limit)
                : pass->margins[level - 1];
    }
}

ga_packed_batch ga_pack_batch(const ga_batch_list *list, const ga_batch *batch, char *staging,
                              char *const device[GA_BUFFER_COUNT]) {
    const ga_rqa_plan *plan = list->passes.plan;
    const ga_rqa_request *request = plan->request;
    const ga_partner *partner = &request->partner;
    const int64_t first_series = batch->first_pass / list->passes.per_series;
    const int64_t last_series = (batch->end_pass - 1) / list->passes.per_series;
    const int64_t lmin_bytes = plan->lmin.count * (int64_t)sizeof(int64_t);
    ga_packed_batch packed = {
        .arguments = {.series_count =
                          (int)(last_series - first_series + ga_series_per_matrix(request)),
                      .pass_count = (int)(batch->end_pass - batch->first_pass),
                      .lmin_count = (int)plan->lmin.count,
                      .vmin = request->vmin,
                      .wmin = request->wmin,
                      .norm = request->norm,
                      .convention = request->convention,
                      .wanted = list->wanted,
                      .is_grid = list->passes.is_grid,
                      .counts_white_lines = plan->wants_white,
                      .directions = (int)list->passes.direction_count,
                      .relation = partner->relation,
                      .partner_m = (int)partner->m,
                      .partner_tau = (int)ga_min(partner->tau, partner->series.length),
                      .partner_limit = plan->partner_limit}};
    place next;
    next.host = staging;
    next.device = device[GA_INPUT];
    packed.arguments.lmin = copy_in(&next, plan->lmin.values, lmin_bytes);
    packed.arguments.lmin_origins = copy_in(&next, plan->lmin.origins, lmin_bytes);
    packed.arguments.tiles_taken = copy_in(&next, &(unsigned long long){0}, sizeof(long long));
    const ga_gpu_series *series =
        pack_series(list, first_series, device[GA_PLANES], &next, &packed);
    if (partner->relation == GA_JOINT) {
        packed.arguments.partner_margin = ga_gpu_margin(request->norm, &series[1], partner->m,
                                                        plan->partner_limit, plan->partner_limit);
    }

    packed.arguments.passes = (const ga_gpu_pass *)next.device;
    unsigned long long *histogram = (unsigned long long *)device[GA_HISTOGRAMS];
    double *output = (double *)device[GA_OUTPUT];
    int64_t blocks = 0;
    for (int64_t number = batch->first_pass; number < batch->end_pass; number++) {
        const ga_pass_size size = ga_size_of_pass(list, number);
        ga_gpu_pass pass = describe_pass(plan, &size);
        pass.series = (int)(size.pass.series - first_series);
        pass.column_series = pass.series + !ga_is_symmetric(request);
        set_margins(request->norm, &series[pass.series], &pass);
        pass.first_block = blocks;
        pass.first_embedding = packed.measuring_blocks;
        pass.histogram = histogram;
        pass.handovers = size.open_run_values > 0 ? histogram + size.histogram_values : NULL;
        pass.output = output;
        copy_in(&next, &pass, sizeof pass);
        blocks += size.blocks;
        packed.measuring_blocks += pass.m_count;
        histogram += size.histogram_values + size.open_run_values;
        output += size.output_values;
    }
    return packed;
}

/* Writes one measure at one m. `values` is [level][lmin], [level], or NULL for NaN. */
static void spread(const ga_rqa_plan *plan, const ga_rqa_pass *pass, int64_t m_index,
                   const double *values, double *result) {
    static const double not_a_number = NAN;
    const int64_t lmin_count = plan->lmin.count;
    const int64_t lmin_step = values && pass->direction == GA_DIAGONALS ? 1 : 0;
    const int64_t level_step = lmin_step ? lmin_count : values != NULL;
    const int64_t taus = plan->m.values[m_index] == 1 ? plan->request->tau.count : 1;
    for (int64_t tau = pass->tau_index; tau < pass->tau_index + taus; tau++) {
        const double *from = values ? values : &not_a_number;
        for (int64_t level = 0; level < pass->levels; level++, from += level_step) {
            double *to = result + ga_result_offset(plan, pass->series, m_index, tau,
                                                   pass->first_limit + level);
            for (int64_t k = 0; k < lmin_count; k++) {
                to[k] = from[k * lmin_step];
            }
        }
    }
}

ga_error ga_unpack_batch(const ga_batch_list *list, const ga_batch *batch, const double *output,
                         ga_cancellation cancellation) {
    const ga_rqa_plan *plan = list->passes.plan;
    for (int64_t number = batch->first_pass; number < batch->end_pass; number++) {
        const ga_pass_size size = ga_size_of_pass(list, number);
        const ga_rqa_pass *pass = &size.pass;
        if (size.finishes_on_host) {
            GA_TRY(ga_measure_counts(plan, &size, output, cancellation));
            output += size.output_values;
            continue;
        }
        const unsigned wanted = list->wanted & ga_measures_along((int)pass->direction);
        const int64_t values =
            pass->levels * (pass->direction == GA_DIAGONALS ? plan->lmin.count : 1);
        for (int64_t k = 0; k < pass->m_count; k++) {
            const bool measured = k < size.measurable_m;
            for (unsigned left = wanted; left; left &= left - 1) {
                spread(plan, pass, pass->first_m + k, measured ? output : NULL,
                       plan->request->results[__builtin_ctz(left)]);
                output += measured ? values : 0;
            }
        }
    }
    return 0;
}
