CFLAGS ?= -O2 -g -Wall -Wextra

mca_dpm_example.so: example.c
	$(CC) $(CFLAGS) -shared -fPIC $< $(shell pkg-config --cflags --libs tenon-component) -o $@

install: mca_dpm_example.so
	install -D -m 644 -t "$(DESTDIR)"$(shell pkg-config --variable=componentdir tenon-component) $<

clean:
	rm -f mca_dpm_example.so

.PHONY: install clean
