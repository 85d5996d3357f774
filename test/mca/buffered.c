/* Sends one buffered message to itself, so that a bsend component is chosen and called. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static char buffer[1000];
    MPI_Buffer_attach(buffer, sizeof buffer);
    int sent[3] = {4, 5, 6};
    int received[3];
    MPI_Bsend(sent, 3, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Recv(received, 3, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(memcmp(sent, received, sizeof sent) == 0);

    void *address;
    int size;
    MPI_Buffer_detach(&address, &size);
    MPI_Finalize();
    return 0;
}
