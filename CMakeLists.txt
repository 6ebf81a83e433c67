cmake_minimum_required(VERSION 3.18)
project(mvrender VERSION 0.1.0 LANGUAGES C)

option(MVRENDER_CUDA "Build the GPU back end if the CUDA Toolkit is found" ON)
option(MVRENDER_DICOM "Build the DICOM module if DCMTK and OpenJPEG are found" ON)
option(MVRENDER_WERROR "Treat warnings as errors" OFF)
option(MVRENDER_FUZZ "Build the libFuzzer targets of tests/fuzz, with clang" OFF)
set(MVRENDER_ISAS "avx2;avx512" CACHE STRING "The instruction sets that get a kernel of their own on x86")
set(MVRENDER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contracting a multiply and an add into one instruction would change pixels from machine to machine.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -fno-trapping-math)
add_compile_definitions(_GNU_SOURCE MV_VERSION="${PROJECT_VERSION}")
if(MVRENDER_WERROR)
  add_compile_options(-Werror)
endif()

include(src/libraries.cmake)

# All but main(), the library's entry points, the viewer, and the CPU's kernels, which take most of the time to compile.
file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(cli/(main|view)|(library|viewer)/.*|cpu/(generic|avx2|avx512))\\.c$")
list(FILTER sources EXCLUDE REGEX "/src/format/hdf5_[a-z]+\\.c$") # src/hdf5.cmake adds them
add_library(mvrender_parts STATIC ${sources})
target_include_directories(mvrender_parts PUBLIC src cuda)
target_include_directories(mvrender_parts SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(mvrender_parts PUBLIC PNG::PNG blosc bz2 cjson deflate expat isal lz4 lzma
  nifti2 tiff utf8proc zstd Threads::Threads m ${CMAKE_DL_LIBS})
set_source_files_properties(src/image/font.c PROPERTIES
  COMPILE_DEFINITIONS MV_FONT_FILE="${MVRENDER_FONT}" OBJECT_DEPENDS "${MVRENDER_FONT}")
include(src/hdf5.cmake)
include(cuda/backend.cmake)

add_library(mvrender_kernels OBJECT src/cpu/generic.c)
target_include_directories(mvrender_kernels PRIVATE src)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(isa IN LISTS MVRENDER_ISAS)
    target_sources(mvrender_kernels PRIVATE src/cpu/${isa}.c)
    string(TOUPPER MV_WITH_${isa} definition)
    set_property(SOURCE src/cpu/isa.c APPEND PROPERTY COMPILE_DEFINITIONS ${definition})
  endforeach()
  set_source_files_properties(src/cpu/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(src/cpu/avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq")
  # GCC would copy a struct of vectors in pieces of 128 bits, and loading a whole vector then stalls.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set_property(SOURCE src/cpu/avx2.c APPEND PROPERTY COMPILE_OPTIONS -mmove-max=256 -mstore-max=256)
    set_property(SOURCE src/cpu/avx512.c APPEND PROPERTY COMPILE_OPTIONS -mmove-max=512 -mstore-max=512)
  endif()
endif()

# The command and the shared library are linked from the same objects.
set_target_properties(mvrender_parts mvrender_kernels PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_executable(mvrender src/cli/main.c)
target_link_libraries(mvrender PRIVATE mvrender_parts mvrender_kernels)
include(src/dicom.cmake)
include(src/library.cmake)
include(src/viewer.cmake)

if(MVRENDER_SANITIZE)
  set(sanitize -fsanitize=${MVRENDER_SANITIZE} -fno-sanitize-recover=all)
  target_compile_options(mvrender_parts PUBLIC ${sanitize})
  target_link_options(mvrender_parts PUBLIC ${sanitize})
  # Tracking the scopes of all that is inlined into a kernel keeps its variables out of registers.
  target_compile_options(mvrender_kernels PRIVATE ${sanitize} -fno-sanitize-address-use-after-scope)
  # All kernels are one source, which takes long to compile with checks, so the one that runs has them.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND MVRENDER_ISAS)
    set_source_files_properties(src/cpu/generic.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-Og")
  endif()
endif()

if(SKBUILD)
  include(scripts/package/wheel.cmake)
  return()
endif()
include(scripts/package/install.cmake)

enable_testing()
add_subdirectory(tests)
