// Counts lines for one m and one threshold.
//
// A thread walks one line, so its run lives in two registers, and a warp's 32 lines read
// neighbouring columns. Before each 32 steps the lanes swap roles: each tests one step against the
// bounding box of the warp's columns, and the warp visits only the steps that pass.
#include "rqa_device.cuh"

// Most lines are short, and atomics on one global address queue up, so a block counts these itself.
constexpr int SHORT_LENGTHS = 1024;
constexpr int BLOCKS_PER_SM = 7; // without a figure, ptxas spills to reach a higher one

struct Tally {
    unsigned *short_counts;
    unsigned long long *histogram;
    unsigned weight;

    __device__ void add(int length) const {
        if (length >= SHORT_LENGTHS) {
            atomicAdd(histogram + length, static_cast<unsigned long long>(weight));
        } else if (length > 0) {
            atomicAdd(short_counts + length, weight);
        }
    }
};

// The embedded vectors of a pass.
template <typename Planes> struct Vectors {
    Planes samples;
    int tau, end_shift;

    __device__ bool present(int index) const {
        bool all = true;
#pragma unroll 1
        for (int shift = 0; shift < end_shift; shift += tau) {
            all &= samples.present(index + shift);
        }
        return all;
    }

    __device__ double sum(int row, int column) const {
        double total = samples.lag_cost(row, column);
#pragma unroll 2
        for (int shift = tau; shift < end_shift; shift += tau) {
            total = samples.combine(total, samples.lag_cost(row + shift, column + shift));
        }
        return total;
    }

    __device__ double least_sum(int row, int column) const {
        double total = samples.least_lag_cost(row, column);
#pragma unroll 2
        for (int shift = tau; shift < end_shift; shift += tau) {
            total = samples.combine(total, samples.least_lag_cost(row + shift, column + shift));
        }
        return total;
    }
};

template <typename Planes>
DEVICE void walk_line(const ga_gpu_batch &batch, const ga_gpu_pass &pass, Planes samples, int line,
                      unsigned *short_counts) {
    const LineRules rules(batch, pass, line);
    const Vectors<Planes> vectors = {samples, pass.tau, pass.m[0] * pass.tau};
    const double limit = pass.limits[0];
    const int n = pass.end_line;
    const int strip = line - lane_index();
    const int slope = rules.diagonal ? 1 : 0;
    const int steps = n - slope * strip;
    const bool counts = line < n && !rules.cells_only && (!rules.white || vectors.present(line));
    const Tally tally = {short_counts, pass.histogram, rules.weight};
    int start = 0; // of the open run
    int end = 0;   // after the latest recurrent cell
    unsigned cells = 0;

    for (int first = 0; first < steps; first += GA_WARP) {
        const int own = first + lane_index();
        bool visit = own < steps && vectors.least_sum(own, strip + slope * own) <= limit;
        unsigned absent = 0;
        if (rules.white) { // a missing row or the band ends a white line, wherever the boxes lie
            absent = __ballot_sync(ALL_LANES, !vectors.present(own));
            const bool in_band = own > strip - rules.band && own < strip + GA_WARP + rules.band;
            visit |= own < steps && (in_band || (absent >> lane_index() & 1));
        }
        for (unsigned left = __ballot_sync(ALL_LANES, visit); left; left &= left - 1) {
            const int bit = __ffs(int(left)) - 1;
            const int step = first + bit;
            const int column = line + slope * step;
            const bool recurrent = column < n && vectors.sum(step, column) <= limit;
            const bool barred = abs(step - line) < rules.band;
            cells += recurrent;
            if (counts && rules.white && (recurrent || barred || (absent >> bit & 1))) {
                tally.add(step - start);
                start = step + 1;
            } else if (counts && recurrent && !barred) {
                if (step != end) {
                    tally.add(end - start);
                    start = step;
                }
                end = step + 1;
            }
        }
    }
    if (counts) {
        tally.add((rules.white ? n : end) - start);
    } else if (rules.cells_only && cells > 0) {
        atomicAdd(pass.histogram, static_cast<unsigned long long>(cells) * rules.weight);
    }
}

static __global__ void __launch_bounds__(GA_SINGLE_LINES_PER_BLOCK, BLOCKS_PER_SM)
    count_single(const ga_gpu_batch batch) {
    __shared__ unsigned short_counts[SHORT_LENGTHS];
    const int thread = int(threadIdx.x);
    const int block = batch.first_block + int(blockIdx.x);
    const ga_gpu_pass &pass =
        owner_of(block, batch.passes, batch.pass_count, &ga_gpu_pass::first_block);
    const int used = min(pass.lengths, SHORT_LENGTHS);
    for (int length = thread; length < used; length += GA_SINGLE_LINES_PER_BLOCK) {
        short_counts[length] = 0;
    }
    __syncthreads();

    const int line =
        pass.first_line + (block - pass.first_block) * GA_SINGLE_LINES_PER_BLOCK + thread;
    if (line - lane_index() < pass.end_line) {
        with_samples(batch, batch.series[pass.series],
                     [&](auto samples) { walk_line(batch, pass, samples, line, short_counts); });
    }
    __syncthreads();

    for (int length = thread; length < used; length += GA_SINGLE_LINES_PER_BLOCK) {
        if (short_counts[length] > 0) {
            atomicAdd(pass.histogram + length,
                      static_cast<unsigned long long>(short_counts[length]));
        }
    }
}

cudaError_t ga_launch_single(ga_gpu_batch batch, int blocks, cudaStream_t stream) {
    return launch(count_single, batch, blocks, GA_SINGLE_LINES_PER_BLOCK, stream);
}
