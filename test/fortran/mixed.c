/* Passes handles, statuses and attributes between C and the three Fortran interfaces of mixed_parts.f90. */
#include "check.h"

void with_include_file_(MPI_Fint *comm, MPI_Fint *keyval, MPI_Fint *status);
void with_module_(MPI_Fint *comm, MPI_Fint *keyval, MPI_Aint *address, MPI_Fint *request);
void with_f08_(MPI_Fint *comm, MPI_F08_status *status, MPI_Fint *copy);
void pmpi_barrier_(MPI_Fint *comm, MPI_Fint *ierror);

static int c_barriers, fortran_barriers, f08_barriers;

int MPI_Barrier(MPI_Comm comm)
{
    c_barriers++;
    return PMPI_Barrier(comm);
}

void mpi_barrier_(MPI_Fint *comm, MPI_Fint *ierror)
{
    fortran_barriers++;
    pmpi_barrier_(comm, ierror);
}

void count_f08_barrier_(void)
{
    f08_barriers++;
}

int main(int argc, char **argv)
{
    MPI_Comm comm;
    int keyval, found, number;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Fint fortran_comm = MPI_Comm_c2f(comm), fortran_status[MPI_F_STATUS_SIZE], handle;

    int *integer;
    MPI_Status status;
    with_include_file_(&fortran_comm, &keyval, fortran_status);
    MPI_Comm_get_attr(comm, keyval, &integer, &found);
    CHECK(found && *integer == -5);
    MPI_Status_f2c(fortran_status, &status);
    MPI_Get_count(&status, MPI_INTEGER, &number);
    CHECK(number == 3 && fortran_status[MPI_F_TAG] == 9);

    MPI_Aint address = (MPI_Aint)&number, *wide;
    MPI_Comm_set_attr(comm, keyval, &number);
    MPI_Request requests[2];
    MPI_Irecv(&number, 1, MPI_INTEGER, 0, 8, comm, &requests[0]);
    with_module_(&fortran_comm, &keyval, &address, &handle);
    requests[1] = MPI_Request_f2c(handle);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_get_attr(comm, keyval, &wide, &found);
    CHECK(number == 7 && found && *wide == 1L << 40);

    MPI_F08_status f08_status;
    MPI_Status_c2f08(&status, &f08_status);
    with_f08_(&fortran_comm, &f08_status, &handle);
    MPI_Status_f082c(&f08_status, &status);
    CHECK_EQUAL(status.MPI_TAG, 9);
    MPI_Comm copy = MPI_Comm_f2c(handle);
    MPI_Comm_compare(comm, copy, &number);
    CHECK_EQUAL(number, MPI_CONGRUENT);

    void *buffer;
    MPI_Buffer_detach(&buffer, &number);
    CHECK(buffer == MPI_BUFFER_AUTOMATIC);
    CHECK(c_barriers == 0 && fortran_barriers == 2 && f08_barriers == 1);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
