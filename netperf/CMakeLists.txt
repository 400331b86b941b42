hwceil_folder(netperf USES core result measure host)
