#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define CHANNELS 5 /* total, elastic, absorption, fission, neutron production */
#define MULTIPLIER 2862933555777941757ul
#define INCREMENT 3037000493ul

typedef struct {
    double energy;
    double xs[CHANNELS];
} grid_point;

/* Advances the congruential generator by n steps in logarithmic time. */
ulong skip_ahead(ulong state, ulong n)
{
    for (ulong a = MULTIPLIER, c = INCREMENT; n > 0; n >>= 1) {
        if (n & 1)
            state = a * state + c;
        c *= a + 1;
        a *= a;
    }
    return state;
}

double next_uniform(ulong *state)
{
    *state = MULTIPLIER * *state + INCREMENT;
    return (double)(*state >> 11) * 0x1p-53;
}

/* Finds the interval that holds the energy, knowing that it lies between points low and high. */
int find_interval(__global const grid_point *points, double energy, int low, int high)
{
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (points[middle].energy > energy)
            high = middle;
        else
            low = middle;
    }
    return low;
}

/* Draws an energy and a material, and adds up the cross-sections of the material's nuclides.
 * bin_start narrows each search: it gives, per nuclide, the interval where an energy bin begins. */
__kernel void lookup(__global const grid_point *grid, __global const int *bin_start,
                     __global const double *material_share, __global const int *nuclide_count,
                     __global const int *nuclide_ids, __global const double *concentrations,
                     __global double *results, int lookups, int nuclides, int grid_points, int bins,
                     int materials, int max_nuclides, ulong seed)
{
    int i = get_global_id(0);
    if (i >= lookups)
        return;

    ulong state = skip_ahead(seed, 2 * i);
    double energy = next_uniform(&state);
    double roll = next_uniform(&state);
    int material = 0;
    while (material < materials - 1 && roll >= material_share[material])
        roll -= material_share[material++];

    int bin = (int)(energy * bins);
    double macro_xs[CHANNELS] = {0.0};
    for (int j = 0; j < nuclide_count[material]; j++) {
        int nuclide = nuclide_ids[material * max_nuclides + j];
        double concentration = concentrations[material * max_nuclides + j];
        __global const grid_point *points = grid + nuclide * grid_points;
        int k = find_interval(points, energy, bin_start[bin * nuclides + nuclide],
                              bin_start[(bin + 1) * nuclides + nuclide] + 1);
        double f = (energy - points[k].energy) / (points[k + 1].energy - points[k].energy);
        for (int c = 0; c < CHANNELS; c++)
            macro_xs[c] +=
                concentration * (points[k].xs[c] + f * (points[k + 1].xs[c] - points[k].xs[c]));
    }

    double checksum = 0.0;
    for (int c = 0; c < CHANNELS; c++)
        checksum += (c + 1) * macro_xs[c];
    results[i] = checksum;
}
