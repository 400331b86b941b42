# Each NAME_fuzz.c is a libFuzzer program, with first inputs in seeds/NAME and, if it has any,
# words in NAME.dict. bench/fuzz.sh runs them for longer.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" subject ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} ${libraries})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_test(NAME fuzz/${subject}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${subject} 3 -seed=1)
  set_tests_properties(fuzz/${subject} PROPERTIES LABELS fuzz TIMEOUT 180)
  list(APPEND fuzz_programs ${name})
endforeach()
add_custom_target(fuzzers DEPENDS ${fuzz_programs})
