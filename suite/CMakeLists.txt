hwceil_folder(suite USES core result measure jbod report)
