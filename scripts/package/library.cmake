# The component `library` of `cmake --install`: libmvrender, its header, and the files that find it.
include(CMakePackageConfigHelpers)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mvrender)

set_target_properties(mvrender_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mvrender_library EXPORT mvrender LIBRARY COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/library/mvrender.h TYPE INCLUDE COMPONENT library)

install(EXPORT mvrender NAMESPACE mvrender:: FILE mvrender-config.cmake DESTINATION ${cmake_folder}
        COMPONENT library)
write_basic_package_version_file(mvrender-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mvrender-config-version.cmake DESTINATION ${cmake_folder}
        COMPONENT library)

# Its paths start at its own folder, since the prefix may be chosen when installing.
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/mvrender.pc.in mvrender.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mvrender.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT library)
