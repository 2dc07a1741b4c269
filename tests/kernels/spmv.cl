// y = A x for a matrix in compressed rows, in the style of a code generator.
#if defined(cl_khr_fp64)
#  pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_amd_fp64)
#  pragma OPENCL EXTENSION cl_amd_fp64 : enable
#else
#  error "double precision is required"
#endif

#define PASTE_(a, b) a##_##b
#define PASTE(a, b) PASTE_(a, b)

__kernel void PASTE(csr_product, REAL)
(
  ulong rows,
  __global const unsigned int * row_start,
  __global const unsigned int * column,
  __global const REAL * value,
  __global const REAL * x,
  __global REAL * y
)
{
  ulong row = get_global_id(0);
  if (row < rows)
  {
    REAL sum = (REAL)0;
    unsigned int end = row_start[row + 1];
    for (unsigned int k = row_start[row]; k < end; ++k)
      sum += value[k] * x[column[k]];
    y[row] = sum;
  }
}
