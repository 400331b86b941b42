hwceil_folder(jbod USES core result measure host drive)
