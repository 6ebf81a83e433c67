# The GPU back end. Only the toolkit's headers are needed here: its libraries and the driver are
# loaded at run time, and device code is embedded as text for NVRTC.
if(MVRENDER_CUDA)
  find_program(NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
               PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
  get_filename_component(toolkit "${NVCC}" REALPATH)
  get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
  # NVIDIA's wheels for CUDA 12 have a folder each. nvJitLink came with CUDA 12.
  foreach(header cuda nvrtc nvJitLink)
    find_path(${header}_INCLUDE_DIR ${header}.h HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${toolkit}
              PATH_SUFFIXES include cuda_runtime/include cuda_nvrtc/include nvjitlink/include)
  endforeach()
endif()

if(NOT (MVRENDER_CUDA AND cuda_INCLUDE_DIR AND nvrtc_INCLUDE_DIR AND nvJitLink_INCLUDE_DIR))
  message(STATUS "No CUDA Toolkit (12 or later) is used: building for the CPU only")
  target_sources(mvrender_parts PRIVATE cuda/host/absent.c)
  return()
endif()
message(STATUS "Building the GPU back end with ${cuda_INCLUDE_DIR}")
set(MVRENDER_HAS_CUDA TRUE)

file(GLOB device_sources CONFIGURE_DEPENDS cuda/device/* src/kernel/*)
add_custom_command(
  OUTPUT device_source.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=device_source.c
          -DENTRY=${PROJECT_SOURCE_DIR}/cuda/device/entry.cu -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${device_sources} cuda/embed.cmake
  VERBATIM)

file(GLOB host_sources CONFIGURE_DEPENDS cuda/host/*.c)
list(FILTER host_sources EXCLUDE REGEX "/absent\\.c$")
target_sources(mvrender_parts PRIVATE ${host_sources} device_source.c)
target_include_directories(mvrender_parts SYSTEM PRIVATE
  ${cuda_INCLUDE_DIR} ${nvrtc_INCLUDE_DIR} ${nvJitLink_INCLUDE_DIR})
target_link_libraries(mvrender_parts PRIVATE ${CMAKE_DL_LIBS})

# Where NVRTC is sought at run time: where the system looks, beside the headers, and in the usual place.
file(GLOB folders ${nvrtc_INCLUDE_DIR}/../lib*/libnvrtc.so.1? ${nvJitLink_INCLUDE_DIR}/../lib*/libnvJitLink.so.1?)
list(TRANSFORM folders REPLACE "/include/\\.\\.(/[^/]*)/[^/]*$" "\\1")
list(APPEND folders /usr/local/cuda/lib64)
list(REMOVE_DUPLICATES folders)
list(JOIN folders ":" folders)
set_source_files_properties(cuda/host/toolkit.c PROPERTIES COMPILE_DEFINITIONS MV_TOOLKIT_FOLDERS=":${folders}")
