/* Entry points of the features that no device advertises. Each checks its first handle, and then
 * gives the error that the specification names for a platform without the feature. */
#include "icd/check.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int lack(const void *handle, enum object_kind kind, cl_int error, const char *feature)
{
    TRY(check_object(handle, kind));
    return reject(error, "TailorCL has no %s", feature);
}

/* ---- Optional features ---- */

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    return result(NULL, lack(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "pipes"), errcode_ret);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
                     void *param_value, size_t *param_value_size_ret)
{
    return lack(pipe, OBJECT_MEM, CL_INVALID_MEM_OBJECT, "pipes");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    return result(NULL, lack(context, OBJECT_CONTEXT, CL_INVALID_VALUE, "built-in kernels"),
                  errcode_ret);
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   void(CL_CALLBACK *pfn_notify)(cl_program program,
                                                                 void *user_data),
                                   void *user_data)
{
    return lack(program, OBJECT_PROGRAM, CL_INVALID_OPERATION, "program-scope destructors");
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc,
                             cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                             cl_event *event)
{
    return lack(command_queue, OBJECT_QUEUE, CL_INVALID_OPERATION, "native kernels");
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
                               cl_ulong *host_timestamp)
{
    return lack(device, OBJECT_DEVICE, CL_INVALID_OPERATION, "device timers");
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
    return lack(device, OBJECT_DEVICE, CL_INVALID_OPERATION, "device timers");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue command_queue)
{
    return lack(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "queues on the device");
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    return lack(command_queue, OBJECT_QUEUE, CL_INVALID_OPERATION,
                "changes of a queue's properties");
}

cl_int clCreateSubDevicesEXT(cl_device_id in_device,
                             const cl_device_partition_property_ext *properties,
                             cl_uint num_entries, cl_device_id *out_devices, cl_uint *num_devices)
{
    return lack(in_device, OBJECT_DEVICE, CL_INVALID_OPERATION, "cl_ext_device_fission");
}

/* ---- Sharing with graphics APIs ---- */

static cl_int lack_gl_context(const void *handle, enum object_kind kind)
{
    return lack(handle, kind, CL_INVALID_CONTEXT, "contexts made from OpenGL");
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj,
                            cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    return lack_gl_context(command_queue, OBJECT_QUEUE);
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    return lack_gl_context(command_queue, OBJECT_QUEUE);
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
    return result(NULL, lack_gl_context(context, OBJECT_CONTEXT), errcode_ret);
}

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type,
                         cl_GLuint *gl_object_name)
{
    return lack(memobj, OBJECT_MEM, CL_INVALID_GL_OBJECT, "OpenGL objects");
}

cl_int clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    return lack(memobj, OBJECT_MEM, CL_INVALID_GL_OBJECT, "OpenGL objects");
}

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    return lack(&the_platform, OBJECT_PLATFORM, CL_INVALID_OPERATION, "OpenGL sharing");
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR egldisplay,
                               CLeglImageKHR eglimage, cl_mem_flags flags,
                               const cl_egl_image_properties_khr *properties, cl_int *errcode_ret)
{
    return result(NULL, lack(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "EGL sharing"),
                  errcode_ret);
}

cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
                                     const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                     const cl_event *event_wait_list, cl_event *event)
{
    return lack(command_queue, OBJECT_QUEUE, CL_INVALID_OPERATION, "EGL sharing");
}

cl_int clEnqueueReleaseEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
                                     const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                     const cl_event *event_wait_list, cl_event *event)
{
    return lack(command_queue, OBJECT_QUEUE, CL_INVALID_OPERATION, "EGL sharing");
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
                                     cl_int *errcode_ret)
{
    return result(NULL, lack(context, OBJECT_CONTEXT, CL_INVALID_OPERATION, "EGL sharing"),
                  errcode_ret);
}
