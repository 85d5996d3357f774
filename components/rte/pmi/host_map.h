#pragma once

/* Reads PMI's process mapping, "(vector,(FIRST_HOST,HOSTS,RANKS_EACH),...)", whose blocks repeat until every
 * rank has a host. Returns the allocated host of each rank, numbered in order of first use. If the text is
 * not such a mapping, each rank gets a host of its own. */
int *host_map_read(const char *text, int size);
