cmake_minimum_required(VERSION 3.20)
project(hwceil VERSION 1.1.0 LANGUAGES C
        DESCRIPTION "Finds the PUT and GET throughput that object-store hardware allows")

option(HWCEIL_WERROR "Treat compiler warnings as errors" OFF)
option(HWCEIL_TESTS "Build the tests (needs CUnit)" OFF)
option(HWCEIL_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(HWCEIL_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wformat-security -Wvla -fstack-protector-strong)
if(HWCEIL_WERROR)
  add_compile_options(-Werror)
endif()
if(HWCEIL_SANITIZE)
  add_compile_options(-fsanitize=${HWCEIL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${HWCEIL_SANITIZE})
endif()
if(HWCEIL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Folder.cmake)

foreach(folder core result measure host drive jbod cpu netperf s3 cluster report suite cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

include(cmake/Packaging.cmake)

if(HWCEIL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
