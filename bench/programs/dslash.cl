typedef struct {
    float re, im;
} scalar;

typedef struct {
    scalar c[3];
} su3_vector;

typedef struct {
    scalar e[3][3];
} su3_matrix;

/* sum += sign U v */
void add_product(su3_vector *sum, float sign, __global const su3_matrix *u,
                 __global const su3_vector *v)
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            sum->c[i].re += sign * (u->e[i][j].re * v->c[j].re - u->e[i][j].im * v->c[j].im);
            sum->c[i].im += sign * (u->e[i][j].re * v->c[j].im + u->e[i][j].im * v->c[j].re);
        }
    }
}

/* sum += sign adjoint(U) v */
void add_adjoint_product(su3_vector *sum, float sign, __global const su3_matrix *u,
                         __global const su3_vector *v)
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            sum->c[i].re += sign * (u->e[j][i].re * v->c[j].re + u->e[j][i].im * v->c[j].im);
            sum->c[i].im += sign * (u->e[j][i].re * v->c[j].im - u->e[j][i].im * v->c[j].re);
        }
    }
}

/* The staggered hopping term on a periodic lattice, with four links a site. */
__kernel void dslash(__global const su3_matrix *links, __global const su3_vector *in,
                     __global su3_vector *out, int nx, int ny, int nz, int nt)
{
    int site = get_global_id(0);
    if (site >= nx * ny * nz * nt)
        return;

    int extent[4] = {nx, ny, nz, nt};
    su3_vector sum = {{{0.0f, 0.0f}}};
    float phase = 1.0f;
    int stride = 1;
    for (int mu = 0; mu < 4; mu++) {
        int x = site / stride % extent[mu];
        int ahead = site + ((x + 1) % extent[mu] - x) * stride;
        int behind = site + ((x + extent[mu] - 1) % extent[mu] - x) * stride;
        add_product(&sum, phase, &links[4 * site + mu], &in[ahead]);
        add_adjoint_product(&sum, -phase, &links[4 * behind + mu], &in[behind]);
        if (x % 2)
            phase = -phase;
        stride *= extent[mu];
    }
    out[site] = sum;
}
