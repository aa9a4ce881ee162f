/* _core.Shortcut wraps a Python function. A small call on the CPU, with plain arguments, is
 * answered here; any other goes to the function, which alone has the checks and the error messages.
 */
#include "binding/small_calls.h"

#include <stddef.h>

#include "binding/layout.h"
#include "binding/variables.h"

typedef struct {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyObject *attributes;
    PyObject *function;
    const ga_small_function *small;
} shortcut;

enum { STACK_VALUES = 256 };

/* Only one-dimensional input is answered here, and for that the axis 0 or -1 changes nothing. */
static bool names_the_only_axis(const ga_small_function *small, PyObject *keyword,
                                PyObject *value) {
    double axis = 1;
    return PyUnicode_CompareWithASCIIString(keyword, "axis") == 0 &&
           strcmp(small->parameters[0], "x") == 0 && PyLong_CheckExact(value) &&
           ga_plain_number(value, &axis) && (axis == 0 || axis == -1);
}

/* Matches the call's arguments to the function's parameters. False if there is one that the C
 * version does not take, or one is given twice. */
static bool bind(const ga_small_function *small, PyObject *const *given, Py_ssize_t positional,
                 PyObject *keywords, PyObject **bound, PyObject **use_gpu) {
    if (positional > small->positional) {
        return false;
    }
    for (Py_ssize_t k = 0; k < positional; k++) {
        bound[k] = given[k];
    }
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, k);
        int index = 0;
        while (small->parameters[index] &&
               PyUnicode_CompareWithASCIIString(keyword, small->parameters[index]) != 0) {
            index++;
        }
        if (!small->parameters[index] &&
            names_the_only_axis(small, keyword, given[positional + k])) {
            continue;
        }
        PyObject **place = small->parameters[index] ? &bound[index] : use_gpu;
        if (*place ||
            (place == use_gpu && PyUnicode_CompareWithASCIIString(keyword, "use_gpu") != 0)) {
            return false;
        }
        *place = given[positional + k];
    }
    return bound[0] != NULL;
}

/* False unless the list or tuple still has `count` items, and each is of a kind that is read. */
static inline bool read_items(PyObject *sequence, Py_ssize_t count, bool with_decimals,
                              double *values) {
    if (PySequence_Fast_GET_SIZE(sequence) != count) {
        return false;
    }
    PyObject *const *items = PySequence_Fast_ITEMS(sequence);
    for (Py_ssize_t k = 0; k < count; k++) {
        PyObject *item = items[k];
        if (PyFloat_CheckExact(item)) {
            values[k] = PyFloat_AS_DOUBLE(item);
        } else if (with_decimals && strcmp(Py_TYPE(item)->tp_name, "decimal.Decimal") == 0) {
            values[k] = PyFloat_AsDouble(item);
            if (PyErr_Occurred()) {
                return false;
            }
        } else if (!ga_plain_number(item, &values[k])) {
            return false;
        }
    }
    return true;
}

/* Reads a list or tuple as it is at one moment. Python lifts a list's lock whenever the thread
 * waits, as converting a Decimal may, so those are read from a copy. */
static bool read_sequence(PyObject *sequence, Py_ssize_t count, double *values) {
    bool read = false;
    Py_BEGIN_CRITICAL_SECTION(sequence);
    read = read_items(sequence, count, false, values);
    Py_END_CRITICAL_SECTION();
    if (!read) {
        PyObject *copy = PySequence_Tuple(sequence);
        read = copy && read_items(copy, count, true, values);
        PyErr_Clear();
        Py_XDECREF(copy);
    }
    return read;
}

