// Stands in for libnvidia-ml.so.1, with the layouts of NVIDIA's nvml.h.
#include <unistd.h>

#include <cstdio>

#include "simulated/card.h"

namespace overpaint::simulated {

std::atomic<int64_t>& our_bytes() {
  static std::atomic<int64_t> bytes;
  return bytes;
}

int64_t free_bytes() {
  return kCardBytes - number_in("SIMULATED_OTHERS", 1'000'000'000) - our_bytes();
}

extern "C" {

struct nvmlMemory_t {
  unsigned long long total, free, used;
};

struct nvmlProcessInfo_t {
  unsigned pid;
  unsigned long long usedGpuMemory;
  unsigned gpuInstanceId, computeInstanceId;
};

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &our_bytes();
  return index == 0 ? 0 : 2;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** device) {
  return nvmlDeviceGetHandleByIndex_v2(0, device);
}

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = static_cast<int>(number_in("SIMULATED_CUDA", 13000));
  return 0;
}

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::snprintf(version, length, number_in("SIMULATED_CUDA", 13000) < 13000 ? "535.1" : "580.1");
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(void*, int* major, int* minor) {
  const auto capability = static_cast<int>(number_in("SIMULATED_CAPABILITY", 86));
  *major = capability / 10;
  *minor = capability % 10;
  return 0;
}

int nvmlDeviceGetName(void*, char* name, unsigned length) {
  std::snprintf(name, length, "Simulated card");
  return 0;
}

int nvmlDeviceGetMemoryInfo(void*, nvmlMemory_t* memory) {
  const auto free = static_cast<unsigned long long>(free_bytes());
  *memory = {kCardBytes, free, kCardBytes - free};
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, nvmlProcessInfo_t* processes) {
  processes[0] = {1, 123, 0, 0};
  processes[1] = {static_cast<unsigned>(getpid()), static_cast<unsigned long long>(our_bytes()), 0,
                  0};
  *count = 2;
  return 0;
}
}

}  // namespace overpaint::simulated
