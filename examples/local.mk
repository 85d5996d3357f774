# Installed, so that a component can be started from one without Tenon's source tree.
nobase_dist_pkgdata_DATA = \
    examples/client_and_server.c \
    examples/hello.c \
    examples/manager_and_workers.c \
    examples/components/bsend/Makefile \
    examples/components/bsend/example.c \
    examples/components/btl/Makefile \
    examples/components/btl/example.c \
    examples/components/coll/Makefile \
    examples/components/coll/example.c \
    examples/components/dpm/Makefile \
    examples/components/dpm/example.c \
    examples/components/pml/Makefile \
    examples/components/pml/example.c
