"""Which CTS programs run, with which arguments, and how long their tests take.

The times only pack and order the work. They are seconds on a GPU with a cold cache, worked out
from the number of kernels that a test builds (0.15 s each) and the data that it checks.

The arguments leave out most inputs. math_brute_force gives a function 2^19 floats and 2^18 doubles,
half stores one block of inputs in 256, and integer_ops runs only the quick forms of its operators.
Images are small, with no random or maximum sizes. The programs allocations and thread_dimensions
do not run, nor do those of further extensions and of features that no device has.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """How to run the tests whose whole name matches."""

    pattern: str
    seconds: float
    arguments: str = ""
    threads: int = 2
    """Two threads still use the API concurrently, and leave the cores to other processes."""
    elements: int | None = None
    """How many elements the test works on, in place of the program's default."""


@dataclass(frozen=True)
class Entry:
    suite: str
    program: str
    plans: Sequence[Plan]
    """A test follows the first plan that matches its name."""
    short: bool = False
    data: tuple[str, str] | None = None
    """An option, and the folder beside the program that it names."""

    def plan(self, test: str) -> Plan:
        return next(plan for plan in self.plans if re.fullmatch(plan.pattern, test))

    @property
    def converts(self) -> bool:
        return self.suite == "conversions"

    def arguments(self, test: str) -> tuple[str, ...]:
        plan = self.plan(test)
        width = [f"-{conversion_width(test)}"] if self.converts else []
        return ("--num-threadpool-threads", str(plan.threads), *plan.arguments.split(), *width)

    def last_arguments(self, test: str) -> tuple[str, ...]:
        """Those that follow the names of the tests."""
        elements = self.plan(test).elements
        return (str(elements),) if elements else ()


def conversion_width(test: str) -> int:
    """Each conversion runs at one of the six widths, which saves 4,500 kernels."""
    widths = (1, 2, 3, 4, 8, 16)
    return widths[zlib.crc32(test.encode()) % len(widths)]


ANY = ".*"
MODULES = ("--spirv-binaries-path", "spirv_bin")

# Small images come in 12 sizes for one dimension, 96 for two and 672 for three, so the more
# dimensions a test has, the fewer formats it gets.
VOLUMES = ".*(3D|2Darray).*"
PLANES = "2D|1Darray"
ALL_FORMATS = "small_images"
EVERY_ORDER = "small_images CL_UNORM_INT8"
EVERY_TYPE = "small_images CL_RGBA"
ONE_FORMAT = "small_images CL_RGBA CL_UNORM_INT8"

