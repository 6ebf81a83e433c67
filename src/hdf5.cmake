# libhdf5 is optional. The program is not linked to it, but loads it by its soname when it is needed.
option(MVRENDER_HDF5 "Read HDF5 and Imaris files if libhdf5 is found" ON)
find_path(hdf5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(hdf5_LIBRARY NAMES hdf5_serial hdf5)
set(hdf5_headers "")
if(MVRENDER_HDF5 AND hdf5_INCLUDE_DIR AND hdf5_LIBRARY)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${hdf5_LIBRARY} OUTPUT_VARIABLE hdf5_headers)
endif()

if(hdf5_headers MATCHES "SONAME +([^\n]+)")
  set(hdf5_soname ${CMAKE_MATCH_1})
  if(SKBUILD)
    # auditwheel bundles only what is linked. So a wheel has an empty module that is linked to libhdf5,
    # and whose handle leads to the same functions.
    set(hdf5_soname mvrender-hdf5.so)
    file(CONFIGURE OUTPUT empty.c CONTENT "")
    add_library(mvrender_hdf5 MODULE ${PROJECT_BINARY_DIR}/empty.c)
    target_link_options(mvrender_hdf5 PRIVATE LINKER:--no-as-needed)
    target_link_libraries(mvrender_hdf5 PRIVATE ${hdf5_LIBRARY})
    set_target_properties(mvrender_hdf5 PROPERTIES PREFIX "" OUTPUT_NAME mvrender-hdf5
                          INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  file(GLOB hdf5_sources CONFIGURE_DEPENDS src/format/hdf5_*.c)
  target_sources(mvrender_parts PRIVATE ${hdf5_sources})
  target_include_directories(mvrender_parts SYSTEM PRIVATE ${hdf5_INCLUDE_DIR})
  set_source_files_properties(src/format/hdf5.c PROPERTIES COMPILE_DEFINITIONS MV_WITH_HDF5)
  set_source_files_properties(src/format/hdf5_library.c PROPERTIES
    COMPILE_DEFINITIONS "MV_HDF5_SONAME=\"${hdf5_soname}\"")

  # The .deb recommends the package that holds the library, whose name differs between releases.
  get_filename_component(hdf5_file ${hdf5_LIBRARY} REALPATH)
  execute_process(COMMAND dpkg-query -S ${hdf5_file} OUTPUT_VARIABLE hdf5_owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" hdf5_package "${hdf5_owner}")
  list(APPEND recommended_packages ${hdf5_package})
else()
  message(STATUS "No HDF5 or Imaris files: they take libhdf5-dev")
endif()
