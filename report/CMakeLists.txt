hwceil_folder(report USES core PACKAGES smartcols libzstd)
