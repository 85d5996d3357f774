pkglib_LTLIBRARIES += mca_pml_monitor.la
mca_pml_monitor_la_SOURCES = \
    components/pml/monitor/monitor.c \
    components/pml/monitor/monitor.h \
    components/pml/monitor/report.c
mca_pml_monitor_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_pml_monitor_la_DEPENDENCIES = libtenon.la
