#include "rqa/tally.h"

#include <string.h>

bool ga_tallies_prepare(ga_tally *tallies, const ga_rqa_plan *plan, const ga_rqa_pass *pass) {
    const int64_t longest = plan->request->series[pass->series].length;
    for (ga_tally *tally = tallies; tally < tallies + pass->m_count; tally++) {
        memset(tally->loose_cells, 0, (size_t)pass->levels * sizeof *tally->loose_cells);
        if (ga_counts_lines(plan, pass->direction) &&
            !ga_histogram_prepare(&tally->lines, pass->levels, longest)) {
            return false;
        }
        if (ga_counts_white_lines(plan, pass->direction) &&
            !ga_histogram_prepare(&tally->white_lines, pass->levels, longest)) {
            return false;
        }
    }
    return true;
}

void ga_tallies_move(ga_tally *into, ga_tally *from, const ga_rqa_pass *pass) {
    for (int64_t k = 0; k < pass->m_count; k++) {
        ga_histogram_move(&into[k].lines, &from[k].lines);
        ga_histogram_move(&into[k].white_lines, &from[k].white_lines);
        for (int64_t level = 0; level < pass->levels; level++) {
            into[k].loose_cells[level] += from[k].loose_cells[level];
        }
    }
}

void ga_tallies_free(ga_tally *tallies, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        ga_histogram_free(&tallies[k].lines);
        ga_histogram_free(&tallies[k].white_lines);
    }
}
