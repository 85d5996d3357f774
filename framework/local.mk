nobase_pkginclude_HEADERS += \
    framework/status.h \
    framework/transfer.h
