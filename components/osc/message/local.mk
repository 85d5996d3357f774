pkglib_LTLIBRARIES += mca_osc_message.la
mca_osc_message_la_SOURCES = \
    components/osc/message/errand.c \
    components/osc/message/message.c \
    components/osc/message/message.h \
    components/osc/message/order.h \
    components/osc/message/origin.c \
    components/osc/message/target.c
mca_osc_message_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_osc_message_la_DEPENDENCIES = libtenon.la
