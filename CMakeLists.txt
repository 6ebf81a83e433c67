cmake_minimum_required(VERSION 3.18)
project(mvrender VERSION 0.1.0 LANGUAGES C)

option(MVRENDER_CUDA "Build the GPU back end if the CUDA Toolkit is found" ON)
option(MVRENDER_WERROR "Treat warnings as errors" OFF)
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

find_package(Threads REQUIRED)
find_package(PNG)
set(missing "")
if(NOT PNG_FOUND)
  list(APPEND missing libpng-dev)
endif()

# For libraries whose CMake files differ between distributions, or are absent.
function(mvrender_find name header package)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES nifti)
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    set(missing ${missing} ${package} PARENT_SCOPE)
  endif()
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()
mvrender_find(bz2 bzlib.h libbz2-dev)
mvrender_find(cjson cjson/cJSON.h libcjson-dev)
mvrender_find(deflate libdeflate.h libdeflate-dev)
mvrender_find(isal isa-l/igzip_lib.h libisal-dev)
mvrender_find(tiff tiffio.h libtiff-dev)
mvrender_find(nifti2 nifti2_io.h libnifti2-dev)

# The overlays' rasteriser and font are compiled in, so that nothing is looked up at run time.
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb)
find_file(MVRENDER_FONT DejaVuSans.ttf DOC "DejaVu Sans, as a TrueType file"
  PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} NO_DEFAULT_PATH
  PATH_SUFFIXES share/fonts/truetype/dejavu share/fonts/dejavu-sans-fonts share/fonts/dejavu
                share/fonts/truetype share/fonts/TTF)
if(NOT STB_INCLUDE_DIR)
  list(APPEND missing libstb-dev)
endif()
if(NOT MVRENDER_FONT)
  list(APPEND missing fonts-dejavu-core)
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Missing libraries: ${missing}. scripts/install-packages.sh installs them.")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/cpu/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(src/cpu/avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq")
else()
  list(FILTER sources EXCLUDE REGEX "/avx[0-9]+\\.c$")
endif()

add_executable(mvrender ${sources})
target_include_directories(mvrender PRIVATE src cuda)
target_include_directories(mvrender SYSTEM PRIVATE ${STB_INCLUDE_DIR})
set_source_files_properties(src/image/font.c PROPERTIES
  COMPILE_DEFINITIONS MV_FONT_FILE="${MVRENDER_FONT}" OBJECT_DEPENDS "${MVRENDER_FONT}")
target_link_libraries(mvrender PRIVATE PNG::PNG bz2 cjson deflate isal nifti2 tiff
  Threads::Threads m)
if(MVRENDER_SANITIZE)
  target_compile_options(mvrender PRIVATE -fsanitize=${MVRENDER_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(mvrender PRIVATE -fsanitize=${MVRENDER_SANITIZE})
  # Tracking the scopes of all that is inlined into a kernel keeps its variables out of registers.
  set_property(SOURCE src/cpu/generic.c src/cpu/avx2.c src/cpu/avx512.c
               APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()

include(cuda/backend.cmake)

enable_testing()
add_subdirectory(tests)
