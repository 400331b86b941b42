hwceil_folder(jbod USES core host drive)
