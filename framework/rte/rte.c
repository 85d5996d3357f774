#include "framework/rte/select.h"

#include "base/message.h"
#include "framework/rte/channel.h"
#include "mca/framework.h"

#include <stdlib.h>
#include <string.h>

mca_rte_module mca_rte;

static int on_one_host(int rank)
{
    (void)rank;
    return 0;
}

static const mca_rte_module defaults = {.size = sizeof defaults, .host_of = on_one_host};

MCA_FRAMEWORK(rte, .summary = "The launcher's protocol",
              .layout = {sizeof(mca_rte_module), &defaults,
                         MCA_REQUIRED(MCA_SLOT(mca_rte_module, query), MCA_SLOT(mca_rte_module, connect),
                                      MCA_SLOT(mca_rte_module, disconnect), MCA_SLOT(mca_rte_module, publish),
                                      MCA_SLOT(mca_rte_module, fence), MCA_SLOT(mca_rte_module, lookup))});

/* mpiexec reads these. They are declared here so that ranks and tenon_info know them too. */
static const char *launcher;
static const char *remote_shell;
static const char *remote_shell_arguments;
static const char *default_host_file;
static const mca_parameter_spec parameters[] = {
    MCA_STRING("launcher_program", &launcher, "",
               "The cluster launcher that mpiexec hands a job of several hosts to; empty to look for one"),
    MCA_STRING("launcher_remote_shell", &remote_shell, "", "What that launcher uses in place of ssh"),
    MCA_STRING("launcher_remote_shell_args", &remote_shell_arguments, "", "Arguments for the remote shell"),
    MCA_STRING("launcher_default_hostfile", &default_host_file, "",
               "The host file for a job that names no hosts"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static const char *ask(mca_component *component, void *unused)
{
    (void)unused;
    const mca_rte_module *module = component->table;
    return module->query();
}

void mca_rte_prepare(void)
{
    const mca_channel *channel = mca_channel_inherited();
    const char *rank = getenv("PMI_RANK");
    if (channel && channel->is_tenon && rank)
        tenon_message_set_job((int)strtol(rank, NULL, 10), mca_channel_abort);
}

void mca_rte_select(void)
{
    const mca_rte_module *module = mca_framework_select(&mca_rte_framework, ask, NULL)->table;
    mca_rte = *module;
}

bool mca_rte_launcher_is_tenon(const char *job_name)
{
    return strncmp(job_name, MCA_RTE_TENON_JOB_PREFIX, strlen(MCA_RTE_TENON_JOB_PREFIX)) == 0;
}

void mca_rte_describe_hosts(mca_rte_job *job, const int *hosts)
{
    job->host_count = 1;
    job->local_rank = job->rank;
    job->local_size = job->size;
    for (int rank = 0; hosts && rank < job->size; rank++) {
        bool is_elsewhere = hosts[rank] != hosts[job->rank];
        job->host_count = (int)tenon_max(job->host_count, hosts[rank] + 1);
        job->local_size -= is_elsewhere;
        job->local_rank -= is_elsewhere && rank < job->rank;
    }
    const char *cpus = getenv("TENON_JOB_CPUS");
    if (cpus && mca_rte_launcher_is_tenon(job->name))
        job->local_cpus = (int)strtol(cpus, NULL, 10);
}
