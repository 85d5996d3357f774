libtenon_la_SOURCES += \
    core/partitioned/common.c \
    core/partitioned/partitioned.h \
    core/partitioned/private.h \
    core/partitioned/receive.c \
    core/partitioned/send.c
