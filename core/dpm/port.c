/* Ports and names. */
#include "base/clock.h"
#include "core/dpm/private.h"
#include "core/error/error.h"
#include "core/hang/hang.h"
#include "core/runtime/runtime.h"
#include "mca/component.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void close_at_exit(void)
{
    tenon_connections_close();
    mca_dpm_close();
}

static void note_use(void)
{
    static bool is_in_use;
    if (!is_in_use)
        tenon_runtime_at_exit(close_at_exit);
    is_in_use = true;
}

int tenon_dpm_choose(mca_dpm_service service, int error_class, mca_dpm_choice *choice)
{
    note_use();
    *choice = mca_dpm_select(service);
    if (choice->module)
        return TENON_SUCCESS;
    return tenon_error(error_class, "no dpm component can do this (the parameter dpm is \"%s\")",
                       mca_parameter_find("dpm")->text);
}

int tenon_dpm_choose_for_port(const char *port, mca_dpm_choice *choice, const char **address)
{
    note_use();
    *choice = mca_dpm_select_for_port(port, address);
    if (choice->module)
        return TENON_SUCCESS;
    return tenon_error(TENON_ERR_PORT, "\"%.40s\" is not the name of a port of any dpm component in use",
                       port);
}

int tenon_dpm_read_deadline(const tenon_info *info, int default_seconds, int64_t *deadline)
{
    const char *text = tenon_info_lookup(info, "timeout");
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : default_seconds;
    if (text && (end == text || end[strspn(end, " ")] || !(seconds >= 0)))
        return tenon_error(TENON_ERR_INFO_VALUE, "the timeout \"%s\" is not a number of seconds", text);
    bool is_unlimited = (!text && default_seconds == 0) || seconds > INT32_MAX;
    *deadline = is_unlimited ? MCA_DPM_NO_DEADLINE : tenon_nanoseconds() + (int64_t)(seconds * 1e9);
    return TENON_SUCCESS;
}

int tenon_port_open(bool this_host_only, char port[MCA_DPM_PORT_BYTES])
{
    mca_dpm_choice choice;
    int error = tenon_dpm_choose(MCA_DPM_PORTS, TENON_ERR_PORT, &choice);
    if (error)
        return error;
    int used = snprintf(port, MCA_DPM_PORT_BYTES, "%.64s:", choice.name);
    error = choice.module->open_port(this_host_only, port + used, MCA_DPM_PORT_BYTES - used);
    tenon_hang_count_ports(error ? 0 : 1);
    return error;
}

int tenon_open_port(tenon_info *info, char *port)
{
    (void)info;
    return tenon_port_open(false, port);
}

int tenon_close_port(const char *port)
{
    mca_dpm_choice choice;
    const char *address = NULL;
    int error = tenon_dpm_choose_for_port(port, &choice, &address);
    if (!error)
        error = choice.module->close_port(address);
    tenon_hang_count_ports(error ? 0 : -1);
    return error;
}

int tenon_comm_accept(const char *port, tenon_info *info, int root, tenon_comm *comm, tenon_comm **inter)
{
    int error = tenon_meeting_begin(comm);
    if (error)
        return error;
    tenon_meeting meeting = {0};
    int64_t deadline = 0;
    if (comm->rank == root && !(meeting.error = tenon_dpm_read_deadline(info, 0, &deadline)))
        tenon_meeting_accept(&meeting, port, deadline, comm);
    return tenon_meeting_finish(&meeting, root, comm, inter);
}

int tenon_comm_connect(const char *port, tenon_info *info, int root, tenon_comm *comm, tenon_comm **inter)
{
    int error = tenon_meeting_begin(comm);
    if (error)
        return error;
    tenon_meeting meeting = {0};
    int64_t deadline = 0;
    if (comm->rank == root && !(meeting.error = tenon_dpm_read_deadline(info, mca_dpm_timeout(), &deadline)))
        tenon_meeting_connect(&meeting, port, deadline, comm);
    return tenon_meeting_finish(&meeting, root, comm, inter);
}

static int choose_for_name(const char *service, int error_class, mca_dpm_choice *choice)
{
    if (!*service)
        return tenon_error(error_class, "the service name is empty");
    return tenon_dpm_choose(MCA_DPM_NAMES, error_class, choice);
}

int tenon_publish_name(const char *service, tenon_info *info, const char *port)
{
    (void)info;
    if (strlen(port) >= MCA_DPM_PORT_BYTES)
        return tenon_error(TENON_ERR_PORT, "a port's name has at most %d characters", MCA_DPM_PORT_BYTES - 1);
    mca_dpm_choice choice;
    int error = choose_for_name(service, TENON_ERR_SERVICE, &choice);
    return error ? error : choice.module->publish(service, port);
}

int tenon_lookup_name(const char *service, tenon_info *info, char *port)
{
    (void)info;
    mca_dpm_choice choice;
    int error = choose_for_name(service, TENON_ERR_NAME, &choice);
    return error ? error : choice.module->lookup(service, port);
}

int tenon_unpublish_name(const char *service, tenon_info *info, const char *port)
{
    (void)info;
    (void)port;
    mca_dpm_choice choice;
    int error = choose_for_name(service, TENON_ERR_SERVICE, &choice);
    return error ? error : choice.module->unpublish(service);
}
