#pragma once

#include "icd/check.h"

/* Whether some device of the context has images. */
cl_int check_image_support(cl_context context);
/* Whether the device can hold an image of this format and size. */
cl_int check_image_on(const struct device *device, const struct image_layout *image);

/* Whether the third coordinate of the layout is used: by depth, or by layers. */
static inline bool image_has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || image_is_array(type);
}
