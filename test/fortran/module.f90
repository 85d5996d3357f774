! run: -n 2
! The mpi module: handles on failure, strings, logicals, indices and callbacks.
module handled
    implicit none
    integer :: last_comm, last_code, deleted = 0
contains
    subroutine remember(comm, code)
        integer :: comm, code
        last_comm = comm
        last_code = code
    end subroutine

    subroutine count_deletion(comm, keyval, value, state, ierror)
        use mpi
        integer :: comm, keyval, ierror
        integer(MPI_ADDRESS_KIND) :: value, state
        if (value == 2_MPI_ADDRESS_KIND**40 .and. state == 7) deleted = deleted + 1
        ierror = MPI_SUCCESS
    end subroutine
end module

program mpi_module
    use mpi
    use handled
    implicit none
    integer :: ierr, rank

    call MPI_Init(ierr)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
    call info_strings_and_failed_free
    call indices_count_from_one
    call logicals_and_special_ranks
    call address_sized_attributes
    call sentinels_and_sizes
    call MPI_Finalize(ierr)
contains
    subroutine info_strings_and_failed_free
        integer :: info, stale, kept, handler, class
        character(len=12) :: value
        logical :: found
        call MPI_Info_create(info, ierr)
        call MPI_Info_set(info, '  colour ', '  deep red  ', ierr)
        value = 'untouched'
        call MPI_Info_get(info, 'shape', len(value), value, found, ierr)
        call check(.not. found .and. value == 'untouched', 'absent key')
        call MPI_Info_get(info, 'colour', 4, value, found, ierr)
        call check(found .and. value == 'deep', 'truncated value')
        call MPI_Info_get_nthkey(info, 0, value, ierr)
        call check(value == 'colour', 'trimmed key')

        stale = info
        call MPI_Info_free(info, ierr)
        call check(ierr == MPI_SUCCESS .and. info == MPI_INFO_NULL, 'freed info')
        call MPI_Comm_create_errhandler(remember, handler, ierr)
        call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, ierr)
        call MPI_Errhandler_free(handler, ierr)
        kept = stale
        call MPI_Info_free(kept, ierr)
        call check(kept == stale .and. last_code == ierr .and. last_comm == MPI_COMM_SELF, 'failed free')
        call MPI_Error_class(last_code, class, ierr)
        call check(class == MPI_ERR_INFO, 'class of a failed free')
    end subroutine

    subroutine indices_count_from_one
        integer :: requests(3), indices(3), statuses(MPI_STATUS_SIZE, 3), which, count
        integer, asynchronous :: number
        requests = MPI_REQUEST_NULL
        call MPI_Irecv(number, 1, MPI_INTEGER, rank, 1, MPI_COMM_WORLD, requests(3), ierr)
        call MPI_Send(41, 1, MPI_INTEGER, rank, 1, MPI_COMM_WORLD, ierr)
        call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, ierr)
        call check(which == 3 .and. requests(3) == MPI_REQUEST_NULL .and. number == 41, 'MPI_Waitany')
        call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, ierr)
        call check(which == MPI_UNDEFINED, 'no active request')

        call MPI_Irecv(number, 1, MPI_INTEGER, rank, 2, MPI_COMM_WORLD, requests(2), ierr)
        call MPI_Send([42], 1, MPI_INTEGER, rank, 2, MPI_COMM_WORLD, ierr)
        call MPI_Waitsome(3, requests, count, indices, statuses, ierr)
        call check(count == 1 .and. indices(1) == 2 .and. statuses(MPI_TAG, 1) == 2, 'MPI_Waitsome')
        call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierr)
        call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignored statuses')
    end subroutine

    subroutine logicals_and_special_ranks
        integer :: grid, sizes(2), coordinates(2), below, above
        logical :: periodic(2), weighted
        call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 1], [.false., .true.], .false., grid, ierr)
        call MPI_Cart_get(grid, 2, sizes, periodic, coordinates, ierr)
        call check(all(periodic .eqv. [.false., .true.]), 'periods')
        call MPI_Cart_shift(grid, 0, 1, below, above, ierr)
        call check(merge(below, above, rank == 0) == MPI_PROC_NULL, 'edge of the grid')
        call MPI_Comm_free(grid, ierr)

        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [1 - rank], MPI_UNWEIGHTED, 1, [1 - rank], &
            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., grid, ierr)
        call MPI_Dist_graph_neighbors_count(grid, below, above, weighted, ierr)
        call check(.not. weighted, 'MPI_UNWEIGHTED')
        call MPI_Comm_free(grid, ierr)
    end subroutine

    subroutine address_sized_attributes
        integer :: keyval, copy
        integer(MPI_ADDRESS_KIND) :: value
        logical :: found
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, keyval, 7_MPI_ADDRESS_KIND, ierr)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, 2_MPI_ADDRESS_KIND**40, ierr)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierr)
        call MPI_Comm_get_attr(copy, keyval, value, found, ierr)
        call check(found .and. value == 2_MPI_ADDRESS_KIND**40, 'copied attribute')
        call MPI_Comm_free(copy, ierr)
        call MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval, ierr)
        call check(deleted == 2, 'delete callback')
        call MPI_Comm_free_keyval(keyval, ierr)
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, found, ierr)
        call check(found .and. value == MPI_ANY_SOURCE, 'MPI_IO')
    end subroutine

    subroutine sentinels_and_sizes
        integer :: gathered(2), bytes, type
        integer(MPI_ADDRESS_KIND) :: address(1)
        double precision, volatile :: vector(3)
        gathered(rank + 1) = 10 + rank
        call MPI_Allgather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, gathered, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
        call check(all(gathered == [10, 11]), 'MPI_IN_PLACE')

        vector = rank
        call MPI_Get_address(vector, address(1), ierr)
        call MPI_Type_create_hindexed(1, [3], address, MPI_DOUBLE_PRECISION, type, ierr)
        call MPI_Type_commit(type, ierr)
        call MPI_Bcast(MPI_BOTTOM, 1, type, 1, MPI_COMM_WORLD, ierr)
        call check(all(vector == 1), 'MPI_BOTTOM')
        call MPI_Type_free(type, ierr)

        call MPI_Sizeof(vector, bytes, ierr)
        call check(bytes == 8, 'MPI_Sizeof')
        call MPI_Type_create_f90_real(15, 300, type, ierr)
        call MPI_Type_size(type, bytes, ierr)
        call check(bytes == 8, 'MPI_Type_create_f90_real')
    end subroutine
end program

include 'check.inc'
