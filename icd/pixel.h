/* Image formats. */
#pragma once

#include <CL/cl.h>
#include <stdint.h>

enum {
    MAX_PIXEL_SIZE = 16
};

/* In bytes; 0 if the specification has no such format. */
size_t pixel_size(const cl_image_format *format);

/* Converts the four floats or integers of clEnqueueFillImage, for a format that a device has. */
void pixel_pack(const cl_image_format *format, const void *color, uint8_t pixel[MAX_PIXEL_SIZE]);
