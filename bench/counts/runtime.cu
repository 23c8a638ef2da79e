// As much of CUDA's runtime as CUB calls, over the driver's calls that ptxsim has. NVIDIA's own runtime needs private
// ones. The kernels come from the cubin that CUB_IMAGE names, and each launch is logged as libomptarget logs its own.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

namespace {

struct launch_shape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
} pushed;

std::map<const void*, const char*>& names() {
  static std::map<const void*, const char*> of_stubs;
  return of_stubs;
}

CUmodule image() {
  static const CUmodule loaded = [] {
    CUcontext context = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    std::ifstream file(std::getenv("CUB_IMAGE"), std::ios::binary);
    static const std::string bytes(std::istreambuf_iterator<char>(file), {});
    CUmodule result = nullptr;
    if (cuModuleLoadData(&result, bytes.data()) != CUDA_SUCCESS) std::abort();
    return result;
  }();
  return loaded;
}

CUfunction kernel_of(const void* stub) {
  CUfunction kernel = nullptr;
  if (cuModuleGetFunction(&kernel, image(), names().at(stub)) != CUDA_SUCCESS) std::abort();
  return kernel;
}

// CUB ignores some statuses, and a count of work that failed would mislead.
cudaError_t checked(CUresult status) {
  if (status != CUDA_SUCCESS) std::abort();
  return cudaSuccess;
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* /*images*/) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
void __cudaRegisterVar(void** /*handle*/, ...) {}
char __cudaInitModule(void** /*handle*/) { return 1; }
void __cudaRegisterFunction(void** /*handle*/, const char* stub, char* name, ...) { names()[stub] = name; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, CUstream_st* /*stream*/) {
  pushed = {grid, block, shared_bytes};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = nullptr;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t /*stream*/) {
  std::fprintf(stderr, "team memory %zu\nLaunching kernel %s with %u blocks and %u threads\n", shared_bytes,
               names().at(stub), grid.x * grid.y * grid.z, block.x * block.y * block.z);
  return checked(cuLaunchKernel(kernel_of(stub), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                                nullptr, arguments, nullptr));
}

// CUB picks its tuning by this version.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*stub*/) {
  *attributes = {};
  attributes->ptxVersion = attributes->binaryVersion = 90;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   std::size_t shared_bytes, unsigned /*flags*/) {
  return checked(cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel_of(stub), threads, shared_bytes));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  image();
  return checked(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device));
}

cudaError_t cudaGetDeviceCount(int* count) {
  image();
  return checked(cuDeviceGetCount(count));
}

cudaError_t cudaGetDevice(int* device) {
  image();
  return checked(cuCtxGetDevice(device));
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

// ptxsim finishes each call before it returns, and a call that fails has aborted.
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaSuccess; }

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  image();
  return checked(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(memory), bytes));
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return checked(cuMemAllocHost(memory, bytes)); }

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return checked(kind == cudaMemcpyHostToDevice ? cuMemcpyHtoD(address(to), from, bytes)
                                                : cuMemcpyDtoH(to, address(from), bytes));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t /*stream*/) {
  return cudaMemcpy(to, std::string(bytes, static_cast<char>(value)).data(), bytes, cudaMemcpyHostToDevice);
}

}  // extern "C"
