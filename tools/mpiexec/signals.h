/* The signals that mpiexec receives. */
#pragma once

/* Blocks them all and handles them on the main loop. Call it before any thread starts. */
void signals_open(void);
