// A signed hash may wrap, and so may what is computed from it. An address may not.
// RUN: tailorcl-opt --passes canonicalize %s | FileCheck %s
// CHECK: %[[SEED:.+]] = mul i32 %{{.+}}, 1103515245
// CHECK: add i32 %[[SEED]], 12345
// CHECK: mul nsw i32 %{{.+}}, 1500
// CHECK: mul i32 %{{.+}}, 31
// CHECK: mul nsw i32 %{{.+}}, 3

kernel void k(global int *out, global const uchar *text, int length)
{
    int i = get_global_id(0), h = i * 1103515245 + 12345;
    for (int j = 0; j < length; j++) {
        int letter = text[i * 1500 + j];
        h = h * 31 + letter;
    }
    out[i] = h % 7 + i * 3 / 2;
}
