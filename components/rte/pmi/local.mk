pkglib_LTLIBRARIES += mca_rte_pmi.la
mca_rte_pmi_la_SOURCES = \
    components/rte/pmi/host_map.c \
    components/rte/pmi/host_map.h \
    components/rte/pmi/pmi.c
mca_rte_pmi_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_rte_pmi_la_DEPENDENCIES = libtenon.la
