hwceil_folder(core PACKAGES jansson LIBRARIES m Threads::Threads)
set_source_files_properties(doc.c PROPERTIES COMPILE_DEFINITIONS HWCEIL_VERSION="${PROJECT_VERSION}")
