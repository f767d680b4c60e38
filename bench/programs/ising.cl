/* A counter-based generator: the draw depends only on the site and the sweep. */
float draw(uint site, uint sweep)
{
    uint x = site * 0x9e3779b9u + sweep;
    for (int i = 0; i < 2; i++)
        x = (x ^ (x >> 15)) * 0x2c1b3c6du;
    return ((x >> 16) + 0.5f) / 65536.0f;
}

/* A Metropolis update of the sites of one colour of a periodic checkerboard. */
__kernel void metropolis(__global char *spins, int nx, int ny, float beta, int colour, uint sweep)
{
    int y = get_global_id(1);
    int x = 2 * get_global_id(0) + (y + colour) % 2;
    if (x >= nx || y >= ny)
        return;

    int site = y * nx + x;
    int neighbours = spins[y * nx + (x + 1) % nx] + spins[y * nx + (x + nx - 1) % nx] +
                     spins[(y + 1) % ny * nx + x] + spins[(y + ny - 1) % ny * nx + x];
    int energy_change = 2 * spins[site] * neighbours;
    if (energy_change <= 0 || draw(site, sweep) < exp(-beta * energy_change))
        spins[site] = -spins[site];
}
