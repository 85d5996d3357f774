libtenon_la_SOURCES += \
    core/bsend/attach.c \
    core/bsend/bsend.h \
    core/bsend/private.h \
    core/bsend/send.c
