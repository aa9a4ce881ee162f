#include "binding/fields.h"

static int convert(const ga_field *field, PyObject *value, void *member) {
    if (!field->names) {
        return field->convert(value, member);
    }
    const int number = ga_value_named(field->names, value);
    *(int *)member = number;
    return number >= 0;
}

int ga_read_fields(PyObject *named_tuple, ga_field *fields, void *target) {
    if (!PyTuple_Check(named_tuple)) {
        PyErr_Format(PyExc_TypeError, "expected a named tuple, got %R", named_tuple);
        return 0;
    }
    for (ga_field *field = fields; field->name; field++) {
        PyObject *name = field->interned;
        if (!name) {
            field->interned = name = PyUnicode_InternFromString(field->name);
        }
        PyObject *value = name ? PyObject_GetAttr(named_tuple, name) : NULL;
        const int converted = value && convert(field, value, (char *)target + field->offset);
        Py_XDECREF(value);
        if (!converted) {
            return 0;
        }
    }
    return 1;
}

int ga_to_bool(PyObject *object, void *target) {
    const int truth = PyObject_IsTrue(object);
    *(bool *)target = truth > 0;
    return truth >= 0;
}

int ga_to_int(PyObject *object, void *target) {
    return PyArg_Parse(object, "i", target);
}

int ga_to_int64(PyObject *object, void *target) {
    const long long number = PyLong_AsLongLong(object);
    *(int64_t *)target = number;
    return number != -1 || !PyErr_Occurred();
}

int ga_to_double(PyObject *object, void *target) {
    return PyArg_Parse(object, "d", target);
}

int ga_to_object(PyObject *object, void *target) {
    *(PyObject **)target = object;
    return 1;
}
