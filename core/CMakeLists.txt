hwceil_folder(core PACKAGES jansson LIBRARIES m Threads::Threads)

# glibc has closefrom since 2.34. RHEL 8 gets it from libbsd.
include(CheckFunctionExists)
check_function_exists(closefrom HAVE_CLOSEFROM)
if(HAVE_CLOSEFROM)
  target_compile_definitions(hwceil_core PUBLIC HAVE_CLOSEFROM)
else()
  pkg_check_modules(LIBBSD REQUIRED IMPORTED_TARGET GLOBAL libbsd)
  target_link_libraries(hwceil_core PUBLIC PkgConfig::LIBBSD)
endif()
