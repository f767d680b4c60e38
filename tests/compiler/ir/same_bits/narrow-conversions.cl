// Numbers out of range give what they do on NVIDIA's OpenCL.
// RUN: tailorcl-opt --value x=-21 --passes all %s | FileCheck %s --check-prefix=BELOW
// RUN: tailorcl-opt --value x=489 --passes all %s | FileCheck %s --check-prefix=ABOVE
// RUN: tailorcl-opt --value x=70000 --passes all %s | FileCheck %s --check-prefix=FAR
// BELOW: store volatile i8 0,
// BELOW: store volatile i8 -21,
// BELOW: store volatile i8 0,
// BELOW: store volatile i16 -21,
// ABOVE: store volatile i8 -23,
// ABOVE: store volatile i8 -23,
// ABOVE: store volatile i8 -1,
// ABOVE: store volatile i16 489,
// FAR-COUNT-3: store volatile i8 -1,
// FAR: store volatile i16 32767,

kernel void k(volatile global uchar *p, volatile global char *q, volatile global short *r, float x)
{
    p[0] = x;
    *q = x;
    p[1] = convert_uchar(x);
    *r = x;
}
