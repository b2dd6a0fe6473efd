# SPDX-License-Identifier: GPL-2.0-only
# What plugins need of the build and the install.

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
PLUGINDIR ?= $(LIBDIR)/perfx/plugins

# A loaded plugin calls into the program itself.
$(O)/perfx: LIBS += -Wl,--export-dynamic-symbol='perfx_*'

$(O)/plugins/host/registry.o tidy/plugins/host/registry.c analyze: $(O)/plugin-dir.h

# The directory has its own header, so that another PREFIX rebuilds one file.
PLUGIN_DIR_LINE := \#define PERFX_PLUGIN_DIR "$(PLUGINDIR)"
$(eval $(call track,$(O)/plugin-dir.h,PLUGIN_DIR_LINE))

install-plugin-interface:
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/perfx plugins/include/perfx/plugin.h
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/perfx/examples Documentation/examples/*.c
	install -d $(DESTDIR)$(PLUGINDIR) $(DESTDIR)$(LIBDIR)/pkgconfig
	printf '%s\n' 'includedir=$(INCLUDEDIR)' 'plugindir=$(PLUGINDIR)' '' 'Name: perfx' \
		'Description: The interface for formats and commands of perfx' \
		'Version: $(VERSION)' 'Cflags: -I$${includedir}' \
		>$(DESTDIR)$(LIBDIR)/pkgconfig/perfx.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/perfx.pc

.PHONY: install-plugin-interface
