/* The functions behind gpuaccel.linalg. Python converts the arguments, and words the errors. */
#include "binding/variables.h"

#include <stdatomic.h>

#include "matmul/plan.h"
#include "platform/platform.h"

/* Small products are handed to NumPy's BLAS. Its calls cannot be interrupted, so it gets only those
 * that are short even on one slow core. They are also too small to repay starting a GPU, or a level
 * of Strassen's recursion. */
static const double MOST_NUMPY_FLOPS = 0x1p32;

/* Below this, not even a GPU that has started can win. */
static const double FEW_FLOPS = 2.0 * 320 * 320 * 320;

/* Up to this, OpenBLAS uses one thread. */
static const double ONE_THREAD_FLOPS = 2.0 * 64 * 64 * 64;

/* A fork hangs if OpenBLAS's threads are at work, so it waits for the products that NumPy has, and
 * meanwhile no more are handed over. Both are counted in one number, the forks in units of
 * WAITING_FORK, so that a product cannot start just as a fork finds none. */
static _Atomic int64_t products_and_forks;
static const int64_t WAITING_FORK = INT64_C(1) << 32;

/* Counts a product that is about to be handed over. False if a fork is waiting. */
static bool reserve_numpy(void) {
    int64_t seen = products_and_forks;
    while (seen < WAITING_FORK) {
        if (atomic_compare_exchange_weak(&products_and_forks, &seen, seen + 1)) {
            return true;
        }
    }
    return false;
}

static bool read_matrix(PyObject *object, int type, ga_matrix *matrix) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || PyArray_TYPE(array) != type || PyArray_NDIM(array) != 2 ||
        !PyArray_ISBEHAVED_RO(array)) {
        return false;
    }
    *matrix = (ga_matrix){PyArray_DATA(array), PyArray_DIM(array, 0), PyArray_DIM(array, 1),
                          PyArray_STRIDE(array, 0), PyArray_STRIDE(array, 1)};
    return true;
}

/* False unless they are native, aligned matrices of one float type. `out` may be None. */
static bool read_request(PyObject *a, PyObject *b, PyObject *out, ga_matmul_request *request) {
    const bool narrow = PyArray_Check(a) && PyArray_TYPE((PyArrayObject *)a) == NPY_FLOAT32;
    const int type = narrow ? NPY_FLOAT32 : NPY_FLOAT64;
    request->precision = narrow ? GA_FLOAT32 : GA_FLOAT64;
    if (!read_matrix(a, type, &request->a) || !read_matrix(b, type, &request->b)) {
        return false;
    }
    const int64_t size = ga_item_size(request->precision);
    request->c =
        (ga_matrix){NULL, request->a.rows, request->b.columns, request->b.columns * size, size};
    return out == Py_None ||
           (read_matrix(out, type, &request->c) && PyArray_ISWRITEABLE((PyArrayObject *)out));
}

/* NumPy copies what BLAS cannot read in place, or takes a slow loop. */
static bool blas_can_read(ga_matrix matrix, ga_precision precision) {
    matrix = ga_is_column_major(&matrix) ? ga_transposed(matrix) : matrix;
    return matrix.column_stride == ga_item_size(precision) &&
           (matrix.row_stride >= matrix.columns * matrix.column_stride || matrix.rows == 1);
}

static bool suits_numpy(const ga_matmul_request *request) {
    return ga_matmul_flops(request) <= MOST_NUMPY_FLOPS && request->a.columns == request->b.rows &&
           request->c.rows == request->a.rows && request->c.columns == request->b.columns &&
           request->a.columns > 1 && blas_can_read(request->a, request->precision) &&
           blas_can_read(request->b, request->precision) &&
           blas_can_read(request->c, request->precision);
}

/* `numpy` is np.matmul and a context in which it does not warn, since our own kernels do not. The
 * result is None if NumPy may not have the product now. */
static PyObject *hand_over(PyObject *numpy, PyObject *a, PyObject *b, PyObject *out) {
    if (!PyTuple_Check(numpy) || PyTuple_GET_SIZE(numpy) != 2) {
        return PyErr_Format(PyExc_TypeError, "expected a function and a context");
    }
    const int64_t started = ga_nanoseconds();
    PyObject *quiet = PyContext_Copy(PyTuple_GET_ITEM(numpy, 1)); /* one thread at a time in each */
    if (!quiet || PyContext_Enter(quiet) < 0) {
        Py_XDECREF(quiet);
        return NULL;
    }
    PyObject *arguments[] = {a, b, out};
    const bool reserved = reserve_numpy();
    PyObject *product = reserved ? PyObject_Vectorcall(PyTuple_GET_ITEM(numpy, 0), arguments,
                                                       out == Py_None ? 2 : 3, NULL)
                                 : Py_NewRef(Py_None);
    products_and_forks -= reserved;
    PyContext_Exit(quiet);
    Py_DECREF(quiet);
    if (reserved && product) {
        ga_count_numpy_product(ga_nanoseconds() - started);
    }
    return product;
}

