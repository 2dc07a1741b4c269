! Steps y' = -k y for many rates k on the best device, sums y there, and checks both against the host.
program decay
    use sluice
    use, intrinsic :: iso_c_binding
    implicit none
    integer, parameter :: n = 1000, steps = 200
    real(c_double), parameter :: dt = 0.005_c_double
    character(*), parameter :: source = &
        "kernel void step(double dt, global const double *k, global double *y) {"//new_line("a")// &
        "    size_t i = get_global_id(0);"//new_line("a")// &
        "    y[i] -= dt * k[i] * y[i];"//new_line("a")// &
        "}"
    real(c_double) :: k(n), expected(n)
    real(c_double), target :: total
    real(c_double), pointer :: y(:)
    type(c_ptr) :: context, queue, program, step, ks, ys, mapped
    integer :: i

    k = [(real(i, c_double)/n, i=1, n)]
    call slc_check(slc_context_create(context=context))
    call slc_check(slc_queue_create(slc_device_at(context, 0_c_size_t), 0, queue))
    call slc_check(slc_program_from_text(context, source, program))
    call slc_check(slc_program_kernel(program, "step", step))
    call slc_check(slc_buffer_create(context, c_sizeof(k), k, ks))
    call slc_check(slc_buffer_create(context, c_sizeof(k), buffer=ys))

    call slc_check(slc_fill(queue, slc_in(ys, 0_c_size_t), c_sizeof(k), [1.0_c_double], c_sizeof(dt)))
    do i = 1, steps
        call slc_check(slc_launch(queue, step, slc_range1(n), [slc_f64(dt), slc_read(ks), slc_write(ys)]))
    end do
    call slc_check(slc_reduce(queue, SLC_SUM, SLC_TYPE_F64, slc_at(c_loc(total)), slc_in(ys, 0_c_size_t), &
                              int(n, c_size_t)))
    call slc_check(slc_queue_wait(queue))

    call slc_check(slc_map(ys, SLC_ACCESS_READ, 0_c_size_t, SLC_TO_END, mapped))
    call c_f_pointer(mapped, y, [n])
    expected = (1 - dt*k)**steps
    if (.not. all(abs(y - expected) < 1e-12_c_double)) error stop "y is wrong"
    if (.not. abs(total - sum(expected)) < 1e-9_c_double) error stop "the sum is wrong"
    print "(a, f0.6)", "sum: ", total
    call slc_check(slc_unmap(ys, mapped))

    associate (handles => [ys, ks, step, program, queue, context])
        do i = 1, size(handles)
            call slc_check(slc_release(handles(i)))
        end do
    end associate
end program
