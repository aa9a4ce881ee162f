/* The careful way to a rolling result, for whatever the kernels leave: partial windows, NaN,
 * infinities, and sums that overflow, underflow or cancel. */
#ifndef GA_STATISTICS_WINDOWS_H
#define GA_STATISTICS_WINDOWS_H

#include "gpuaccel.h"

/* Computes each of out[begin] up to out[end] that is not finite. The choice is by output, so that a
 * value outside a window cannot change even its rounding. */
ga_status ga_complete_windows(const ga_statistic *request, const double *line, int64_t begin,
                              int64_t end, double *out);

#endif
