# hwceil_folder(NAME [USES folder...] [PACKAGES pkg-config-name...] [LIBRARIES name...])
#
# Makes the static library hwceil_NAME from every C file under the calling folder, except main.c.
# USES is also the list that scripts/lint holds the folder's #include lines to.
function(hwceil_folder name)
  cmake_parse_arguments(ARG "" "" "USES;PACKAGES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(hwceil_${name} STATIC ${sources})
  target_include_directories(hwceil_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  list(TRANSFORM ARG_USES PREPEND hwceil_)
  target_link_libraries(hwceil_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
  if(ARG_PACKAGES)
    string(MAKE_C_IDENTIFIER "PKG_${name}_${ARG_PACKAGES}" prefix)
    pkg_check_modules(${prefix} REQUIRED IMPORTED_TARGET GLOBAL ${ARG_PACKAGES})
    target_link_libraries(hwceil_${name} PUBLIC PkgConfig::${prefix})
  endif()
  set_property(GLOBAL APPEND PROPERTY HWCEIL_LIBRARIES hwceil_${name})
endfunction()

# hwceil_optional(FOLDER HAVE_NAME HEADERS SYMBOL)
#
# For what an old distribution lacks. If HEADERS declare SYMBOL, sets HAVE_NAME here and defines it
# for the folder's code. -DHAVE_NAME=OFF builds as if they did not.
include(CheckCSourceCompiles)
function(hwceil_optional folder have headers symbol)
  list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
  list(JOIN headers "" includes)
  set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
  check_c_source_compiles("${includes}int main(void) { (void)${symbol}; return 0; }" ${have})
  if(${have})
    target_compile_definitions(hwceil_${folder} PRIVATE ${have})
  endif()
endfunction()
