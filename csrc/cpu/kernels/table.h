/* Builds every kernel, and exports them under the name KERNEL_TABLE. */
#include "cpu/isa.h"
#include "cpu/kernels/rqa_grid.h"
#include "cpu/kernels/rqa_single.h"

const ga_kernels KERNEL_TABLE = {.rqa_single = rqa_single, .rqa_grid = rqa_grid};
