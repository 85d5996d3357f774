nobase_pkginclude_HEADERS += core/comm/comm.h
