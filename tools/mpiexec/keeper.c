#include "tools/mpiexec/keeper.h"

#include "base/message.h"
#include "tools/mpiexec/stated_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared with the keeper, which reads it only after mpiexec has gone. A free place holds 0. */
static struct {
    int used;
    pid_t groups[RANKS_PER_HOST_LIMIT];
} * table;

static pid_t keeper;

static _Noreturn void keep(int lifeline)
{
    /* What ends mpiexec by its name, its group or its terminal must not end the keeper. */
    setsid();
    prctl(PR_SET_NAME, "tenon-keeper");
    char nothing = 0;
    while (read(lifeline, &nothing, 1) < 0 && errno == EINTR)
        continue;
    keeper_kill_all();
    _exit(0);
}

void keeper_start(void)
{
    int lifeline[2];
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED || pipe2(lifeline, O_CLOEXEC) != 0)
        tenon_fatal("cannot prepare to start processes: %s", strerror(errno));
    keeper = fork();
    if (keeper < 0)
        tenon_fatal("cannot start a process: %s", strerror(errno));
    if (keeper == 0) {
        close(lifeline[1]);
        keep(lifeline[0]);
    }
    close(lifeline[0]);
}

pid_t *keeper_reserve(void)
{
    for (int i = 0; i < table->used; i++)
        if (table->groups[i] == 0)
            return &table->groups[i];
    return table->used < RANKS_PER_HOST_LIMIT ? &table->groups[table->used++] : NULL;
}

void keeper_forget_if_empty(pid_t *group)
{
    if (*group && kill(-*group, 0) != 0)
        *group = 0;
}

void keeper_forget_all_empty(void)
{
    for (int i = 0; i < table->used; i++)
        keeper_forget_if_empty(&table->groups[i]);
}

void keeper_kill_all(void)
{
    for (int i = 0; i < table->used; i++)
        if (table->groups[i])
            kill(-table->groups[i], SIGKILL);
}

void keeper_stop(void)
{
    /* If the keeper has been killed and collected, its number is no longer ours. */
    if (waitpid(keeper, NULL, WNOHANG) == 0) {
        kill(keeper, SIGKILL);
        waitpid(keeper, NULL, 0);
    }
}
