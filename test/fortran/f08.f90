! run: -n 2
! marks: native
! The mpi_f08 module: array sections, large counts, callbacks and statuses.
module callbacks
    use mpi_f08
    use, intrinsic :: iso_c_binding
    implicit none
contains
    subroutine multiply(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer(MPI_COUNT_KIND) :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: in(:), inout(:)
        call check(datatype == MPI_INTEGER, 'type of the operands')
        call c_f_pointer(invec, in, [len])
        call c_f_pointer(inoutvec, inout, [len])
        inout = in * inout
    end subroutine

    subroutine query(extra_state, status, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        type(MPI_Status) :: status
        integer :: ierror
        status%MPI_TAG = int(extra_state)
        call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
    end subroutine

    subroutine clear_state(extra_state, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        integer :: ierror
        extra_state = 0
        ierror = MPI_SUCCESS
    end subroutine

    subroutine cancel_nothing(extra_state, complete, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        logical :: complete
        integer :: ierror
        ierror = MPI_SUCCESS
    end subroutine
end module

program f08
    use callbacks
    implicit none
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    integer, allocatable, asynchronous :: grid(:, :)
    integer :: rank, i, start(-2:5, 0:5), expected(-2:5, 0:5)

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN)
    call check(MPI_SUBARRAYS_SUPPORTED, 'MPI_SUBARRAYS_SUPPORTED')
    start = reshape([(i, i = 1, size(start))], shape(start))
    allocate (grid(-2:5, 0:5))
    call blocking_sections
    call nonblocking_sections
    call collective_sections
    call sentinels
    call large_counts_and_callbacks
    call strings_and_memory
    deallocate (grid)
    call MPI_Finalize()
contains
    subroutine blocking_sections
        integer :: flat(9)
        grid = start
        call MPI_Sendrecv(grid(-2:2:2, 1:5:2), 9, MPI_INTEGER, rank, 0, flat, 9, MPI_INTEGER, rank, 0, world, &
            MPI_STATUS_IGNORE)
        call check(all(flat == [start(-2:2:2, 1:5:2)]), 'sent section')

        call MPI_Sendrecv([-1, -2, -3, -4], 4, MPI_INTEGER, rank, 0, grid(4:0:-2, 2:3), 4, MPI_INTEGER, rank, 0, &
            world, MPI_STATUS_IGNORE)
        expected = start
        expected(4:0:-2, 2) = [-1, -2, -3]
        expected(4, 3) = -4
        call check(all(grid == expected), 'count smaller than a reversed section')
        call check(all(lbound(grid) == [-2, 0]) .and. all(ubound(grid) == [5, 5]), 'bounds')
    end subroutine

    subroutine nonblocking_sections
        type(MPI_Request) :: requests(3)
        type(MPI_Status) :: statuses(3)
        type(MPI_Datatype) :: every_other
        integer :: count, ierror
        grid = start
        call MPI_Type_vector(3, 1, 2, MPI_INTEGER, every_other)
        call MPI_Type_commit(every_other)
        call MPI_Irecv(grid(0:1, 0:4:2), 6, MPI_INTEGER, 1 - rank, 1, world, requests(1))
        call MPI_Irecv(grid(5, :), 1, every_other, 1 - rank, 2, world, requests(2))
        call MPI_Isend(grid(-2, :), 6, MPI_INTEGER, 1 - rank, 1, world, requests(3))
        call MPI_Type_free(every_other)
        call MPI_Send([-1, -2, -3], 3, MPI_INTEGER, 1 - rank, 2, world)
        call MPI_Waitall(3, requests, statuses)
        expected = start
        expected(0:1, 0:4:2) = reshape(start(-2, :), [2, 3])
        expected(5, 0:4:2) = [-1, -2, -3]
        call check(all(grid == expected), 'received sections')
        call check(all(requests == MPI_REQUEST_NULL), 'elemental comparison')
        call MPI_Get_count(statuses(1), MPI_INTEGER, count)
        call check(count == 6, 'count in the status')

        call MPI_Isend(grid(0, :), 7, MPI_INTEGER, rank, 0, world, requests(1), ierror)
        call check(ierror == MPI_ERR_COUNT, 'count larger than the section')
    end subroutine

    subroutine collective_sections
        type(MPI_Request) :: request
        integer :: round
        grid = start
        call MPI_Iallgather(grid(0, 0:2), 3, MPI_INTEGER, grid(1, :), 3, MPI_INTEGER, world, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(grid(1, :) == [start(0, 0:2), start(0, 0:2)]), 'nonblocking collective')

        call MPI_Allreduce_init(MPI_IN_PLACE, grid(2, :), 6, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, request)
        do round = 1, 2
            grid(2, :) = round + rank
            call MPI_Start(request)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(grid(2, :) == 2 * round + 1), 'persistent collective')
        end do
        call MPI_Request_free(request)
        call check(all(grid(3:, :) == start(3:, :)), 'the gaps')
    end subroutine

    subroutine sentinels
        integer, volatile :: number
        integer :: bytes, ierror
        integer(MPI_ADDRESS_KIND) :: address(1), automatic
        type(MPI_Datatype) :: absolute
        type(c_ptr) :: detached
        number = rank
        call MPI_Get_address(number, address(1))
        call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute)
        call MPI_Type_commit(absolute)
        call MPI_Comm_attach_buffer(world, MPI_BUFFER_AUTOMATIC, 0)
        call MPI_Bsend(MPI_BOTTOM, 1, absolute, 1 - rank, 0, world)
        call MPI_Recv(MPI_BOTTOM, 1, absolute, 1 - rank, 0, world, MPI_STATUS_IGNORE)
        call MPI_F_sync_reg(number)
        call check(number == 1 - rank, 'MPI_BOTTOM and MPI_BUFFER_AUTOMATIC')
        call MPI_Comm_detach_buffer(world, detached, bytes)
        call MPI_Get_address(MPI_BUFFER_AUTOMATIC, automatic)
        call check(transfer(detached, automatic) == automatic, 'detached automatic buffer')
        call MPI_Type_free(absolute)

        call MPI_Comm_attach_buffer(world, grid(0, :), 24, ierror)
        call check(ierror == MPI_ERR_BUFFER, 'a buffer with gaps')
    end subroutine

    subroutine large_counts_and_callbacks
        integer(MPI_COUNT_KIND) :: bytes
        integer(MPI_ADDRESS_KIND), volatile :: state
        integer :: small, factors(2), old_status(MPI_STATUS_SIZE)
        type(MPI_Datatype) :: huge_type
        type(MPI_Op) :: op
        type(MPI_Request) :: request
        type(MPI_Status) :: status
        call MPI_Type_contiguous(2_MPI_COUNT_KIND**33, MPI_BYTE, huge_type)
        call MPI_Type_size(huge_type, bytes)
        call MPI_Type_size(huge_type, small)
        call check(bytes == 2_MPI_COUNT_KIND**33 .and. small == MPI_UNDEFINED, 'large size')
        call MPI_Type_free(huge_type)

        factors = [2, 5] + rank
        call MPI_Op_create_c(multiply, .true., op)
        call MPI_Allreduce(MPI_IN_PLACE, factors, 2_MPI_COUNT_KIND, MPI_INTEGER, op, world)
        call check(all(factors == [6, 30]) .and. op /= MPI_SUM, 'own operation')
        call MPI_Op_free(op)

        state = 5
        call MPI_Grequest_start(query, clear_state, cancel_nothing, state, request)
        call MPI_Grequest_complete(request)
        call MPI_Wait(request, status)
        call check(state == 0, 'state updated by a callback')

        state = 77
        call MPI_Grequest_start(query, clear_state, cancel_nothing, state, request)
        state = 1
        call MPI_Grequest_complete(request)
        call MPI_Wait(request, status)
        call check(state == 1, 'variable used for something else')
        call MPI_Status_f082f(status, old_status)
        call MPI_Status_f2f08(old_status, status)
        call MPI_Get_count(status, MPI_INTEGER, small)
        call check(old_status(MPI_TAG) == 77 .and. small == 3, 'generalized request')
    end subroutine

    subroutine strings_and_memory
        type(MPI_Info) :: info
        type(c_ptr) :: memory
        real, pointer :: numbers(:)
        character(len=8) :: value
        integer :: length
        logical :: found
        call MPI_Info_create(info)
        call MPI_Info_set(info, 'key', 'abcdef')
        length = 0
        value = 'kept'
        call MPI_Info_get_string(info, 'key', length, value, found)
        call check(found .and. length == 6 .and. value == 'kept', 'length of a value')
        length = 3
        call MPI_Info_get_string(info, 'key', length, value, found)
        call check(length == 6 .and. value == 'abc', 'part of a value')
        call MPI_Info_free(info)

        call MPI_Alloc_mem(40_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory)
        call c_f_pointer(memory, numbers, [10])
        numbers = 1
        call MPI_Sizeof(numbers, length)
        call check(length == 4, 'MPI_Sizeof')
        call MPI_Free_mem(numbers)
    end subroutine
end program

include 'check.inc'
