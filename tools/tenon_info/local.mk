bin_PROGRAMS += tools/tenon_info/tenon_info
tools_tenon_info_tenon_info_SOURCES = tools/tenon_info/main.c
tools_tenon_info_tenon_info_LDFLAGS = $(TOOL_LDFLAGS)
tools_tenon_info_tenon_info_DEPENDENCIES = libtenon.la

INSTALL_HOOKS += install-ompi-info
UNINSTALL_HOOKS += uninstall-ompi-info
install-ompi-info:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	ln -sf tenon_info '$(DESTDIR)$(bindir)/ompi_info'
uninstall-ompi-info:
	rm -f '$(DESTDIR)$(bindir)/ompi_info'
