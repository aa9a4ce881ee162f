/* The kernel for one m and one threshold.
 *
 * It takes a strip a tile at a time. A step's GA_TILE cells become one word of bits, and lines are
 * counted only where a bit differs from the step before. Bounding boxes rule out first whole tiles,
 * then single steps. */
#ifndef GA_KERNELS_RQA_SINGLE_H
#define GA_KERNELS_RQA_SINGLE_H

#include <stdlib.h>

#include "cpu/kernels/rqa_distance.h"

enum { TILE_VECTORS = GA_TILE / VECTOR_WIDTH, STEPS_PER_WORD = 64 / GA_TILE };

/* Bit `line` of steps[t] is one cell. */
typedef union {
    uint16_t steps[GA_TILE];
    uint64_t words[GA_TILE / STEPS_PER_WORD];
} tile_bits;

/* The runs in progress along a strip. */
typedef struct {
    uint64_t open; /* the bits of the latest step */
    int64_t starts[GA_TILE];
} open_runs;

/* A bit for each step of a tile whose row comes near the box of its columns. */
INLINE unsigned near_steps(const ga_scan *scan, metric kind, bool diagonal, int64_t strip,
                           int64_t first_step) {
    const ga_layout *layout = scan->layout;
    const int64_t to_column = diagonal ? strip : strip - first_step;
    reals bounds[TILE_VECTORS] = {{0}};
    for (int64_t lag = 0, row = first_step; lag < scan->m[0]; lag++, row += scan->tau) {
#pragma GCC unroll 8
        for (int64_t v = 0; v < TILE_VECTORS; v++) {
            reals cost = {0};
            for (int64_t channel = 0; channel < kind.channels; channel++) {
                const int64_t at = channel * layout->plane + row;
                const int64_t column = at + to_column + (diagonal ? v * VECTOR_WIDTH : 0);
                const reals value = load_reals(layout->rows + at + v * VECTOR_WIDTH);
                cost = add_channel(kind, channel, cost,
                                   gap(value, value, load_or_hold(layout->lows + column, diagonal),
                                       load_or_hold(layout->highs + column, diagonal)));
            }
            bounds[v] = combine(kind, bounds[v], cost);
        }
    }
    unsigned near = 0;
#pragma GCC unroll 8
    for (int64_t v = 0; v < TILE_VECTORS; v++) {
        near |= at_most(bounds[v], broadcast(scan->limits[0])) << (v * VECTOR_WIDTH);
    }
    return near;
}

INLINE void compare_tile(const ga_scan *scan, metric kind, bool diagonal, int64_t strip,
                         int64_t first_step, unsigned near, tile_bits *tile) {
    const int64_t plane = scan->layout->plane;
    const int64_t tau = scan->tau;
    const int64_t end_shift = scan->m[0] * tau;
    const double *rows = scan->layout->rows + first_step;
    const double *columns = scan->layout->columns + strip + (diagonal ? first_step : 0);
    const reals limit = broadcast(scan->limits[0]);
    for (; near; near &= near - 1) {
        const int step = __builtin_ctz(near);
        const double *row = rows + step;
        const double *column = columns + (diagonal ? step : 0);
        reals sums[TILE_VECTORS];
#pragma GCC unroll 8
        for (int64_t v = 0; v < TILE_VECTORS; v++) {
            sums[v] = lag_cost(kind, plane, row, false, column + v * VECTOR_WIDTH, true);
        }
        for (int64_t shift = tau; shift < end_shift; shift += tau) {
#pragma GCC unroll 8
            for (int64_t v = 0; v < TILE_VECTORS; v++) {
                sums[v] = combine(kind, sums[v],
                                  lag_cost(kind, plane, row + shift, false,
                                           column + shift + v * VECTOR_WIDTH, true));
            }
        }
        unsigned recurrent = 0;
#pragma GCC unroll 8
        for (int64_t v = 0; v < TILE_VECTORS; v++) {
            recurrent |= at_most(sums[v], limit) << (v * VECTOR_WIDTH);
        }
        tile->steps[step] = (uint16_t)recurrent;
    }
}

static void count_tile_runs(open_runs *runs, const tile_bits *tile, int64_t first_step,
                            ga_histogram *histogram, int64_t weight) {
    uint64_t open = runs->open;
    for (int64_t k = 0; k < GA_TILE / STEPS_PER_WORD; k++) {
        const uint64_t now = tile->words[k];
        const uint64_t before = now << GA_TILE | open;
        const int64_t word_step = first_step + k * STEPS_PER_WORD;
        open = now >> (64 - GA_TILE);
        for (uint64_t changed = now ^ before; changed; changed &= changed - 1) {
            const unsigned bit = (unsigned)__builtin_ctzll(changed);
            const int64_t step = word_step + bit / GA_TILE;
            int64_t *start = &runs->starts[bit % GA_TILE];
            if (before >> bit & 1) {
                ga_histogram_add(histogram, step - *start, 0, weight);
            }
            *start = step;
        }
    }
    runs->open = open;
}

