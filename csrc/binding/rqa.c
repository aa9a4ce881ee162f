/* _core.rqa. Python has converted the arguments; this checks only what memory safety needs. */
#include "binding/binding.h"

static int parse_integers(PyObject *object, void *list) {
    PyArrayObject *array = ga_plain_array(object, NPY_INT64, 1);
    if (array) {
        *(ga_integers *)list = (ga_integers){PyArray_DATA(array), PyArray_DIM(array, 0)};
    }
    return array != NULL;
}

static int parse_reals(PyObject *object, void *list) {
    PyArrayObject *array = ga_plain_array(object, NPY_FLOAT64, 1);
    if (array) {
        *(ga_reals *)list = (ga_reals){PyArray_DATA(array), PyArray_DIM(array, 0)};
    }
    return array != NULL;
}

static int parse_convention(PyObject *object, void *convention) {
    long long theiler = 0;
    int flags[5];
    if (!PyArg_Parse(object, "(Lppppp)", &theiler, &flags[0], &flags[1], &flags[2], &flags[3],
                     &flags[4])) {
        return 0;
    }
    *(ga_convention *)convention =
        (ga_convention){theiler, flags[0], flags[1], flags[2], flags[3], flags[4]};
    return 1;
}

static bool parse_results(PyObject *results, ga_rqa_request *request) {
    const npy_intp shape[] = {request->series_count, request->m.count, request->tau.count,
                              request->eps.count, request->lmin.count};
    const int dimensions = sizeof shape / sizeof *shape;
    if (PyTuple_GET_SIZE(results) != GA_MEASURE_COUNT) {
        PyErr_SetString(PyExc_ValueError, "expected an array or None for each measure");
        return false;
    }
    for (int measure = 0; measure < GA_MEASURE_COUNT; measure++) {
        PyObject *item = PyTuple_GET_ITEM(results, measure);
        if (item == Py_None) {
            continue;
        }
        PyArrayObject *array = ga_plain_array(item, NPY_FLOAT64, dimensions);
        if (!array) {
            return false;
        }
        if (!PyArray_ISWRITEABLE(array) ||
            !PyArray_CompareLists(PyArray_DIMS(array), shape, dimensions)) {
            PyErr_SetString(PyExc_ValueError, "a result is read-only or has the wrong shape");
            return false;
        }
        request->results[measure] = PyArray_DATA(array);
    }
    return true;
}

static bool parse_series(PyObject *arrays, ga_series *series) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(arrays); k++) {
        PyArrayObject *array = ga_plain_array(PyTuple_GET_ITEM(arrays, k), NPY_FLOAT64, 2);
        if (!array) {
            return false;
        }
        series[k] = (ga_series){PyArray_DATA(array), PyArray_DIM(array, 0), PyArray_DIM(array, 1)};
    }
    return true;
}

/* The arrays come in tuples, which keep them alive while the GIL is released. */
PyObject *ga_python_rqa(PyObject *module, PyObject *arguments) {
    (void)module;
    ga_rqa_request request = {0};
    ga_python_call call;
    PyObject *arrays = NULL;
    PyObject *results = NULL;
    long long vmin = 0;
    long long wmin = 0;
    int norm = 0;
    if (!PyArg_ParseTuple(arguments, "O!O&O&O&O&LLiO&O!O&:rqa", &PyTuple_Type, &arrays,
                          parse_integers, &request.m, parse_integers, &request.tau, parse_reals,
                          &request.eps, parse_integers, &request.lmin, &vmin, &wmin, &norm,
                          parse_convention, &request.convention, &PyTuple_Type, &results,
                          ga_parse_call, &call)) {
        return NULL;
    }
    request.vmin = vmin;
    request.wmin = wmin;
    request.norm = (ga_norm)norm;
    request.series_count = PyTuple_GET_SIZE(arrays);
    ga_series *series = PyMem_Calloc((size_t)request.series_count, sizeof *series);
    if (!series) {
        return PyErr_NoMemory();
    }
    request.series = series;

    PyObject *outcome = NULL;
    if (parse_series(arrays, series) && parse_results(results, &request)) {
        ga_begin_call(&call);
        outcome = ga_end_call(&call, ga_rqa(&request, &call.call));
    }
    PyMem_Free(series);
    return outcome;
}
