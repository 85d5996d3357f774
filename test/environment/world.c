// run: -n 2
// run: -n 1 --mca btl self
#include "check.h"

#include <pthread.h>
#include <stdint.h>

static void check_state(int expected_initialized, int expected_finalized)
{
    int initialized, finalized, version, subversion, length;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    CHECK_EQUAL(initialized, expected_initialized);
    CHECK_EQUAL(finalized, expected_finalized);
    MPI_Get_version(&version, &subversion);
    CHECK(version == 5 && subversion == 0);
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &length);
    CHECK(strstr(text, "Tenon ") && length == (int)strlen(text));
#ifdef MPI_ABI_VERSION
    /* Only a vendor's ABI puts that vendor's name first. */
    CHECK(strstr(text, "Tenon ") == text);
#endif
}

static void *ask_if_main(void *is_main)
{
    MPI_Is_thread_main(is_main);
    return NULL;
}

static void only_the_initialising_thread_is_main(void)
{
    int level, is_main;
    MPI_Query_thread(&level);
    CHECK_EQUAL(level, MPI_THREAD_SERIALIZED);
    ask_if_main(&is_main);
    CHECK(is_main);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, ask_if_main, &is_main), 0);
    pthread_join(thread, NULL);
    CHECK(!is_main);
}

static void memory_is_aligned_and_freed_once(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    char *memory;
    for (MPI_Aint bytes = 0; bytes < 1 << 20; bytes = 9 * bytes + 1) {
        CHECK_CLASS(MPI_Alloc_mem(bytes, info, &memory), MPI_SUCCESS);
        CHECK_EQUAL((uintptr_t)memory % 65536, 0);
        memset(memory, 1, bytes);
        CHECK_CLASS(MPI_Free_mem(memory), MPI_SUCCESS);
    }
    CHECK_CLASS(MPI_Free_mem(memory), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Alloc_mem(INT64_MAX, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    CHECK_CLASS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_SIZE);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
    CHECK_CLASS(MPI_Alloc_mem(8, info, &memory), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
}

static void the_host_and_its_clock_are_the_systems(void)
{
    char name[MPI_MAX_PROCESSOR_NAME], expected[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    gethostname(expected, sizeof expected);
    CHECK_STRING(name, expected);
    CHECK_EQUAL(length, strlen(name));

    /* The ranks of a host share the clock, so what one read before the broadcast is past for all. */
    double earlier = MPI_Wtime();
    usleep(2000);
    MPI_Bcast(&earlier, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    CHECK(MPI_Wtime() - earlier >= 0.0019);
    CHECK(MPI_Wtick() > 0);
}

int main(int argc, char **argv)
{
    check_state(0, 0);
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_SERIALIZED);
    check_state(1, 0);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    only_the_initialising_thread_is_main();
    memory_is_aligned_and_freed_once();
    the_host_and_its_clock_are_the_systems();
    MPI_Finalize();
    check_state(1, 1);
    return 0;
}
