hwceil_folder(host USES core result measure PACKAGES hwloc numa mount)

# Debian's libnvme.pc asks for json-c's headers, which its package does not bring and nothing needs.
hwceil_optional(host HAVE_LIBNVME libnvme.h NVME_NSID_ALL)
if(HAVE_LIBNVME)
  target_link_libraries(hwceil_host PUBLIC nvme)
endif()
