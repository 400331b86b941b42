hwceil_folder(cluster USES core result measure)