ENTRIES = (
    Entry("computeinfo", "test_computeinfo", [Plan(ANY, 0.1)], short=True),
    Entry("api", "test_api", [Plan(ANY, 0.5)], short=True),
    Entry("events", "test_events", [Plan(ANY, 0.5)], short=True),
    Entry("mem_host_flags", "test_mem_host_flags", [Plan(ANY, 1)], short=True),
    Entry("multiple_device_context", "test_multiples", [Plan(ANY, 1)], short=True),
    Entry("device_partition", "test_device_partition", [Plan(ANY, 0.5)], short=True),
    Entry(
        "compiler", "test_compiler", [Plan("multi.*", 5), Plan(ANY, 0.5)], short=True, data=MODULES
    ),
    Entry("buffers", "test_buffers", [Plan(ANY, 0.7)], short=True),
    Entry("profiling", "test_profiling", [Plan(ANY, 0.7)], short=True),
    Entry(
        "command_buffer",
        "test_cl_khr_command_buffer",
        # By default one launch calls printf more often than 1 MiB of records allows.
        [Plan("printf", 0.3, elements=8192), Plan(ANY, 0.3)],
        short=True,
    ),
    Entry("printf", "test_printf", [Plan(ANY, 2)]),
    Entry(
        "basic",
        "test_basic",
        [
            Plan("imagedim_non_pow2|bufferreadwriterect", 200),
            Plan("imagedim_pow2|async_strided_.*", 75),
            Plan("astype|v(load|store)_.*|enqueue_map_image", 50),
            Plan("hiloeo|vector_(creation|swizzle)|sizeof", 25),
            Plan("async_copy_[a-z_]*|prefetch|explicit_s2v|fpmath|vec_type_hint", 9),
            Plan(ANY, 1),
        ],
    ),
    Entry("atomics", "test_atomics", [Plan(ANY, 3)]),
    Entry(
        "c11_atomics",
        "test_c11_atomics",
        # A kernel for each type, order, scope and place in memory.
        [Plan("svm_.*", 0), Plan("atomic_compare_.*", 400), Plan(ANY, 100)],
    ),
    Entry(
        "generic_address_space",
        "test_generic_address_space",
        [Plan("builtin_functions", 50), Plan(ANY, 1)],
    ),
    Entry("non_uniform_work_group", "test_non_uniform_work_group", [Plan(ANY, 20)]),
    Entry("workgroups", "test_workgroups", [Plan(ANY, 3)]),
    Entry("subgroups", "test_subgroups", [Plan("subgroup_functions_.*", 60), Plan(ANY, 2)]),
    Entry("SVM", "test_svm", [Plan(ANY, 2)]),
    Entry("spirv_new", "test_spirv_new", [Plan(ANY, 0.3)], data=MODULES),
    Entry("commonfns", "test_commonfns", [Plan(ANY, 2)]),
    Entry("geometrics", "test_geometrics", [Plan(ANY, 4)]),
    Entry("contractions", "test_contractions", [Plan(ANY, 1)]),
    Entry(
        "relationals",
        "test_relationals",
        [Plan("shuffle_built_in.*", 50), Plan("shuffle_.*", 110), Plan(ANY, 3)],
    ),
    Entry(
        "vectors",
        "test_vectors",
        # Up to 3,600 kernels a test. A process has at most four compilers.
        [Plan(".*_struct", 135, threads=4), Plan(".*_struct_arr", 70, threads=4), Plan(ANY, 9)],
    ),
    Entry("select", "test_select", [Plan(ANY, 1)]),
    # A larger factor would store no float that is a normal number as a half.
    Entry("half", "test_half", [Plan(ANY, 8, "--wimpy -[256]")]),
    Entry(
        "integer_ops",
        "test_integer_ops",
        [
            Plan("u?(char|short|int|long)_.*", 0, "--wimpy"),
            Plan("vector_scalar", 30, "--wimpy"),
            Plan(ANY, 7, "--wimpy"),
        ],
    ),
    Entry("math_brute_force", "test_bruteforce", [Plan(ANY, 2.5, "--wimpy -[1024]")]),
    Entry("conversions", "test_conversions", [Plan(ANY, 0.2, "--wimpy -[512]")]),
    Entry(
        "images/get_info",
        "test_cl_get_info",
        [Plan(VOLUMES, 5, EVERY_ORDER), Plan(ANY, 3, ALL_FORMATS)],
    ),
    Entry(
        "images/read_write",
        "test_cl_read_write_images",
        [Plan(VOLUMES, 10, EVERY_ORDER), Plan(ANY, 3, ALL_FORMATS)],
    ),
    Entry(
        "images/fill",
        "test_cl_fill_images",
        [Plan(VOLUMES, 3, ONE_FORMAT), Plan(PLANES, 5, EVERY_TYPE), Plan(ANY, 3, ALL_FORMATS)],
    ),
    Entry(
        "images/copy",
        "test_cl_copy_images",
        [Plan(VOLUMES, 5, ONE_FORMAT), Plan(PLANES, 5, EVERY_TYPE), Plan(ANY, 3, ALL_FORMATS)],
    ),
    Entry(
        "images/methods",
        "test_kernel_image_methods",
        [Plan(VOLUMES, 5, ONE_FORMAT), Plan(ANY, 5, EVERY_ORDER)],
    ),
    Entry(
        "images/samplerless",
        "test_samplerless_reads",
        [Plan(VOLUMES, 8, EVERY_TYPE), Plan(ANY, 6, ALL_FORMATS)],
    ),
    Entry(
        "images/streams",
        "test_image_streams",
        # A size, a format and a sampler take 16 launches, and each is waited for.
        [
            Plan("3D", 60, ONE_FORMAT + " CL_ADDRESS_CLAMP UNNORMALIZED"),
            Plan("2Darray", 60, ONE_FORMAT + " CL_ADDRESS_REPEAT NORMALIZED"),
            Plan(PLANES, 55, ONE_FORMAT),
            Plan("1D", 55, EVERY_TYPE),
            Plan(ANY, 0, ALL_FORMATS),
        ],
    ),
)
