/* The entry points of shared virtual memory and of unified shared memory differ in little more than
 * their names. These functions check and do what they have in common. The caller has checked the
 * context, the kernel, or the queue and its wait list. */
#pragma once

#include "icd/check.h"
#include "intercept/commands/svm_commands.h"

cl_int svm_check_and_allocate(cl_context context, struct svm_allocation *allocation,
                              cl_uint alignment);
/* Whether the queue's device has shared virtual memory. */
cl_int check_queue_shares(cl_command_queue queue);
/* Finds the allocation that holds all of the bytes. */
cl_int svm_locate(cl_command_queue queue, const void *pointer, size_t size, struct place *place);
cl_int svm_check_and_copy(const struct enqueue *enqueue, void *target, const void *source,
                          size_t size);
cl_int svm_check_and_fill(const struct enqueue *enqueue, void *pointer, struct bytes pattern,
                          size_t size);
/* With `may_stray`, the pointer need not lead into an allocation. */
cl_int svm_check_and_set_argument(cl_kernel kernel, cl_uint index, const void *pointer,
                                  bool may_stray);
cl_int check_pointer_array(size_t size, const void *value);
/* clSetKernelExecInfo, for the names that OpenCL itself has. */
cl_int svm_set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                         const void *value);
