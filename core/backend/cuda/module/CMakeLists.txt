# nvcc is called directly: CMake's own CUDA support does not accept the one from NVIDIA's wheels.
set(architectures 75 80 86 90)
if(LibTorchCuda_VERSION VERSION_LESS 13)
  list(PREPEND architectures 50 60 70)
endif()
if(LibTorchCuda_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100 120)
endif()
list(GET architectures -1 newest)
list(TRANSFORM architectures REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1")

add_custom_command(
  OUTPUT launch.o
  COMMAND ${LibTorchCuda_NVCC} -std=c++20 -O3 -ccbin ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/core
          ${architectures} -gencode=arch=compute_${newest},code=compute_${newest}
          -Wno-deprecated-gpu-targets $<$<BOOL:${OVERPAINT_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>
          -Xcompiler=-fPIC,-fvisibility=hidden -MD -MF launch.d
          -c ${CMAKE_CURRENT_SOURCE_DIR}/launch.cu -o launch.o
  DEPENDS launch.cu
  DEPFILE launch.d
  COMMAND_EXPAND_LISTS
  COMMENT "Building the CUDA kernels")

add_library(overpaint_cuda MODULE module.cpp products.cpp recorder.cpp launch.o)
target_include_directories(overpaint_cuda PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_compile_definitions(overpaint_cuda PRIVATE OVERPAINT_BUILD_ID="${build_id}")
target_link_libraries(overpaint_cuda PRIVATE LibTorch::cuda)
target_link_options(overpaint_cuda PRIVATE LINKER:-z,defs)
set_target_properties(overpaint_cuda PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/overpaint)
