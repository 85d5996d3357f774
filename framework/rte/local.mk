nobase_pkginclude_HEADERS += \
    framework/rte/channel.h \
    framework/rte/pmix_client.h \
    framework/rte/rte.h
libtenon_la_SOURCES += \
    framework/rte/channel.c \
    framework/rte/rte.c \
    framework/rte/select.h
