/* Which embedded vectors of a series hold no missing sample. */
#ifndef GA_RQA_PRESENCE_H
#define GA_RQA_PRESENCE_H

#include "gpuaccel.h"

typedef struct {
    /* depths[i] is the largest m at which vector i is present, so one array serves every m. */
    int32_t *depths;
    int64_t capacity;
    bool nothing_missing;
} ga_presence;

/* Zeros follow the series' depths, so that a kernel may read this far past the end. */
enum { GA_DEPTH_PADDING = 32 };

/* Fills a zeroed or used `presence`. False without memory. */
bool ga_presence_find(ga_presence *presence, const ga_series *series, int64_t tau);
void ga_presence_free(ga_presence *presence);

/* Of the n vectors at dimension m: those present, and their ordered pairs within the band. */
int64_t ga_present_vectors(const ga_presence *presence, int64_t n, int64_t m);
int64_t ga_present_band_cells(const ga_presence *presence, int64_t n, int64_t m, int64_t theiler);

#endif
