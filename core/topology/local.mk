nobase_pkginclude_HEADERS += core/topology/topology.h
libtenon_la_SOURCES += \
    core/topology/cart.c \
    core/topology/dims.c \
    core/topology/distributed.c \
    core/topology/graph.c \
    core/topology/private.h \
    core/topology/topology.c
