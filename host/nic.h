/* Network interfaces and their addresses. `root` is as in sysfs.h: NULL for this machine. */
#pragma once

#include <net/if.h>
#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>

#include "core/error.h"
#include "core/text.h"

struct nic_address {
    char interface[IF_NAMESIZE]; /* without an alias's ":1" */
    char text[INET6_ADDRSTRLEN];
    struct sockaddr_storage address; /* AF_INET or AF_INET6, with port 0 */
    unsigned prefix_bits;
    bool loopback;   /* on the loopback interface */
    bool link_local; /* 169.254/16 or fe80::/10 */
};

/* The addresses of this machine's interfaces that are up. The caller frees the array. */
int nic_addresses(struct nic_address **addresses, size_t *count, struct error *err);

/* The interface that has this address, which may be IPv4 mapped into IPv6. False if none has. */
bool nic_owner(const struct sockaddr *address, char interface[IF_NAMESIZE]);

/* Open vSwitch puts the adapters of all its bridges under this one interface. */
#define NIC_OPEN_VSWITCH "ovs-system"

struct nic {
    char name[IF_NAMESIZE];
    const char *kind; /* ethernet, infiniband, bond, team, vlan, bridge, loopback or virtual */
    char *dir;        /* its folder in /sys, or NULL */
    char *driver;     /* or NULL */
    /* As the driver claims it, or 0. It is the rate of a real link only when `physical`. */
    double speed_bytes_per_second;
    unsigned mtu;
    int numa_node; /* the node that all its ports are on, or -1 */
    bool up;
    bool physical; /* a real adapter, or stacked on them; not veth, virtio or a cloud's adapter */
    struct strlist lowers;  /* directly under it: a bond's members, a VLAN's parent, bridge ports */
    struct strlist members; /* of the bond that it is or is stacked on; else empty */
    struct strlist ports;   /* the adapters at the bottom; itself, if it is one */
};

#define AUTO_NIC __attribute__((cleanup(nic_free)))

/* False if there is no such interface. `nic` can be freed either way. */
bool nic_read(const char *root, const char *name, struct nic *nic);
bool nic_is_bonded(const struct nic *nic); /* a bond or a team */
void nic_free(struct nic *nic);
