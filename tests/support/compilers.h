/* The compiler processes that work for the running case's cache. No other is ever touched. */
#pragma once

#define SUPERVISOR "tailorcl-jit"
#define WORKER "tailorcl-worker"

/* Sends the signal, which may be 0, to those of this name. Returns their number. */
int compilers_signal(const char *name, int signal);
/* Returns when none is left, of either name. */
void compilers_await_none(void);
