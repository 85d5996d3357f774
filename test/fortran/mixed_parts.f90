! The Fortran side of mixed.c: a part in each interface, and a profiler for each specific name.
subroutine with_include_file(comm, keyval, status)
    implicit none
    include 'mpif.h'
    integer :: comm, keyval, status(MPI_STATUS_SIZE), ierr, rank, bytes
    complex(8) :: matrix(2, 2)
    call MPI_Comm_rank(comm, rank, ierr)
    call MPI_Attr_put(comm, keyval, -5, ierr)
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, ierr)
    call MPI_Bsend([1, 2, 3], 3, MPI_INTEGER, rank, 9, comm, ierr)
    call MPI_Probe(rank, 9, comm, status, ierr)
    call MPI_Barrier(comm, ierr)
    call MPI_Sizeof(matrix, bytes, ierr)
    call check(bytes == 16, 'MPI_Sizeof')
end subroutine

subroutine with_module(comm, keyval, address, request)
    use mpi
    implicit none
    integer :: comm, keyval, request, ierr, bytes, unused
    integer(MPI_ADDRESS_KIND) :: address, value
    logical :: found
    call MPI_Comm_get_attr(comm, keyval, value, found, ierr)
    call check(found .and. value == address, 'pointer from C')
    call MPI_Comm_set_attr(comm, keyval, 2_MPI_ADDRESS_KIND**40, ierr)
    call MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0, ierr)
    call MPI_Ibsend(7, 1, MPI_INTEGER, 0, 8, comm, request, ierr)
    call MPI_Comm_detach_buffer(comm, unused, bytes, ierr)
    call MPI_Barrier(comm, ierr)
end subroutine

subroutine with_f08(comm, status, copy)
    use mpi_f08
    implicit none
    type(MPI_Comm) :: comm, copy
    type(MPI_Status) :: status
    integer :: numbers(3)
    call MPI_Recv(numbers, 3, MPI_INTEGER, status%MPI_SOURCE, status%MPI_TAG, comm, status)
    call check(all(numbers == [1, 2, 3]), 'message from mpif.h')
    call MPI_Comm_dup(comm, copy)
    call MPI_Barrier(comm)
end subroutine

subroutine MPI_Barrier_f08(comm, ierror)
    use mpi_f08, only: MPI_Comm, PMPI_Barrier
    implicit none
    type(MPI_Comm), intent(in) :: comm
    integer, optional, intent(out) :: ierror
    call count_f08_barrier
    call PMPI_Barrier(comm, ierror)
end subroutine

include 'check.inc'
