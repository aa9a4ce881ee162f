#ifndef GA_HOST_AND_DEVICE_H
#define GA_HOST_AND_DEVICE_H

/* For a definition that the CPU and the GPU must not disagree on. */
#ifdef __CUDACC__
#define GA_SHARED_INLINE static inline __host__ __device__
#else
#define GA_SHARED_INLINE static inline
#endif

#endif
