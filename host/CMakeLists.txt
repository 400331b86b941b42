hwceil_folder(host USES core PACKAGES hwloc numa mount)
