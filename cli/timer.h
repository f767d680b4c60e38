/* The kernel timer: an OpenCL layer, which ICD loaders put between an application and any platform.
 * It lets `tailorcl compare` time both platforms by the same means.
 *
 * As a process exits, the layer writes PID.json to the folder that this variable names: the
 * "platform" and "device" of the first launch, and "kernels", each with "name", "launches" and
 * "us". */
#pragma once

#define TIMER_FOLDER_VARIABLE "KERNEL_TIMER_FOLDER"