/* Runs the C version on `input`. NULL without an exception means that Python must take the call. */
static PyObject *run_on(const ga_small_function *function, PyObject *input, ga_small_call small) {
    ga_strided_array layout;
    ga_lines lines = {0};
    if (PyArray_CheckExact(input) && PyArray_NDIM((PyArrayObject *)input) == 1 &&
        ga_describe_lines(input, 1, &layout, &lines)) {
        small.values = lines.values;
        small.count = lines.length;
    } else if (PyList_CheckExact(input) || PyTuple_CheckExact(input)) {
        small.count = PySequence_Fast_GET_SIZE(input);
    }
    if (small.count == 0 || small.count >= GA_FEW_VALUES) {
        return NULL;
    }
    if (small.values) {
        return function->run(function->operation, &small);
    }
    double few[STACK_VALUES];
    double *many =
        small.count > STACK_VALUES ? PyMem_Malloc((size_t)small.count * sizeof *many) : NULL;
    double *values = small.count > STACK_VALUES ? many : few;
    small.values = values;
    if (values && lines.layout) {
        ga_read_line(&lines, small.call->isa, values);
    }
    const bool read = values && (lines.layout || read_sequence(input, small.count, values));
    PyObject *result = read ? function->run(function->operation, &small) : NULL;
    PyMem_Free(many);
    return result;
}

static PyObject *call_shortcut(PyObject *object, PyObject *const *given, size_t flags,
                               PyObject *keywords) {
    const shortcut *self = (shortcut *)object;
    PyObject *bound[GA_MOST_ARGUMENTS] = {NULL};
    PyObject *use_gpu = NULL;
    ga_variable_texts texts;
    ga_call call; /* not zeroed, to save time: most of it is the fallback message's buffer */
    call.threads = 1;
    call.gpu = GA_GPU_NEVER;
    call.poll = NULL;
    if (bind(self->small, given, PyVectorcall_NARGS(flags), keywords, bound, &use_gpu) &&
        ga_choose_isa(use_gpu, ga_current_variables(&texts), &call.isa)) {
        PyObject *result =
            run_on(self->small, bound[0], (ga_small_call){.arguments = bound + 1, .call = &call});
        if (result || PyErr_Occurred()) {
            return result;
        }
    }
    return PyObject_Vectorcall(self->function, given, flags, keywords);
}

static PyObject *new_shortcut(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    const char *name = NULL;
    PyObject *function = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &function)) {
        return NULL;
    }
    const ga_small_function *small = ga_find_small_function(name);
    if (!small) {
        return PyErr_Format(PyExc_ValueError, "there is no shortcut for %s", name);
    }
    shortcut *self = (shortcut *)type->tp_alloc(type, 0);
    if (self) {
        self->vectorcall = call_shortcut;
        self->function = Py_NewRef(function);
        self->small = small;
    }
    return (PyObject *)self;
}

static void free_shortcut(PyObject *object) {
    Py_XDECREF(((shortcut *)object)->attributes);
    Py_XDECREF(((shortcut *)object)->function);
    Py_TYPE(object)->tp_free(object);
}

static PyObject *show_shortcut(PyObject *object) {
    return PyObject_Repr(((shortcut *)object)->function);
}

/* Having __get__ is what makes help() and inspect treat it as a routine. */
static PyObject *get_shortcut(PyObject *object, PyObject *instance, PyObject *type) {
    (void)instance;
    (void)type;
    return Py_NewRef(object);
}

/* It is pickled by name, as a function is. */
static PyObject *reduce_shortcut(PyObject *object, PyObject *unused) {
    (void)unused;
    return PyUnicode_FromString(((shortcut *)object)->small->name);
}

static PyMethodDef methods[] = {{"__reduce__", reduce_shortcut, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};
static PyGetSetDef properties[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL}};

PyTypeObject ga_shortcut_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "gpuaccel._core.Shortcut",
    .tp_basicsize = sizeof(shortcut),
    .tp_flags = Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = new_shortcut,
    .tp_dealloc = free_shortcut,
    .tp_call = PyVectorcall_Call,
    .tp_vectorcall_offset = offsetof(shortcut, vectorcall),
    .tp_dictoffset = offsetof(shortcut, attributes),
    .tp_repr = show_shortcut,
    .tp_descr_get = get_shortcut,
    .tp_methods = methods,
    .tp_getset = properties,
};
