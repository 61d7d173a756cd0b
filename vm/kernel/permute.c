// Puts a tensor's axes in another order.
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// An axis of the result, with the distance between its items in the input and in the output.
typedef struct {
    size_t length, in_stride, out_stride;
} Axis;

static void copy_plane(double *restrict out, const double *in, Axis rows, Axis columns) {
    for (size_t top = 0; top < rows.length; top += BAND_ROWS)
        transpose_band(out + top * rows.out_stride, rows.out_stride, in + top, columns.in_stride,
                       smaller(BAND_ROWS, rows.length - top), columns.length);
}

void kernel_transpose(double *out, const double *in, size_t rows, size_t columns) {
    if (rows && columns)
        copy_plane(out, in, (Axis){columns, 1, rows}, (Axis){rows, columns, 1});
}

// The last axis is the output's innermost. Unless it is the input's too, the one before it is.
static void copy_axes(double *out, const double *in, const Axis *axes, size_t rank) {
    if (rank == 1)
        memcpy(out, in, axes->length * sizeof(double));
    else if (rank == 2 && axes->in_stride == 1)
        copy_plane(out, in, axes[0], axes[1]);
    else
        for (size_t i = 0; i < axes->length; i++)
            copy_axes(out + i * axes->out_stride, in + i * axes->in_stride, axes + 1, rank - 1);
}

void kernel_permute(double *out, const double *in, size_t rank, const size_t *dims,
                    const size_t *order) {
    size_t strides[KERNEL_MAX_RANK], count = 1;
    for (size_t i = rank; i-- > 0; count *= dims[i])
        strides[i] = count;
    if (count <= 1) {
        memcpy(out, in, count * sizeof(double));
        return;
    }
    // Axes of length 1 are dropped, and neighbours that stay neighbours become one axis.
    Axis axes[KERNEL_MAX_RANK] = {0};
    size_t used = 0;
    for (size_t i = 0; i < rank; i++) {
        Axis axis = {dims[order[i]], strides[order[i]], count /= dims[order[i]]};
        if (axis.length == 1)
            continue;
        if (used && axes[used - 1].in_stride == axis.length * axis.in_stride)
            axis.length *= axes[--used].length;
        axes[used++] = axis;
    }
    for (size_t i = 0; i + 2 < used; i++) {
        if (axes[i].in_stride == 1) {
            Axis innermost = axes[i];
            axes[i] = axes[i + 1];
            axes[i + 1] = innermost;
        }
    }
    copy_axes(out, in, axes, used);
}
