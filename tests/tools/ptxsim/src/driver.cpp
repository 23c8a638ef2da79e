// The CUDA driver API, as far as libomptarget and tensor maps need it. Calls are serialised and
// finish before they return, so streams and events have nothing to do.
#include <bit>
#include <cstdio>
#include <mutex>
#include <utility>

#include "observe.h"
#include "tensormap.h"

using namespace ptxsim;

#define API extern "C" [[gnu::visibility("default")]] int
// The driver exports many functions under a second, versioned name.
#define VERSION_2(name) extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] decltype(name) name##_v2

namespace {

enum Result {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidDevice = 101,
  NotFound = 500,
  NotSupported = 801
};

struct FunctionHandle {
  Module* module;
  const Function* function;
  std::unique_ptr<Kernel> decoded;
  Kernel& kernel() {
    if (!decoded) decoded = std::make_unique<Kernel>(*module, *function);
    return *decoded;
  }
};

struct ModuleHandle {
  Module module;
  std::map<const Function*, FunctionHandle> functions{};
};

std::mutex driverMutex;
using Lock = std::lock_guard<std::mutex>;
thread_local int currentDevice = 0;
u64 launchCount = 0, stackLimit = 1024;

struct PrimaryContext {
  unsigned flags = 0;
  int references = 0;
};
auto& primaryContexts = *new std::map<int, PrimaryContext>;  // libomptarget releases them at exit

bool exists(int device) { return device >= 0 && device < options().devices; }

int refuse(const char* function, const std::string& why) {
  std::fprintf(stderr, "ptxsim: %s: %s\n", function, why.c_str());
  return InvalidValue;
}

u8* deviceBytes(u64 address, u64 size, const char* role) {
  std::string problem;
  const Span span = findAllocation(address, size, kAnyDevice, false, problem);
  if (!span.host) die(format("%s of a copy of %lu bytes at 0x%lx: %s", role, size, address, problem.c_str()));
  return span.at(address);
}

u8* hostBytes(u64 address, const char* role) {
  if (isDeviceAddress(address))
    die(format("%s of a copy should be host memory, but 0x%lx is a device pointer", role, address));
  return reinterpret_cast<u8*>(address);
}

int copy(u64 to, bool toDevice, u64 from, bool fromDevice, size_t size) {
  Lock lock(driverMutex);
  if (size)
    std::memmove(toDevice ? deviceBytes(to, size, "destination") : hostBytes(to, "destination"),
                 fromDevice ? deviceBytes(from, size, "source") : hostBytes(from, "source"), size);
  return Success;
}

void checkLaunch(const Launch& l) {
  const Kernel& k = l.kernel;
  auto reject = [&](const std::string& why) {
    die("cannot launch: " + why + "\n  kernel " + readable(k.function.name));
  };
  const u32 limit = threadLimit(k.module, k.function);
  const u64 threads = u64(l.threads[0]) * l.threads[1] * l.threads[2];
  if (k.hasNoBody)
    reject("the kernel's body is only exit or trap; the compiler has probably found undefined behaviour");
  if (k.function.params.size() > 1 && std::exchange(l.kernel.onlyReturns, false))
    std::fprintf(stderr, "ptxsim: warning: kernel %s takes arguments but does nothing\n",
                 readable(k.function.name).c_str());
  if (!l.grid[0] || !l.grid[1] || !l.grid[2] || l.grid[0] > INT32_MAX || l.grid[1] > 65535 || l.grid[2] > 65535)
    reject(format("a grid of (%u,%u,%u) blocks", l.grid[0], l.grid[1], l.grid[2]));
  if (!threads || threads > limit || l.threads[2] > 64)
    reject(format("%lu threads per block, where the limit is %u (maxntid %u, %u registers)", threads, limit,
                  k.function.maxThreads, k.registers));
  if (k.function.requiredThreads[0] && k.function.requiredThreads != l.threads)
    reject("the block size differs from reqntid");
  if (l.dynamicShared > k.maxDynamicShared)
    reject(format(
        "%u bytes of dynamic shared memory on top of %u static; the limit is %u unless cuFuncSetAttribute raises it",
        l.dynamicShared, k.staticShared, k.maxDynamicShared));
  if (k.staticShared + l.dynamicShared > options().sharedPerBlock())
    reject(format("%u bytes of shared memory, where a block can have %u", k.staticShared + l.dynamicShared,
                  options().sharedPerBlock()));
}

std::vector<u8> gatherParams(const Function& f, void** params, void** extra) {
  std::vector<u8> bytes(f.paramBytes);
  if (params) {
    for (const Variable& p : f.params) std::memcpy(&bytes[p.address], *params++, p.size);
    return bytes;
  }
  constexpr u64 bufferKey = 1, sizeKey = 2;
  const u8* buffer = nullptr;
  size_t size = 0;
  for (; extra && extra[0]; extra += 2) {
    if (u64(extra[0]) == bufferKey) buffer = static_cast<const u8*>(extra[1]);
    if (u64(extra[0]) == sizeKey) size = *static_cast<size_t*>(extra[1]);
  }
  if (size < bytes.size())
    die(format("cannot launch: %zu bytes of arguments for %zu bytes of parameters\n  kernel ", size, bytes.size()) +
        readable(f.name));
  std::copy_n(buffer, bytes.size(), bytes.begin());
  return bytes;
}

}  // namespace

