libtenon_la_SOURCES += \
    core/p2p/p2p.c \
    core/p2p/p2p.h \
    core/p2p/probe.c \
    core/p2p/probe.h \
    core/p2p/sendrecv.c \
    core/p2p/status.h
