hwceil_folder(report USES core PACKAGES libzstd)
