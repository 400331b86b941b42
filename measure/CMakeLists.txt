hwceil_folder(measure USES core result)
