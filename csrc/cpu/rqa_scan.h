/* What the scheduler hands to an RQA kernel.
 *
 * A scan walks whole lines of the matrix, so threads never share a run. Step t of column c is the
 * cell (t, c); step t of diagonal d is (t, t + d). A strip is GA_TILE neighbouring lines. */
#ifndef GA_CPU_RQA_SCAN_H
#define GA_CPU_RQA_SCAN_H

#include "cpu/pool.h"
#include "cpu/rqa_layout.h"
#include "rqa/presence.h"
#include "rqa/tally.h"

enum {
    GA_CELL_BATCH = 1024, /* cells gathered before they are counted; a batch stays in cache */
    GA_LEVEL_MARGIN = 64, /* bytes on each side of the levels, for vector loads */
    GA_LEVEL_BUCKETS = 4096,
};

/* Finds a sum's level from its bit pattern, which rises with a non-negative double. */
typedef struct {
    const double *limits;
    int64_t first_bits;
    int shift;
    uint8_t lowest_level[GA_LEVEL_BUCKETS];
} ga_level_table;

/* The steps from `begin` up to `end` of a strip. */
typedef struct {
    int32_t begin, end;
} ga_span;

/* One thread's working memory, linear in the length of the series. */
typedef struct {
    int64_t longest;
    ga_span *spans;
    /* For the grid kernel only. */
    uint64_t *cells;
    double *sums;
    int8_t *levels;
    ga_level_table table;
} ga_scratch;

/* Makes a zeroed or used `scratch` ready for a series. False without memory. */
bool ga_scratch_reserve(ga_scratch *scratch, int64_t length, bool for_grid);
void ga_scratch_set_limits(ga_scratch *scratch, const double *limits, int64_t levels);
void ga_scratch_free(ga_scratch *scratch);

typedef struct {
    const ga_layout *layout;
    const ga_presence *presence;
    ga_norm norm;
    int64_t tau;
    const int64_t *m; /* rising; each leaves at least two vectors */
    int64_t m_count;
    const double *limits;
    int64_t levels;

    ga_direction direction;
    int64_t first_line, end_line;
    int64_t part, parts; /* this scan takes every `parts`-th strip */
    int64_t band;        /* in columns, the cells with |i - j| < band end every line */
    /* With neither, the scan counts loose cells. */
    bool count_lines, count_white_lines;

    ga_tally *tallies;
    ga_scratch *scratch;
    ga_team *team;
    int member;
} ga_scan;

/* A diagonal stands for its mirror image too. */
static inline int64_t ga_line_weight(const ga_scan *scan) {
    return scan->direction == GA_DIAGONALS ? 2 : 1;
}

#endif
