hwceil_folder(suite USES core result measure host drive jbod netperf s3 cluster report)
