/* _core.statistic and _core.bucket_stats, for arguments that Python has checked and converted. */
#include "binding/binding.h"

static npy_intp results_needed(const ga_statistic *request) {
    const bool reduces = request->operation == GA_STD || request->operation == GA_QUANTILE;
    const int64_t each = request->operation == GA_STD ? 1 : request->quantile_count;
    return request->lines.count * (reduces ? each : request->lines.length);
}

static PyObject *statistic(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"",       "",    "",       "",       "ddof",
                            "skipna", "q",   "method", "window", "min_periods",
                            "alpha",  "low", "high",   NULL};
    int operation = 0;
    int skip_nan = 0;
    long long method = 0;
    long long window = 0;
    long long min_periods = 0;
    PyObject *objects[3] = {NULL, NULL, NULL};
    ga_python_call call;
    ga_statistic request = {0};
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "iOOO&|$dpOLLLddd", names, &operation,
                                     &objects[0], &objects[1], ga_parse_call, &call, &request.ddof,
                                     &skip_nan, &objects[2], &method, &window, &min_periods,
                                     &request.alpha, &request.low, &request.high)) {
        return NULL;
    }
    PyArrayObject *lines = ga_plain_array(objects[0], NPY_FLOAT64, 2);
    PyArrayObject *results = lines ? ga_plain_array(objects[1], NPY_FLOAT64, 2) : NULL;
    PyArrayObject *q = results && objects[2] ? ga_plain_array(objects[2], NPY_FLOAT64, 1) : NULL;
    if (!results || (objects[2] && !q)) {
        return NULL;
    }
    int64_t kept = 0;
    double mean = NAN;
    request.operation = (ga_operation)operation;
    request.lines =
        (ga_lines){PyArray_DATA(lines), PyArray_DIM(lines, 0), PyArray_DIM(lines, 1), NULL};
    request.results = PyArray_DATA(results);
    request.means = request.lines.count == 1 ? &mean : NULL;
    request.skip_nan = skip_nan;
    request.quantile_count = q ? PyArray_DIM(q, 0) : 0;
    request.window = window;
    request.min_periods = min_periods;
    request.kept = &kept;
    if (!PyArray_ISWRITEABLE(results) || PyArray_SIZE(results) != results_needed(&request)) {
        return PyErr_Format(PyExc_ValueError, "the results are read-only or of the wrong size");
    }
    ga_quantile *quantiles = PyMem_Calloc((size_t)request.quantile_count, sizeof *quantiles);
    if (!quantiles) {
        return PyErr_NoMemory();
    }
    for (int64_t k = 0; q && k < request.quantile_count; k++) {
        quantiles[k] = (ga_quantile){((const double *)PyArray_DATA(q))[k], method};
    }
    request.quantiles = quantiles;
    ga_begin_call(&call);
    PyObject *cause = ga_end_call(&call, ga_compute_statistic(&request, &call.call));
    PyMem_Free(quantiles);
    return Py_BuildValue("NLd", cause, (long long)kept, mean);
}

static PyObject *copy_as_array(const void *values, int dimensions, npy_intp *shape, int type) {
    PyObject *array = PyArray_SimpleNew(dimensions, shape, type);
    if (array) {
        memcpy(PyArray_DATA((PyArrayObject *)array), values,
               (size_t)PyArray_NBYTES((PyArrayObject *)array));
    }
    return array;
}

static PyObject *bucket_stats(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *objects[2] = {NULL, NULL};
    int has_band = 0;
    ga_python_call call;
    ga_bucket_request request = {0};
    if (!PyArg_ParseTuple(arguments, "OOddp(dd)O&", &objects[0], &objects[1], &request.low,
                          &request.high, &has_band, &request.lower_factor, &request.upper_factor,
                          ga_parse_call, &call)) {
        return NULL;
    }
    PyArrayObject *values = ga_plain_array(objects[0], NPY_FLOAT64, 1);
    PyArrayObject *keys = values ? ga_plain_array(objects[1], NPY_INT64, 1) : NULL;
    if (!keys) {
        return NULL;
    }
    if (PyArray_SIZE(keys) != PyArray_SIZE(values)) {
        return PyErr_Format(PyExc_ValueError, "expected a key for each value");
    }
    request.values = PyArray_DATA(values);
    request.keys = PyArray_DATA(keys);
    request.count = PyArray_SIZE(values);
    request.has_band = has_band;

    ga_buckets buckets;
    ga_begin_call(&call);
    PyObject *outcome = ga_end_call(&call, ga_bucket_stats(&request, &buckets, &call.call));
    if (outcome) {
        npy_intp shape[] = {GA_BUCKET_COLUMNS, buckets.count};
        outcome =
            Py_BuildValue("NNNN", outcome, copy_as_array(buckets.keys, 1, shape + 1, NPY_INT64),
                          copy_as_array(buckets.sizes, 1, shape + 1, NPY_INT64),
                          copy_as_array(buckets.columns, 2, shape, NPY_FLOAT64));
    }
    ga_buckets_free(&buckets);
    return outcome;
}

PyMethodDef ga_statistics_functions[] = {
    {"statistic", (PyCFunction)(void (*)(void))statistic, METH_VARARGS | METH_KEYWORDS, NULL},
    {"bucket_stats", bucket_stats, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
