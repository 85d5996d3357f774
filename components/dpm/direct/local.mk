pkglib_LTLIBRARIES += mca_dpm_direct.la
mca_dpm_direct_la_SOURCES = \
    components/dpm/direct/address.c \
    components/dpm/direct/client.c \
    components/dpm/direct/direct.c \
    components/dpm/direct/direct.h \
    components/dpm/direct/names.c \
    components/dpm/direct/server.c
mca_dpm_direct_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_dpm_direct_la_DEPENDENCIES = libtenon.la
