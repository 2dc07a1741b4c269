! sluice for Fortran 2018. Compile this file with your program, and link libsluice.
! sluice.h is the contract. What differs here:
!   - Every handle is a type(c_ptr), and what C lets be NULL is an optional argument.
!   - Strings and argument lists are Fortran's own, with no NUL and no count. The C forms are slc_c_*.
!   - Fortran ignores letter case, so SLC_READ is SLC_ACCESS_READ, SLC_F64 is SLC_TYPE_F64, and so on.
module sluice
    use, intrinsic :: iso_c_binding
    implicit none
    public
    private :: to_c, range1_int, range1_size, range2_int, range2_size, range3_int, range3_size

    enum, bind(c)
        enumerator :: SLC_OK = 0, SLC_INVALID, SLC_UNSUPPORTED, SLC_NO_DEVICE, SLC_NO_MEMORY, SLC_LIMIT, SLC_IO_FAILED
        enumerator :: SLC_BUILD_FAILED, SLC_TASK_FAILED, SLC_DEVICE_FAILED, SLC_SKIPPED, SLC_DEADLOCK
        enumerator :: SLC_COMMANDS = 0, SLC_REPLAYED_COMMANDS, SLC_SUBMISSIONS, SLC_BYTES_TO_DEVICE
        enumerator :: SLC_BYTES_FROM_DEVICE, SLC_NATIVE_EVENTS, SLC_HOST_VISIBLE_EVENTS, SLC_EVENT_QUERIES
        enumerator :: SLC_KERNEL_BUILDS, SLC_EVICTIONS, SLC_REPEATED_COMMANDS, SLC_SINGLE_PATHS, SLC_FUSED_COMMANDS
        enumerator :: SLC_ACCESS_READ = 1, SLC_ACCESS_WRITE = 3, SLC_ACCESS_DISCARD = 4
        enumerator :: SLC_DEVICE_MEMORY = 0, SLC_HOST_MEMORY, SLC_SHARED_MEMORY
        enumerator :: SLC_OPENCL_C = 0, SLC_CUDA_C, SLC_PTX, SLC_CUBIN, SLC_SPIRV
        enumerator :: SLC_ARG_BUFFER = 1, SLC_ARG_POINTER, SLC_ARG_SCALAR, SLC_ARG_BYTES, SLC_ARG_LOCAL
        enumerator :: SLC_INTEGER = 1, SLC_FLOATING
        enumerator :: SLC_IN_ORDER = 1, SLC_PROFILING = 2, SLC_DISCARD_EVENTS = 4, SLC_BATCH_EVENTS = 8
        enumerator :: SLC_CAPTURABLE = 1, SLC_MARKER = 2
        enumerator :: SLC_PARAMETER_VALUE = 1, SLC_PARAMETER_GLOBAL, SLC_PARAMETER_CONSTANT, SLC_PARAMETER_LOCAL
        enumerator :: SLC_PARAMETER_IMAGE, SLC_PARAMETER_LAYOUT, SLC_PARAMETER_SAMPLER
        enumerator :: SLC_SUM = 1, SLC_MIN, SLC_MAX
        enumerator :: SLC_TYPE_I32 = 1, SLC_TYPE_U32, SLC_TYPE_I64, SLC_TYPE_U64, SLC_TYPE_F32, SLC_TYPE_F64
        enumerator :: SLC_ORDER_R = 4272, SLC_ORDER_A, SLC_ORDER_RG, SLC_ORDER_RA, SLC_ORDER_RGBA = 4277, SLC_ORDER_BGRA
        enumerator :: SLC_ORDER_ARGB, SLC_ORDER_INTENSITY, SLC_ORDER_LUMINANCE, SLC_ORDER_DEPTH = 4285
        enumerator :: SLC_CHANNEL_SNORM8 = 4304, SLC_CHANNEL_SNORM16, SLC_CHANNEL_UNORM8, SLC_CHANNEL_UNORM16
        enumerator :: SLC_CHANNEL_INT8 = 4311, SLC_CHANNEL_INT16, SLC_CHANNEL_INT32, SLC_CHANNEL_UINT8
        enumerator :: SLC_CHANNEL_UINT16, SLC_CHANNEL_UINT32, SLC_CHANNEL_HALF, SLC_CHANNEL_FLOAT
        enumerator :: SLC_NORMALIZED_COORDS = 1, SLC_ADDRESS_NONE = 0, SLC_ADDRESS_CLAMP_TO_EDGE = 2
        enumerator :: SLC_ADDRESS_CLAMP = 4, SLC_ADDRESS_REPEAT = 6, SLC_ADDRESS_MIRRORED_REPEAT = 8
        enumerator :: SLC_FILTER_NEAREST = 16, SLC_FILTER_LINEAR = 32
    end enum
    integer(c_size_t), parameter :: SLC_TO_END = -1

    type, bind(c) :: slc_cleanup
        type(c_funptr) :: function = c_null_funptr
        type(c_ptr) :: data = c_null_ptr
    end type

    type, bind(c) :: slc_context_options
        type(c_ptr) :: devices = c_null_ptr, cache_dir = c_null_ptr, trace_file = c_null_ptr
        integer(c_size_t) :: memory_limit = 0
        integer(c_int32_t) :: cpu_threads = 0, discrete_cpus = 0
        integer(c_int64_t) :: reserved(8) = 0
    end type

    type, bind(c) :: slc_device_info
        type(c_ptr) :: backend, name ! for slc_string
        integer(c_size_t) :: memory, max_group_size, local_memory
        integer(c_int32_t) :: compute_units, index
        logical(c_bool) :: is_gpu, shares_host_memory, has_double
        integer(c_int32_t) :: sub_group_size
        type(c_ptr) :: features
        integer(c_size_t) :: max_group(3)
        integer(c_int32_t) :: vendor_id, clock_mhz
    end type

    type, bind(c) :: slc_allocation
        type(c_ptr) :: start
        integer(c_size_t) :: size
        type(c_ptr) :: device
        integer(c_int) :: kind
        integer(c_int64_t) :: reserved(2)
    end type

    type, bind(c) :: slc_program_info
        integer(c_size_t) :: kernel_count, variables_size
        integer(c_int64_t) :: reserved(4)
    end type

    type, bind(c) :: slc_kernel_info
        type(c_ptr) :: name, attributes ! for slc_string
        integer(c_size_t) :: parameter_count, required_group(3), local_size
        integer(c_int32_t) :: required_sub_group
        integer(c_int64_t) :: reserved(4)
    end type

    type, bind(c) :: slc_parameter_info
        type(c_ptr) :: name, type ! for slc_string
        integer(c_int) :: kind, access
        integer(c_size_t) :: size
        logical(c_bool) :: is_const, is_volatile, is_restrict
        integer(c_int64_t) :: reserved(4)
    end type

    type, bind(c) :: slc_wrap_options
        type(c_ptr) :: device = c_null_ptr
        logical(c_bool) :: read_only = .false.
        type(slc_cleanup) :: cleanup = slc_cleanup()
        integer(c_int64_t) :: reserved(4) = 0
    end type

    type, bind(c) :: slc_header
        type(c_ptr) :: name = c_null_ptr, text = c_null_ptr
    end type

    type, bind(c) :: slc_source
        integer(c_int) :: language = SLC_OPENCL_C
        type(c_ptr) :: data = c_null_ptr
        integer(c_size_t) :: size = 0
        type(c_ptr) :: path = c_null_ptr, flags = c_null_ptr, headers = c_null_ptr
        integer(c_size_t) :: header_count = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    type, bind(c) :: slc_call
        type(c_ptr) :: args, sizes
        integer(c_size_t) :: arg_count, begin(3), end(3)
        type(c_ptr) :: device, stream
    end type

    type, bind(c) :: slc_arg
        integer(c_int) :: kind = 0, access = 0
        integer(c_int64_t) :: value = 0
        integer(c_size_t) :: offset = 0, size = 0, rows = 0, pitch = 0
    end type

    type, bind(c) :: slc_range
        integer(c_size_t) :: dimensions = 0, size(3) = 1, group(3) = 0, offset(3) = 0
        integer(c_int64_t) :: reserved(2) = 0
    end type

    type, bind(c) :: slc_place
        type(c_ptr) :: buffer = c_null_ptr
        integer(c_size_t) :: offset = 0
        type(c_ptr) :: pointer = c_null_ptr
    end type

    type, bind(c) :: slc_image
        integer(c_int) :: order = 0, type = 0
        integer(c_int32_t) :: width = 0, height = 0, depth = 0, pixel_size = 0, row_pitch = 0, slice_pitch = 0
    end type

    type, bind(c) :: slc_submit
        type(c_ptr) :: after = c_null_ptr
        integer(c_size_t) :: after_count = 0
        type(c_ptr) :: event = c_null_ptr, label = c_null_ptr
        type(slc_cleanup) :: cleanup = slc_cleanup()
        integer(c_int32_t) :: flags = 0
        integer(c_int64_t) :: reserved(3) = 0
    end type

    type, bind(c) :: slc_times
        integer(c_int64_t) :: submitted, started, ended
    end type

    type, bind(c) :: slc_plan_options
        logical(c_bool) :: profiling = .false.
        integer(c_int32_t) :: lanes = 0
        integer(c_int64_t) :: reserved(4) = 0
    end type

    type, bind(c) :: slc_plan_info
        integer(c_size_t) :: nodes = 0, partitions = 0, single_path_partitions = 0
        integer(c_int64_t) :: reserved(5) = 0
    end type

    abstract interface
        integer(c_int) function slc_function(call) bind(c)
            import
            type(slc_call), intent(in) :: call
        end function
    end interface

    interface slc_range1
        module procedure range1_int, range1_size
    end interface
    interface slc_range2
        module procedure range2_int, range2_size
    end interface
    interface slc_range3
        module procedure range3_int, range3_size
    end interface

    interface
        type(c_ptr) function slc_c_version() bind(c, name="slc_version")
            import
        end function
        type(c_ptr) function slc_c_status_name(status) bind(c, name="slc_status_name")
            import
            integer(c_int), value :: status
        end function
        type(c_ptr) function slc_c_last_error() bind(c, name="slc_last_error")
            import
        end function
        integer(c_int) function slc_c_fail(status, message) bind(c, name="slc_fail")
            import
            integer(c_int), value :: status
            character(kind=c_char), intent(in) :: message(*)
        end function
        subroutine slc_retain(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine
        integer(c_int) function slc_release(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function slc_check_released() bind(c)
            import
        end function
        integer(c_int) function slc_context_create(options, context) bind(c)
            import
            type(slc_context_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: context
        end function
        integer(c_int) function slc_context_wait(context) bind(c)
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function slc_context_wait_for(context, nanoseconds, ended) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: nanoseconds
            logical(c_bool), intent(out) :: ended
        end function
        integer(c_size_t) function slc_device_count(context) bind(c)
            import
            type(c_ptr), value :: context
        end function
        type(c_ptr) function slc_device_at(context, index) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_size_t), value :: index
        end function
        type(c_ptr) function slc_c_backend_problem(context, backend) bind(c, name="slc_backend_problem")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: backend(*)
        end function
        type(c_ptr) function slc_device_describe(device) bind(c)
            import
            type(c_ptr), value :: device
        end function
        integer(c_int) function slc_device_free_memory(device, bytes) bind(c)
            import
            type(c_ptr), value :: device
            integer(c_size_t), intent(out) :: bytes
        end function
        integer(c_int64_t) function slc_device_counter(device, counter) bind(c)
            import
            type(c_ptr), value :: device
            integer(c_int), value :: counter
        end function
        integer(c_int) function slc_buffer_create(context, size, initial, buffer) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_size_t), value :: size
            type(*), intent(in), optional :: initial(*)
            type(c_ptr), intent(out) :: buffer
        end function
        integer(c_int) function slc_buffer_wrap(context, size, memory, options, buffer) bind(c)
            import
            type(c_ptr), value :: context, memory
            integer(c_size_t), value :: size
            type(slc_wrap_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: buffer
        end function
        integer(c_size_t) function slc_buffer_size(buffer) bind(c)
            import
            type(c_ptr), value :: buffer
        end function
        integer(c_int) function slc_c_buffer_set_name(buffer, name) bind(c, name="slc_buffer_set_name")
            import
            type(c_ptr), value :: buffer
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function slc_c_buffer_name(buffer) bind(c, name="slc_buffer_name")
            import
            type(c_ptr), value :: buffer
        end function
        integer(c_int) function slc_image_describe(order, type, width, height, depth, image) bind(c)
            import
            integer(c_int), value :: order, type
            integer(c_size_t), value :: width, height, depth
            type(slc_image), intent(out) :: image
        end function
        integer(c_size_t) function slc_image_size(image) bind(c)
            import
            type(slc_image), intent(in) :: image
        end function
        integer(c_int) function slc_map(buffer, access, offset, size, pointer) bind(c)
            import
            type(c_ptr), value :: buffer
            integer(c_int), value :: access
            integer(c_size_t), value :: offset, size
            type(c_ptr), intent(out) :: pointer
        end function
        integer(c_int) function slc_map_on(device, buffer, access, offset, size, pointer) bind(c)
            import
            type(c_ptr), value :: device, buffer
            integer(c_int), value :: access
            integer(c_size_t), value :: offset, size
            type(c_ptr), intent(out) :: pointer
        end function
        integer(c_int) function slc_unmap(buffer, pointer) bind(c)
            import
            type(c_ptr), value :: buffer, pointer
        end function
        integer(c_int) function slc_alloc(device, kind, size, pointer) bind(c)
            import
            type(c_ptr), value :: device
            integer(c_int), value :: kind
            integer(c_size_t), value :: size
            type(c_ptr), intent(out) :: pointer
        end function
        integer(c_int) function slc_free(device, pointer) bind(c)
            import
            type(c_ptr), value :: device, pointer
        end function
        integer(c_int) function slc_pointer_describe(context, pointer, allocation) bind(c)
            import
            type(c_ptr), value :: context, pointer
            type(slc_allocation), intent(out) :: allocation
        end function
        integer(c_int) function slc_temporary_end(queue, pointer) bind(c)
            import
            type(c_ptr), value :: queue, pointer
        end function
        integer(c_int) function slc_program_create(context, sources, count, program) bind(c)
            import
            type(c_ptr), value :: context
            type(slc_source), intent(in) :: sources(*)
            integer(c_size_t), value :: count
            type(c_ptr), intent(out) :: program
        end function
        integer(c_int) function slc_c_program_kernel(program, name, kernel) bind(c, name="slc_program_kernel")
            import
            type(c_ptr), value :: program
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), intent(out) :: kernel
        end function
        integer(c_int) function slc_program_compile(context, source, object) bind(c)
            import
            type(c_ptr), value :: context
            type(slc_source), intent(in) :: source
            type(c_ptr), intent(out) :: object
        end function
        integer(c_int) function slc_program_link(context, objects, count, program) bind(c)
            import
            type(c_ptr), value :: context
            type(c_ptr), intent(in) :: objects(*)
            integer(c_size_t), value :: count
            type(c_ptr), intent(out) :: program
        end function
        type(c_ptr) function slc_program_log(program) bind(c)
            import
            type(c_ptr), value :: program
        end function
        integer(c_int) function slc_kernel_build(kernel, device, max_group_size) bind(c)
            import
            type(c_ptr), value :: kernel, device
            integer(c_size_t), intent(out), optional :: max_group_size
        end function
        integer(c_int) function slc_program_describe(program, device, info) bind(c)
            import
            type(c_ptr), value :: program, device
            type(slc_program_info), intent(out) :: info
        end function
        integer(c_int) function slc_program_describe_kernel(program, device, kernel, info) bind(c)
            import
            type(c_ptr), value :: program, device
            integer(c_size_t), value :: kernel
            type(slc_kernel_info), intent(out) :: info
        end function
        integer(c_int) function slc_program_describe_parameter(program, device, kernel, parameter, info) bind(c)
            import
            type(c_ptr), value :: program, device
            integer(c_size_t), value :: kernel, parameter
            type(slc_parameter_info), intent(out) :: info
        end function
        integer(c_int) function slc_c_call_fail(call, message) bind(c, name="slc_call_fail")
            import
            type(slc_call), intent(in) :: call
            character(kind=c_char), intent(in) :: message(*)
        end function
        subroutine slc_call_defer(call) bind(c)
            import
            type(slc_call), intent(in) :: call
        end subroutine
        subroutine slc_call_finish(call, result) bind(c)
            import
            type(slc_call), intent(in) :: call
            integer(c_int), value :: result
        end subroutine
        integer(c_int) function slc_c_function_kernel(context, function, name, kernel) &
            bind(c, name="slc_function_kernel")
            import
            type(c_ptr), value :: context
            type(c_funptr), value :: function
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), intent(out) :: kernel
        end function
        integer(c_int) function slc_queue_create(device, flags, queue) bind(c)
            import
            type(c_ptr), value :: device
            integer(c_int32_t), value :: flags
            type(c_ptr), intent(out) :: queue
        end function
        integer(c_int) function slc_queue_wait(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end function
        integer(c_int) function slc_queue_wait_for(queue, nanoseconds, ended) bind(c)
            import
            type(c_ptr), value :: queue
            integer(c_int64_t), value :: nanoseconds
            logical(c_bool), intent(out) :: ended
        end function
        integer(c_int) function slc_queue_after_stream(queue, stream) bind(c)
            import
            type(c_ptr), value :: queue, stream
        end function
        integer(c_int) function slc_stream_after_queue(stream, queue) bind(c)
            import
            type(c_ptr), value :: stream, queue
        end function
        integer(c_int) function slc_c_launch(queue, kernel, range, args, count, submit) bind(c, name="slc_launch")
            import
            type(c_ptr), value :: queue, kernel
            type(slc_range), value :: range
            type(slc_arg), intent(in) :: args(*)
            integer(c_size_t), value :: count
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_copy(queue, to, from, size, submit) bind(c)
            import
            type(c_ptr), value :: queue
            type(slc_place), value :: to, from
            integer(c_size_t), value :: size
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_copy_2d(queue, to, to_pitch, from, from_pitch, row_size, rows, submit) bind(c)
            import
            type(c_ptr), value :: queue
            type(slc_place), value :: to, from
            integer(c_size_t), value :: to_pitch, from_pitch, row_size, rows
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_fill(queue, to, size, pattern, pattern_size, submit) bind(c)
            import
            type(c_ptr), value :: queue
            type(slc_place), value :: to
            integer(c_size_t), value :: size, pattern_size
            type(*), intent(in) :: pattern(*)
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_prefetch(queue, buffer, offset, size, submit) bind(c)
            import
            type(c_ptr), value :: queue, buffer
            integer(c_size_t), value :: offset, size
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_barrier(queue, submit) bind(c)
            import
            type(c_ptr), value :: queue
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_c_host_task(queue, function, args, count, submit) bind(c, name="slc_host_task")
            import
            type(c_ptr), value :: queue
            type(c_funptr), value :: function
            type(slc_arg), intent(in) :: args(*)
            integer(c_size_t), value :: count
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_c_native_task(queue, function, args, count, submit) bind(c, name="slc_native_task")
            import
            type(c_ptr), value :: queue
            type(c_funptr), value :: function
            type(slc_arg), intent(in) :: args(*)
            integer(c_size_t), value :: count
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_reduce(queue, operation, type, to, from, count, submit) bind(c)
            import
            type(c_ptr), value :: queue
            integer(c_int), value :: operation, type
            type(slc_place), value :: to, from
            integer(c_size_t), value :: count
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_event_query(event, ended) bind(c)
            import
            type(c_ptr), value :: event
            logical(c_bool), intent(out) :: ended
        end function
        integer(c_int) function slc_event_wait(event) bind(c)
            import
            type(c_ptr), value :: event
        end function
        integer(c_int) function slc_event_wait_for(event, nanoseconds, ended) bind(c)
            import
            type(c_ptr), value :: event
            integer(c_int64_t), value :: nanoseconds
            logical(c_bool), intent(out) :: ended
        end function
        integer(c_int) function slc_event_notify(event, function, data) bind(c)
            import
            type(c_ptr), value :: event, data
            type(c_funptr), value :: function
        end function
        integer(c_int) function slc_event_create(context, event) bind(c)
            import
            type(c_ptr), value :: context
            type(c_ptr), intent(out) :: event
        end function
        integer(c_int) function slc_event_finish(event, result) bind(c)
            import
            type(c_ptr), value :: event
            integer(c_int), value :: result
        end function
        integer(c_int) function slc_event_times(event, times) bind(c)
            import
            type(c_ptr), value :: event
            type(slc_times), intent(out) :: times
        end function
        integer(c_int) function slc_graph_create(device, graph) bind(c)
            import
            type(c_ptr), value :: device
            type(c_ptr), intent(out) :: graph
        end function
        integer(c_int) function slc_graph_record(graph, queue) bind(c)
            import
            type(c_ptr), value :: graph, queue
        end function
        integer(c_int) function slc_graph_stop(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function
        integer(c_int) function slc_graph_add_edge(graph, from, to) bind(c)
            import
            type(c_ptr), value :: graph, from, to
        end function
        integer(c_int) function slc_c_graph_write_dot(graph, path) bind(c, name="slc_graph_write_dot")
            import
            type(c_ptr), value :: graph
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function slc_graph_finalize(graph, options, plan) bind(c)
            import
            type(c_ptr), value :: graph
            type(slc_plan_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: plan
        end function
        integer(c_int) function slc_plan_describe(plan, info) bind(c)
            import
            type(c_ptr), value :: plan
            type(slc_plan_info), intent(out) :: info
        end function
        integer(c_int) function slc_replay(queue, plan, submit) bind(c)
            import
            type(c_ptr), value :: queue, plan
            type(slc_submit), intent(in), optional :: submit
        end function
        integer(c_int) function slc_plan_node_times(plan, node, times) bind(c)
            import
            type(c_ptr), value :: plan, node
            type(slc_times), intent(out) :: times
        end function
        integer(c_int) function slc_plan_set_arg(plan, node, index, arg) bind(c)
            import
            type(c_ptr), value :: plan, node
            integer(c_size_t), value :: index
            type(slc_arg), intent(in) :: arg
        end function
        integer(c_int) function slc_plan_set_range(plan, node, range) bind(c)
            import
            type(c_ptr), value :: plan, node
            type(slc_range), value :: range
        end function
        integer(c_int) function slc_plan_update(plan, graph) bind(c)
            import
            type(c_ptr), value :: plan, graph
        end function
        integer(c_size_t) function slc_c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    ! ---- Strings ----

    ! The text at a C address, or "" for NULL.
    function slc_string(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        text = ""
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [slc_c_strlen(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function

    function slc_version() result(text)
        character(:), allocatable :: text
        text = slc_string(slc_c_version())
    end function

    function slc_status_name(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        text = slc_string(slc_c_status_name(status))
    end function

    function slc_last_error() result(text)
        character(:), allocatable :: text
        text = slc_string(slc_c_last_error())
    end function

    function slc_backend_problem(context, backend) result(text)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: backend
        character(:), allocatable :: text
        text = slc_string(slc_c_backend_problem(context, to_c(backend)))
    end function

    pure function to_c(text) result(ended)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: ended
        ended = trim(text)//c_null_char
    end function

    ! Ends the program with slc_last_error, unless the status is SLC_OK.
    subroutine slc_check(status)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: message
        if (status == SLC_OK) return
        message = slc_last_error()
        error stop message
    end subroutine

    ! ---- Calls that take strings or argument lists ----

    integer(c_int) function slc_fail(status, message)
        integer(c_int), intent(in) :: status
        character(*), intent(in) :: message
        slc_fail = slc_c_fail(status, to_c(message))
    end function

    ! A program of one source in OpenCL C.
    integer(c_int) function slc_program_from_text(context, text, program, flags)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: text
        type(c_ptr), intent(out) :: program
        character(*), intent(in), optional :: flags
        character(:, c_char), allocatable, target :: c_text, c_flags
        c_text = to_c(text)
        c_flags = c_null_char
        if (present(flags)) c_flags = to_c(flags)
        slc_program_from_text = slc_program_create(context, [slc_source(data=c_loc(c_text), flags=c_loc(c_flags))], &
                                                   1_c_size_t, program)
    end function

    integer(c_int) function slc_buffer_set_name(buffer, name)
        type(c_ptr), intent(in) :: buffer
        character(*), intent(in) :: name
        slc_buffer_set_name = slc_c_buffer_set_name(buffer, to_c(name))
    end function

    function slc_buffer_name(buffer) result(text)
        type(c_ptr), intent(in) :: buffer
        character(:), allocatable :: text
        text = slc_string(slc_c_buffer_name(buffer))
    end function

    integer(c_int) function slc_program_kernel(program, name, kernel)
        type(c_ptr), intent(in) :: program
        character(*), intent(in) :: name
        type(c_ptr), intent(out) :: kernel
        slc_program_kernel = slc_c_program_kernel(program, to_c(name), kernel)
    end function

    integer(c_int) function slc_function_kernel(context, function, name, kernel)
        type(c_ptr), intent(in) :: context
        procedure(slc_function) :: function
        character(*), intent(in) :: name
        type(c_ptr), intent(out) :: kernel
        slc_function_kernel = slc_c_function_kernel(context, c_funloc(function), to_c(name), kernel)
    end function

    integer(c_int) function slc_call_fail(call, message)
        type(slc_call), intent(in) :: call
        character(*), intent(in) :: message
        slc_call_fail = slc_c_call_fail(call, to_c(message))
    end function

    ! The address of a call's argument, counting from 1, for c_f_pointer.
    type(c_ptr) function slc_call_arg(call, number)
        type(slc_call), intent(in) :: call
        integer, intent(in) :: number
        type(c_ptr), pointer :: addresses(:)
        slc_call_arg = c_null_ptr
        if (number < 1 .or. number > call%arg_count) return
        call c_f_pointer(call%args, addresses, [call%arg_count])
        slc_call_arg = addresses(number)
    end function

    integer(c_int) function slc_launch(queue, kernel, range, args, submit)
        type(c_ptr), intent(in) :: queue, kernel
        type(slc_range), intent(in) :: range
        type(slc_arg), intent(in), contiguous :: args(:)
        type(slc_submit), intent(in), optional :: submit
        slc_launch = slc_c_launch(queue, kernel, range, args, size(args, kind=c_size_t), submit)
    end function

    integer(c_int) function slc_host_task(queue, function, args, submit)
        type(c_ptr), intent(in) :: queue
        procedure(slc_function) :: function
        type(slc_arg), intent(in), contiguous :: args(:)
        type(slc_submit), intent(in), optional :: submit
        slc_host_task = slc_c_host_task(queue, c_funloc(function), args, size(args, kind=c_size_t), submit)
    end function

    integer(c_int) function slc_native_task(queue, function, args, submit)
        type(c_ptr), intent(in) :: queue
        procedure(slc_function) :: function
        type(slc_arg), intent(in), contiguous :: args(:)
        type(slc_submit), intent(in), optional :: submit
        slc_native_task = slc_c_native_task(queue, c_funloc(function), args, size(args, kind=c_size_t), submit)
    end function

    integer(c_int) function slc_graph_write_dot(graph, path)
        type(c_ptr), intent(in) :: graph
        character(*), intent(in) :: path
        slc_graph_write_dot = slc_c_graph_write_dot(graph, to_c(path))
    end function

    ! ---- Short forms. Offsets and sizes are in bytes, from zero. ----

    type(slc_arg) function slc_tile(buffer, access, offset, row_size, rows, pitch)
        type(c_ptr), intent(in) :: buffer
        integer(c_int), intent(in) :: access
        integer(c_size_t), intent(in) :: offset, row_size, rows, pitch
        slc_tile = slc_arg(SLC_ARG_BUFFER, access, transfer(buffer, 0_c_int64_t), offset, row_size, rows, pitch)
    end function

    type(slc_arg) function slc_part(buffer, access, offset, size)
        type(c_ptr), intent(in) :: buffer
        integer(c_int), intent(in) :: access
        integer(c_size_t), intent(in) :: offset, size
        slc_part = slc_tile(buffer, access, offset, size, 0_c_size_t, 0_c_size_t)
    end function

    type(slc_arg) function slc_read(buffer)
        type(c_ptr), intent(in) :: buffer
        slc_read = slc_part(buffer, SLC_ACCESS_READ, 0_c_size_t, SLC_TO_END)
    end function

    type(slc_arg) function slc_write(buffer)
        type(c_ptr), intent(in) :: buffer
        slc_write = slc_part(buffer, SLC_ACCESS_WRITE, 0_c_size_t, SLC_TO_END)
    end function

    type(slc_arg) function slc_discard(buffer)
        type(c_ptr), intent(in) :: buffer
        slc_discard = slc_part(buffer, SLC_ACCESS_DISCARD, 0_c_size_t, SLC_TO_END)
    end function

    type(slc_arg) function slc_i32(value)
        integer(c_int32_t), intent(in) :: value
        slc_i32 = slc_arg(kind=SLC_ARG_SCALAR, value=transfer([value, 0_c_int32_t], 0_c_int64_t), &
                          offset=SLC_INTEGER, size=4)
    end function

    type(slc_arg) function slc_i64(value)
        integer(c_int64_t), intent(in) :: value
        slc_i64 = slc_arg(kind=SLC_ARG_SCALAR, value=value, &
                          offset=SLC_INTEGER, size=8)
    end function

    type(slc_arg) function slc_f32(value)
        real(c_float), intent(in) :: value
        slc_f32 = slc_arg(kind=SLC_ARG_SCALAR, value=transfer([value, 0.0_c_float], 0_c_int64_t), &
                          offset=SLC_FLOATING, size=4)
    end function

    type(slc_arg) function slc_f64(value)
        real(c_double), intent(in) :: value
        slc_f64 = slc_arg(kind=SLC_ARG_SCALAR, value=transfer(value, 0_c_int64_t), &
                          offset=SLC_FLOATING, size=8)
    end function

    type(slc_arg) function slc_bytes(address, size)
        type(c_ptr), intent(in) :: address
        integer(c_size_t), intent(in) :: size
        slc_bytes = slc_arg(kind=SLC_ARG_BYTES, value=transfer(address, 0_c_int64_t), size=size)
    end function

    type(slc_arg) function slc_pointer(address)
        type(c_ptr), intent(in) :: address
        slc_pointer = slc_arg(kind=SLC_ARG_POINTER, value=transfer(address, 0_c_int64_t))
    end function

    type(slc_arg) function slc_temporary(address, size)
        type(c_ptr), intent(in) :: address
        integer(c_size_t), intent(in) :: size
        slc_temporary = slc_arg(kind=SLC_ARG_POINTER, access=SLC_ACCESS_DISCARD, size=size, &
                                value=transfer(address, 0_c_int64_t))
    end function

    type(slc_arg) function slc_local(size)
        integer(c_size_t), intent(in) :: size
        slc_local = slc_arg(kind=SLC_ARG_LOCAL, size=size)
    end function

    ! The image must have the target attribute, since it is read at the submit.
    type(slc_arg) function slc_layout(image)
        type(slc_image), intent(in), target :: image
        slc_layout = slc_bytes(c_loc(image), c_sizeof(image))
    end function

    type(slc_arg) function slc_sampler(flags)
        integer(c_int), intent(in) :: flags
        slc_sampler = slc_i32(flags)
    end function

    type(slc_range) function range1_int(x)
        integer(c_int32_t), intent(in) :: x
        range1_int = slc_range(1, [integer(c_size_t) :: x, 1, 1])
    end function

    type(slc_range) function range1_size(x)
        integer(c_int64_t), intent(in) :: x
        range1_size = slc_range(1, [integer(c_size_t) :: x, 1, 1])
    end function

    type(slc_range) function range2_int(x, y)
        integer(c_int32_t), intent(in) :: x, y
        range2_int = slc_range(2, [integer(c_size_t) :: x, y, 1])
    end function

    type(slc_range) function range2_size(x, y)
        integer(c_int64_t), intent(in) :: x, y
        range2_size = slc_range(2, [integer(c_size_t) :: x, y, 1])
    end function

    type(slc_range) function range3_int(x, y, z)
        integer(c_int32_t), intent(in) :: x, y, z
        range3_int = slc_range(3, [integer(c_size_t) :: x, y, z])
    end function

    type(slc_range) function range3_size(x, y, z)
        integer(c_int64_t), intent(in) :: x, y, z
        range3_size = slc_range(3, [integer(c_size_t) :: x, y, z])
    end function

    type(slc_range) function slc_in_groups(range, x, y, z)
        type(slc_range), intent(in) :: range
        integer, intent(in) :: x, y, z
        slc_in_groups = range
        slc_in_groups%group = [x, y, z]
    end function

    type(slc_place) function slc_in(buffer, offset)
        type(c_ptr), intent(in) :: buffer
        integer(c_size_t), intent(in) :: offset
        slc_in = slc_place(buffer=buffer, offset=offset)
    end function

    type(slc_place) function slc_at(address)
        type(c_ptr), intent(in) :: address
        slc_at = slc_place(pointer=address)
    end function

end module
