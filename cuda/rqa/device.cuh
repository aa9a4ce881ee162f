// What the RQA kernels share. They are built with --fmad=false: a fused sum would move the ties.
#ifndef GA_CUDA_RQA_DEVICE_CUH
#define GA_CUDA_RQA_DEVICE_CUH

#include "cuda/rqa/kernels.h"
#include "cuda/runtime/kernel.cuh"

DEVICE int lane_index() {
    return int(threadIdx.x % GA_WARP);
}

// A whole warp must call it. The shuffle shows the compiler that all lanes agree, so that branches
// on the result need no code for divergence.
DEVICE int warp_index() {
    return __shfl_sync(ALL_LANES, int(threadIdx.x / GA_WARP), 0);
}

// Any count is allowed, and is held to between 0 and 32.
DEVICE unsigned lowest_bits(int count) {
    return count >= GA_WARP ? ALL_LANES : (1U << max(count, 0)) - 1;
}

// Calls visit for 0 and the further multiples of `step` below `end`. Such loops over lags and
// channels are short, so a test on entry would tell, and unrolling would only cost registers.
template <typename Visit> DEVICE void for_multiples(int step, int end, Visit visit) {
    int multiple = 0;
#pragma unroll 1
    do {
        visit(multiple);
        multiple += step;
    } while (multiple < end);
}

