# What is installed, in components:
#   overpaint  the programs and LibTorch's CPU half
#   cuda       the CUDA module and LibTorch's CUDA half
#   nvidia     the libraries that those link; apart, so that no package reaches 2 GiB
# The wheels' layout is kept under lib/overpaint, since their libraries find each other by it.
set(own lib/overpaint)
set(licences share/doc/overpaint/licences)
set(id io.overpaint.Overpaint)
if(LibTorchCuda_ROOT)
  cmake_path(GET LibTorchCuda_ROOT PARENT_PATH wheels)
else()
  cmake_path(SET wheels NORMALIZE ${LibTorch_INCLUDE_DIR}/../..)
endif()
# A LibTorch that does not come from wheels is used where it is.
file(GLOB is_from_wheels ${wheels}/nvidia/cu13/lib/libcudart.so.13)

# Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies and Qt's plugins.
foreach(program IN ITEMS overpaint overpaint-studio)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../${own}/torch/lib")
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()
foreach(target IN ITEMS overpaint overpaint_cuda)
  if(TARGET ${target} AND NOT is_from_wheels)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()

function(install_from_wheels)
  if(NOT is_from_wheels)
    return()
  endif()
  foreach(pattern IN LISTS ARGN)
    file(GLOB files RELATIVE ${wheels} ${wheels}/${pattern})
    # ./dev build unpacks only the libraries, but a package must carry their licences too.
    if(NOT files AND (OVERPAINT_BUNDLE OR NOT pattern MATCHES licenses))
      message(FATAL_ERROR "${wheels} has no ${pattern}.")
    endif()
    foreach(file IN LISTS files)
      cmake_path(GET file PARENT_PATH folder)
      if(file MATCHES "^([a-z0-9_]+)-.*dist-info")
        set(package ${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME})
        install(FILES ${wheels}/${file} DESTINATION ${licences}/${package}/${CMAKE_MATCH_1})
      else()
        install(FILES ${wheels}/${file} DESTINATION ${own}/${folder})
      endif()
    endforeach()
  endforeach()
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME overpaint)
install(TARGETS overpaint overpaint-studio DESTINATION bin)
install_from_wheels(torch/lib/libtorch_cpu.so torch/lib/libc10.so torch/lib/libgomp.so.1
  nvidia/cu13/lib/libcudart.so.13 nvidia/cu13/lib/libcupti.so.13
  torch-*/licenses/* nvidia_cuda_runtime-*/licenses/* nvidia_cuda_cupti-*/licenses/*)
install(DIRECTORY ../resources/starter/model/ DESTINATION share/overpaint/starter)
install(DIRECTORY ../resources/starter/edges/ DESTINATION share/overpaint/starter-edges)
install(FILES ../resources/starter/sketch.png ../resources/icon.svg DESTINATION share/overpaint)
install(DIRECTORY ../presets ../resources/clip DESTINATION share/overpaint)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/overpaint/brushes DESTINATION share/overpaint)
install(FILES ../resources/qwen/merges.txt DESTINATION share/overpaint/qwen)
install(DIRECTORY ../docs DESTINATION share/doc/overpaint)
# The studio reads its manual from here, since a small system may leave out share/doc.
install(DIRECTORY ../docs/ DESTINATION share/overpaint/manual)
install(FILES ../resources/starter/preview.jpg DESTINATION share/overpaint RENAME starter-preview.jpg)
install(FILES ../README.md ../LICENSE copyright overpaint-serve.service
  DESTINATION share/doc/overpaint)
install(FILES desktop/${id}.desktop DESTINATION share/applications)
install(FILES desktop/${id}.metainfo.xml DESTINATION share/metainfo)
install(FILES desktop/${id}.xml DESTINATION share/mime/packages)
install(FILES ../resources/icon.svg DESTINATION share/icons/hicolor/scalable/apps RENAME ${id}.svg)

add_custom_command(
  OUTPUT overpaint.1.gz overpaint.bash
  COMMAND overpaint manual man > overpaint.1
  COMMAND gzip -9nf overpaint.1
  COMMAND overpaint manual bash > overpaint.bash
  DEPENDS overpaint)
add_custom_target(manual ALL DEPENDS overpaint.1.gz overpaint.bash)
foreach(program IN ITEMS overpaint overpaint-studio)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/overpaint.1.gz DESTINATION share/man/man1 RENAME ${program}.1.gz)
endforeach()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/overpaint.bash
  DESTINATION share/bash-completion/completions RENAME overpaint)

if(NOT LibTorchCuda_FOUND)
  return()
endif()
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cuda)
install(TARGETS overpaint_cuda DESTINATION ${own})
install_from_wheels(torch/lib/libtorch_cuda.so torch/lib/libc10_cuda.so torch/lib/libtorch_nvshmem.so
  torch/lib/libcaffe2_nvrtc.so nvidia/cudnn/lib/*.so.9 nvidia_cudnn*/licenses/*)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME nvidia)
foreach(name IN ITEMS cublas cublasLt cufft cufile curand cusparse nvJitLink nvrtc nvrtc-builtins)
  install_from_wheels(nvidia/cu13/lib/lib${name}.so.*)
endforeach()
install_from_wheels(nvidia/cusparselt/lib/*.so.* nvidia/nccl/lib/*.so.* nvidia/nvshmem/lib/*_host.so.*
  nvidia_cu[bfr]*/licenses/* nvidia_cusparse-*/licenses/* nvidia_cuda_nvrtc-*/licenses/*
  nvidia_n[cv][cjs]*/licenses/*)
install(FILES ${wheels}/nvidia/cusparselt/LICENSE.txt DESTINATION ${licences}/nvidia/nvidia_cusparselt OPTIONAL)

if(OVERPAINT_BUNDLE)
  include(release/Packages.cmake)
endif()