// ---- Devices and contexts

API cuInit(unsigned) { return options().devices ? Success : NoDevice; }
API cuDriverGetVersion(int* version) { return *version = 12060, Success; }
API cuDeviceGetCount(int* count) { return *count = options().devices, Success; }
API cuDeviceGet(int* device, int ordinal) { return *device = ordinal, exists(ordinal) ? Success : InvalidDevice; }
API cuDeviceTotalMem(size_t* bytes, int) { return *bytes = options().memory, Success; }
API cuDeviceGetName(char* name, int size, int) {
  return std::snprintf(name, size, "ptxsim sm_%d", options().arch), Success;
}

API cuDeviceGetAttribute(int* value, int attribute, int device) {
  const Options& o = options();
  const bool hopper = o.arch >= 90;
  const std::pair<int, int> attributes[] = {{1, 1024},
                                            {2, 1024},
                                            {3, 1024},
                                            {4, 64},  // block size
                                            {5, INT32_MAX},
                                            {6, 65535},
                                            {7, 65535},  // grid size
                                            {8, 48 * 1024},
                                            {81, o.sharedPerSm()},
                                            {97, o.sharedPerBlock()},
                                            {111, 1024},  // shared memory
                                            {9, 65536},
                                            {10, 32},
                                            {11, INT32_MAX},
                                            {14, 512},  // constants, warp, pitch, textures
                                            {12, 65536},
                                            {82, 65536},  // registers
                                            {16, o.sms},
                                            {39, 32 * o.warpsPerSm()},
                                            {106, o.blocksPerSm()},  // SMs, and threads and blocks on each
                                            {13, hopper ? 1980000 : 1410000},
                                            {36, hopper ? 2619000 : 1593000},  // clocks
                                            {37, 5120},
                                            {38, (hopper ? 50 : 40) << 20},  // bus width, L2
                                            {15, 1},
                                            {19, 1},
                                            {31, 1},
                                            {32, 1},
                                            {40, 3},
                                            {41, 1},
                                            {83, 1},  // features
                                            {75, o.arch / 10},
                                            {76, o.arch % 10},
                                            {127, hopper}};  // compute capability, tensor maps
  *value = 0;
  for (auto [key, known] : attributes)
    if (key == attribute) *value = known;
  return exists(device) ? Success : InvalidDevice;
}

