hwceil_folder(drive USES core host PACKAGES liburing blkid LIBRARIES aio)
