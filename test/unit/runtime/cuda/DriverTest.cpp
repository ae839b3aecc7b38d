#include "GpuTest.h"
#include "cuda/KernelText.h"
#include "cuda/Kernels.h"

#include <thread>

namespace sparsa::test {
namespace {

// Adds its second parameter to element threadIdx.x of its first.
constexpr const char *kAddPtx = R"(
.version 7.0
.target sm_80
.address_size 64
.visible .entry addTo(.param .u64 data, .param .u64 term) {
  .reg .u32 %thread;
  .reg .u64 %address, %term, %value;
  ld.param.u64 %address, [data];
  ld.param.u64 %term, [term];
  mov.u32 %thread, %tid.x;
  mad.wide.u32 %address, %thread, 8, %address;
  ld.u64 %value, [%address];
  add.u64 %value, %value, %term;
  st.u64 [%address], %value;
  ret;
})";

void addOnGpu(Buffer &buffer, uint64_t term) {
  std::array parameters = {reinterpret_cast<uint64_t>(buffer.update(Device::Cuda)), term};
  cuda::launch(cuda::loadFunction(kAddPtx, "addTo"), 1, buffer.bytes() / 8, parameters);
}

TEST(Driver, WithoutAGpuEveryUseIsAnError) {
  if (cuda::isAvailable())
    GTEST_SKIP() << "needs a machine without a GPU";
  EXPECT_ERROR(cuda::device(), "no usable GPU");
  BufferPtr buffer = bufferOf(Numbers{1, 2});
  EXPECT_ERROR(buffer->update(Device::Cuda), "use the cpu target");
  EXPECT_EQ(elementsOf(buffer), (Numbers{1, 2}));
}

TEST(Driver, EachEmbeddedKernelLoadsAlone) {
  std::string ptx = cuda::runtimePtx();
  EXPECT_THAT(ptx,
              testing::Not(testing::ContainsRegex("\\.extern|\\.func|\n\\.(global|shared|const)")));
  std::string scan = cuda::moduleOf(ptx, "sparsaScanTiles");
  EXPECT_THAT(scan, testing::HasSubstr(".target"));
  EXPECT_EQ(scan.find(".entry"), scan.rfind(".entry sparsaScanTiles("));
  EXPECT_EQ(scan.find(".entry"), scan.rfind(".entry"));
}

TEST_F(Gpu, DescribesItself) {
  EXPECT_THAT(cuda::device().chip, testing::StartsWith("sm_"));
  EXPECT_GT(cuda::device().multiprocessors, 0);
  EXPECT_GE(cuda::device().threadsPerMultiprocessor, 1024);
}

TEST_F(Gpu, BytesCrossOnceEachWayHoweverManyLaunches) {
  BufferPtr buffer = bufferOf(Numbers{1, 2, 3});
  cuda::startRecording();
  for (int round = 0; round < 100; ++round)
    addOnGpu(*buffer, 1);
  EXPECT_FALSE(buffer->isValidOn(Device::Cpu));
  EXPECT_EQ(elementsOf(buffer), (Numbers{101, 102, 103}));
  buffer->read(Device::Cuda);
  buffer->read(Device::Cpu);
  cuda::Activity activity = cuda::stopRecording();
  EXPECT_EQ(activity.bytesToDevice, 24);
  EXPECT_EQ(activity.bytesToHost, 24);
  ASSERT_EQ(activity.launches.size(), 1);
  EXPECT_EQ(activity.launches[0].times, 100);
}

TEST_F(Gpu, ZerosAndClonesAreMadeOnTheDevice) {
  cuda::startRecording();
  BufferPtr buffer = Buffer::zeros(16);
  addOnGpu(*buffer, 5);
  BufferPtr twin = buffer->clone(Device::Cuda);
  buffer->fillZero(Device::Cuda);
  cuda::Activity activity = cuda::stopRecording();
  EXPECT_EQ(activity.bytesToDevice + activity.bytesToHost, 0);
  EXPECT_EQ(elementsOf(twin), (Numbers{5, 5}));
  EXPECT_EQ(elementsOf(buffer), (Numbers{0, 0}));
}

TEST_F(Gpu, SeesStoresIntoBorrowedAndExposedMemory) {
  int64_t foreign = 1;
  auto borrowed = std::make_shared<Buffer>(Device::Cpu, &foreign, 8, nullptr);
  BufferPtr exposed = bufferOf(Numbers{1});
  auto *own = static_cast<int64_t *>(exposed->expose());
  for (int64_t value : {2, 3}) {
    foreign = *own = value;
    EXPECT_EQ(elementsOf(borrowed->clone(Device::Cuda)), Numbers{value});
    EXPECT_EQ(elementsOf(exposed->clone(Device::Cuda)), Numbers{value});
  }
}

TEST_F(Gpu, NeverWritesBorrowedDeviceMemory) {
  BufferPtr owner = bufferOf(Numbers{1})->clone(Device::Cuda);
  auto borrowed = std::make_shared<Buffer>(Device::Cuda, owner->read(Device::Cuda), 8, owner);
  addOnGpu(*borrowed, 1);
  EXPECT_EQ(elementsOf(borrowed), Numbers{2});
  EXPECT_EQ(elementsOf(owner), Numbers{1});
}

TEST_F(Gpu, ServesOtherThreads) {
  BufferPtr buffer = bufferOf(Numbers{1});
  addOnGpu(*buffer, 1);
  std::thread([&] { addOnGpu(*buffer, 10); }).join();
  EXPECT_EQ(elementsOf(buffer), Numbers{12});
}

TEST_F(Gpu, RunningOutOfMemoryIsAnErrorThatPasses) {
  EXPECT_ERROR(Buffer(size_t{1} << 42).overwrite(Device::Cuda), "out of memory");
  BufferPtr buffer = Buffer::zeros(8);
  addOnGpu(*buffer, 1);
  EXPECT_EQ(elementsOf(buffer), Numbers{1});
}

TEST_F(Gpu, ReportsCodeThatDoesNotLoad) {
  EXPECT_ERROR(cuda::loadFunction("not PTX", "broken"), "cannot load GPU kernel 'broken'");
  EXPECT_ERROR(cuda::loadFunction(kAddPtx, "absent"), "cannot find GPU kernel 'absent'");
}

} // namespace
} // namespace sparsa::test
