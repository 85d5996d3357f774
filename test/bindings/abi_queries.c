// run: -n 1
// marks: native
/* The standard ABI describes itself, also before initialisation. */
#include "check.h"

static void check_key(MPI_Info info, const char *key, const char *expected)
{
    char value[16];
    int room = sizeof value, found;
    MPI_Info_get_string(info, key, &room, value, &found);
    CHECK(found);
    CHECK_STRING(value, expected);
}

int main(void)
{
    int major, minor, is_set;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
    CHECK_EQUAL(MPI_Comm_toint(MPI_COMM_WORLD), 0x101);
    CHECK(MPI_Op_fromint(0x21) == MPI_SUM);

    MPI_Info info;
    MPI_Abi_get_info(&info);
    check_key(info, "mpi_count_size", "8");
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    check_key(info, "mpi_integer_size", "4");
    check_key(info, "mpi_real8_supported", "true");

    int64_t truth = -1, falsehood = -1;
    MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &is_set);
    CHECK(is_set && truth == 1 && falsehood == 0);

    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &is_set), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(sizeof truth, &truth, &falsehood), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);
    return MPI_Finalize();
}
