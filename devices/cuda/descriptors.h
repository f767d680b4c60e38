/* A kernel takes the descriptors of its images by value. If they do not fit its parameters, or a
 * function that is not inlined reads them, it takes their addresses in device memory instead. Its
 * module then has a variable of this name. */
#pragma once

#define DESCRIPTOR_ADDRESSES_SYMBOL "tailored_descriptors"

enum {
    PARAMETER_BYTES = 4096,   /* of a kernel, in all */
    LAST_PARAMETER_BYTES = 4, /* see dependent_launch.h */
};
