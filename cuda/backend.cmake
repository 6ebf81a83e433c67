# The GPU back end. Only the toolkit's headers are needed here: its libraries and the driver are
# loaded at run time, and device code is embedded as text for NVRTC.
if(MVRENDER_CUDA)
  find_program(NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
               PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
  get_filename_component(toolkit "${NVCC}" REALPATH)
  get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
  set(toolkit_hints HINTS ${CUDAToolkit_ROOT} ${toolkit} ENV CUDA_HOME ENV CUDA_PATH)
  # nvJitLink came with CUDA 12.
  find_path(CUDA_INCLUDE_DIR nvJitLink.h ${toolkit_hints} PATH_SUFFIXES include)
  find_library(NVRTC_LIBRARY nvrtc ${toolkit_hints} PATH_SUFFIXES lib64 lib)
endif()

if(NOT (MVRENDER_CUDA AND CUDA_INCLUDE_DIR AND NVRTC_LIBRARY))
  message(STATUS "No CUDA Toolkit (12 or later) is used: building for the CPU only")
  target_sources(mvrender_parts PRIVATE cuda/host/absent.c)
  return()
endif()
message(STATUS "Building the GPU back end with ${CUDA_INCLUDE_DIR}")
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
get_filename_component(toolkit_libraries "${NVRTC_LIBRARY}" DIRECTORY)
target_sources(mvrender_parts PRIVATE ${host_sources} device_source.c)
target_include_directories(mvrender_parts SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
target_compile_definitions(mvrender_parts PRIVATE MV_TOOLKIT_LIBRARIES="${toolkit_libraries}")
target_link_libraries(mvrender_parts PRIVATE ${CMAKE_DL_LIBS})