API cuDevicePrimaryCtxRetain(u64* context, int device) {
  Lock lock(driverMutex);
  if (!exists(device)) return InvalidDevice;
  return ++primaryContexts[device].references, *context = device + 1, Success;
}
API cuDevicePrimaryCtxRelease(int device) {
  Lock lock(driverMutex);
  return exists(device) ? (--primaryContexts[device].references, Success) : InvalidDevice;
}
// The three lowest bits say how a thread waits, and at most one may be set. Since CUDA 11 the context may be active.
API cuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
  Lock lock(driverMutex);
  if (!exists(device)) return InvalidDevice;
  if (std::popcount(flags & 7) > 1) return InvalidValue;
  return primaryContexts[device].flags = flags, Success;
}
API cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  Lock lock(driverMutex);
  if (!exists(device)) return InvalidDevice;
  return *flags = primaryContexts[device].flags, *active = primaryContexts[device].references > 0, Success;
}
API cuCtxSetCurrent(u64 context) { return currentDevice = context ? context - 1 : 0, Success; }
API cuCtxGetCurrent(u64* context) { return *context = currentDevice + 1, Success; }
API cuCtxGetDevice(int* device) { return *device = currentDevice, Success; }
API cuCtxSynchronize() { return Success; }
API cuDeviceCanAccessPeer(int* can, int, int) { return *can = 0, Success; }
API cuCtxEnablePeerAccess(u64, unsigned) { return NotSupported; }

API cuCtxGetLimit(size_t* value, int limit) {
  Lock lock(driverMutex);
  *value = limit == 0 ? stackLimit : limit == 2 ? mallocHeapLimit(currentDevice) : 0;
  return Success;
}
API cuCtxSetLimit(int limit, size_t value) {
  Lock lock(driverMutex);
  if (limit == 0) stackLimit = value;
  if (limit == 2) mallocHeapLimit(currentDevice) = value;
  return Success;
}

API cuGetErrorString(int error, const char** text) {
  *text = error == Success         ? "no error"
          : error == OutOfMemory   ? "out of memory"
          : error == NoDevice      ? "no CUDA-capable device is detected"
          : error == InvalidDevice ? "invalid device ordinal"
          : error == NotFound      ? "named symbol not found"
          : error == NotSupported  ? "operation not supported"
                                   : "invalid argument";
  return Success;
}

// ---- Memory

API cuMemAlloc(u64* address, size_t size) {
  Lock lock(driverMutex);
  if (!size) return InvalidValue;
  return (*address = allocate(currentDevice, size, Origin::Api)) ? Success : OutOfMemory;
}
API cuMemAllocHost(void** address, size_t size) {
  Lock lock(driverMutex);
  return (*address = allocateHostVisible(size)) ? Success : OutOfMemory;
}
API cuMemFree(u64 address) {
  Lock lock(driverMutex);
  if (address && !deallocate(address, Origin::Api))
    die(format("free of 0x%lx, which is not a live allocation", address));
  return Success;
}
API cuMemGetInfo(size_t* available, size_t* total) {
  Lock lock(driverMutex);
  return *total = options().memory, *available = *total - bytesInUse(currentDevice), Success;
}
API cuMemAllocManaged(void** address, size_t size, unsigned) { return cuMemAllocHost(address, size); }
API cuMemAllocAsync(u64* address, size_t size, void*) { return cuMemAlloc(address, size); }
API cuMemFreeHost(u64 address) { return cuMemFree(address); }
API cuMemFreeAsync(u64 address, void*) { return cuMemFree(address); }
API cuMemcpyHtoD(u64 to, u64 from, size_t size) { return copy(to, true, from, false, size); }
API cuMemcpyDtoH(u64 to, u64 from, size_t size) { return copy(to, false, from, true, size); }
API cuMemcpyHtoDAsync(u64 to, u64 from, size_t size, void*) { return copy(to, true, from, false, size); }
API cuMemcpyDtoHAsync(u64 to, u64 from, size_t size, void*) { return copy(to, false, from, true, size); }
API cuMemcpyDtoDAsync(u64 to, u64 from, size_t size, void*) { return copy(to, true, from, true, size); }
API cuMemcpyPeerAsync(u64 to, u64, u64 from, u64, size_t size, void*) { return copy(to, true, from, true, size); }

// ---- Streams and events

API cuStreamCreate(void** stream, unsigned) { return *stream = new char, Success; }
API cuStreamDestroy(char* stream) { return delete stream, Success; }
API cuStreamSynchronize(void*) { return Success; }
API cuStreamQuery(void*) { return Success; }
API cuStreamWaitEvent(void*, void*, unsigned) { return Success; }
API cuEventCreate(void** event, unsigned) { return *event = new char, Success; }
API cuEventDestroy(char* event) { return delete event, Success; }
API cuEventRecord(void*, void*) { return Success; }
API cuEventSynchronize(void*) { return Success; }

