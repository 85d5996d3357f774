! The timed loops of loops.c, through the module that MODULE names or else through mpif.h.
#ifdef F08
#define REQUEST type(MPI_Request)
#else
#define REQUEST integer
#endif
#ifdef MODULE
#define USE_MPI use MODULE
#else
#define USE_MPI include 'mpif.h'
#endif

subroutine latency(rank, iterations)
    USE_MPI
    integer :: rank, iterations, i, peer, e
    double precision :: value(1)
    value = 0
    peer = 1 - rank
    do i = 1, iterations
        if (peer == 1) call MPI_Send(value, 1, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, e)
        call MPI_Recv(value, 1, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
        if (peer == 0) call MPI_Send(value, 1, MPI_DOUBLE_PRECISION, peer, 0, MPI_COMM_WORLD, e)
    end do
end subroutine

subroutine rate(rank, iterations)
    USE_MPI
    integer, parameter :: window = 64
    integer :: rank, iterations, i, j, e
    double precision, asynchronous :: values(window)
    REQUEST :: requests(window)
    values = 0
    do i = 1, iterations
        do j = 1, window
            if (rank == 0) then
                call MPI_Isend(values(j), 1, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, requests(j), e)
            else
                call MPI_Irecv(values(j), 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(j), e)
            end if
        end do
        call MPI_Waitall(window, requests, MPI_STATUSES_IGNORE, e)
        if (rank == 0) then
            call MPI_Recv(values, 0, MPI_DOUBLE_PRECISION, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
        else
            call MPI_Send(values, 0, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, e)
        end if
    end do
end subroutine

subroutine allreduce(rank, iterations)
    USE_MPI
    integer :: rank, iterations, i, e
    double precision :: value, total
    value = rank
    do i = 1, iterations
        call MPI_Allreduce(value, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
    end do
end subroutine
