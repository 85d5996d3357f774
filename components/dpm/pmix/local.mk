pkglib_LTLIBRARIES += mca_dpm_pmix.la
mca_dpm_pmix_la_SOURCES = \
    components/dpm/pmix/component.c \
    components/dpm/pmix/launcher.c \
    components/dpm/pmix/launcher.h \
    components/dpm/pmix/port.c \
    components/dpm/pmix/spawn.c
mca_dpm_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
mca_dpm_pmix_la_LDFLAGS = $(PLUGIN_LDFLAGS) -Wl,-rpath,$(PMIX_LIBDIR)
mca_dpm_pmix_la_DEPENDENCIES = libtenon.la
