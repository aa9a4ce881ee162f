// From histograms to measures. Doing it here means that only the results cross the bus.
//
// A block takes one m of a pass. Its threads form a table of slices by levels, so they read the
// histogram in order; the first slice then owns the levels' totals. Sums are taken in a fixed
// order.
#include "cuda/rqa/device.cuh"

namespace measures {

constexpr int THREADS = GA_MEASURING_THREADS;
// A long series' histogram is mostly zeros, which a thread passes over with this many loads in
// flight.
constexpr int AT_ONCE = 8;
constexpr int BLOCKS_PER_SM = 2; // unless told, ptxas spills registers to fit more

// Totals over a range of line lengths. The entropy is (N ln N - sum of c ln c) / N, as on the CPU.
struct Totals {
    long long lines, cells;
    double count_log_counts;
    int longest;

    __device__ void add(const Totals &other) {
        lines += other.lines;
        cells += other.cells;
        count_log_counts += other.count_log_counts;
        longest = max(longest, other.longest);
    }
};

struct Presence {
    long long vectors, band_cells;
};

DEVICE double count_log_count(long long count) {
    return count > 1 ? double(count) * log(double(count)) : 0;
}

DEVICE double ratio(long long part, long long whole) {
    return whole > 0 ? double(part) / double(whole) : NAN;
}

// Adds the lengths from `shortest` up to `end` to the totals of the threads that own a level.
DEVICE void add_lengths(const unsigned long long *histogram, int levels, int shortest, int end,
                        Totals *exchange, Totals &totals) {
    const int thread = int(threadIdx.x);
    const int slices = min(THREADS / levels, end - shortest);
    if (slices <= 0) {
        return;
    }
    Totals own = {};
    const int slice = thread / levels;
    const unsigned long long *column = in_global_memory(histogram) + thread % levels;
    for (int length = shortest + slice; slice < slices && length < end; length += slices) {
        const auto count = static_cast<long long>(column[length * levels]);
        if (count > 0) {
            own.add({count, count * length, count_log_count(count), length});
            continue;
        }
        for (unsigned long long any = 0; !any && length + AT_ONCE * slices < end;) {
#pragma unroll
            for (int k = 1; k <= AT_ONCE; k++) {
                any |= column[(length + k * slices) * levels];
            }
            length += any ? 0 : AT_ONCE * slices;
        }
    }
    exchange[thread] = own;
    __syncthreads();
    for (int other = 0; thread < levels && other < slices; other++) {
        totals.add(exchange[other * levels + thread]);
    }
    __syncthreads();
}

// Counts the vectors that are not missing, and their cells in the Theiler window, for RR's
// denominator. A whole warp must call it. The window pairs vector i with those present up to i but
// not up to i - theiler, and votes keep a running count of both.
DEVICE Presence count_present(const ga_gpu_series &series, int n, int m, int tau, int theiler) {
    const long long width = min(theiler, n);
    if (!series.has_missing) {
        return {n, width > 0 ? n + (width - 1) * (2LL * n - width) : 0};
    }
    const Side<true, true> samples(series);
    const auto present = [&](int index) {
        bool all = index >= 0 && index < n;
        for (int lag = 0; all && lag < m; lag++) {
            all = samples.present(index + lag * tau);
        }
        return all;
    };
    const unsigned up_to_own = ALL_LANES >> (GA_WARP - 1 - lane_index());
    int seen = 0;
    int passed = 0;
    long long cells = 0;
    for (int index = lane_index(); index - lane_index() < n; index += GA_WARP) {
        const bool here = present(index);
        const unsigned arriving = __ballot_sync(ALL_LANES, here);
        const unsigned leaving = __ballot_sync(ALL_LANES, present(index - theiler));
        if (here && theiler > 0) {
            const int with_own = seen + __popc(arriving & up_to_own);
            cells += 2LL * (with_own - passed - __popc(leaving & up_to_own)) - 1;
        }
        seen += __popc(arriving);
        passed += __popc(leaving);
    }
    for (int distance = GA_WARP / 2; distance > 0; distance /= 2) {
        cells += __shfl_xor_sync(ALL_LANES, cells, distance);
    }
    return {seen, cells};
}

// Where one level's values go. A measure that is not wanted, or is -1, has no place.
struct Results {
    double *first;
    unsigned wanted;
    int stride;

