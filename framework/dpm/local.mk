nobase_pkginclude_HEADERS += framework/dpm/dpm.h
libtenon_la_SOURCES += \
    framework/dpm/dpm.c \
    framework/dpm/select.h
