/* Distances, and bounds on them, in the order of operations that the definition fixes. */
#ifndef GA_KERNELS_RQA_DISTANCE_H
#define GA_KERNELS_RQA_DISTANCE_H

#include <math.h>

#include "cpu/kernels/vector.h"
#include "cpu/rqa_scan.h"
#include "integers.h"

/* The part of a scan that a kernel is compiled for. */
typedef struct {
    ga_norm norm;
    int64_t channels;
} metric;

/* Compiles `kernel` for each norm with one channel, two, and any number. */
#define RUN_WITH_CHANNELS(kernel, scan, norm)                                                      \
    ((scan)->layout->channels == 1   ? kernel(scan, (metric){norm, 1})                             \
     : (scan)->layout->channels == 2 ? kernel(scan, (metric){norm, 2})                             \
                                     : kernel(scan, (metric){norm, (scan)->layout->channels}))
#define RUN_SPECIALISED(kernel, scan)                                                              \
    ((scan)->norm == GA_MANHATTAN   ? RUN_WITH_CHANNELS(kernel, scan, GA_MANHATTAN)                \
     : (scan)->norm == GA_EUCLIDEAN ? RUN_WITH_CHANNELS(kernel, scan, GA_EUCLIDEAN)                \
                                    : RUN_WITH_CHANNELS(kernel, scan, GA_CHEBYSHEV))

INLINE reals cost_of(metric kind, reals difference) {
    return kind.norm == GA_EUCLIDEAN ? difference * difference : magnitude(difference);
}

INLINE reals combine(metric kind, reals sum, reals cost) {
    return kind.norm == GA_CHEBYSHEV ? larger(sum, cost) : sum + cost;
}

/* Adds a channel to a lag's cost. */
INLINE reals add_channel(metric kind, int64_t channel, reals cost, reals difference) {
    return channel == 0 ? cost_of(kind, difference) : combine(kind, cost, cost_of(kind, difference));
}

/* Consecutive values from `from` if it `moves`, else the one value there in every lane. */
INLINE reals load_or_hold(const double *from, bool moves) {
    return moves ? load_reals(from) : broadcast(*from);
}

/* The cost of one lag for a vector of neighbouring cells. */
INLINE reals lag_cost(metric kind, int64_t plane, const double *row, bool row_moves,
                      const double *column, bool column_moves) {
    reals cost = {0};
    for (int64_t channel = 0; channel < kind.channels; channel++) {
        const reals difference = load_or_hold(row + channel * plane, row_moves) -
                                 load_or_hold(column + channel * plane, column_moves);
        cost = add_channel(kind, channel, cost, difference);
    }
    return cost;
}

/* The space between two intervals. Rounding is monotonic, so a sum of gaps, taken in the order of
 * the real sum, never exceeds it: skipping by gaps needs no margin and changes no cell. */
INLINE reals gap(reals low, reals high, reals other_low, reals other_high) {
    return larger(larger(other_low - high, low - other_high), (reals){0});
}

/* A bit for each of VECTOR_WIDTH tiles, from `tile` on, that may hold a recurrence. */
INLINE unsigned near_tiles(const ga_scan *scan, metric kind, bool diagonal, int64_t strip,
                           int64_t tile) {
    const ga_layout *layout = scan->layout;
    const reals limit = broadcast(scan->limits[scan->levels - 1]);
    reals bound = {0};
    unsigned near = 1;
    for (int64_t lag = 0; lag < scan->m[0] && near; lag++) {
        int64_t row = ga_tile_index(layout, lag * scan->tau) + tile;
        int64_t column = ga_tile_index(layout, strip + lag * scan->tau) + (diagonal ? tile : 0);
        reals cost = {0};
        for (int64_t channel = 0; channel < kind.channels; channel++) {
            reals low = load_or_hold(layout->tile_lows + column, diagonal);
            reals high = load_or_hold(layout->tile_highs + column, diagonal);
            if (diagonal) { /* a slanted tile spans two tiles' columns */
                low = smaller(low, load_reals(layout->tile_lows + column + 1));
                high = larger(high, load_reals(layout->tile_highs + column + 1));
            }
            cost = add_channel(kind, channel, cost,
                               gap(load_reals(layout->tile_lows + row),
                                   load_reals(layout->tile_highs + row), low, high));
            row += layout->plane;
            column += layout->plane;
        }
        bound = combine(kind, bound, cost);
        near = at_most(bound, limit);
    }
    return near;
}

/* The steps of a line, or of the strip that starts with it, at the scan's smallest m. */
INLINE int64_t step_count(const ga_scan *scan, bool diagonal, int64_t line) {
    return ga_vector_count(scan->layout->length, scan->m[0], scan->tau) - (diagonal ? line : 0);
}

/* Lists in the scratch the runs of a strip's tiles that may hold a recurrence. */
INLINE int64_t find_near_spans(const ga_scan *scan, metric kind, bool diagonal, int64_t strip) {
    ga_span *spans = scan->scratch->spans;
    const int64_t tiles = ga_divide_up(step_count(scan, diagonal, strip), GA_TILE);
    int64_t count = 0;
    for (int64_t first = 0; first < tiles; first += 32) {
        const int64_t group = ga_min(32, tiles - first);
        uint64_t near = 0;
        for (int64_t k = 0; k < group; k += VECTOR_WIDTH) {
            near |= (uint64_t)near_tiles(scan, kind, diagonal, strip, first + k) << k;
        }
        for (near &= low_bits(group); near;) {
            const int32_t begin = (int32_t)(first + __builtin_ctzll(near)) * GA_TILE;
            const uint64_t carried = near + (near & -near); /* moves to just past the run */
            if (count == 0 || spans[count - 1].end != begin) {
                spans[count++].begin = begin;
            }
            spans[count - 1].end = (int32_t)(first + __builtin_ctzll(carried)) * GA_TILE;
            near &= carried;
        }
    }
    return count;
}

/* Spends `work` from an allowance, and asks whether to stop each time that runs out. */
INLINE bool should_stop(const ga_scan *scan, int64_t *allowance, int64_t work) {
    *allowance -= work;
    if (UNLIKELY(*allowance < 0)) {
        const bool stop = ga_team_should_stop(scan->team, scan->member);
        *allowance = stop ? -1 : 1 << 20;
        return stop;
    }
    return false;
}

#endif