// ---- Modules and kernels

API cuModuleLoadDataEx(ModuleHandle** handle, const void* image, unsigned, void*, void*) {
  Lock lock(driverMutex);
  return *handle = new ModuleHandle{Module(image, currentDevice)}, Success;
}
API cuModuleLoadData(ModuleHandle** handle, const void* image) {
  return cuModuleLoadDataEx(handle, image, 0, nullptr, nullptr);
}
API cuModuleUnload(ModuleHandle* handle) {
  Lock lock(driverMutex);
  return delete handle, Success;
}

API cuModuleGetGlobal(u64* address, size_t* size, ModuleHandle* handle, const char* name) {
  const Variable* v = handle->module.find(name).variable;
  if (!v || !v->address) return NotFound;
  if (address) *address = v->address;
  if (size) *size = v->size;
  return Success;
}

API cuModuleGetFunction(FunctionHandle** result, ModuleHandle* handle, const char* name) {
  Lock lock(driverMutex);
  const Function* f = handle->module.find(name).function;
  if (!f || !f->isKernel) return NotFound;
  *result = &handle->functions.try_emplace(f, FunctionHandle{&handle->module, f, nullptr}).first->second;
  return Success;
}

API cuFuncGetAttribute(int* value, int attribute, FunctionHandle* f) {
  Lock lock(driverMutex);
  switch (attribute) {
    case 0:
      *value = threadLimit(*f->module, *f->function);
      break;  // asked of every kernel, so it must not decode
    case 1:
      *value = f->kernel().staticShared;
      break;
    case 4:
      *value = f->kernel().registers;
      break;
    case 5:
    case 6:
      *value = f->function->unit->arch;
      break;
    case 8:
      *value = f->kernel().maxDynamicShared;
      break;
    default:
      return refuse(__func__, format("attribute %d is unsupported", attribute));
  }
  return Success;
}

API cuFuncSetAttribute(FunctionHandle* f, int attribute, int value) {
  constexpr int maxDynamicShared = 8, preferredCarveout = 9;
  Lock lock(driverMutex);
  if (attribute == preferredCarveout) return Success;
  if (attribute != maxDynamicShared) return refuse(__func__, format("attribute %d is unsupported", attribute));
  Kernel& k = f->kernel();
  if (value < 0 || k.staticShared + value > options().sharedPerBlock())
    return refuse(__func__, format("%d + %u bytes of shared memory exceed %u", value, k.staticShared,
                                   options().sharedPerBlock()));
  k.maxDynamicShared = value;
  return Success;
}

API cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, FunctionHandle* f, int threads, size_t dynamicShared) {
  Lock lock(driverMutex);
  return *blocks = f->kernel().blocksPerSm(threads, dynamicShared), Success;
}

API cuLaunchKernel(FunctionHandle* f, u32 gridX, u32 gridY, u32 gridZ, u32 blockX, u32 blockY, u32 blockZ,
                   u32 dynamicShared, void*, void** params, void** extra) {
  Lock lock(driverMutex);
  Launch launch{f->kernel(),
                {gridX, gridY, gridZ},
                {blockX, blockY, blockZ},
                dynamicShared,
                gatherParams(*f->function, params, extra)};
  checkLaunch(launch);
  launch.stats = statsFor(launch.kernel);
  launch.random = {mix(options().seed) + mix(++launchCount)};
  runLaunch(launch);
  return Success;
}

// ---- For libomptarget 21 and later, which sees no GPU unless every one of these resolves

