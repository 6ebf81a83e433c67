# libmvrender, which is the command's parts behind the header library/mvrender.h.
file(GLOB library_sources CONFIGURE_DEPENDS src/library/*.c)
set(exports ${PROJECT_SOURCE_DIR}/src/library/exports.map)
add_library(mvrender_entry_points OBJECT ${library_sources}) # the viewer calls them too
target_link_libraries(mvrender_entry_points PRIVATE mvrender_parts)
set_target_properties(mvrender_entry_points PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
add_library(mvrender_library SHARED)
add_library(mvrender::mvrender ALIAS mvrender_library)
target_link_libraries(mvrender_library PRIVATE mvrender_entry_points mvrender_parts mvrender_kernels)
target_include_directories(mvrender_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/library>)
target_link_options(mvrender_library PRIVATE LINKER:--version-script=${exports})
set_target_properties(mvrender_library PROPERTIES OUTPUT_NAME mvrender EXPORT_NAME mvrender
                      LINK_DEPENDS ${exports})
if(NOT SKBUILD) # a wheel cannot hold the links that versions need
  set_target_properties(mvrender_library PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()
if(TARGET mvrender_dicom)
  add_dependencies(mvrender_library mvrender_dicom)
endif()
