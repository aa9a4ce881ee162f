#include "rqa/presence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "integers.h"

static bool sample_is_present(const ga_series *series, int64_t index) {
    const double *sample = series->samples + index * series->channels;
    for (int64_t channel = 0; channel < series->channels; channel++) {
        if (!isfinite(sample[channel])) {
            return false;
        }
    }
    return true;
}

bool ga_presence_find(ga_presence *presence, const ga_series *series, int64_t tau) {
    const int64_t length = series->length;
    if (presence->capacity < length + GA_DEPTH_PADDING) {
        ga_presence_free(presence);
        presence->depths = malloc((size_t)(length + GA_DEPTH_PADDING) * sizeof(int32_t));
        if (!presence->depths) {
            return false;
        }
        presence->capacity = length + GA_DEPTH_PADDING;
    }
    int32_t *depths = presence->depths;
    memset(depths + length, 0, GA_DEPTH_PADDING * sizeof *depths);
    presence->nothing_missing = true;
    for (int64_t i = length - 1; i >= 0; i--) {
        const bool present = sample_is_present(series, i);
        depths[i] = present ? 1 + depths[ga_min(i + tau, length)] : 0;
        presence->nothing_missing &= present;
    }
    return true;
}

void ga_presence_free(ga_presence *presence) {
    free(presence->depths);
    *presence = (ga_presence){0};
}

int64_t ga_present_vectors(const ga_presence *presence, int64_t n, int64_t m) {
    if (presence->nothing_missing) {
        return n;
    }
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) {
        count += presence->depths[i] >= m;
    }
    return count;
}

int64_t ga_present_band_cells(const ga_presence *presence, int64_t n, int64_t m, int64_t theiler) {
    const int64_t width = ga_min(theiler, n);
    if (width == 0) {
        return 0;
    }
    if (presence->nothing_missing) {
        return n + (width - 1) * (2 * n - width);
    }
    int64_t cells = 0;
    int64_t present_in_reach = 0; /* among the width - 1 vectors before i */
    for (int64_t i = 0; i < n; i++) {
        if (presence->depths[i] >= m) {
            cells += 1 + 2 * present_in_reach;
            present_in_reach++;
        }
        if (i >= width - 1) {
            present_in_reach -= presence->depths[i - (width - 1)] >= m;
        }
    }
    return cells;
}
