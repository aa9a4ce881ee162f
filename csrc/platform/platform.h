/* Every operating-system call of the C code. posix.c or windows.c defines them. */
#ifndef GA_PLATFORM_PLATFORM_H
#define GA_PLATFORM_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
/* SRWLOCK, CONDITION_VARIABLE and INIT_ONCE are each one pointer, at first null. Saying so here
 * keeps the macros of windows.h out of every other file. */
typedef struct {
    void *state;
} ga_mutex, ga_condition;
typedef void *ga_once;
#define GA_ONCE_INIT NULL
typedef unsigned ga_float_mode;
#else
#include <fenv.h>
#include <pthread.h>
typedef pthread_mutex_t ga_mutex;
typedef pthread_cond_t ga_condition;
typedef pthread_once_t ga_once;
#define GA_ONCE_INIT PTHREAD_ONCE_INIT
typedef fenv_t ga_float_mode;
#endif

void ga_run_once(ga_once *once, void (*function)(void));

void ga_mutex_init(ga_mutex *mutex);
void ga_mutex_destroy(ga_mutex *mutex);
void ga_lock(ga_mutex *mutex);
void ga_unlock(ga_mutex *mutex);

void ga_condition_init(ga_condition *condition);
void ga_wait(ga_condition *condition, ga_mutex *mutex);
void ga_wait_at_most(ga_condition *condition, ga_mutex *mutex, int64_t nanoseconds);
void ga_wake_all(ga_condition *condition);

/* The thread is detached, and has all signals blocked. False if it could not be started. */
bool ga_start_thread(void *(*body)(void *));
void ga_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Makes this thread round to nearest and keep subnormal numbers. Returns the mode that it had. */
ga_float_mode ga_use_default_float_mode(void);
void ga_restore_float_mode(const ga_float_mode *mode);

int64_t ga_nanoseconds(void);
void ga_sleep(int64_t nanoseconds);
void ga_yield(void);

/* The size of one core's L2 cache, or a modest guess where the system does not say. */
int64_t ga_level_2_cache_bytes(void);

/* Writes the path of this user's folder for gpuaccel's caches, which need not exist. False if the
 * system names no such place, or if `size` bytes are too few. */
bool ga_cache_folder(char *path, size_t size);
/* Makes a folder, and any missing ones above it. A failure shows when a file is opened there. */
void ga_make_folders(char *path);

typedef void ga_function(void);
/* NULL if the shared library or its function is absent. The library stays loaded. */
ga_function *ga_find_function(const char *library, const char *name);

#endif
