float2 complex_product(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* out += -i dt [H, sigma] for each of `count` density matrices of dim x dim. */
__kernel void commutator(__global const float2 *sigma, __global float2 *out,
                         __global const float2 *hamiltonian, int count, int dim, float dt)
{
    int matrix = get_global_id(0);
    if (matrix >= count)
        return;

    int base = matrix * dim * dim;
    for (int i = 0; i < dim; i++) {
        for (int j = 0; j < dim; j++) {
            float2 sum = 0.0f;
            for (int k = 0; k < dim; k++) {
                sum += complex_product(hamiltonian[i * dim + k], sigma[base + k * dim + j]);
                sum -= complex_product(sigma[base + i * dim + k], hamiltonian[k * dim + j]);
            }
            out[base + i * dim + j] += dt * (float2)(sum.y, -sum.x);
        }
    }
}
