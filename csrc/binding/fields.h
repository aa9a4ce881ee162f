/* Fills a C struct from a Python named tuple, field by field and by name. */
#ifndef GA_BINDING_FIELDS_H
#define GA_BINDING_FIELDS_H

#include <stddef.h>

#include "binding/names.h"

/* Has the form of PyArg_Parse's "O&" converters: 1 on success, else 0 with an exception set. */
typedef int ga_converter(PyObject *object, void *target);

typedef struct {
    const char *name; /* in the named tuple; NULL ends a list of fields */
    size_t offset;    /* in the struct */
    ga_converter *convert;
    const ga_names *names;      /* for an enum, in place of `convert` */
    PyObject *_Atomic interned; /* `name` as a Python string, made on first use and kept */
} ga_field;

/* The struct may point into the values afterwards. A tuple cannot change, so they live as long as
 * it does, even while the GIL is released. */
int ga_read_fields(PyObject *named_tuple, ga_field *fields, void *target);

ga_converter ga_to_bool, ga_to_int, ga_to_int64, ga_to_double;
/* Stores the object itself, as a borrowed reference. */
ga_converter ga_to_object;

#endif