API cuDeviceGetUuid(u8* uuid, int device) { return std::memset(uuid, 0, 16), uuid[15] = device + 1, Success; }
API cuEventQuery(void*) { return Success; }
API cuLaunchHostFunc(void*, void (*call)(void*), void* data) { return call(data), Success; }
API cuStreamAddCallback(void* stream, void (*call)(void*, int, void*), void* data, unsigned) {
  return call(stream, Success, data), Success;
}
API cuFuncGetParamInfo(FunctionHandle* f, size_t index, size_t* offset, size_t* size) {
  if (index >= f->function->params.size()) return InvalidValue;
  return *offset = f->function->params[index].address, *size = f->function->params[index].size, Success;
}
#define UNSUPPORTED(name) \
  API name() { return refuse(#name, "unsupported"); }
UNSUPPORTED(cuMemsetD8Async)
UNSUPPORTED(cuMemsetD16Async)
UNSUPPORTED(cuMemsetD32Async)
UNSUPPORTED(cuMemsetD2D8Async)
UNSUPPORTED(cuMemsetD2D16Async)
UNSUPPORTED(cuMemsetD2D32Async)
UNSUPPORTED(cuOccupancyMaxPotentialBlockSize)

// ---- Tensor maps

API cuTensorMapEncodeTiled(void* out, u32 dataType, u32 rank, u64 address, const u64* sizes, const u64* strides,
                           const u32* box, const u32* steps, u32 interleave, u32 swizzleMode, u32 promotion, u32 fill) {
  static constexpr Text types[] = {"u8",  "u16", "u32",  "s32", "u64",  "s64", "f16",
                                   "f32", "f64", "bf16", "f32", "tf32", "tf32"};
  auto bad = [](const char* why) { return refuse("cuTensorMapEncodeTiled", why); };
  if (options().arch < 90) return NotSupported;
  if (!out || u64(out) % 64) return bad("the map must be aligned to 64 bytes");
  if (dataType >= std::size(types) || swizzleMode > 3 || promotion > 3 || fill > 1 || interleave > 2)
    return bad("an enumerator is out of range");
  if (interleave) die("unsupported: an interleaved tensor map");
  if (rank < 1 || rank > 5) return bad("the rank must be 1 to 5");
  if (address % 16) return bad("the global address must be aligned to 16 bytes");

  TensorMap map{};
  map.magic = TensorMap::kMagic;
  map.address = address;
  map.rank = rank;
  map.element = *typeNamed(types[dataType]);
  map.swizzleSpan = 16 << swizzleMode;
  map.nanFill = fill;
  map.flushes = dataType == 12;
  u64 boxBytes = map.element.bytes();
  for (u32 i = 0; i < rank; ++i) {
    if (!sizes[i] || sizes[i] > u64{1} << 32) return bad("each dimension must be 1 to 2^32");
    if (i && (strides[i - 1] % 16 || strides[i - 1] >> 40))
      return bad("each stride must be a multiple of 16 below 2^40");
    if (!box[i] || box[i] > 256) return bad("each box dimension must be 1 to 256");
    if (!steps[i] || steps[i] > 8) return bad("each element stride must be 1 to 8");
    map.sizes[i] = sizes[i];
    map.strides[i] = i ? strides[i - 1] : map.element.bytes();
    map.box[i] = box[i];
    map.steps[i] = i ? steps[i] : 1;
    boxBytes *= (box[i] + map.steps[i] - 1) / map.steps[i];
  }
  const u32 rowBytes = box[0] * map.element.bytes();
  if (rowBytes % 16) return bad("the inner box dimension must be a multiple of 16 bytes");
  if (swizzleMode && rowBytes > map.swizzleSpan) return bad("the inner box dimension exceeds the swizzle span");
  if (boxBytes > options().sharedPerSm()) return bad("the box is larger than shared memory");
  if (fill && !map.element.isFloat()) return bad("NaN fill needs a floating-point type");
  std::memcpy(std::memset(out, 0, 128), &map, sizeof map);
  return Success;
}

VERSION_2(cuDeviceTotalMem);
VERSION_2(cuDevicePrimaryCtxRelease);
VERSION_2(cuDevicePrimaryCtxSetFlags);
VERSION_2(cuMemAlloc);
VERSION_2(cuMemAllocHost);
VERSION_2(cuMemFree);
VERSION_2(cuMemGetInfo);
VERSION_2(cuMemcpyHtoD);
VERSION_2(cuMemcpyDtoH);
VERSION_2(cuMemcpyHtoDAsync);
VERSION_2(cuMemcpyDtoHAsync);
VERSION_2(cuMemcpyDtoDAsync);
VERSION_2(cuStreamDestroy);
VERSION_2(cuEventDestroy);
VERSION_2(cuModuleGetGlobal);
