hwceil_folder(cluster USES core)
