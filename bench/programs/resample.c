/* Images of bytes and of floats, in two and three dimensions, with and without filtering. */
#include <math.h>

#include "bench/harness/workload.h"

enum {
    CHANNELS = 4,
    TABLE_SIDE = 17,
    RADIUS = 2,
};

static const float cosine = 0.9986f, sine = 0.0523f;
static int width, height;
static cl_uchar *photo;

static int inside(int index, int count)
{
    return (int)fmin(fmax(index, 0), count - 1);
}

static double turned(int x, int y, int channel)
{
    double u = (double)cosine * x - (double)sine * y, v = (double)sine * x + (double)cosine * y;
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int i = (int)floor(u) + corner % 2, j = (int)floor(v) + corner / 2;
        sum += (1 - fabs(u - i)) * (1 - fabs(v - j)) *
               photo[(inside(j, height) * width + inside(i, width)) * CHANNELS + channel];
    }
    return sum / 255;
}

static double blurred(int x, int y, int channel)
{
    const int side = 2 * RADIUS + 1;
    double sum = 0;
    for (int tap = 0; tap < side * side; tap++)
        sum += turned(inside(x + tap % side - RADIUS, width),
                      inside(y + tap / side - RADIUS, height), channel);
    return sum / (side * side);
}

/* The table holds the negative of each colour, which linear filtering reproduces. */
static cl_mem negative_table(void)
{
    const int count = TABLE_SIDE * TABLE_SIDE * TABLE_SIDE;
    float *table = host_alloc(count, CHANNELS * sizeof *table);
    for (int i = 0; i < count; i++)
        for (int channel = 0, rest = i; channel < 3; channel++, rest /= TABLE_SIDE)
            table[i * CHANNELS + channel] = 1 - (float)(rest % TABLE_SIDE) / (TABLE_SIDE - 1);
    return session_image(CL_FLOAT, TABLE_SIDE, TABLE_SIDE, TABLE_SIDE, table);
}

int main(int argc, char **argv)
{
    session_start(argc, argv, NULL);
    width = sized(45, 1203, 6016), height = sized(23, 801, 4008);
    int pixels = width * height, radius = RADIUS;
    photo = host_alloc(pixels, CHANNELS);
    for (int i = 0; i < pixels * CHANNELS; i++)
        photo[i] = (cl_uchar)random_int(256);

    cl_mem d_photo = session_image(CL_UNORM_INT8, width, height, 0, photo);
    cl_mem d_turned = session_image(CL_FLOAT, width, height, 0, NULL);
    cl_mem d_blurred = session_image(CL_FLOAT, width, height, 0, NULL);
    cl_mem d_table = negative_table(), d_out = work_buffer(sizeof(cl_float4) * pixels);
    const float *out = output_of(d_out);
    struct grid grid = grid_2d(width, height, 16, 16);
    ADD_LAUNCH("turn", grid, ARG(d_photo), ARG(d_turned), ARG(width), ARG(height), ARG(cosine),
               ARG(sine));
    ADD_LAUNCH("blur", grid, ARG(d_turned), ARG(d_blurred), ARG(width), ARG(height), ARG(radius));
    ADD_LAUNCH("grade", grid, ARG(d_blurred), ARG(d_table), ARG(d_out), ARG(width), ARG(height));
    workload_run(1);
    workload_needs(0, SINGLE, (1 + 5.0 * sizeof(float)) * CHANNELS * pixels);

    /* A texture unit's weights have 8 bits. */
    for (struct sampling s = sample_of(pixels, 4096); sample_next(&s);)
        for (int channel = 0, at = s.index * CHANNELS; channel < 3; channel++, at++)
            expect_near("out", at, out[at], 1 - blurred(s.index % width, s.index / width, channel),
                        4e-3);
    return session_finish();
}
