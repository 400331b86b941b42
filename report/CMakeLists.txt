hwceil_folder(report USES core result PACKAGES libzstd libzip)
