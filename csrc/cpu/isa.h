/* The kernels of one instruction set. Each file in isa/ builds the same sources into a table. */
#ifndef GA_CPU_ISA_H
#define GA_CPU_ISA_H

#include "cpu/rqa_scan.h"

typedef struct {
    void (*rqa_single)(const ga_scan *scan); /* one m and one limit */
    void (*rqa_grid)(const ga_scan *scan);
} ga_kernels;

extern const ga_kernels ga_portable_kernels, ga_avx2_kernels, ga_avx512_kernels;

const ga_kernels *ga_kernels_for(ga_isa isa);

#endif
