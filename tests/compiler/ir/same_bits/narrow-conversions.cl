// As on NVIDIA's OpenCL, a negative number becomes 0 as a uchar, and keeps its sign as a char.
// RUN: tailorcl-opt --value x=-21 --passes all %s | FileCheck %s
// CHECK: store i8 0,
// CHECK: store i8 -21,

kernel void k(global uchar *p, global char *q, float x)
{
    *p = x;
    *q = x;
}
