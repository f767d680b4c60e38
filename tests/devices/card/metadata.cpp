#include "tests/devices/card/metadata.h"

#include <cstdio>
#include <llvm/BinaryFormat/MsgPackDocument.h>

using namespace llvm;

static uint32_t numberOf(msgpack::DocNode &node)
{
    return node.isEmpty() ? 0 : node.getUInt();
}

static const char *readArguments(msgpack::ArrayDocNode &args, card_kernel *kernel)
{
    for (msgpack::DocNode &node : args) {
        msgpack::MapDocNode &arg = node.getMap();
        StringRef kind = arg[".value_kind"].getString();
        if (kind == "hidden_printf_buffer" || kind == "hidden_hostcall_buffer")
            return "the kernel asks for a service of the host, which needs atomics on the bus";
        if (kind.substr(0, 7) == "hidden_")
            continue;
        if (kind != "by_value" && kind != "global_buffer")
            return "HIP passes only values and global pointers";
        if (kernel->arg_count == CARD_MAX_ARGS)
            return "there are too many arguments";
        kernel->args[kernel->arg_count++] = {kind == "by_value" ? CARD_ARG_VALUE : CARD_ARG_BUFFER,
                                             numberOf(arg[".offset"]), numberOf(arg[".size"])};
    }
    return nullptr;
}

const char *metadata_read(const char *data, size_t size, card_kernel *kernel)
{
    msgpack::Document document;
    if (!document.readFromBlob({data, size}, false) || !document.getRoot().isMap())
        return "the metadata is damaged";
    msgpack::MapDocNode &root = document.getRoot().getMap();
    msgpack::ArrayDocNode &kernels = root["amdhsa.kernels"].getArray(true);
    if (kernels.size() != 1)
        return "there must be one kernel";

    msgpack::MapDocNode &fields = kernels[0].getMap();
    snprintf(kernel->target, sizeof kernel->target, "%s", root["amdhsa.target"].toString().c_str());
    snprintf(kernel->name, sizeof kernel->name, "%s", fields[".name"].toString().c_str());
    kernel->max_group_items = numberOf(fields[".max_flat_workgroup_size"]);
    kernel->wave_size = numberOf(fields[".wavefront_size"]);
    kernel->local_bytes = numberOf(fields[".group_segment_fixed_size"]);
    kernel->private_bytes = numberOf(fields[".private_segment_fixed_size"]);
    kernel->registers = numberOf(fields[".vgpr_count"]);
    kernel->arg_bytes = numberOf(fields[".kernarg_segment_size"]);
    msgpack::ArrayDocNode &group = fields[".reqd_workgroup_size"].getArray(true);
    for (size_t d = 0; d < group.size() && d < 3; d++)
        kernel->required_group[d] = numberOf(group[d]);
    return readArguments(fields[".args"].getArray(true), kernel);
}
