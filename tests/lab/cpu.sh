# shellcheck shell=bash
# CPU quotas, and a CPU that is full.
#
#   lab_cpu NODE PERCENT           of one core, shared by all that is started on NODE from now on;
#                                  0 is no limit. Calling it again changes the quota in mid-run.
#                                  NODE - is what lab_run starts. Also: lab_node NAME cpu=PERCENT
#   lab_first_cpu                  prints a CPU that taskset can pin a command to
#   lab_crowd_cpu                  keeps that CPU busy until the lab goes down

lab_cpu() {
    local group=$LAB_CGROUP/cpu-$1 period_us=100000 quota_us=$(($2 * 1000))
    if [[ -e $LAB_CGROUP/cgroup.controllers ]]; then
        # In v2, a group that holds processes can pass the cpu controller only to threaded ones.
        echo +cpu >"${LAB_CGROUP%/*}/cgroup.subtree_control" && mkdir -p "$group" &&
            echo threaded >"$group/cgroup.type" &&
            echo +cpu >"$LAB_CGROUP/cgroup.subtree_control" &&
            echo "${quota_us/#0/max} $period_us" >"$group/cpu.max" || return
    else
        group=/sys/fs/cgroup/cpu/${LAB##*/}-$1
        grep -qxF "$group" "$LAB/cgroup" || echo "$group" >>"$LAB/cgroup"
        mkdir -p "$group" && echo "$period_us" >"$group/cpu.cfs_period_us" &&
            echo "${quota_us/#0/-1}" >"$group/cpu.cfs_quota_us" || return
    fi
    echo "$group" >"$LAB/cpu-$1"
}

lab_first_cpu() {
    awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

lab_crowd_cpu() {
    lab_spawn taskset -c "$(lab_first_cpu)" sh -c 'while :; do :; done' &>/dev/null
}
