/* How a range's elements lie in its bytes, and its slices. A loop over tiles takes one for each launch. */
#include "binding.h"

/* Whether the axes from `first` on leave no gaps. Sets `size` to the bytes of their elements. */
static bool is_compact(const axes *of, size_t first, size_t item_size, size_t *size) {
    bool has_gaps = false;
    *size = item_size;
    for (size_t axis = of->count; axis-- > first;) {
        has_gaps |= of->lengths[axis] != 1 && (size_t)of->strides[axis] != *size;
        *size *= (size_t)of->lengths[axis];
    }
    return !has_gaps || !*size;
}

bool range_lay_out(range *made, const axes *of) {
    made->arg.rows = made->arg.pitch = 0;
    if (!is_compact(of, 0, made->item_size, &made->arg.size)) {
        if (!is_compact(of, 1, made->item_size, &made->arg.size))
            return refuse(PyExc_ValueError, "an array of shape %R and strides %R is neither contiguous nor a tile",
                          made->shape, made->strides);
        made->arg.rows = (size_t)of->lengths[0], made->arg.pitch = (size_t)of->strides[0];
    }
    made->number = made->arg.pitch && of->count == 1 ? 0 : made->item_number;
    made->row_size = of->count > 1 ? (size_t)of->lengths[of->count - 1] * made->item_size : SIZE_MAX;
    return true;
}

bool range_axes(const range *of, axes *found) {
    found->count = (size_t)PyTuple_GET_SIZE(of->shape);
    if (found->count > MAX_AXES || PyTuple_GET_SIZE(of->strides) != PyTuple_GET_SIZE(of->shape))
        return refuse(PyExc_ValueError, "the shape has %zu axes, but the limit is %d", found->count, MAX_AXES);
    for (size_t axis = 0; axis < found->count; axis++) {
        found->lengths[axis] = PyLong_AsSsize_t(PyTuple_GET_ITEM(of->shape, axis));
        found->strides[axis] = PyLong_AsSsize_t(PyTuple_GET_ITEM(of->strides, axis));
    }
    return !PyErr_Occurred();
}

/* Works through the axes of `whole`, from the first. */
typedef struct selection {
    axes whole, kept;
    size_t next, offset;
    bool is_empty;
} selection;

static bool keep_axis(selection *in, Py_ssize_t length, Py_ssize_t stride) {
    if (in->kept.count == MAX_AXES) return refuse(PyExc_IndexError, "a slice cannot have more than %d axes", MAX_AXES);
    in->kept.lengths[in->kept.count] = length, in->kept.strides[in->kept.count++] = stride;
    in->is_empty |= !length;
    return true;
}

static bool keep_axes(selection *in, size_t count) {
    for (; count; count--, in->next++)
        if (!keep_axis(in, in->whole.lengths[in->next], in->whole.strides[in->next])) return false;
    return true;
}

static bool take_index(selection *in, PyObject *key) {
    if (in->next >= in->whole.count) __builtin_unreachable(); /* select_all has counted the indices */
    Py_ssize_t length = in->whole.lengths[in->next], stride = in->whole.strides[in->next], start, stop, step;
    in->next++;
    if (PySlice_Check(key)) {
        if (PySlice_Unpack(key, &start, &stop, &step)) return false;
        if (step != 1) return refuse(PyExc_ValueError, "a slice of a buffer must have step 1, not %zd", step);
        if (!keep_axis(in, PySlice_AdjustIndices(length, &start, &stop, 1), stride)) return false;
    } else {
        if (!PyIndex_Check(key) || PyBool_Check(key)) /* to NumPy a bool is a mask */
            return refuse(PyExc_TypeError, "a buffer is indexed by integers and slices, not by %s",
                          Py_TYPE(key)->tp_name);
        start = PyNumber_AsSsize_t(key, PyExc_IndexError);
        if (start == -1 && PyErr_Occurred()) return false;
        if (start < -length || start >= length)
            return refuse(PyExc_IndexError, "the index %zd is outside an axis of length %zd", start, length);
        if (start < 0) start += length;
    }
    in->offset += (size_t)start * (size_t)stride;
    return true;
}

static bool select_all(selection *in, const range *from, PyObject *const *keys, size_t count) {
    size_t indices = 0, ellipses = 0;
    for (size_t i = 0; i < count; i++) {
        ellipses += keys[i] == Py_Ellipsis;
        indices += keys[i] != Py_Ellipsis && keys[i] != Py_None;
    }
    if (ellipses > 1) return refuse(PyExc_IndexError, "an index can have only one ellipsis");
    if (indices > in->whole.count)
        return refuse(PyExc_IndexError, "%zu indices are too many for the shape %R", indices, from->shape);
    for (size_t i = 0; i < count; i++) {
        bool is_taken = keys[i] == Py_None       ? keep_axis(in, 1, 0)
                        : keys[i] == Py_Ellipsis ? keep_axes(in, in->whole.count - indices)
                                                 : take_index(in, keys[i]);
        if (!is_taken) return false;
    }
    return keep_axes(in, in->whole.count - in->next);
}

PyObject *range_subscript(PyObject *self, PyObject *key) {
    const range *from = (const range *)self;
    if (!from->storage || Py_IS_TYPE(self, &access_type))
        return PyErr_Format(PyExc_TypeError, "%s cannot be sliced: slice the buffer", Py_TYPE(self)->tp_name);
    selection chosen;
    chosen.kept.count = chosen.next = chosen.offset = 0, chosen.is_empty = false;
    bool is_tuple = PyTuple_Check(key);
    if (!range_axes(from, &chosen.whole) || !select_all(&chosen, from, is_tuple ? &PyTuple_GET_ITEM(key, 0) : &key,
                                                        is_tuple ? (size_t)PyTuple_GET_SIZE(key) : 1))
        return NULL;
    range *made = (range *)range_new(Py_TYPE(self), from);
    if (!made) return NULL;
    const axes *kept = &chosen.kept;
    if (!chosen.is_empty) made->arg.offset += chosen.offset;
    Py_SETREF(made->shape, tuple_of(kept->lengths, (int32_t)kept->count));
    if (kept->count != chosen.whole.count ||
        memcmp(kept->strides, chosen.whole.strides, kept->count * sizeof *kept->strides) != 0)
        Py_SETREF(made->strides, tuple_of(kept->strides, (int32_t)kept->count));
    if (!made->shape || !made->strides || !range_lay_out(made, kept)) Py_CLEAR(made);
    return (PyObject *)made;
}