/* The thread limit from set_num_threads (`chosen`) or GPUACCEL_NUM_THREADS. It is 0 if there is
 * none, and negative if the variable is not a plain number, which Python then checks. */
static long thread_limit(PyObject *chosen, const char *variable) {
    if (chosen != Py_None) {
        return PyLong_AsLong(chosen);
    }
    if (!variable || !variable[0]) {
        return 0;
    }
    char *end = NULL;
    const long limit = strtol(variable, &end, 10);
    return *end == '\0' && limit >= 1 ? limit : -1;
}

static PyObject *multiply_here(ga_matmul_request *request, ga_python_call *call) {
    const npy_intp shape[] = {request->c.rows, request->c.columns};
    const int type = request->precision == GA_FLOAT32 ? NPY_FLOAT32 : NPY_FLOAT64;
    PyObject *product = PyArray_SimpleNew(2, shape, type);
    if (product) {
        request->c.data = PyArray_DATA((PyArrayObject *)product);
        ga_begin_call(call);
        PyObject *outcome = ga_end_call(call, ga_matmul(request, &call->call));
        if (!outcome) {
            Py_CLEAR(product);
        }
        Py_XDECREF(outcome);
    }
    return product;
}

/* The whole of matmul() for small, plain matrices. None means that Python must take the call. */
static PyObject *small_matmul(PyObject *module, PyObject *const *given, Py_ssize_t count) {
    (void)module;
    enum { A, B, OUT, USE_GPU, THREADS, NUMPY, COUNT };
    ga_variable_texts texts;
    const ga_variables set = ga_current_variables(&texts);
    ga_matmul_request request = {0};
    ga_isa isa = GA_ISA_PORTABLE;
    if (count != COUNT || !read_request(given[A], given[B], given[OUT], &request) ||
        (ga_matmul_flops(&request) > FEW_FLOPS && ga_gpu_started()) || !suits_numpy(&request) ||
        !ga_choose_isa(given[USE_GPU], set, &isa)) {
        Py_RETURN_NONE;
    }
    const long limit = ga_matmul_flops(&request) > ONE_THREAD_FLOPS
                           ? thread_limit(given[THREADS], set.threads)
                           : 0;
    if (limit == 0 || limit >= ga_usable_cpus()) {
        return hand_over(given[NUMPY], given[A], given[B], given[OUT]);
    }
    if (limit < 0 || given[OUT] != Py_None) {
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    return multiply_here(&request, &(ga_python_call){.call = {.threads = (int)limit, .isa = isa}});
}

static PyObject *count_waiting_fork(PyObject *module, PyObject *argument) {
    (void)module;
    long change = 0;
    if (!PyArg_Parse(argument, "l", &change)) {
        return NULL;
    }
    const int64_t both = atomic_fetch_add(&products_and_forks, change * WAITING_FORK);
    return PyLong_FromLongLong(both % WAITING_FORK);
}

static PyObject *matmul(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *a = NULL;
    PyObject *b = NULL;
    PyObject *out = NULL;
    PyObject *numpy = NULL;
    long long block_size = 0;
    long long levels = 0;
    ga_python_call call;
    if (!PyArg_ParseTuple(arguments, "OOO!LLOO&:matmul", &a, &b, &PyArray_Type, &out, &block_size,
                          &levels, &numpy, ga_parse_call, &call)) {
        return NULL;
    }
    ga_matmul_request request = {.block_size = block_size, .levels = levels};
    if (!read_request(a, b, out, &request)) {
        return PyErr_Format(PyExc_TypeError, "expected native matrices of one float type");
    }
    if (numpy != Py_None && suits_numpy(&request) && !ga_matmul_tries_gpu(&request, &call.call)) {
        PyObject *product = hand_over(numpy, a, b, out);
        const bool declined = product == Py_None;
        Py_XDECREF(product);
        if (!declined) {
            return product ? Py_NewRef(Py_None) : NULL;
        }
    }
    ga_begin_call(&call);
    return ga_end_call(&call, ga_matmul(&request, &call.call));
}

PyMethodDef ga_matmul_functions[] = {
    {"small_matmul", (PyCFunction)(void (*)(void))small_matmul, METH_FASTCALL, NULL},
    {"count_waiting_fork", count_waiting_fork, METH_O, NULL},
    {"matmul", matmul, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
