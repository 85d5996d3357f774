pkglib_LTLIBRARIES += mca_pml_memcheck.la
mca_pml_memcheck_la_SOURCES = \
    components/pml/memcheck/memcheck.c \
    components/pml/memcheck/memcheck.h \
    components/pml/memcheck/owned.c \
    components/pml/memcheck/tool.c
mca_pml_memcheck_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_pml_memcheck_la_DEPENDENCIES = libtenon.la
