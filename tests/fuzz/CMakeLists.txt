# libFuzzer targets, which scripts/fuzz.sh builds and runs.
add_custom_target(fuzzers)

function(add_fuzzer name source)
  add_executable(fuzz_${name} ${source} sandbox.c)
  target_compile_definitions(fuzz_${name} PRIVATE ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE mvrender_parts)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer
                      LINKER:--wrap=mmap,--wrap=munmap,--wrap=mv_available_bytes)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

foreach(name scene jobs tables png zarr codec geometry)
  add_fuzzer(${name} ${name}.c)
endforeach()
foreach(format nrrd nifti metaimage tiff mgh mrc npy)
  add_fuzzer(${format} volume.c READER=mv_${format}_reader)
endforeach()
add_fuzzer(vti volume.c READER=mv_vti_reader)
add_fuzzer(vtk_legacy volume.c READER=mv_vtk_legacy_reader)
add_fuzzer(png_slices volume.c READER=mv_png_reader)

# The module is looked for beside the program.
if(TARGET mvrender_dicom)
  add_fuzzer(dicom dicom.c)
  add_dependencies(fuzz_dicom mvrender_dicom)
  add_custom_command(TARGET fuzz_dicom POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                     $<TARGET_FILE:mvrender_dicom> $<TARGET_FILE_NAME:mvrender_dicom>)
endif()
