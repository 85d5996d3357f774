libtenon_la_SOURCES += \
    core/completion/completion.h \
    core/completion/control.c \
    core/completion/generalized.c \
    core/completion/wait.c
