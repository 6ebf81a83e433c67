# Finds what the program is built from, and names every missing package at once.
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
mvrender_find(blosc blosc.h libblosc-dev)
mvrender_find(bz2 bzlib.h libbz2-dev)
mvrender_find(cjson cjson/cJSON.h libcjson-dev)
mvrender_find(deflate libdeflate.h libdeflate-dev)
mvrender_find(expat expat.h libexpat1-dev)
mvrender_find(isal isa-l/igzip_lib.h libisal-dev)
mvrender_find(lz4 lz4.h liblz4-dev)
mvrender_find(lzma lzma.h liblzma-dev)
mvrender_find(tiff tiffio.h libtiff-dev)
mvrender_find(nifti2 nifti2_io.h libnifti2-dev)
mvrender_find(utf8proc utf8proc.h libutf8proc-dev)
mvrender_find(zstd zstd.h libzstd-dev)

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
