# The tests drive the built program from Python; tests/requirements.txt lists what they need.
find_program(MVRENDER_PYTHON python3 DOC "A Python with the tests' packages")

set(environment "MVRENDER='$<TARGET_FILE:mvrender>'" PYTHONDONTWRITEBYTECODE=1
    OPENBLAS_NUM_THREADS=1) # whose idle threads spin
if(MVRENDER_SANITIZE)
  list(APPEND environment MVRENDER_SANITIZED=1)
endif()

function(add_pytest name file marks)
  add_test(NAME ${name} COMMAND ${MVRENDER_PYTHON} -m pytest -q ${file} -m "${marks}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 ${ARGN})
endfunction()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_pytest(${name} ${file} "not gpu")
endforeach()
add_pytest(test_on_gpu ${CMAKE_CURRENT_SOURCE_DIR} gpu LABELS gpu)

add_executable(embedding embedding.c)
target_link_libraries(embedding PRIVATE mvrender_parts mvrender_kernels)

add_executable(library library.c)
target_link_libraries(library PRIVATE mvrender::mvrender Threads::Threads m ${CMAKE_DL_LIBS})
if(MVRENDER_SANITIZE)
  target_compile_options(library PRIVATE ${sanitize})
  target_link_options(library PRIVATE ${sanitize})
endif()

# It is compiled here so that the warnings and the lint reach it. test_library.py links it.
add_library(simulation OBJECT ../docs/library/simulation.c)
target_link_libraries(simulation PRIVATE mvrender::mvrender)

add_executable(read_voxels read_voxels.c)
target_link_libraries(read_voxels PRIVATE mvrender_parts)

add_library(fault_injection MODULE fault_injection.c)
target_compile_options(fault_injection PRIVATE -fno-omit-frame-pointer) # so that a leak shows its maker
target_link_libraries(fault_injection PRIVATE ${CMAKE_DL_LIBS})

# A stand-in for the library `file`, in a folder of its own.
function(add_fake name source file)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${cuda_INCLUDE_DIR})
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

if(MVRENDER_HAS_CUDA)
  add_fake(fake_driver fake_driver.c libcuda.so.1)
  add_fake(fake_driver_without_references fake_driver.c libcuda.so.1 WITHOUT_REFERENCES)
  foreach(major 12 13)
    add_fake(fake_nvrtc_${major} fake_toolkit.c libnvrtc.so.${major} MAJOR=${major})
    add_fake(fake_linker_${major} fake_toolkit.c libnvJitLink.so.${major} MAJOR=${major})
  endforeach()
endif()

if(MVRENDER_FUZZ)
  # With a section each, a target links only the functions that it reaches, and so no kernel.
  target_compile_options(mvrender_parts PRIVATE -fsanitize=fuzzer-no-link -ffunction-sections -fdata-sections)
  target_link_options(mvrender_parts INTERFACE LINKER:--gc-sections)
  add_subdirectory(fuzz)
endif()
