hwceil_folder(result USES core)
set_source_files_properties(result.c PROPERTIES COMPILE_DEFINITIONS HWCEIL_VERSION="${PROJECT_VERSION}")
