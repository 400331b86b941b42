# Debian's libnvme.pc asks for json-c's headers, which its package does not bring and nothing needs.
hwceil_folder(host USES core PACKAGES hwloc numa mount LIBRARIES nvme)
