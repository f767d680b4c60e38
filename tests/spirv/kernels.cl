/* The build turns this into SPIR-V, once as it is and once optimized. */
#define SPEC_CONSTANT(T) __attribute__((overloadable)) T __spirv_SpecConstant(int id, T value)
SPEC_CONSTANT(int);
SPEC_CONSTANT(char);
SPEC_CONSTANT(double);
SPEC_CONSTANT(bool);

kernel void constants(global uint *out)
{
    out[0] = __spirv_SpecConstant(1, 10);
    out[1] = __spirv_SpecConstant(2, (char)20);
    out[2] = __spirv_SpecConstant(3, 30.0);
    out[3] = __spirv_SpecConstant(4, (bool)true) ? 40 : 41;
}

kernel void line(global uint *out, uint x)
{
    uint i = get_global_id(0);
    out[i] = 5;
    for (uint j = 0; j < x; j++)
        out[i] += i;
}

typedef struct {
    uint factor;
    char unused;
    float addend;
} terms;

global atomic_uint arrivals = ATOMIC_VAR_INIT(1000);

static void put(uint *to, uint value)
{
    *to = value;
}

kernel void mixed(global uint *out, local uint *cells, terms t)
{
    size_t l = get_local_id(0);
    put(cells + l, get_global_id(0) * t.factor);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_max(&arrivals, 0x80000000u);
    put(out + get_global_id(0), cells[get_local_size(0) - 1 - l] + (uint)sqrt(t.addend) +
                                    work_group_reduce_add(1u) + (atomic_load(&arrivals) >> 31));
}
