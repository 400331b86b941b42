hwceil_folder(netperf USES core host)
