#include "cuda/rqa/search.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/rqa/batches.h"
#include "cuda/rqa/rough.h"
#include "cuda/runtime/workspace.h"

enum { VALUE_BYTES = 8, MOST_SERIES = 2 };

/* Every cell may have to go into a bin, which takes longer than its terms do. */
static const double MOST_CELLS_PER_LAUNCH = 1 << 28;

/* What a pass has on the host, in the order in which it lies on the device. */
typedef struct {
    ga_gpu_series series[MOST_SERIES];
    double centres[];
} series_table;

typedef struct {
    unsigned long long below, kept_count;
    ga_gpu_bin bins[];
} findings;

typedef struct {
    const ga_rqa_request *request;
    ga_context *context;
    int device;
    ga_error error;
} search_job;

typedef struct {
    ga_workspace space;
    ga_gpu_binning work;
    series_table *table;
    findings *found;
    int64_t table_bytes, found_bytes;
} pass_job;

/* Long sums get narrow tiles, so that a block stays short. `terms` are those of one cell. */
static int64_t tile_width(double terms) {
    enum { MOST_COLUMNS = 1024, MOST_TERMS = 1 << 17 };
    return ga_round_up(ga_max(1, ga_min(MOST_COLUMNS, (int64_t)(MOST_TERMS / terms))),
                       GA_PATCH_WIDTH);
}

static double tile_cells(double terms) {
    return (double)(tile_width(terms) * GA_BINNING_THREADS);
}

bool ga_search_fits(const ga_rqa_plan *plan, const ga_speed *speed) {
    const ga_rqa_request *request = plan->request;
    const double m = (double)plan->m.values[plan->m.count - 1];
    for (int64_t series = 0; series < request->series_count; series++) {
        const int64_t channels = request->series[series].channels;
        const double terms = m * (double)channels;
        if (ga_plane_stride(ga_longer_length(request, series)) * channels > GA_MOST_GPU_VALUES ||
            tile_cells(terms) * terms >
                GA_MOST_QUEUED_SECONDS * speed->terms_per_second / speed->multiprocessors) {
            return false;
        }
    }
    return true;
}

/* `series` are the rows' and the columns'. They may be the same. */
static ga_error lay_out(pass_job *job, const ga_series *const *series) {
    ga_workspace *space = &job->space;
    const int count = series[0] == series[1] ? 1 : 2;
    const int64_t values = ga_plane_values(series[0]) + (count - 1) * ga_plane_values(series[1]);
    series_table *table = NULL;
    double *planes = NULL;
    GA_TRY(ga_workspace_take(space, job->table_bytes, &table));
    GA_TRY(ga_workspace_take(space, values * VALUE_BYTES, &planes));
    ga_gpu_rounding rounding = ga_choose_rounding(series, count, job->table->centres);
    rounding.centres = table->centres;
    int blocks = 0;
    for (int k = 0; k < count; k++) {
        ga_gpu_series *own = &job->table->series[k];
        *own = (ga_gpu_series){.planes = planes,
                               .rounding = rounding,
                               .length = (int)series[k]->length,
                               .channels = (int)series[k]->channels,
                               .first_block = blocks};
        GA_TRY(ga_workspace_provide(space, series[k]->samples, ga_series_bytes(series[k]),
                                    &own->samples));
        planes += ga_plane_values(series[k]);
        blocks += ga_layout_blocks(series[k]);
    }
    job->work.row_series = job->table->series[0];
    job->work.column_series = job->table->series[count - 1];
    GA_TRY(ga_workspace_upload(space, table, job->table, job->table_bytes));
    ga_gpu_batch batch = {.series = table->series, .series_count = count};
    return ga_launch("lay_out", &batch, blocks, GA_SAMPLES_PER_BLOCK, space->device, space->stream);
}

static ga_error bin_in_short_launches(pass_job *job) {
    const ga_workspace *space = &job->space;
    ga_gpu_binning *work = &job->work;
    const ga_speed *speed = &ga_device_at(space->device)->speed;
    const double terms = (double)work->pass.m * work->row_series.channels;
    work->tile_width = (int)tile_width(terms);
    work->tiles_across = (int)ga_divide_up(work->columns, work->tile_width);
    const int64_t tiles = ga_divide_up(work->rows, GA_BINNING_THREADS) * work->tiles_across;
    const double cells =
        fmin(GA_LAUNCH_SECONDS * speed->terms_per_second / terms, MOST_CELLS_PER_LAUNCH);
    const int64_t most = ga_max(speed->multiprocessors, (int64_t)(cells / tile_cells(terms)));
    for (; work->first_tile < tiles; work->first_tile += most) {
        GA_TRY(ga_launch("bin_sums", work, ga_min(most, tiles - work->first_tile),
                         GA_BINNING_THREADS, space->device, space->stream));
        GA_TRY(ga_wait_for_stream(space->stream, space->team, 0));
    }
    return 0;
}

