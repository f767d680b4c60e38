/* SPIR-V that must be linked with a definition of value_for(). */
void value_for(uint *place, uint i, uint x);

kernel void k(global uint *out, uint x)
{
    value_for(out + get_global_id(0), get_global_id(0), x);
}
