// Counts the runs of set bits in a line that arrives 32 cells at a time, the first in the lowest
// bit.
#ifndef GA_CUDA_RQA_BIT_RUNS_CUH
#define GA_CUDA_RQA_BIT_RUNS_CUH

#include "cuda/rqa/device.cuh"

// Takes the length of the run that reached these cells, and returns that of the run which reaches
// past them. The run that ends first goes to counter.close(length). Those that lie inside go to
// counter.add(length), or, up to `bulk_lengths`, to counter.add_bulk(length, count): noise has many
// of those, and a warp loops as long as its busiest lane.
template <int bulk_lengths, typename Counter>
DEVICE int count_runs(unsigned cells, int open, Counter &counter) {
    const int gaps = int(~cells);
    if (!gaps) {
        return open + GA_WARP;
    }
    const unsigned later = cells & (cells + 1);
    const int first = open + __popc(cells ^ later);
    if (first > 0) {
        counter.close(first);
    }
    if (!later) {
        return 0;
    }
    const int last = __clz(gaps);
    unsigned inner = later & (ALL_LANES >> last);
    if (!inner) {
        return last;
    }
#pragma unroll
    for (int length = 1; length <= bulk_lengths; length++) {
        counter.add_bulk(length, unsigned(__popc(inner & ~(inner >> 1) & ~(inner << 1))));
        inner &= inner >> 1; // shortens every run by one
    }
    while (inner) {
        const unsigned rest = inner & (inner + (inner & (0 - inner)));
        counter.add(bulk_lengths + __popc(inner ^ rest));
        inner = rest;
    }
    return last;
}

#endif
