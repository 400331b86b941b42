hwceil_folder(suite USES core result measure drive jbod netperf report)
