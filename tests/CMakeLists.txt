get_property(libraries GLOBAL PROPERTY HWCEIL_LIBRARIES)
pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

# Each unit/*_test.c is one program. The other C files there are shared by all of them.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_support EXCLUDE REGEX "_test\\.c$")
add_library(unit_support STATIC ${unit_support})
target_link_libraries(unit_support PUBLIC ${libraries} PkgConfig::CUNIT)
target_compile_definitions(unit_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} unit_support)
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()

# Each tools/*.c is a small program that the end-to-end tests and benchmarks use.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${libraries})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
endforeach()

pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3)
target_link_libraries(spindle PkgConfig::FUSE)

file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/*.bats)
foreach(source ${e2e_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME e2e/${name} COMMAND bats --print-output-on-failure --timing ${source})
  set_tests_properties(e2e/${name} PROPERTIES LABELS e2e TIMEOUT 420
                       SKIP_REGULAR_EXPRESSION "# whole file skipped: "
                       ENVIRONMENT HWBUILD=${PROJECT_BINARY_DIR})
endforeach()

if(HWCEIL_FUZZ)
  add_subdirectory(fuzz)
endif()
