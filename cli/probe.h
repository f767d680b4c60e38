/* Trying OpenCL as an application would. Each runs in a child process, which a driver may crash,
 * and writes what it finds to standard output as lines of a word, a tab and a text. */
#pragma once

/* Launches a kernel on each of TailorCL's devices. Its lines: "works" or "fails" and a device's
 * name; "because" and a reason. */
int probe_devices(void);

/* Asks the system's ICD loader. Its lines: "loader" and its path, "platform" and a name. */
int probe_loader(void);
