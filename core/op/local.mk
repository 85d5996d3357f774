nobase_pkginclude_HEADERS += core/op/op.h
libtenon_la_SOURCES += \
    core/op/kernels_private.h \
    core/op/op.c \
    core/op/private.h \
    core/op/reduce.c \
    core/op/scalar_kernels.c \
    core/op/vector_kernels.c \
    core/op/vector_kernels_private.h
