version: v1
address: ':9100'
rootUser: example-user
rootPassword: &password example-password
options:
  sftp: {address: ':8022', ssh-private-key: *password}
pools: # the second was added later
  -
    - 'https://node{1...6}/mnt/disk{1...8}/'
  - ['https://node{7...8}:9000/mnt/disk{1...4}/']