    __device__ double *of(int measure) const {
        return measure >= 0 && wanted >> measure & 1
                   ? first + int64_t(__popc(wanted & ((1U << measure) - 1))) * stride
                   : nullptr;
    }

    __device__ void set(int measure, int64_t lmin_index, double value) const {
        if (double *const place = of(measure)) {
            place[lmin_index] = value;
        }
    }
};

KERNEL void __launch_bounds__(THREADS, BLOCKS_PER_SM) write_measures(const ga_gpu_batch batch) {
    __shared__ Totals exchange[THREADS];
    const ga_gpu_pass &pass =
        owner_of(int(blockIdx.x), batch.passes, batch.pass_count, &ga_gpu_pass::first_embedding);
    const ga_gpu_series &series = batch.series[pass.series];
    const int k = int(blockIdx.x) - pass.first_embedding;
    const int n = series.length - (pass.m[k] - 1) * pass.tau;
    const int levels = pass.levels;
    const int level = int(threadIdx.x);
    const bool owns_level = level < levels;
    const bool diagonal = pass.direction == GA_DIAGONALS;
    const bool white = pass.direction == GA_WHITE_COLUMNS;
    const unsigned long long *histogram = pass.histogram + int64_t(k) * pass.lengths * levels;
    if (pass.finishes_on_host) {
        double *output = pass.output + (histogram - pass.histogram);
        for (int index = level; index < pass.lengths * levels; index += THREADS) {
            output[index] = double(histogram[index]);
        }
        return;
    }

    // Each kind of line lists its measures in the same order, but white lines have no share.
    const int mean = diagonal ? GA_L : white ? GA_W : GA_TT;
    const int share = white ? -1 : mean - 1;
    const int minimums = diagonal ? batch.lmin_count : 1;
    const unsigned wanted = batch.wanted & ga_measures_along(pass.direction);
    const int64_t first =
        (int64_t(k) * __popc(wanted) * levels + (owns_level ? level : 0)) * minimums;
    const Results results = {pass.output + first, owns_level ? wanted : 0, levels * minimums};
    const double entropy_scale = batch.convention.entropy_in_bits ? 1 / log(2.0) : 1;

    Totals totals = {};
    int end = n + 1;
    for (int index = minimums - 1; index >= 0; index--) {
        const int64_t minimum = diagonal ? batch.lmin[index] : white ? batch.wmin : batch.vmin;
        const int64_t place = diagonal ? batch.lmin_origins[index] : 0;
        const int shortest = minimum < end ? int(minimum) : end;
        add_lengths(histogram, levels, shortest, end, exchange, totals);
        end = shortest;
        const double spread = count_log_count(totals.lines) - totals.count_log_counts;
        results.set(share, place, double(totals.cells)); // divided once all the cells are known
        results.set(mean, place, ratio(totals.cells, totals.lines));
        results.set(mean + 1, place, totals.longest);
        results.set(mean + 2, place,
                    totals.lines > 0 ? spread / double(totals.lines) * entropy_scale : 0);
        results.set(GA_DIV, place, ratio(1, totals.longest));
    }
    add_lengths(histogram, levels, 1, end, exchange, totals);
    if (double *const shares = results.of(share)) {
        for (int index = 0; index < minimums; index++) {
            shares[index] = totals.cells > 0 ? shares[index] / double(totals.cells) : NAN;
        }
    }

    if (wanted >> GA_RR & 1 && level < GA_WARP) {
        const Presence present =
            count_present(series, n, pass.m[k], pass.tau, int(batch.convention.theiler));
        const long long possible =
            present.vectors * present.vectors -
            (batch.convention.theiler_in_rate_denominator ? 0 : present.band_cells);
        for (int index = 0; owns_level && index < minimums; index++) {
            results.set(GA_RR, index,
                        ratio(totals.cells + static_cast<long long>(histogram[level]), possible));
        }
    }
}

} // namespace measures