static ga_error make_pass(pass_job *job, const ga_series *const *series, ga_bin_pass *pass) {
    ga_workspace *space = &job->space;
    ga_gpu_binning *work = &job->work;
    GA_TRY(ga_workspace_open(space));
    GA_TRY(lay_out(job, series));
    work->margin = ga_gpu_margin(work->norm, &work->row_series, pass->m, pass->limit, pass->reach);

    /* One buffer holds the findings, the kept sums, and which bins are kept. */
    findings *found = NULL;
    GA_TRY(ga_workspace_take(space, job->found_bytes + pass->room * VALUE_BYTES + pass->bin_count,
                             &found));
    work->below = &found->below;
    work->kept_count = &found->kept_count;
    work->bins = found->bins;
    work->pass.kept = (double *)(found->bins + pass->bin_count);
    uint8_t *keeps = (uint8_t *)(work->pass.kept + pass->room);
    work->pass.keeps = keeps;
    GA_TRY(ga_driver.cuMemsetD8Async(found, 0, (size_t)job->found_bytes, space->stream));
    GA_TRY(ga_workspace_upload(space, keeps, pass->keeps, pass->bin_count));
    GA_TRY(bin_in_short_launches(job));

    GA_TRY(ga_workspace_download(space, job->found, found, job->found_bytes));
    pass->below = (int64_t)job->found->below;
    pass->kept_count = (int64_t)job->found->kept_count;
    unsigned long long in_kept_bins = 0;
    for (int64_t k = 0; k < pass->bin_count; k++) {
        const ga_gpu_bin *bin = &job->found->bins[k];
        in_kept_bins += pass->keeps[k] ? bin->count : 0;
        pass->counts[k] = (int64_t)bin->count;
        pass->extremes[k] = (ga_sum_range){(int64_t)~bin->inverted_lowest, (int64_t)bin->highest};
    }
    /* The search indexes the kept sums by these counts. */
    if (in_kept_bins != job->found->kept_count) {
        return GA_ERROR_MISMATCH;
    }
    const bool all_fit = pass->kept_count >= 0 && pass->kept_count <= pass->room;
    return ga_workspace_download(space, pass->kept, work->pass.kept,
                                 all_fit ? pass->kept_count * VALUE_BYTES : 0);
}

static bool fill_bins(void *context, ga_team *team, ga_bin_pass *pass) {
    search_job *search = context;
    const ga_rqa_request *request = search->request;
    const ga_series *series[MOST_SERIES] = {&request->series[pass->series],
                                            ga_column_series(request, pass->series)};
    pass_job job = {
        .space = {.context = search->context, .device = search->device, .team = team},
        .work = {.norm = request->norm,
                 .rows = (int)ga_vector_count(series[0]->length, pass->m, pass->tau),
                 .columns = (int)ga_vector_count(series[1]->length, pass->m, pass->tau),
                 .pass = *pass},
        .table_bytes = (int64_t)sizeof(series_table) + series[0]->channels * VALUE_BYTES,
        .found_bytes = (int64_t)sizeof(findings) + pass->bin_count * (int64_t)sizeof(ga_gpu_bin)};
    job.work.pass.tau = pass->m > 1 ? pass->tau : 1; /* m = 1 allows any tau, and does not use it */
    job.table = calloc(1, (size_t)job.table_bytes);
    job.found = malloc((size_t)job.found_bytes);
    ga_previous_device previous = {0};
    ga_error error =
        job.table && job.found ? ga_switch_device(search->device, &previous) : GA_ERROR_HOST_MEMORY;
    error = error ? error : make_pass(&job, series, pass);
    if (error && error != GA_ERROR_CANCELLED) {
        search->error = ga_cuda_note(error);
        ga_team_fail(team, GA_GPU_FAILED);
    }
    ga_workspace_close(&job.space);
    ga_restore_device(previous);
    free(job.table);
    free(job.found);
    return !error;
}

ga_status ga_run_search(const ga_threshold_search *search, ga_call *call, int device,
                        ga_error *error) {
    if (!ga_search_fits(search->plan, &ga_device_at(device)->speed)) {
        *error = GA_ERROR_LINE_TOO_LONG;
        return GA_GPU_FAILED;
    }
    search_job job = {.request = search->plan->request, .context = call->context, .device = device};
    const ga_binner binner = {fill_bins, &job};
    const ga_threshold_search with_gpu = {search->plan, search->thresholds, &binner};
    ga_call alone = *call;
    alone.threads = 1;
    const ga_status status = ga_cpu_run((ga_work){GA_THRESHOLD_WORK, .search = &with_gpu}, &alone);
    *error = job.error;
    return status;
}