// Finds the series or pass that `block` works on: the last item that starts at or before it. An
// item that has no blocks has the next one's start, and so is never found.
template <typename Item, typename Member>
DEVICE Item &owner_of(int64_t block, Item *items, int count, Member start) {
    int low = 0;
    for (int high = count; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (items[middle].*start <= block) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return items[low];
}

DEVICE int stride_of(const ga_gpu_series &series) {
    return int(ga_plane_stride(series.length));
}

DEVICE float *rough_plane(const ga_gpu_series &series, int plane) {
    const int values = series.channels * stride_of(series);
    return reinterpret_cast<float *>(series.planes + GA_EXACT_PLANES * values) + plane * values;
}

// One series' planes, as the matrix's rows or as its columns.
template <bool as_rows, bool one_channel> struct Side {
    const float *__restrict__ rough_planes;
    int stride, plane_values;

    __device__ explicit Side(const ga_gpu_series &series)
        : rough_planes(rough_plane(series, 0)), stride(stride_of(series)),
          plane_values(one_channel ? stride : series.channels * stride) {}

    __device__ double exact(int channel, int index) const {
        const int planes_back = as_rows ? 2 : 1;
        return __ldg(reinterpret_cast<const double *>(rough_planes) +
                     (channel * stride + index - planes_back * plane_values));
    }

    // Any index past the end is missing.
    __device__ bool present(int index) const {
        return fabs(exact(0, min(index, stride - 1))) < HUGE_VAL;
    }

    __device__ const float *rough_copy(int shift, int channel, int index) const {
        const int plane = (as_rows ? GA_ROUGH_ROWS : GA_ROUGH_COLUMNS) + shift;
        return rough_planes + (plane * plane_values + channel * stride + index);
    }

    __device__ float rough(int channel, int index) const {
        return __ldg(rough_copy(0, channel, index));
    }

    // The GA_QUAD samples from `aligned + shift` on.
    __device__ float4 rough_quad(int channel, int aligned, int shift) const {
        const int odd = shift & (GA_QUAD - 1);
        return __ldg(
            reinterpret_cast<const float4 *>(rough_copy(odd, channel, aligned + shift - odd)));
    }

    // x is the lowest sample, and y the highest.
    __device__ float2 box(ga_rough_plane boxes, int channel, int index) const {
        return __ldg(reinterpret_cast<const float2 *>(rough_planes) +
                     (boxes / 2 * plane_values + channel * stride + index));
    }
};

// Takes the distances between samples. The norm, and whether there is one channel, are fixed when
// the code is compiled.
template <ga_norm norm_kind, bool one_channel> struct Samples {
    using AnyChannels = Samples<norm_kind, false>;
    static constexpr ga_norm norm = norm_kind;

    Side<true, one_channel> rows;
    Side<false, one_channel> columns;
    int channel_count;

    __device__ Samples(const ga_gpu_series &row_series, const ga_gpu_series &column_series)
        : rows(row_series), columns(column_series), channel_count(row_series.channels) {}

    __device__ int channels() const {
        return one_channel ? 1 : channel_count;
    }

    static __device__ double combine(double sum, double cost) {
        return norm == GA_CHEBYSHEV ? fmax(sum, cost) : sum + cost;
    }

    __device__ double lag_cost(int row, int column) const {
        double cost = 0;
        for_multiples(1, channels(), [&](int channel) {
            const double difference = rows.exact(channel, row) - columns.exact(channel, column);
            const double term = norm == GA_EUCLIDEAN ? difference * difference : fabs(difference);
            cost = channel == 0 ? term : combine(cost, term);
        });
        return cost;
    }

    // The margin allows for any order of the terms, fused or not.
    static __device__ float add_rough(float sum, float difference) {
        if (norm == GA_EUCLIDEAN) {
            return __fmaf_rn(difference, difference, sum);
        }
        return norm == GA_CHEBYSHEV ? fmaxf(sum, fabsf(difference)) : sum + fabsf(difference);
    }

    __device__ float add_rough_lag(float sum, int row, int column) const {
        for_multiples(1, channels(), [&](int channel) {
            sum = add_rough(sum, rows.rough(channel, row) - columns.rough(channel, column));
        });
        return sum;
    }

    // Adds no more than add_rough_lag would for any of the GA_WARP rows from `row` on, and any
    // column in the box of that kind at `column`.
    __device__ float add_least_rough_lag(float sum, int row, ga_rough_plane kind,
                                         int column) const {
        for_multiples(1, channels(), [&](int channel) {
            const float2 one = rows.box(GA_WARP_BOXES, channel, row);
            const float2 other = columns.box(kind, channel, column);
            sum = add_rough(sum, fmaxf(fmaxf(one.x - other.y, other.x - one.y), 0.0F));
        });
        return sum;
    }
};

template <ga_norm norm, typename Work>
DEVICE void with_channels(const ga_gpu_series &rows, const ga_gpu_series &columns, Work work) {
    if (rows.channels == 1) {
        work(Samples<norm, true>(rows, columns));
    } else {
        work(Samples<norm, false>(rows, columns));
    }
}

// Calls work(samples), compiled for the norm.
template <typename Work>
DEVICE void with_samples(ga_norm norm, const ga_gpu_series &rows, const ga_gpu_series &columns,
                         Work work) {
    if (norm == GA_MANHATTAN) {
        with_channels<GA_MANHATTAN>(rows, columns, work);
    } else if (norm == GA_EUCLIDEAN) {
        with_channels<GA_EUCLIDEAN>(rows, columns, work);
    } else {
        with_channels<GA_CHEBYSHEV>(rows, columns, work);
    }
}

DEVICE void add_to_count(unsigned long long *count, unsigned long long added) {
    atomicAdd(in_global_memory(count), added);
}

// How one line of the matrix is counted.
struct LineRules {
    bool diagonal, white;
    bool cells_only; // for RR alone, or for each diagonal's rate
    int cells_row;   // of the histogram, where those cells go
    unsigned weight; // a diagonal may stand for its mirror image too
    int window;      // in a column, the cells nearer than this to the main diagonal end every line

    __device__ LineRules(const ga_gpu_batch &batch, const ga_gpu_pass &pass, int line) {
        const int theiler = int(batch.convention.theiler);
        const bool each = pass.direction == GA_EACH_DIAGONAL;
        diagonal = each || pass.direction == GA_DIAGONALS;
        white = pass.direction == GA_WHITE_COLUMNS;
        cells_only = each || (diagonal && (line < theiler || !pass.counts_lines));
        cells_row = each ? line : 0;
        weight = diagonal && !each && line > 0 && batch.relation != GA_CROSS ? 2 : 1;
        window = diagonal || batch.convention.theiler_in_vertical_lines ? 0 : theiler;
    }
};

#endif
