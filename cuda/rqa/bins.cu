// One pass of the search for thresholds: counts the cells up to a limit, and sorts the exact sums
// from there up to a reach into bins. Boxes and float32 spare it most of those sums, as they do in
// the single kernel.
#include "cuda/rqa/vectors.cuh"

namespace bins {

constexpr int BLOCKS_PER_SM = 3; // unless told, ptxas spills registers to fit more

// Equal sums in a row are put in their bin together, since ties would queue up at one counter.
struct EqualSums {
    double sum;
    unsigned count;

    __device__ void flush(const ga_gpu_binning &work) {
        if (count == 0) {
            return;
        }
        const ga_bin_pass &pass = work.pass;
        const long long bits = __double_as_longlong(sum);
        const int64_t index = ga_bin_of_bits(bits, pass.start, pass.shift, pass.bin_count);
        ga_gpu_bin &bin = work.bins[index];
        const unsigned long long added = count;
        count = 0;
        atomicAdd(&bin.count, added);
        if (!pass.keeps[index]) {
            return;
        }
        atomicMax(&bin.highest, static_cast<unsigned long long>(bits));
        atomicMax(&bin.inverted_lowest, ~static_cast<unsigned long long>(bits));
        const auto first = int64_t(atomicAdd(work.kept_count, added));
#pragma unroll 1
        for (int64_t k = first; k < first + int64_t(added) && k < pass.room; k++) {
            pass.kept[k] = sum;
        }
    }

    __device__ void add(const ga_gpu_binning &work, double next) {
        if (next != sum) {
            flush(work);
            sum = next;
        }
        count++;
    }
};

// A warp takes 32 rows from `top` on. Returns this lane's cells up to the limit.
template <typename Matrix>
DEVICE unsigned bin_strip(const ga_gpu_binning &work, const Matrix &vectors, int top, int left) {
    const ga_bin_pass &pass = work.pass;
    const auto is_excluded = [&](int diagonal) {
        return diagonal >= pass.first_excluded && diagonal <= pass.last_excluded;
    };
    const int right = min(left + work.tile_width, work.columns);
    if (top >= work.rows ||
        (is_excluded(left - (top + GA_WARP - 1)) && is_excluded(right - 1 - top))) {
        return 0;
    }
    EqualSums latest = {};
    const auto judge = [&](double sum) {
        if (sum > pass.limit && sum <= pass.reach) {
            latest.add(work, sum);
        }
        return sum <= pass.limit;
    };
    unsigned below = 0;
    for_near_patches(vectors, top, left, right, [&](int first_column) {
        const Square square(top, first_column);
        unsigned wanted = Square::ALL_CELLS;
        if (first_column + GA_PATCH_WIDTH - 1 - top >= pass.first_excluded &&
            first_column - (top + GA_WARP - 1) <= pass.last_excluded) {
#pragma unroll 1
            for (int cell = 0; cell < Square::CELLS; cell++) {
                wanted ^= unsigned(is_excluded(square.column_of(cell) - square.row_of(cell)))
                          << cell;
            }
        }
        below += __popc(vectors.recurring(square, wanted, judge));
    });
    latest.flush(work);
    return below;
}

KERNEL void __launch_bounds__(GA_BINNING_THREADS, BLOCKS_PER_SM)
    bin_sums(const ga_gpu_binning work) {
    const int64_t tile = work.first_tile + blockIdx.x;
    const int top = int(tile / work.tiles_across) * GA_BINNING_THREADS + warp_index() * GA_WARP;
    const int left = int(tile % work.tiles_across) * work.tile_width;
    unsigned below = 0;
    with_samples(work.norm, work.row_series, work.column_series, [&](auto samples) {
        const int tau = int(work.pass.tau);
        const Vectors<decltype(samples)> vectors = {samples, tau, int(work.pass.m) * tau,
                                                    work.pass.limit, work.margin};
        below = bin_strip(work, vectors, top, left);
    });
    for (int distance = GA_WARP / 2; distance > 0; distance /= 2) {
        below += __shfl_xor_sync(ALL_LANES, below, distance);
    }
    if (lane_index() == 0 && below > 0) {
        atomicAdd(work.below, static_cast<unsigned long long>(below));
    }
}

} // namespace bins
