# `mvrender view`. The program is not linked to libmicrohttpd, but loads it for this command.
find_path(microhttpd_INCLUDE_DIR microhttpd.h)
target_sources(mvrender PRIVATE src/cli/view.c src/viewer/descriptions.c src/viewer/document.c
               src/viewer/session.c)
target_link_libraries(mvrender PRIVATE mvrender_entry_points)
if(NOT microhttpd_INCLUDE_DIR OR CMAKE_CROSSCOMPILING)
  message(STATUS "No viewer: it takes libmicrohttpd-dev")
  target_sources(mvrender PRIVATE src/viewer/absent.c)
  return()
endif()

target_sources(mvrender PRIVATE src/viewer/page.c src/viewer/server.c)
target_include_directories(mvrender SYSTEM PRIVATE ${microhttpd_INCLUDE_DIR})
file(GLOB page_files CONFIGURE_DEPENDS src/viewer/page/*)
set_source_files_properties(src/viewer/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS MV_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/viewer/page")
list(APPEND recommended_packages "libmicrohttpd12t64 | libmicrohttpd12")
