hwceil_folder(measure USES core result PACKAGES yaml-0.1)
