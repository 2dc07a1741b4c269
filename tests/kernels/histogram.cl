// A histogram of bytes, in the dialect of OpenCL 1.0, where atomics were extensions.
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable

#define NUM_BINS 256

__kernel void clearBins(__global unsigned int *d_Bins){
    d_Bins[get_global_id(0)] = 0U;
}

__kernel void histogram256(
    __global const uchar4 *d_Data,
    __global unsigned int *d_Bins,
    unsigned int dataCount
){
    __local unsigned int l_Bins[NUM_BINS];

    for(size_t bin = get_local_id(0); bin < NUM_BINS; bin += get_local_size(0))
        l_Bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for(unsigned int pos = get_global_id(0); pos < dataCount; pos += get_global_size(0)){
        uchar4 bytes = d_Data[pos];
        atom_inc(&l_Bins[bytes.x]);
        atom_inc(&l_Bins[bytes.y]);
        atom_inc(l_Bins + bytes.z);
        atom_inc(l_Bins + bytes.w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for(size_t bin = get_local_id(0); bin < NUM_BINS; bin += get_local_size(0))
        if(l_Bins[bin])
            atom_add(d_Bins + bin, l_Bins[bin]);
}
