/* Launches, statements and whole kernels.
 *
 * Nothing races, because a work-item writes only its own slots of a region, and a tile only between
 * two barriers that keep its readers out. Each word of the tally gets one commutative operation. */
#include "tests/generated/grammar.h"

enum {
    DEEPEST_NESTING = 3,
    EXPRESSION_DEPTH = 2,
};

const char generated_preamble[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define TIDY(T) static __attribute__((overloadable)) T tidy(T x) { return x == x ? x : 9; }\n"
    "TIDY(float) TIDY(double)\n"
    "#define FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
    "#define BUFFERS const global uint *in, const global float *floats, \\\n"
    "    const global double *doubles, global char *a, global char *b, global uint *tally\n"
    "typedef struct { uint first; short pair[2]; uchar bytes[4]; int last; } record;\n";

/* What the statements at some place may do. */
struct scope {
    const char *call; /* a template for calling the kernel's function, if it has one */
    int *budget;      /* statements left */
    unsigned nesting;
    bool together; /* the whole group gets here, so there may be barriers */
    bool may_break, may_return;
};

/* ---- The launch and the memory ---- */

static void choose_launch(struct generator *g)
{
    static const size_t groups[][3] = {
        {1},       {3},       {7},       {12},       {16},      {17},    {24},    {32},
        {32},      {64},      {64},      {100},      {128},     {256},   {8, 8},  {4, 16},
        {1, 32},   {16, 4},   {16, 16},  {32, 2},    {5, 6},    {12, 4}, {17, 2}, {8, 3},
        {4, 4, 4}, {8, 2, 3}, {2, 3, 8}, {1, 1, 20}, {16, 1, 2}};
    struct recipe *r = &g->recipe;
    const size_t *group = ANY(g, groups);
    r->group_items = 1;
    for (unsigned dim = 0; dim < 3; dim++) {
        r->dims += group[dim] != 0;
        r->group_items *= r->local[dim] = group[dim] ? group[dim] : 1;
    }
    r->items = r->group_items;
    bool shifted = one_in(g, 4);
    for (unsigned dim = 0; dim < 3; dim++) {
        unsigned count = dim < r->dims ? 1 + below(g, 3) : 1;
        count = r->items * count > MOST_ITEMS ? 1 : count;
        r->items *= count;
        r->global[dim] = r->local[dim] * count;
        if (shifted && dim < r->dims)
            r->offset[dim] = one_in(g, 5) ? (UINT64_C(1) << (31 + below(g, 2))) - 5 : below(g, 70);
    }
    r->overlap = one_in(g, 3) ? OVERLAP_SAME_BUFFER + below(g, 2) : OVERLAP_NONE;
    r->n = one_in(g, 3) ? r->items : 1 + below(g, r->items);
    r->m = 1 + below(g, one_in(g, 2) ? 4 : LARGEST_STRIDE);
}

static void place_region(struct grammar_region *region, const char *buffer, unsigned offset)
{
    snprintf(region->start, sizeof region->start, "((global %s *)(%s + %u))",
             type_names[region->type], buffer, offset + MARGIN_BYTES);
}

/* Where the buffers overlap, the last two regions are the same memory. */
static void choose_regions(struct generator *g)
{
    static const struct grammar_region layouts[] = {
        {.place = "$D", .slots = 1},
        {.place = "$N - 1 - $D", .slots = 1},
        {.place = "$D + $N * ($j)", .slots = 3},
        {.place = "$D * 2 + $j", .slots = 2, .contiguous = true},
        {.place = "$D * 3 + $j", .slots = 3, .contiguous = true},
        {.place = "$D * 4 + $j", .slots = 4, .contiguous = true},
        {.place = "$D * 4 + $j", .slots = 3, .contiguous = true},
        {.place = "$D * 19 + $j", .slots = 8, .contiguous = true},
        {.place = "($N - $D) * 2 + $j", .slots = 2, .contiguous = true},
        {.place = "($D ^ 5) * 4 + $j", .slots = 4, .contiguous = true},
        {.place = "$D * m", .slots = 1},
        {.place = "($D + m) % $N", .slots = 1},
        {.place = "($D + 500) & 511", .slots = 1},
        {.place = "min(i, n)", .guard = "i <= n", .slots = 1},
        {.place = "u - 1", .guard = "u >= 1", .slots = 1},
        {.place = "(u - m) * 2 + $j", .guard = "u >= m", .slots = 2, .contiguous = true},
        {.place = "n - u", .guard = "u <= n", .slots = 1},
    };
    for (unsigned i = 0; i < REGIONS; i++) {
        g->regions[i] = ANY(g, layouts);
        g->regions[i].type = any_type(g);
    }
    if (g->recipe.overlap)
        g->regions[2] = g->regions[1];
    place_region(&g->regions[0], "a", 0);
    place_region(&g->regions[1], "a", REGION_BYTES);
    place_region(&g->regions[2], "b", g->recipe.overlap == OVERLAP_SUB_BUFFER ? 0 : REGION_BYTES);
}

/* ---- Simple statements ---- */

static const char *stored_value(const struct generator *g)
{
    return g->type < FLOAT ? "$e" : "tidy($e)";
}

static void write_assignment(struct generator *g)
{
    unsigned variable = below(g, VARIABLES);
    g->type = g->variables[variable];
    if (one_in(g, 3))
        emit(g, "v%u = $e;\n", variable);
    else if (g->type < FLOAT)
        emit(g, "v%u = ($U)v%u `+ ^ - *3+` ($U)$e;\n", variable, variable);
    else
        emit(g, "v%u `+= -= *=` $e;\n", variable);
}

static const struct grammar_region *open_region(struct generator *g)
{
    const struct grammar_region *region = &ANY(g, g->regions);
    g->type = region->type;
    if (region->guard)
        emit(g, "if (%s) ", region->guard);
    emit(g, "{ ");
    return region;
}

static void write_stores(struct generator *g)
{
    const struct grammar_region *region = open_region(g);
    unsigned count = one_in(g, 2) ? 1 : 1 + below(g, region->slots < 4 ? region->slots : 4);
    unsigned first = below(g, region->slots);
    g->depth -= count > 1;
    for (unsigned i = 0; i < count; i++) {
        emit_slot(g, region, count > 1 ? (int)((first + i) % region->slots) : -1);
        emit(g, " %s %s; ", g->type < FLOAT ? "`= = ^=`" : "=", stored_value(g));
    }
    g->depth += count > 1;
    emit(g, "}\n");
}

static void write_short_vectors(struct generator *g)
{
    static const char *const swizzles[] = {[2] = "yx", "zxy", "wzxx"};
    const struct grammar_region *region = open_region(g);
    bool stores = region->contiguous && region->type < FLOAT;
    unsigned width = 2 + below(g, stores && region->slots < 4 ? region->slots - 1 : 3);
    emit(g, "$T%u s = vload%u(0, $I + $x); ", width, width);
    emit(g, "s = %s(s.%s, ($T%u)($e)); ", g->type < FLOAT ? "`min max hadd rotate`" : "fdim",
         swizzles[width], width);
    emit(g, "s = s %s s.%s; ", g->type < FLOAT ? "`^ |`" : "`+ * /`", swizzles[width]);
    if (stores) {
        emit(g, "vstore%u(s, 0, &", width);
        emit_slot(g, region, 0);
        emit(g, "); ");
    }
    if (g->type < FLOAT)
        emit(g, "v0 += s.x ^ as_uchar4((uint)s.y).`x y w` ^ as_uint(as_ushort2(v0).yx); }\n");
    else
        emit(g, "v0 += as_uint2(tidy((double)(s.x - s.y))).`x y`; }\n");
}

static void write_record(struct generator *g)
{
    emit(g, "{ record r = %s; ",
         one_in(g, 3) ? "given" : "((const global record *)in)[$x `% &` 4095]");
    emit(g, "r.`first last pair[$v&1] bytes[$k&3] bytes[1]` ^= $u; ");
    emit(g, "v0 += r.first ^ r.`last pair[1] pair[$k&1]` ^ r.bytes[`2 $v&3`]; }\n");
}

static void write_neighbours(struct generator *g)
{
    g->type = below(g, FLOAT);
    emit(g, "{ const global $T *s = $I + $x; v0 += ($U)s[0] `+ ^` ($U)s[`1 2`] * 3 - "
            "($U)s[`2 3 3 #16`]; }\n");
}

static void write_pun(struct generator *g)
{
    emit(g, "{ const global uint *s = in + ($x & ~3); if ($c) { ");
    emit(g, "uint4 t = *(const global uint4 *)s; v0 += t.x * t.y ^ t.w * t.z; } else { ");
    emit(
        g,
        "v0 += as_uint(convert_uchar4((*(const global `uchar4 short4 ushort8` *)s).s3210)); } }\n");
}

static void write_atomic(struct generator *g)
{
    static const char *const operations[] = {"add", "xor", "min", "max"};
    unsigned operation = below(g, COUNT(operations));
    if (one_in(g, 5))
        emit(g, "v0 ^= atomic_`add xchg`(tally + %u + i, $u);\n", MOST_ITEMS);
    else if (one_in(g, 5))
        emit(g, "{ volatile global uint *s = tally + ($d & 3); uint more = $u, old; "
                "do old = *s; while (atomic_cmpxchg(s, old, old + more) != old); }\n");
    else
        emit(g, "atomic_%s(tally + %u + (`0 $d $v` & 15), $u);\n", operations[operation],
             16 + 16 * operation);
}

/* ---- Idioms of hand-tuned kernels ---- */

static void write_idiom(struct generator *g)
{
    static const char *const forms[] = {
        "{ volatile float s = $F; s += $F; v0 ^= as_uint(tidy(s)); }\n",
        ("{ float s = $F, t = floats[$x]; "
         "v0 ^= as_uint(tidy(`log sqrt rsqrt`(s / t) `+ * /` (float)$d / (s * s) - t / s)); }\n"),
        "mem_fence(`CLK_LOCAL_MEM_FENCE FENCES`);\n",
        "if (atomic_add(tally + 512 + i, $u) & `1 8`) v0 += $u;\n",
        "atomic_`add sub`(tally + 4 + `0 (m&3) (group&3)`, $u);\n",
        ("{ volatile global uint *s = tally + 512 + i; float more = tidy($F); uint old; "
         "*s &= 0xbfffffffu; do old = *s; "
         "while (atomic_cmpxchg(s, old, as_uint(as_float(old) `+ -` more)) != old); v0 += old; "
         "}\n"),
        ("{ volatile global float *s = (global float *)tally + 512 + i; float more = tidy($F); "
         "*s = $u % 9; while ((more = atomic_xchg(s, atomic_xchg(s, 0.f) + more)) != 0); }\n"),
        ("{ uint4 s = vload4(0, in + $x); "
         "int4 t = ((s < s.`yxwz wzyx`) ^ -(int)(`l $v` & `1 1 3`)) * `1 2 4` + "
         "(int4)(#8, #8, #8, #8); "
         "s = shuffle2(s, ~s, as_uint4(t)); v0 += s.x * 3 + s.y - s.`z w`; }\n"),
        ("for (`int uint` j = `l l i x`; j < `n n n+m 70`; j += `$L $L $N 16`) "
         "v0 = v0 * 3 + in[j `*1 *1 *2 +5`] * $u;\n"),
    };
    _Static_assert(MOST_ITEMS == 512, "a form above names the work-items' own words of the tally");
    emit(g, "%s", ANY(g, forms));
}

/* A tile rotates through each warp, which only NVIDIA's cards are known to run in step. */
static void write_rotation(struct generator *g)
{
    fputs("#ifdef __NV_CL_C_VERSION\n", g->out);
    emit(g,
         "for (uint j = 0, t = `l l l (l+m) (l^1)` %% 32; j < `32 32 m 45`; j++, t = (t + `1 1 31 "
         "6`) & 31) {\n"
         "if (`1 (v0>>j&1) $c`) sums[(l & ~31) + t] = (uint)(sums[(l & ~31) + t] * 3 + l) %% 99;\n"
         "mem_fence(CLK_LOCAL_MEM_FENCE);\n}\n");
    fputs("#endif\n", g->out);
}

/* Goes between two barriers. Sums of small whole numbers are exact, and so the same in any
 * order. */
static void write_local_idiom(struct generator *g)
{
    static const char *const forms[] = {
        "sums[l] = $u % 99;\n",
        ("for (uint s = `4 16`; s; s /= 2) { if (l < s && l + s < $L) sums[l] = "
         "fmax(sums[l], sums[l + s]); barrier(FENCES); }\n"),
        ("{ volatile local uint *s = (volatile local uint *)sums + `0 $v $d` % $L; "
         "float more = $u % 9; uint old; do old = *s; "
         "while (atomic_cmpxchg(s, old, as_uint(as_float(old) + more)) != old); }\n"),
        ("if (l == 0) ticket = m; barrier(FENCES); "
         "if ($c) sums[(atomic_inc(&ticket) - m) % $L] = #99;\n"),
    };
    if (g->recipe.group_items % 32 == 0 && one_in(g, 2))
        write_rotation(g);
    else
        emit(g, "%s", ANY(g, forms));
    emit(g, "barrier(FENCES);\nv0 += (uint)sums[$l];\n");
}

/* ---- Statements with barriers ---- */

static void write_tile(struct generator *g, unsigned tile, bool whole)
{
    g->type = g->tiles[tile];
    g->readable_tiles &= ~(1u << tile);
    if (whole || one_in(g, 2))
        emit(g, "%st%u[`l l $L-1-l (l+m)%%$L`] = %s;\n", whole || one_in(g, 2) ? "" : "if ($c) ",
             tile, stored_value(g));
    else if (tile == 0)
        emit(g, "atomic_`add xor max`(t0 + $l, $u);\n");
    else
        emit(g, "if (l == #%u) t1[#%u] = %s;\n", g->recipe.group_items, g->recipe.group_items,
             stored_value(g));
    g->readable_tiles |= 1u << tile;
    emit(g, "barrier(FENCES);\n");
}

static void write_exchange(struct generator *g)
{
    emit(g, "barrier(FENCES);\n");
    if (g->has_idioms && one_in(g, 2))
        write_local_idiom(g);
    else if (one_in(g, 6))
        emit(g, "for (uint s = `4 16 64`; s; s /= 2) {\nif (l < s && l + s < $L) t0[l] += "
                "t0[l + s];\nbarrier(FENCES);\n}\n");
    else
        write_tile(g, below(g, TILES), false);
    emit(g, "v0 += t0[$l];\n");
}

/* ---- Control flow ---- */

static void write_statement(struct generator *g, struct scope scope);

static void write_block(struct generator *g, struct scope scope)
{
    scope.nesting++;
    for (unsigned count = 1 + below(g, 3); count--;)
        write_statement(g, scope);
}

/* Writes the condition or loop header of a statement, and returns the scope of its body. */
static struct scope write_control(struct generator *g, struct scope scope, const char *form)
{
    g->uniform = one_in(g, scope.together ? 2 : 4);
    scope.together &= g->uniform;
    g->depth--;
    emit(g, "%s", form);
    g->depth++;
    g->uniform = false;
    return scope;
}

static void write_if(struct generator *g, struct scope scope)
{
    scope = write_control(g, scope, "if ($c) {\n");
    write_block(g, scope);
    if (one_in(g, 3)) {
        emit(g, "} else {\n");
        write_block(g, scope);
    }
    emit(g, "}\n");
}

static void write_switch(struct generator *g, struct scope scope)
{
    scope = write_control(g, scope, "switch (`$u $v $d` % `4 5 7`) {\n");
    scope.together = false;
    scope.nesting++;
    for (unsigned label = below(g, 2); label < 4; label += 1 + below(g, 2)) {
        emit(g, label == 3 ? "default:;\n" : "case %u:;\n", label);
        write_statement(g, scope);
        emit(g, one_in(g, 4) ? "" : "break;\n");
    }
    emit(g, "}\n");
}

static void write_loop(struct generator *g, struct scope scope)
{
    static const char *const bounds[] = {"`2 3 4 9 m m`", "`$u $v $d` % `3 5 8`"};
    char form[160];
    unsigned k = g->loops, kind = below(g, 5);
    const char *bound = ANY(g, bounds);
    if (kind == 0)
        snprintf(form, sizeof form, "for (int k%u = %s; k%u > 0; k%u--) {\n", k, bound, k, k);
    else if (kind == 1)
        snprintf(form, sizeof form, "for (uint k%u = $d %% 4; k%u < m; k%u += `1 2 3`) {\n", k, k,
                 k);
    else if (kind == 2)
        snprintf(form, sizeof form, "for (int k%u = 0; k%u++ < 6 && $c;) {\n", k, k);
    else
        snprintf(form, sizeof form,
                 "for (`int uint size_t` k%u = 0, e%u = %s; k%u < e%u; k%u++) {\n", k, k, bound, k,
                 k, k);
    scope = write_control(g, scope, form);
    scope.may_break = !scope.together;
    g->loops++;
    write_block(g, scope);
    g->loops--;
    emit(g, "}\n");
}

static void write_jump(struct generator *g, struct scope scope)
{
    if (scope.may_break && !(scope.may_return && one_in(g, 4)))
        emit(g, "if ($c) { v0 += `1 $k`; `break break continue`; }\n");
    else if (scope.may_return && (scope.nesting || one_in(g, 2)))
        emit(g, "if ($c) %s;\n", one_in(g, 2) ? "goto done" : "LEAVE");
    else
        write_assignment(g);
}

static void write_statement(struct generator *g, struct scope scope)
{
    static void (*const simple[])(struct generator *) = {
        write_assignment,    write_assignment, write_assignment, write_assignment, write_assignment,
        write_stores,        write_stores,     write_stores,     write_stores,     write_record,
        write_short_vectors, write_neighbours, write_atomic,     write_pun};
    static void (*const compound[])(struct generator *, struct scope) = {
        write_if, write_if, write_if, write_loop, write_loop, write_loop, write_switch};
    g->type = g->array;
    if (--*scope.budget > 0 && scope.nesting < DEEPEST_NESTING && one_in(g, 3))
        ANY(g, compound)(g, scope);
    else if (scope.together && one_in(g, 3))
        write_exchange(g);
    else if (one_in(g, scope.may_break ? 4 : 12))
        write_jump(g, scope);
    else if (g->array_length && one_in(g, 4))
        emit(g, "$p = $e;\n");
    else if (scope.call && one_in(g, 3))
        emit(g, "%s", scope.call);
    else if (g->isolated)
        write_assignment(g);
    else if (scope.together && one_in(g, 8))
        emit(g, "w = w * 5 + in[w & 255];\n");
    else if (g->has_idioms && one_in(g, 2))
        write_idiom(g);
    else
        ANY(g, simple)(g);
}

/* ---- Functions ---- */

static void write_ids(struct generator *g)
{
    const struct recipe *r = &g->recipe;
    bool asks = one_in(g, 2);
    for (unsigned dim = 0; dim < 3; dim++) {
        emit(g, "size_t g%u = ", dim);
        if (dim >= r->dims)
            emit(g, "0;\n");
        else if (one_in(g, 5))
            emit(g, "get_group_id(%u) * get_local_size(%u) + get_local_id(%u);\n", dim, dim, dim);
        else if (r->offset[dim] && asks)
            emit(g, "get_global_id(%u) - get_global_offset(%u);\n", dim, dim);
        else
            emit(g, "get_global_id(%u) - %zu;\n", dim, r->offset[dim]);
    }
    if (one_in(g, 6))
        emit(g, "size_t z = (g0 * %zu + g2) * %zu + g1;\n", r->global[2], r->global[1]);
    else
        emit(g, "size_t z = (g2 * %zu + g1) * `get_global_size(0) %zu` + g0;\n", r->global[1],
             r->global[0]);
    emit(g, "int i = z, x = g0, y = g1; uint u = z; short h = z;\n");
    emit(g, "uint l = (get_local_id(2) * %zu + get_local_id(1)) * %zu + get_local_id(0);\n",
         r->local[1], r->local[0]);
    emit(g, "uint group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * "
            "get_num_groups(0) + get_group_id(0), w = in[group];\n");
}

static void write_variables(struct generator *g)
{
    static const unsigned lengths[] = {2, 4, 5, 16, 40};
    g->has_variables = false;
    g->depth = 0;
    for (unsigned i = 0; i < VARIABLES; i++) {
        g->type = g->variables[i] = i ? any_type(g) : UINT;
        emit(g, "$T v%u = %s;\n", i, i ? "$e" : g->isolated ? "w ^ u" : "in[`i i x 7`]");
    }
    g->array_length = one_in(g, 3) ? ANY(g, lengths) : 0;
    g->type = g->array = any_type(g);
    if (g->array_length && (g->isolated || one_in(g, 3)))
        emit(g, "$T p[%u] = {`0 1,2`};\n", g->array_length);
    else if (g->array_length)
        emit(g, "$T p[%u];\nfor (int j = 0; j < %u; j++) p[j] = $I[`i x 0` + j];\n",
             g->array_length, g->array_length);
    g->has_variables = true;
    g->depth = EXPRESSION_DEPTH;
}

static void write_tiles(struct generator *g)
{
    g->tiles[0] = UINT;
    g->type = g->tiles[1] = any_type(g);
    if (one_in(g, 4))
        emit(g, "global uint *t0 = tally + %u + group * $L;\n", 3 * MOST_ITEMS);
    else
        emit(g, "local uint t0[$L];\n");
    emit(g, "local $T *t1 = (local $T *)scratch;\nt0[l] = v0;\n");
    if (g->has_idioms)
        emit(g, "volatile local float sums[$L];\nlocal uint ticket;\nsums[l] = 0;\n");
    write_tile(g, 1, true);
    g->readable_tiles = (1u << TILES) - 1;
}

static void write_digest_term(struct generator *g, enum type type, const char *value)
{
    if (type == LONG || type == ULONG)
        emit(g, "v0 = v0 * 33 + (uint)(%s >> 29) + (uint)%s;\n", value, value);
    else if (type == DOUBLE)
        emit(g, "{ uint2 s = as_uint2(tidy(%s)); v0 = v0 * 33 + s.x + s.y; }\n", value);
    else
        emit(g, type == FLOAT ? "v0 = v0 * 33 + as_uint(tidy(%s));\n" : "v0 = v0 * 33 + %s;\n",
             value);
}

/* Leaves a digest of all variables in v0. */
static void write_body(struct generator *g, struct scope scope, int statements)
{
    static const char *const names[VARIABLES] = {"v0", "v1", "v2", "v3"};
    write_variables(g);
    if (scope.together)
        write_tiles(g);
    else if (one_in(g, 4))
        emit(g, "if (`i u x` >= n) LEAVE;\n");
    scope.budget = &statements;
    while (*scope.budget > 0)
        write_statement(g, scope);
    emit(g, "done:;\n");
    for (unsigned i = 1; i < VARIABLES; i++)
        write_digest_term(g, g->variables[i], names[i]);
    if (g->array_length)
        write_digest_term(g, g->array, "p[v0 & 1]");
}

/* Writes a helper function, and leaves in `call` a template for calling it. */
static void write_function(struct generator *g, u32 seed, char *call, size_t call_size)
{
    static const struct {
        const char *parameter, *argument, *start, *end;
    } kinds[] = {
        {"uint q", "$u", "q", ""},
        {"uint *q", "&s", "*q", "*q = *q * 3 + v0;"},
        {"uint *q", "$c ? &s : &v0", "*q", "*q ^= v0;"},
        {"uint2 q", "(uint2)($u, s)", "q.x - q.y", ""},
    };
    unsigned kind = below(g, COUNT(kinds));
    fputs("#undef LEAVE\n#define LEAVE return 1\n", g->out);
    emit(g, "__attribute__((noinline)) uint f%u(int n, uint m, size_t z, %s) {\n", seed,
         kinds[kind].parameter);
    emit(g, "int i = z, x = z & 15, y = z / 16; short h = z;\n");
    emit(g, "uint u = z, l = z, group = m, w = %s;\n", kinds[kind].start);
    g->isolated = true;
    write_body(g, (struct scope){.may_return = true}, 3);
    g->isolated = false;
    emit(g, "%s\nreturn v0 >> 3;\n}\n", kinds[kind].end);
    snprintf(call, call_size, "{ uint s = $v, r = f%u(n, m, `$d $d group`, %s); v0 += r ^ s; }\n",
             seed, kinds[kind].argument);
}

struct recipe generate_kernel(u32 seed, FILE *source)
{
    struct generator generator = {.out = source, .random = (seed + 1) * 0x9e3779b97f4a7c15},
                     *g = &generator;
    g->has_idioms = seed % 4 == 2;
    choose_launch(g);
    choose_regions(g);
    char call[128];
    bool has_function = one_in(g, 5), has_barriers = one_in(g, g->has_idioms ? 2 : 3);
    if (has_function)
        write_function(g, seed, call, sizeof call);
    fputs("#undef LEAVE\n#define LEAVE return\n", source);
    /* With a required size, the generic kernel is compiled for no other, in half the time. */
    const size_t *local = g->recipe.local;
    if (seed % 16 != 15 && seed % 16 != 6)
        emit(g, "__attribute__((reqd_work_group_size(%zu, %zu, %zu)))\n", local[0], local[1],
             local[2]);
    emit(g, "kernel void k%u(BUFFERS, local ulong *scratch, int n, uint m, record given) {\n",
         seed);
    write_ids(g);
    write_body(g,
               (struct scope){.call = has_function ? call : NULL,
                              .together = has_barriers,
                              .may_return = !has_barriers},
               4 + (int)below(g, one_in(g, 16) ? 30 : 10));
    emit(g, "tally[%u + i] = v0;\n}\n", 2 * MOST_ITEMS);
    return g->recipe;
}
