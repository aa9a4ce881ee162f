#include "cuda/rqa/rough.h"

#include <float.h>
#include <math.h>

typedef struct {
    double low, high;
} range;

static range widened(range known, const ga_series *series, int64_t channel) {
    for (int64_t k = 0; k < series->length; k++) {
        const double value = series->samples[k * series->channels + channel];
        if (isfinite(value)) {
            known.low = value < known.low ? value : known.low;
            known.high = value > known.high ? value : known.high;
        }
    }
    return known;
}

ga_gpu_rounding ga_choose_rounding(const ga_series *const *series, int count, double *centres) {
    double farthest = 0; /* of any sample from its centre */
    for (int64_t channel = 0; channel < series[0]->channels; channel++) {
        range all = {INFINITY, -INFINITY};
        for (int k = 0; k < count; k++) {
            all = widened(all, series[k], channel);
        }
        const double centre = all.low <= all.high ? all.low / 2 + all.high / 2 : 0;
        centres[channel] = centre;
        farthest = fmax(farthest, fmax(all.high - centre, centre - all.low));
    }
    int exponent = 0;
    frexp(farthest, &exponent);
    const double scale = ldexp(1, (int)ga_min(GA_ROUGH_EXPONENT - 1 - exponent, DBL_MAX_EXP - 1));
    return (ga_gpu_rounding){.scale = scale, .magnitude = (float)(farthest * scale)};
}

ga_margin ga_gpu_margin(ga_norm norm, const ga_gpu_series *series, int64_t m, double limit,
                        double reach) {
    const double terms = (double)m * series->channels;
    if (terms > GA_MOST_ROUGH_TERMS) {
        return (ga_margin){FLT_MAX, INFINITY}; /* every cell is then doubtful */
    }
    const ga_margin_basis basis =
        ga_margin_basis_for(norm, terms, series->rounding.scale, limit, reach);
    return ga_margin_for(&basis, series->rounding.magnitude);
}
