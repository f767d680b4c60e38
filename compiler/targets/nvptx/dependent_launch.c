/* Gives a kernel the parameter and the prologue of devices/cuda/dependent_launch.h. This is done on
 * the text, so that LLVM can move nothing ahead of the wait, and need not know the processor. */
#include "devices/cuda/dependent_launch.h"

#include "compiler/targets/nvptx/nvptx.h"

static const char parameter[] = ",\n\t.param .u32 tailored_early";

/* The assembler may move a load through the read-only cache across the wait, since it takes that
 * memory for constant. It cannot move one across an exit that depends on the time. */
static const char prologue[] = "\t{\n"
                               "\t.reg .pred %early_p;\n"
                               "\t.reg .b32 %early_r;\n"
                               "\t.reg .b64 %early_d;\n"
                               "\tld.param.u32 %early_r, [tailored_early];\n"
                               "\tsetp.eq.s32 %early_p, %early_r, 0;\n"
                               "\t@%early_p bra.uni $early_end;\n"
                               "\tgriddepcontrol.wait;\n"
                               "\tgriddepcontrol.launch_dependents;\n"
                               "\tmov.u64 %early_d, %clock64;\n"
                               "\tsetp.eq.s64 %early_p, %early_d, -1;\n"
                               "\t@%early_p exit;\n"
                               "$early_end:\n"
                               "\t}\n";

static const char *find(const char *from, const char *text)
{
    return from ? strstr(from, text) : NULL;
}

bool nvptx_allow_early_start(const char *ptx, struct buffer *code)
{
    const char *version = find(ptx, "\n.version ");
    const char *header_end = find(version, "\n.address_size ");
    const char *parameters_end = find(find(header_end, "\n.visible .entry "), "\n)");
    const char *body = find(parameters_end, "\n{\n");
    if (!body)
        return false;
    body += strlen("\n{\n");
    buffer_append(code, ptx, version - ptx);
    buffer_printf(code, "\n.version %d.%d\n.target sm_%d", DEPENDENT_LAUNCH_PTX / 10,
                  DEPENDENT_LAUNCH_PTX % 10, DEPENDENT_LAUNCH_SM);
    buffer_append(code, header_end, parameters_end - header_end);
    buffer_append(code, parameter, strlen(parameter));
    buffer_append(code, parameters_end, body - parameters_end);
    buffer_append(code, prologue, strlen(prologue));
    buffer_append(code, body, strlen(body));
    return true;
}
