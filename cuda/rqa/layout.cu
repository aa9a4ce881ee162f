// Turns interleaved samples into the planes that the counting kernels read.
#include "cuda/rqa/device.cuh"

namespace layout {

DEVICE float rough_sample(const ga_gpu_rounding &rounding, int channel, double sample) {
    const double scaled = (sample - rounding.centres[channel]) * rounding.scale;
    return fabs(scaled) < GA_ROUGH_FLOOR ? 0 : float(scaled);
}

DEVICE void write_boxes(const ga_gpu_series &series, int channel, int index) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    int next = index;
    const auto write = [&](ga_rough_plane boxes, int samples) {
        for (; next < min(index + samples, series.length); next++) {
            const double sample = series.samples[next * series.channels + channel];
            if (isfinite(sample)) {
                low = fmin(low, sample);
                high = fmax(high, sample);
            }
        }
        reinterpret_cast<float2 *>(
            rough_plane(series, boxes))[channel * stride_of(series) + index] = {
            rough_sample(series.rounding, channel, low),
            rough_sample(series.rounding, channel, high)};
    };
    write(GA_PATCH_BOXES, GA_PATCH_WIDTH);
    write(GA_WARP_BOXES, GA_WARP);
}

// A thread for each sample, the padding included.
KERNEL void __launch_bounds__(GA_SAMPLES_PER_BLOCK) lay_out(const ga_gpu_batch batch) {
    ga_gpu_series &series =
        owner_of(blockIdx.x, batch.series, batch.series_count, &ga_gpu_series::first_block);
    const int stride = stride_of(series);
    const int channels = series.channels;
    const int index =
        (int(blockIdx.x) - series.first_block) * GA_SAMPLES_PER_BLOCK + int(threadIdx.x);
    if (index >= stride) {
        return;
    }
    bool present = index < series.length;
    for (int channel = 0; present && channel < channels; channel++) {
        present = isfinite(series.samples[index * channels + channel]);
    }
    if (!present && index < series.length) {
        atomicOr(&series.has_missing, 1);
    }

    for (int channel = 0; channel < channels; channel++) {
        const int place = channel * stride + index;
        const double value = present ? series.samples[index * channels + channel] : HUGE_VAL;
        series.planes[place] = value;
        series.planes[channels * stride + place] = present ? value : -HUGE_VAL;
        const float rough = rough_sample(series.rounding, channel, value);
        for (int shift = 0; shift < GA_QUAD && shift <= index; shift++) {
            rough_plane(series, GA_ROUGH_ROWS + shift)[place - shift] = rough;
            rough_plane(series, GA_ROUGH_COLUMNS + shift)[place - shift] =
                present ? rough : -INFINITY;
        }
        write_boxes(series, channel, index);
    }
}

} // namespace layout
