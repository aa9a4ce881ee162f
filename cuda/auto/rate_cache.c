/* A file is one line of fixed length: the time of writing, and each factor in thousandths. It is
 * written in one piece, so processes that race leave one of their versions whole. */
#include "cuda/auto/rate_cache.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "platform/platform.h"

enum {
    VERSION = 2, /* raise it when the file's layout, the kernels' speed or the predictions change */
    PATH_SIZE = 4096,
    LINE_SIZE = 128,
    MOST_CORRECTION = 20,
    /* A card that once seemed slow is no longer chosen, and so not measured again. It may only have
     * been busy, so the file expires. */
    LIFE_SECONDS = 7 * 24 * 3600,
};

static char folder[PATH_SIZE];
static bool has_folder;

/* Done once, as it is not safe to read the environment while another thread adds to it. */
static void find_folder(void) {
    const char *chosen = getenv("GPUACCEL_RATE_CACHE"); /* NOLINT(concurrency-mt-unsafe) */
    has_folder = chosen && chosen[0] ? strcmp(chosen, "off") != 0 &&
                                           snprintf(folder, PATH_SIZE, "%s", chosen) < PATH_SIZE
                                     : ga_cache_folder(folder, PATH_SIZE);
}

static FILE *open_file(const char *card_name, bool for_writing) {
    static ga_once once = GA_ONCE_INIT;
    ga_run_once(&once, find_folder);
    if (!has_folder) {
        return NULL;
    }
    char path[PATH_SIZE];
    memcpy(path, folder, sizeof path);
    if (for_writing) {
        ga_make_folders(path);
    }
    char *end = path + strlen(path);
    const long room = path + PATH_SIZE - end;
    if (snprintf(end, (size_t)room, "/rates-%d-%s", VERSION, card_name) >= room) {
        return NULL;
    }
    for (end++; *end; end++) {
        *end = isalnum((unsigned char)*end) ? *end : (char)'-';
    }
    return fopen(path, for_writing ? "w" : "r");
}

static bool parse(const char *line, ga_corrections *corrections) {
    char *next = NULL;
    const double age = (double)time(NULL) - (double)strtoll(line, &next, 10);
    bool sound = fabs(age) < LIFE_SECONDS;
    for (int timing = 0; timing < GA_TIMING_COUNT; timing++) {
        const double factor = (double)strtoll(next, &next, 10) / 1000;
        sound &= factor >= 1.0 / MOST_CORRECTION && factor <= MOST_CORRECTION;
        corrections->factors[timing] = factor;
    }
    return sound && *next == '\n';
}

ga_corrections ga_read_corrections(const char *card_name) {
    ga_corrections corrections;
    char line[LINE_SIZE];
    FILE *file = open_file(card_name, false);
    const bool found = file && fgets(line, sizeof line, file) && parse(line, &corrections);
    if (file) {
        (void)fclose(file);
    }
    for (int timing = 0; !found && timing < GA_TIMING_COUNT; timing++) {
        corrections.factors[timing] = 1;
    }
    return corrections;
}

void ga_update_correction(const char *card_name, ga_timing timing, double factor) {
    ga_corrections corrections = ga_read_corrections(card_name);
    const double halfway = sqrt(corrections.factors[timing] * factor);
    corrections.factors[timing] = fmax(1.0 / MOST_CORRECTION, fmin(halfway, MOST_CORRECTION));
    FILE *file = open_file(card_name, true);
    if (!file) {
        return;
    }
    (void)fprintf(file, "%12lld", (long long)time(NULL));
    for (int k = 0; k < GA_TIMING_COUNT; k++) {
        (void)fprintf(file, " %5lld", llround(corrections.factors[k] * 1000));
    }
    (void)fputc('\n', file);
    (void)fclose(file);
}
