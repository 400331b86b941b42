hwceil_folder(suite USES core report)
