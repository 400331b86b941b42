# shellcheck shell=bash
# CPU quotas.
#
#   lab_cpu NODE PERCENT           of one core, shared by all that is started on NODE from now on;
#                                  0 is no limit. Calling it again changes the quota in mid-run.
#                                  NODE - is what lab_run starts. Also: lab_node NAME cpu=PERCENT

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
