get_property(folders GLOBAL PROPERTY HWCEIL_LIBRARIES)
list(TRANSFORM folders REPLACE "^hwceil_" "")
hwceil_folder(cli USES ${folders})

add_executable(hwceil main.c)
target_link_libraries(hwceil hwceil_cli)
set_target_properties(hwceil PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
