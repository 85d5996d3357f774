libtenon_la_SOURCES += core/abi/abi.c core/abi/abi.h
