hwceil_folder(cpu USES core result measure host PACKAGES libcrypto)

hwceil_optional(cpu HAVE_LIBISAL isa-l/erasure_code.h ec_encode_data)
if(HAVE_LIBISAL)
  target_link_libraries(hwceil_cpu PUBLIC isal)
endif()
