/* tailorcl compile: the platform's compiler, for a device that need not be there. */
#pragma once

/* `argv` starts with the verb. Returns the exit status. */
int compile_command(int argc, char **argv);
