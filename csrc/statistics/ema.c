#include "statistics/ema.h"

static int64_t first_finite(const ga_lines *lines, int64_t line) {
    int64_t index = line * lines->length;
    while (index < (line + 1) * lines->length && !isfinite(lines->values[index])) {
        index++;
    }
    return index < (line + 1) * lines->length ? index : -1;
}

void ga_chain_ema(const ga_statistic *request, ga_ema_piece *pieces, int64_t pieces_per_line) {
    int64_t steps = 0;
    long double decay = 1; /* over `steps` */
    for (int64_t line = 0; line < request->lines.count; line++, pieces += pieces_per_line) {
        const int64_t first = first_finite(&request->lines, line);
        long double state = first < 0 ? 0 : request->lines.values[first];
        for (int64_t k = 0; k < pieces_per_line - 1; k++) {
            const ga_ema_piece piece = pieces[k];
            if (piece.finite != steps) {
                steps = piece.finite;
                decay = steps ? expl((long double)steps * log1pl(-request->alpha)) : 1;
            }
            pieces[k].value = (double)state;
            state = fmaxl(-DBL_MAX, fminl(DBL_MAX, piece.value + decay * state));
        }
        pieces[pieces_per_line - 1].value = (double)state;
    }
}

void ga_start_ema(const ga_statistic *request) {
    for (int64_t line = 0; line < request->lines.count; line++) {
        const int64_t first = first_finite(&request->lines, line);
        if (first >= 0) {
            request->results[first] = request->lines.values[first];
        }
    }
}
