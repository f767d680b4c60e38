typedef struct {
    float x, y, z;
    int type;
} atom;

typedef struct {
    float radius, hydrophobicity, charge;
    int polar;
} atom_type;

#define HARDNESS 38.0f
#define COULOMB 45.0f

/* The energy of a ligand against a protein in each pose: three angles, then three shifts, each
 * stored as an array over the poses. */
__kernel void score_poses(__global const atom *protein, __global const atom *ligand,
                          __global const atom_type *force_field, __local atom_type *types,
                          __global const float *poses, __global float *energies, int protein_atoms,
                          int ligand_atoms, int type_count, int pose_count)
{
    for (int t = get_local_id(0); t < type_count; t += get_local_size(0))
        types[t] = force_field[t];
    barrier(CLK_LOCAL_MEM_FENCE);

    int pose = get_global_id(0);
    if (pose >= pose_count)
        return;

    float sx = sin(poses[pose]), cx = cos(poses[pose]);
    float sy = sin(poses[pose_count + pose]), cy = cos(poses[pose_count + pose]);
    float sz = sin(poses[2 * pose_count + pose]), cz = cos(poses[2 * pose_count + pose]);
    float m[3][4] = {
        {cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz, poses[3 * pose_count + pose]},
        {cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz, poses[4 * pose_count + pose]},
        {-sy, sx * cy, cx * cy, poses[5 * pose_count + pose]}};

    float energy = 0.0f;
    for (int l = 0; l < ligand_atoms; l++) {
        atom a = ligand[l];
        atom_type ta = types[a.type];
        float x = m[0][0] * a.x + m[0][1] * a.y + m[0][2] * a.z + m[0][3];
        float y = m[1][0] * a.x + m[1][1] * a.y + m[1][2] * a.z + m[1][3];
        float z = m[2][0] * a.x + m[2][1] * a.y + m[2][2] * a.z + m[2][3];

        for (int p = 0; p < protein_atoms; p++) {
            atom b = protein[p];
            atom_type tb = types[b.type];
            float dx = x - b.x, dy = y - b.y, dz = z - b.z;
            float contact = ta.radius + tb.radius;
            float gap = sqrt(dx * dx + dy * dy + dz * dz) - contact;

            if (gap < 0.0f)
                energy -= HARDNESS * gap / contact;

            float charge_range = ta.polar && tb.polar ? 4.0f : 2.0f;
            if (gap < charge_range)
                energy += COULOMB * ta.charge * tb.charge *
                          (gap < 0.0f ? 1.0f : 1.0f - gap / charge_range);

            float solvent_range =
                ta.hydrophobicity < 0.0f && tb.hydrophobicity < 0.0f ? 5.5f : 1.0f;
            if (gap < solvent_range)
                energy += (ta.hydrophobicity + tb.hydrophobicity) *
                          (gap < 0.0f ? 1.0f : 1.0f - gap / solvent_range);
        }
    }
    energies[pose] = energy;
}