static void close_runs(open_runs *runs, int64_t step, ga_histogram *histogram, int64_t weight) {
    for (; runs->open; runs->open &= runs->open - 1) {
        ga_histogram_add(histogram, step - runs->starts[__builtin_ctzll(runs->open)], 0, weight);
    }
}

/* Clears the cells of lines that are not in `lines`, and those in the band. */
INLINE void trim_tile(const ga_scan *scan, int64_t strip, int64_t first_step, uint64_t lines,
                      tile_bits *tile) {
    if (llabs(first_step - strip) < scan->band + GA_TILE && scan->band > 0) {
        for (int64_t step = 0; step < GA_TILE; step++) {
            const int64_t centre = first_step + step - strip;
            const int64_t begin = ga_min(ga_max(centre - scan->band + 1, 0), GA_TILE);
            const int64_t end = ga_min(ga_max(centre + scan->band, 0), GA_TILE);
            tile->steps[step] &= (uint16_t) ~(low_bits(end) ^ low_bits(begin));
        }
    }
    if (lines != low_bits(GA_TILE)) {
        for (int64_t step = 0; step < GA_TILE; step++) {
            tile->steps[step] &= (uint16_t)lines;
        }
    }
}

/* White lines cross the tiles that are skipped, so they keep their own place along the strip. */
typedef struct {
    open_runs runs;
    uint64_t present_lines;
    int64_t next_step;
} white_runs;

static void count_white_tile(const ga_scan *scan, int64_t strip, white_runs *white,
                             const tile_bits *recurrent) {
    const int32_t *depths = scan->presence->depths + white->next_step;
    const int32_t m = (int32_t)scan->m[0];
    const uint16_t lines = (uint16_t)white->present_lines;
    tile_bits tile;
    for (int64_t step = 0; step < GA_TILE; step++) {
        tile.steps[step] = (uint16_t)((depths[step] >= m ? lines : 0) & ~recurrent->steps[step]);
    }
    trim_tile(scan, strip, white->next_step, low_bits(GA_TILE), &tile);
    count_tile_runs(&white->runs, &tile, white->next_step, &scan->tallies->white_lines, 1);
    white->next_step += GA_TILE;
}

static void count_white_until(const ga_scan *scan, int64_t strip, white_runs *white, int64_t end) {
    static const tile_bits no_recurrences;
    while (white->next_step < end) {
        count_white_tile(scan, strip, white, &no_recurrences);
    }
}

INLINE void scan_strip(const ga_scan *scan, metric kind, bool diagonal, int64_t strip,
                       int64_t *allowance) {
    ga_tally *tally = scan->tallies;
    const int64_t weight = ga_line_weight(scan);
    const uint64_t lines = low_bits(ga_min(GA_TILE, scan->end_line - strip));
    const bool count_white = !diagonal && scan->count_white_lines;
    open_runs runs = {0};
    white_runs white = {0};
    for (int64_t line = 0; count_white && line < GA_TILE; line++) {
        white.present_lines |= (uint64_t)(scan->presence->depths[strip + line] >= scan->m[0])
                               << line;
    }

    const ga_span *spans = scan->scratch->spans;
    const int64_t span_count = find_near_spans(scan, kind, diagonal, strip);
    for (const ga_span *span = spans; span < spans + span_count; span++) {
        if (count_white) {
            count_white_until(scan, strip, &white, span->begin);
        }
        for (int64_t step = span->begin; step < span->end; step += GA_TILE) {
            if (should_stop(scan, allowance, GA_TILE * scan->m[0] * kind.channels)) {
                return;
            }
            const unsigned near = near_steps(scan, kind, diagonal, strip, step);
            tile_bits tile = {{0}};
            compare_tile(scan, kind, diagonal, strip, step, near, &tile);
            trim_tile(scan, strip, step, lines, &tile);
            if (count_white) {
                count_white_tile(scan, strip, &white, &tile);
            }
            if (scan->count_lines) {
                if (near | runs.open) {
                    count_tile_runs(&runs, &tile, step, &tally->lines, weight);
                }
            } else if (diagonal) {
                for (int64_t k = 0; k < GA_TILE / STEPS_PER_WORD; k++) {
                    tally->loose_cells[0] += weight * __builtin_popcountll(tile.words[k]);
                }
            }
        }
        close_runs(&runs, span->end, &tally->lines, weight);
    }
    if (count_white) {
        count_white_until(scan, strip, &white, step_count(scan, false, strip));
        close_runs(&white.runs, white.next_step, &tally->white_lines, 1);
    }
}

INLINE void scan_strips(const ga_scan *scan, metric kind) {
    int64_t allowance = 0;
    for (int64_t strip = scan->first_line + scan->part * GA_TILE;
         strip < scan->end_line && !should_stop(scan, &allowance, scan->layout->length);
         strip += scan->parts * GA_TILE) {
        if (scan->direction == GA_DIAGONALS) {
            scan_strip(scan, kind, true, strip, &allowance);
        } else {
            scan_strip(scan, kind, false, strip, &allowance);
        }
    }
}

static void rqa_single(const ga_scan *scan) {
    RUN_SPECIALISED(scan_strips, scan);
}

#endif
