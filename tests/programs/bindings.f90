! What the Fortran example leaves out: callbacks, events, options, graphs, strings and failures.
module callbacks
    use sluice
    implicit none
contains
    ! x(i) = a x(i) + b, of an integer a and a real b
    integer(c_int) function stretch(call) bind(c)
        type(slc_call), intent(in) :: call
        real(c_float), pointer :: x(:), b
        integer(c_int32_t), pointer :: a
        call c_f_pointer(slc_call_arg(call, 1), x, [call%end(1)])
        call c_f_pointer(slc_call_arg(call, 2), a)
        call c_f_pointer(slc_call_arg(call, 3), b)
        x(call%begin(1) + 1:) = a*x(call%begin(1) + 1:) + b
        stretch = 0
    end function

    integer(c_int) function object(call) bind(c)
        type(slc_call), intent(in) :: call
        object = slc_call_fail(call, "not today   ")
    end function
end module

program bindings
    use callbacks
    implicit none
    real(c_float), target :: x(6) = [1, 2, 3, 4, 5, 6]
    type(c_ptr) :: context, device, queue, kernel, xs, graph, plan, program
    type(c_ptr), target :: event
    type(slc_device_info), pointer :: info
    type(slc_plan_info) :: shape
    logical(c_bool) :: ended
    integer :: status, i

    call slc_check(slc_context_create(slc_context_options(discrete_cpus=1), context))
    device = slc_device_at(context, 1_c_size_t)
    call c_f_pointer(slc_device_describe(device), info)
    print "(3a, i0, l2)", "device: ", slc_string(info%backend), ":", info%index, info%shares_host_memory
    call slc_check(slc_queue_create(device, SLC_IN_ORDER, queue))
    call slc_check(slc_function_kernel(context, stretch, "stretch", kernel))
    call slc_check(slc_buffer_wrap(context, c_sizeof(x), c_loc(x), buffer=xs))

    call slc_check(slc_graph_create(device, graph))
    call slc_check(slc_graph_record(graph, queue))
    call slc_check(slc_launch(queue, kernel, slc_range1(4_c_size_t), &
                              [slc_part(xs, SLC_ACCESS_WRITE, 4_c_size_t, 16_c_size_t), slc_i32(-2), slc_f32(0.5)]))
    call slc_check(slc_graph_stop(graph))
    call slc_check(slc_graph_finalize(graph, slc_plan_options(lanes=1), plan))
    call slc_check(slc_plan_describe(plan, shape))
    call slc_check(slc_replay(queue, plan))
    call slc_check(slc_replay(queue, plan, slc_submit(event=c_loc(event))))
    call slc_check(slc_event_wait_for(event, 30000000000_c_int64_t, ended))
    call slc_check(slc_release(xs))
    print "(a, i0, l2)", "nodes: ", shape%nodes, ended
    print "(a, 6(1x, f0.1))", "x:", x

    call slc_check(slc_host_task(queue, object, [slc_arg ::]))
    status = slc_queue_wait(queue)
    print "(a, l1, 3a)", "task: ", status == SLC_TASK_FAILED, " ", slc_last_error(), "."
    status = slc_program_from_text(context, "kernel void k(global int *x) { *x = VALUE; }", program, "-DVALUE=absent")
    print "(4a)", "build: ", slc_status_name(status), " ", slc_last_error()

    associate (handles => [event, plan, graph, kernel, queue, context])
        do i = 1, size(handles)
            call slc_check(slc_release(handles(i)))
        end do
    end associate
end program
