# libhdf5 is optional. The program is not linked to it, but loads it by its soname when it is needed.
option(MVRENDER_HDF5 "Read HDF5 and Imaris files if libhdf5 is found" ON)
find_path(hdf5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(hdf5_LIBRARY NAMES hdf5_serial hdf5)
set(hdf5_headers "")
if(MVRENDER_HDF5 AND hdf5_INCLUDE_DIR AND hdf5_LIBRARY)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${hdf5_LIBRARY} OUTPUT_VARIABLE hdf5_headers)
endif()

if(hdf5_headers MATCHES "SONAME +([^\n]+)")
  file(GLOB hdf5_sources CONFIGURE_DEPENDS src/format/hdf5_*.c)
  target_sources(mvrender_parts PRIVATE ${hdf5_sources})
  target_include_directories(mvrender_parts SYSTEM PRIVATE ${hdf5_INCLUDE_DIR})
  set_source_files_properties(src/format/hdf5.c PROPERTIES COMPILE_DEFINITIONS MV_WITH_HDF5)
  set_source_files_properties(src/format/hdf5_library.c PROPERTIES
    COMPILE_DEFINITIONS "MV_HDF5_SONAME=\"${CMAKE_MATCH_1}\"")

  # The .deb recommends the package that holds the library, whose name differs between releases.
  get_filename_component(hdf5_file ${hdf5_LIBRARY} REALPATH)
  execute_process(COMMAND dpkg-query -S ${hdf5_file} OUTPUT_VARIABLE hdf5_owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" hdf5_package "${hdf5_owner}")
  list(APPEND recommended_packages ${hdf5_package})
else()
  message(STATUS "No HDF5 or Imaris files: they take libhdf5-dev")
endif()
