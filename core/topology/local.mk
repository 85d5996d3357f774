nobase_pkginclude_HEADERS += core/topology/topology.h
