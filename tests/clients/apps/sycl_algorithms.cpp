// What SYCL programs commonly use. It checks its own results, and exits with 1 if one is wrong.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

namespace
{

constexpr size_t ITEMS = 1024, GROUP = 64;
constexpr sycl::specialization_id<int> FACTOR(1);
int failures;

void expect(bool holds, const char *what)
{
    std::printf("%s: %s\n", what, holds ? "right" : "WRONG");
    failures += !holds;
}

template <typename Predict>
void expect_each(sycl::queue &queue, const int *results, const char *what, Predict predict)
{
    std::vector<int> got(ITEMS);
    queue.copy(results, got.data(), ITEMS).wait();
    bool holds = true;
    for (size_t i = 0; i < ITEMS; i++)
        holds &= got[i] == predict(static_cast<int>(i));
    expect(holds, what);
}

struct Matrix {
    int *cells;
    size_t columns;
};

} // namespace

class Transpose;

// The kernel gets its pointers inside structs.
void transpose(sycl::queue &queue, int *in, int *out)
{
    Matrix from{in, 16}, to{out, ITEMS / 16};
    for (int launch = 0; launch < 40; launch++)
        queue.parallel_for<Transpose>(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) {
            size_t i = item.get_global_id(0);
            to.cells[i % from.columns * to.columns + i / from.columns] = from.cells[i];
        });
    expect_each(queue, out, "transposition", [](int i) { return i % 64 * 16 + i / 64; });
}

void number_cells(sycl::queue &queue, int *out)
{
    queue.parallel_for(sycl::nd_range<3>({4, 8, 32}, {2, 4, 8}), [=](sycl::nd_item<3> item) {
        out[item.get_global_linear_id()] = item.get_local_id(1) + 10 * item.get_group(0);
    });
    expect_each(queue, out, "three dimensions", [](int i) { return i / 32 % 4 + i / 512 * 10; });
}

template <int Size> void exchange(sycl::queue &queue, const int *in, int *out)
{
    auto sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    if (std::find(sizes.begin(), sizes.end(), Size) == sizes.end())
        return;
    queue.parallel_for(sycl::nd_range<1>(ITEMS, GROUP),
                       [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Size)]] {
                           sycl::sub_group lanes = item.get_sub_group();
                           size_t i = item.get_global_id(0);
                           int next = sycl::shift_group_left(lanes, in[i]);
                           out[i] = sycl::reduce_over_group(lanes, in[i], sycl::plus<>()) +
                                    sycl::permute_group_by_xor(lanes, in[i], 3) +
                                    (i % Size < Size - 1 ? next : 0);
                       });
    expect_each(queue, out, "sub-groups", [](int i) {
        return i / Size * Size * Size + Size * (Size - 1) / 2 + (i ^ 3) +
               (i % Size < Size - 1 ? i + 1 : 0);
    });
}

void scan_and_reverse(sycl::queue &queue, const int *in, int *out)
{
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> cells(GROUP, handler);
        handler.set_specialization_constant<FACTOR>(3);
        handler.parallel_for(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item,
                                                                  sycl::kernel_handler constants) {
            size_t i = item.get_global_id(0), own = item.get_local_id(0);
            cells[own] =
                sycl::inclusive_scan_over_group(item.get_group(), in[i] % 2, sycl::plus<>());
            sycl::group_barrier(item.get_group());
            out[i] = cells[GROUP - 1 - own] * constants.get_specialization_constant<FACTOR>();
        });
    });
    expect_each(queue, out, "local memory", [](int i) { return (64 - i % 64) / 2 * 3; });
}

void reduce(sycl::queue &queue, const int *in)
{
    float sum = 0;
    int greatest = 0;
    {
        sycl::buffer<float> sums(&sum, 1);
        sycl::buffer<int> maxima(&greatest, 1);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor total(sums, handler);
            handler.parallel_for(ITEMS, sycl::reduction(maxima, handler, sycl::maximum<>()),
                                 [=](sycl::id<1> i, auto &most) {
                                     sycl::atomic_ref<float, sycl::memory_order::relaxed,
                                                      sycl::memory_scope::device>(total[0]) +=
                                         static_cast<float>(in[i]);
                                     most.combine(in[i]);
                                 });
        });
    }
    expect(sum == ITEMS * (ITEMS - 1) / 2.0 && greatest == ITEMS - 1, "reductions");
}

int main()
{
    sycl::queue queue(sycl::property::queue::in_order{});
    std::printf("%s\n",
                queue.get_device().get_platform().get_info<sycl::info::platform::name>().c_str());
    int *numbers = sycl::malloc_host<int>(ITEMS, queue);
    int *in = sycl::malloc_device<int>(ITEMS, queue), *out = sycl::malloc_shared<int>(ITEMS, queue);
    std::iota(numbers, numbers + ITEMS, 0);
    queue.copy(numbers, in, ITEMS);

    transpose(queue, in, out);
    number_cells(queue, out);
    exchange<8>(queue, in, out);
    exchange<32>(queue, in, out);
    scan_and_reverse(queue, in, out);
    reduce(queue, numbers);
    for (int *allocation : {numbers, in, out})
        sycl::free(allocation, queue);
    return failures > 0;
}
